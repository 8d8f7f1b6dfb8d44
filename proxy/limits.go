package proxy

import (
	"cmp"
	"time"

	"splitql-proxy/internal/descriptors"
)

// Limits bound what clients may hold. Zero means the default.
type Limits struct {
	// Connections counts sessions, and OpenCursors the unfinished results of all of them.
	Connections, OpenCursors int
	// PreparedStatements and Cursors count for one connection. Named portals are cursors.
	PreparedStatements, Cursors int
	// LoginTimeout runs from connecting to being ready for a query.
	LoginTimeout time.Duration
	// IdleTransactionTimeout ends a session that idles in a transaction or stops reading a result.
	IdleTransactionTimeout time.Duration
	// DrainTimeout is how long work may go on once the server has been told to stop.
	DrainTimeout time.Duration
	// SlowQuery is the duration from which a statement is logged.
	SlowQuery time.Duration
}

// Limits that cannot be configured.
const (
	maxMessageBytes = 64 << 20
	// maxPreparedBytes bounds the SQL text of one connection's prepared statements.
	maxPreparedBytes = 32 << 20
	maxSavepoints    = 100_000
	// maxScrollBytes bounds the rows that one connection's SCROLL cursors keep.
	maxScrollBytes = 256 << 20
	// spareSockets lets cancel requests in, and others be told why not, when all connections are taken.
	spareSockets = 1000
)

// fitDescriptors lowers the limit of connections until they cannot take the descriptors that statements need.
func (o *Options) fitDescriptors() {
	available, each := descriptors.ForClients(), 1
	if o.Upstream != nil {
		each = 2
	}
	spare := min(spareSockets, available/16)
	if most := (available - spare) / each; most < o.Limits.Connections {
		o.Logger.Warn("the limit of open files allows fewer connections than are configured", "connections", most, "open_files", descriptors.Limit())
		o.Limits.Connections = most
	}
	o.sockets = o.Limits.Connections + spare
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Connections:            cmp.Or(l.Connections, 2000),
		OpenCursors:            cmp.Or(l.OpenCursors, 500),
		PreparedStatements:     cmp.Or(l.PreparedStatements, 10_000),
		Cursors:                cmp.Or(l.Cursors, 100),
		LoginTimeout:           cmp.Or(l.LoginTimeout, 30*time.Second),
		IdleTransactionTimeout: cmp.Or(l.IdleTransactionTimeout, 24*time.Hour),
		DrainTimeout:           cmp.Or(l.DrainTimeout, 25*time.Second),
		SlowQuery:              cmp.Or(l.SlowQuery, 10*time.Second),
	}
}
