package lake

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// identity is what the file system says of a file. A change of content changes it, unless it
// falls in the clock tick of the previous one.
type identity struct {
	inode
	size, modified, changed int64
	kind                    uint32
	hardLinked              bool
}

type inode struct{ device, number uint64 }

// identify describes a path, by unix.Stat or unix.Lstat.
func identify(stat func(string, *unix.Stat_t) error, path string) (identity, error) {
	var s unix.Stat_t
	err := stat(path, &s)
	for errors.Is(err, unix.EINTR) {
		err = stat(path, &s)
	}
	return identity{
		inode: inode{device: uint64(s.Dev), number: s.Ino}, //nolint:unconvert // Its size depends on the system.
		size:  s.Size, modified: s.Mtim.Nano(), changed: s.Ctim.Nano(),
		kind: uint32(s.Mode) & unix.S_IFMT, hardLinked: s.Nlink > 1, //nolint:unconvert // So does this one's.
	}, err
}

func (id identity) isFolder() bool { return id.kind == unix.S_IFDIR }
func (id identity) isFile() bool   { return id.kind == unix.S_IFREG }
func (id identity) isLink() bool   { return id.kind == unix.S_IFLNK }

// recent reports whether another change now might leave the identity as it is.
func (id identity) recent() bool {
	tick := 50 * time.Millisecond
	if id.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(time.Unix(0, id.changed)).Abs() < tick
}

func (id identity) String() string {
	return fmt.Sprintf("%x-%x-%x-%x", id.number, id.size, id.modified, id.changed)
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }
