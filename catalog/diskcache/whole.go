package diskcache

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Make is Fill for an object that can only be had whole, and whose size may not be known beforehand. Such a
// file has no index, so another process makes it again.
func (f *File) Make(ctx context.Context, write func(io.WriterAt) error) (err error) {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if now, err := os.Stat(f.path); err == nil && f.whole != nil && isUnchanged(now, f.whole) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	// A statement that is about to open the name must never find half a file there.
	scratch, err := os.CreateTemp(filepath.Dir(f.path), "making-")
	if err != nil {
		return err
	}
	f.settle(0)
	if err = errors.Join(write(&growing{file: f, data: scratch}), scratch.Close()); err == nil {
		err = os.Rename(scratch.Name(), f.path)
	}
	if err == nil {
		f.whole, err = os.Stat(f.path)
	}
	if err != nil {
		_, _ = os.Remove(scratch.Name()), os.Remove(f.path) // They only take room.
		f.settle(0)
		return err
	}
	f.settle(diskBytes(f.whole))
	return nil
}

func isUnchanged(now, before os.FileInfo) bool {
	return os.SameFile(now, before) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}

// growing reserves room for what is written.
type growing struct {
	file *File
	data *os.File
	size int64
}

func (g *growing) WriteAt(p []byte, offset int64) (int, error) {
	if more := offset + int64(len(p)) - g.size; more > 0 {
		if err := g.file.reserve(more); err != nil {
			return 0, err
		}
		g.size += more
	}
	return g.data.WriteAt(p, offset)
}
