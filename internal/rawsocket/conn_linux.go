package rawsocket

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// Wrap returns a connection that behaves as conn does.
func Wrap(conn net.Conn) net.Conn {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return conn
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return conn
	}
	c := &wrapped{Conn: conn}
	c.in.init("read", syscall.SYS_READ, raw.Read)
	c.out.init("write", syscall.SYS_WRITE, raw.Write)
	return c
}

type wrapped struct {
	net.Conn
	in, out direction
}

func (c *wrapped) Read(p []byte) (int, error) {
	c.in.Lock()
	defer c.in.Unlock()
	n, err := c.in.transfer(p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (c *wrapped) Write(p []byte) (written int, err error) {
	c.out.Lock()
	defer c.out.Unlock()
	for written < len(p) {
		n, err := c.out.transfer(p[written:])
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// direction holds a call's arguments and results, so that no call allocates.
type direction struct {
	sync.Mutex
	name string
	// whenReady calls attempt each time that the socket may be ready, until it returns true.
	whenReady func(func(fd uintptr) bool) error
	attempt   func(fd uintptr) bool

	buffer []byte
	count  uintptr
	errno  syscall.Errno
}

func (d *direction) init(name string, call uintptr, whenReady func(func(uintptr) bool) error) {
	d.name, d.whenReady = name, whenReady
	d.attempt = func(fd uintptr) bool {
		for d.errno = syscall.EINTR; d.errno == syscall.EINTR; {
			d.count, _, d.errno = syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(d.buffer))), uintptr(len(d.buffer)))
		}
		return d.errno != syscall.EAGAIN
	}
}

// longestCall bounds the bytes of one call, during which the collector cannot stop its thread.
const longestCall = 1 << 20

func (d *direction) transfer(p []byte) (int, error) {
	d.buffer = p[:min(len(p), longestCall)]
	err := d.whenReady(d.attempt)
	switch d.buffer = nil; {
	case err != nil:
		return 0, err
	case d.errno != 0:
		return 0, os.NewSyscallError(d.name, d.errno)
	}
	return int(d.count), nil
}
