package tableformat

import (
	"path/filepath"
	"strings"

	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

// Plain returns a path without the scheme file:, which writers spell with one to three slashes.
func Plain(path string) string {
	if local, ok := strings.CutPrefix(path, "file:/"); ok {
		return "/" + strings.TrimLeft(local, "/")
	}
	return path
}

// Resolve returns what a path in a table's metadata stands for.
func Resolve(home, path string) string {
	switch path = Plain(path); {
	case store.IsURL(path), filepath.IsAbs(path):
		return path
	case store.IsURL(home):
		return strings.TrimSuffix(home, "/") + "/" + path
	}
	return filepath.Join(home, path)
}

// CheckReach keeps whoever can write to a table in object storage from reading this machine's files.
func CheckReach(home, path string) error {
	if store.IsURL(home) && !store.IsURL(path) {
		return pgerr.Unsupported("a local file (%s) in a table in object storage", path)
	}
	return nil
}
