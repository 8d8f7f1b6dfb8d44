//go:build !linux

package watch

import "os"

// queue stands in where the kernel has no event queue that can be drained on demand.
type queue struct{}

func watchLimit() int                                   { return 0 }
func openQueue() *queue                                 { return nil }
func (*queue) close()                                   {}
func (*queue) add(string) (int32, bool)                 { return 0, false }
func (*queue) remove(int32)                             {}
func (*queue) drain(func(int32, string, Activity)) bool { return false }

// IsOpenForWriting never knows here.
func IsOpenForWriting(*os.File) (is, known bool) { return false, false }
