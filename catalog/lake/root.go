package lake

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/textfile"
)

// root is a folder, a file or a glob that belongs to a table.
type root struct {
	path string
	// pattern selects among the paths below path. It is empty if all of them count.
	pattern string
	// partitionsFrom is the offset in a file's path from which folders can name partitions.
	partitionsFrom int
	// format is parquet, or one of package textfile's.
	format string
	// picks is nil unless only some of the folder's entries count. With onlyFiles, those are all files.
	picks     func(name string) bool
	onlyFiles bool
}

// parquet is the format that needs no name.
const parquet = ""

var formatNames = map[string]string{parquet: "Parquet", textfile.CSV: "CSV", textfile.JSONLines: "JSON Lines", textfile.JSON: "JSON"}

// inFormat returns copies of roots.
func inFormat(roots []*root, format string) []*root {
	copies := make([]*root, len(roots))
	for i, r := range roots {
		copies[i] = new(*r)
		copies[i].format = format
	}
	return copies
}

// yieldsTo reports whether a table format owns files of the root's kind.
func (r *root) yieldsTo(tableFormat string) bool {
	return r.format == parquet || tableFormat == hiveACID
}

// notices reports whether an entry of a folder can matter. isTop is set for the root's own folder.
func (r *root) notices(name string, isTop bool) bool {
	if isHidden(name) {
		format := tableFormat(name)
		return name == sinkLogFolder || name == scratchFolder || name == successMarker || format != "" && r.yieldsTo(format)
	}
	return !isTop || r.picks == nil || r.picks(name)
}

// namesFile reports whether a URL is that of one file, or of a folder that Spark has named like one.
func namesFile(url string) bool { return store.IsWeb(url) || hasDataExtension(url) }

func plainRoot(path string) *root { return &root{path: path, partitionsFrom: len(path)} }

// configuredRoot takes a path as it is if it exists, and otherwise as a glob. The key=value
// folders just above a file or a glob are partitions too.
func configuredRoot(path string) *root {
	var exists, isFolder bool
	if store.IsURL(path) {
		path = strings.TrimRight(path, "/")
		exists = store.IsWeb(path) || !strings.ContainsAny(path, globCharacters)
		isFolder = exists && !namesFile(path)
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
