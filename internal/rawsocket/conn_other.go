//go:build !linux

package rawsocket

import "net"

// Wrap returns conn: only Linux has a stable interface for raw calls.
func Wrap(conn net.Conn) net.Conn { return conn }
