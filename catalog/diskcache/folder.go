package diskcache

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Parents lists the folders in which to try keeping caches: the configured one, or else the defaults.
func Parents(configured string) []string {
	if configured != "" {
		return []string{configured}
	}
	temporary := filepath.Join(os.TempDir(), fmt.Sprint("splitql-proxy-cache-", os.Geteuid()))
	if home, err := os.UserCacheDir(); err == nil {
		return []string{filepath.Join(home, "splitql-proxy"), temporary}
	}
	return []string{temporary}
}

// ClaimFolder locks the first free one of parent's private folders named prefix and a number, and returns its real path.
func ClaimFolder(parent, prefix string) (dir string, lock io.Closer, err error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return "", nil, err
	}
	for slot := range maxSlots {
		dir = filepath.Join(parent, prefix+strconv.Itoa(slot))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", nil, err
		}
		if lock, err = claim(dir); err == nil {
			now := time.Now()
			return dir, lock, os.Chtimes(dir, now, now)
		}
	}
	return "", nil, err
}

// maxIdleFolders bounds the folders that TrimFolders leaves, however small they are.
const maxIdleFolders = 16

// TrimFolders removes those of parent's folders with a prefix that no process has claimed, but for the latest that fit in limit.
func TrimFolders(parent, prefix string, limit int64) {
	var folders []os.FileInfo
	for _, folder := range infos(parent) {
		if strings.HasPrefix(folder.Name(), prefix) {
			folders = append(folders, folder)
		}
	}
	slices.SortFunc(folders, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, folder := range folders {
		dir := filepath.Join(parent, folder.Name())
		for _, file := range infos(dir) {
			limit -= file.Size()
		}
		if limit >= 0 && i < maxIdleFolders {
			continue
		}
		if lock, err := claim(dir); err == nil {
			_ = os.RemoveAll(dir) // It only takes room.
			_ = lock.Close()
		}
	}
}

// infos leaves out what cannot be read, which is then neither counted nor removed.
func infos(dir string) (found []os.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			found = append(found, info)
		}
	}
	return found
}
