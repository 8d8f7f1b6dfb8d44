// Package rawsocket reads and writes sockets without telling Go's scheduler.
//
// A write to a socket wakes its reader, which often takes the writer's core. Go then takes the call
// for one that blocks, starts another thread, and keeps checking every 20 µs for more of the kind.
// That costs a relay a quarter of its time, though a non-blocking call cannot block.
package rawsocket

import (
	"context"
	"net"
)

// Dialer wraps the connections that dial makes.
func Dialer(dial func(ctx context.Context, network, address string) (net.Conn, error)) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return Wrap(conn), nil
	}
}
