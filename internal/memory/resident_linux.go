//go:build !race

package memory

import (
	"bytes"
	"os"
	"strconv"
	"sync"
)

// statm stays open, so that measuring needs no free descriptor.
var statm = sync.OnceValues(func() (*os.File, error) { return os.Open("/proc/self/statm") })

// Resident returns the bytes of the process that are in memory, or 0 if they cannot be measured.
func Resident() int64 {
	file, err := statm()
	if err != nil {
		return 0
	}
	var line [128]byte
	length, _ := file.ReadAt(line[:], 0) // The line is shorter, which counts as an error.
	fields := bytes.Fields(line[:length])
	if len(fields) < 2 {
		return 0
	}
	pages, _ := strconv.ParseInt(string(fields[1]), 10, 64)
	return pages * int64(os.Getpagesize())
}
