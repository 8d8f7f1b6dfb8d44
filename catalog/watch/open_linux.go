package watch

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// IsOpenForWriting asks the kernel whether any process has a file open for writing. It tells only the
// file's owner, by refusing a lease, and only on a local file system.
func IsOpenForWriting(file *os.File) (is, known bool) {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &fs) != nil || !localFileSystems[uint32(fs.Type)] {
		return false, false
	}
	if _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		is = errors.Is(err, unix.EAGAIN)
		return is, is
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // Closing the file ends the lease too.
	return false, true
}
