package lake

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"splitql-proxy/catalog/iceberg"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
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

// enters reports whether a folder can hold files of the root.
func (r *root) enters(folder string) bool {
	if r.pattern == "" || folder == r.path || strings.Contains(r.pattern, "**") || strings.Contains(r.pattern, "{") {
		return true
	}
	relative := r.relative(folder)
	steps, depth := strings.Split(r.pattern, "/"), strings.Count(relative, "/")+1
	return depth < len(steps) && doublestar.MatchUnvalidated(strings.Join(steps[:depth], "/"), relative)
}

// claim says how a file's name ties it to a table.
type claim uint8

const (
	notData claim = iota
	// dataIfParquet is for names without an extension, which Hive and Trino write.
	dataIfParquet
	data
)

func (r *root) claim(path string) claim {
	switch {
	case path == r.path:
		return data
	case r.pattern != "" && !doublestar.MatchUnvalidated(r.pattern, r.relative(path)):
		return notData
	case hasParquetExtension(path), r.pattern != "" && !strings.HasSuffix(r.pattern, "*"):
		return data
	case filepath.Ext(path) == "":
		return dataIfParquet
	}
	return notData
}

func hasParquetExtension(name string) bool {
	return slices.Contains([]string{".parquet", ".parq", ".pq"}, strings.ToLower(filepath.Ext(name)))
}

// isHidden is true of writers' markers and scratch folders, but not of a partition such as _id=1.
func isHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "_$folder$")
}

// tableFormat names the table format that an entry's name gives away, if any. Such a table's
// folder holds deleted and superseded rows beside the live ones.
func tableFormat(name string) string {
	switch {
	case name == "_delta_log":
		return "Delta"
	case name == ".hoodie":
		return "Hudi"
	case iceberg.IsMetadata(name) && strings.ContainsRune("v0123456789", rune(name[0])):
		return "Iceberg"
	case strings.HasPrefix(name, "ducklake-") && duckLakeFile.MatchString(name):
		return "DuckLake"
	}
	return ""
}

var duckLakeFile = regexp.MustCompile(`^ducklake-[-0-9a-f]{36}(-delete)?\.parquet$`)

func errFormat(format, path string) error {
	return pgerr.Unsupported("reading loose files of the %s table that %q belongs to", format, path).
		WithHint("They include deleted rows. Name a Delta or Iceberg table's own folder, or a DuckLake's catalog.")
}
