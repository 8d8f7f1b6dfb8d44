package lake

import (
	"context"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
)

// folder is a directory whose sub-folders and Parquet files are tables, unless it is one table itself.
type folder struct {
	path string
	id   identity
	// racy is set if id was taken too soon after a change to vouch for the listing.
	racy bool
	// entries holds the paths that would give a table of each name.
	entries map[string][]string
}

// update lists the folder if it may have changed, and reports whether it did so.
func (f *folder) update(files *store.Store) (listed bool, err error) {
	id, err := identify(unix.Stat, f.path)
	if err == nil && id == f.id && !f.racy {
		return false, nil
	}
	racy := id.recent()
	entries, err := os.ReadDir(f.path)
	if err != nil && !isAbsent(err) {
		return false, unreadable(f.path, err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	isOne, err := isOneTable(context.Background(), files, f.path, names)
	if err != nil {
		return false, err
	}
	f.id, f.racy, f.entries = id, racy, map[string][]string{}
	if isOne {
		f.entries[tableName(filepath.Base(f.path))] = []string{f.path}
		return true, nil
	}
	for _, entry := range entries {
		if name := tableName(entry.Name()); name != "" && (hasParquetExtension(entry.Name()) || !entry.Type().IsRegular()) {
			f.entries[name] = append(f.entries[name], filepath.Join(f.path, entry.Name()))
		}
	}
	return true, nil
}

// tableName returns the name of the table that a folder's entry would give, or "".
func tableName(entry string) string {
	if entry == "" || isHidden(entry) || !utf8.ValidString(entry) {
		return ""
	}
	if hasParquetExtension(entry) {
		entry, _ = splitExtension(entry)
	}
	return catalog.Identifier(entry)
}

// isTable reports whether an entry is a Parquet file, or a folder that holds one. To look into
// each folder in object storage would cost too much.
func isTable(path string) bool {
	if store.IsURL(path) {
		return true
	}
	if isFolder(path) {
		return holdsData(path, map[inode]bool{})
	}
	return hasParquetExtension(path)
}

func isFolder(path string) bool {
	id, err := identify(unix.Stat, path)
	return err == nil && id.isFolder()
}

// holdsData reports whether a folder has a Parquet file in it or below it, reading as little as it can.
func holdsData(folder string, visited map[inode]bool) bool {
	id, err := identify(unix.Stat, folder)
	if err != nil || visited[id.inode] {
		return false
	}
	visited[id.inode] = true
	opened, err := open(folder)
	if err != nil {
		return false // What cannot be listed holds nothing that could be read.
	}
	defer func() { _ = opened.Close() }()
	for err == nil {
		var entries []os.DirEntry
		entries, err = opened.ReadDir(64)
		for _, entry := range entries {
			if leadsToData(filepath.Join(folder, entry.Name()), entry.Type(), visited) {
				return true
			}
		}
	}
	return false
}

func leadsToData(path string, kind os.FileMode, visited map[inode]bool) bool {
	switch {
	case tableFormat(path) != "":
		return true
	case isHidden(filepath.Base(path)):
		return false
	case !kind.IsRegular() && isFolder(path):
		return holdsData(path, visited)
	}
	_, extension := splitExtension(path)
	return hasParquetExtension(path) || extension == "" && startsAsParquet(path)
}
