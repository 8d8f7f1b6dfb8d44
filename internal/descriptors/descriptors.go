// Package descriptors shares out the file descriptors that the process may have open.
package descriptors

import (
	"math"
	"os"
	"syscall"
)

// Limit returns how many the process may have. Go has raised that as far as it can.
func Limit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// ForClients is the share of clients' connections, and of theirs to the upstream.
// What it and ForHeldFiles leave is for the files that statements read and spill to.
func ForClients() int { return Limit() / 8 * 5 }

// ForHeldFiles is the share of the files that queries keep open in case they are replaced.
func ForHeldFiles() int { return Limit() / 8 }

// Spare returns an error unless so many more could be opened just now.
func Spare(count int) error {
	for range count {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
	}
	return nil
}
