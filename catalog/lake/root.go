package lake

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"splitql-proxy/catalog/store"
)

// root is a folder, a file or a glob that belongs to a table.
type root struct {
	path string
	// pattern selects among the paths below path. It is empty if all of them count.
	pattern string
	// partitionsFrom is the offset in a file's path from which folders can name partitions.
	partitionsFrom int
}

func plainRoot(path string) *root { return &root{path: path, partitionsFrom: len(path)} }

// configuredRoot takes a path as it is if it exists, and otherwise as a glob. The key=value
// folders just above a file or a glob are partitions too.
func configuredRoot(path string) *root {
	var exists, isFolder bool
	if store.IsURL(path) {
		path = strings.TrimRight(path, "/")
		exists = !strings.ContainsAny(path, globCharacters)
		isFolder = exists && !hasParquetExtension(path)
	} else {
		path = filepath.Clean(path)
		info, err := os.Stat(path)
		exists, isFolder = err == nil, err == nil && info.IsDir()
	}
	r := plainRoot(path)
	if isFolder {
		return r
	}
	if !exists && strings.ContainsAny(path, globCharacters) {
		r.path, r.pattern = doublestar.SplitPattern(path)
	}
	above := r.path
	if r.pattern == "" {
		above = parent(path)
	}
	for strings.Contains(filepath.Base(above), "=") {
		above = parent(above)
	}
	r.partitionsFrom = len(above)
	return r
}

const globCharacters = "*?[{"

// parent is filepath.Dir without the cleaning, which would spoil a URL.
func parent(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

func (r *root) relative(path string) string { return strings.TrimPrefix(path[len(r.path):], "/") }

// enters reports whether a folder can hold files of the root, or show that they are a table format's.
func (r *root) enters(folder string) bool {
	if r.pattern == "" || folder == r.path || strings.Contains(r.pattern, "**") || strings.Contains(r.pattern, "{") ||
		slices.Contains(markerFolders, filepath.Base(folder)) {
		return true
	}
	relative := r.relative(folder)
	steps, depth := strings.Split(r.pattern, "/"), strings.Count(relative, "/")+1
	return depth < len(steps) && doublestar.MatchUnvalidated(strings.Join(steps[:depth], "/"), relative)
}
