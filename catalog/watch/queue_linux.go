package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// queue is an inotify instance. Libraries for it deliver events from a goroutine, which leaves no
// way to know that all events up to now have arrived.
type queue struct {
	fd     int
	buffer [64 << 10]byte
}

// A write through a memory map is reported only when the file is closed.
const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE |
	unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_EXCL_UNLINK

const zfsMagic = 0x2fc12fc1

// localFileSystems are those that only this kernel writes to.
var localFileSystems = map[uint32]bool{
	unix.EXT4_SUPER_MAGIC: true, unix.XFS_SUPER_MAGIC: true, unix.BTRFS_SUPER_MAGIC: true, unix.F2FS_SUPER_MAGIC: true,
	unix.BCACHEFS_SUPER_MAGIC: true, unix.TMPFS_MAGIC: true, unix.OVERLAYFS_SUPER_MAGIC: true, zfsMagic: true,
}

// watchLimit is the kernel's, for all of a user's processes.
func watchLimit() int {
	const leastDefault = 8192
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	if limit, err := strconv.Atoi(string(bytes.TrimSpace(setting))); err == nil {
		return limit
	}
	return leastDefault
}

func openQueue() *queue {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &queue{fd: fd}
}

func (q *queue) close() { _ = unix.Close(q.fd) }

func (q *queue) add(path string) (id int32, ok bool) {
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil || !localFileSystems[uint32(fs.Type)] {
		return 0, false
	}
	wd, err := unix.InotifyAddWatch(q.fd, path, events)
	return int32(wd), err == nil
}

// remove fails only if the kernel has ended the watch already.
func (q *queue) remove(id int32) { _, _ = unix.InotifyRmWatch(q.fd, uint32(id)) }

func activityOf(mask uint32) Activity {
	switch {
	case mask&unix.IN_MODIFY != 0:
		return Writing
	case mask&(unix.IN_CLOSE_WRITE|unix.IN_DELETE|unix.IN_MOVE) != 0:
		return Done
	}
	return Unknown
}

// drain delivers the waiting events, and reports whether those were all that happened.
func (q *queue) drain(deliver func(id int32, name string, activity Activity)) (complete bool) {
	complete = true
	for {
		n, err := unix.Read(q.fd, q.buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for rest := q.buffer[:n]; len(rest) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			complete = complete && mask&unix.IN_Q_OVERFLOW == 0
			deliver(id, string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")), activityOf(mask))
			rest = rest[end:]
		}
		if len(q.buffer)-n > unix.SizeofInotifyEvent+2*unix.NAME_MAX {
			return complete // Another event would have fitted, so there was none.
		}
	}
}
