package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const spillPrefix = "splitql-spill-"

// spillDir is a private folder, locked for as long as its process lives.
type spillDir struct {
	path string
	lock *os.File
}

func newSpillDir(parent string) (*spillDir, error) {
	if parent == "" {
		parent = os.TempDir()
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, fmt.Errorf("making the folder for temporary files: %w", err)
	}
	removeAbandoned(parent)
	path, err := os.MkdirTemp(parent, spillPrefix)
	if err != nil {
		return nil, fmt.Errorf("making the folder for temporary files: %w", err)
	}
	return lockDir(path)
}

func lockDir(path string) (*spillDir, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return &spillDir{path, lock}, nil
}

// removeAbandoned clears what killed processes left. An empty folder made just now may not be locked yet.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), spillPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		held, _ := os.ReadDir(path)
		if info, err := entry.Info(); err != nil || len(held) == 0 && time.Since(info.ModTime()) < 2*time.Second {
			continue
		}
		if dir, err := lockDir(path); err == nil {
			dir.remove()
		}
	}
}

func (d *spillDir) remove() {
	_ = os.RemoveAll(d.path)
	_ = d.lock.Close()
}
