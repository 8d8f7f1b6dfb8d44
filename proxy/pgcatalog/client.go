package pgcatalog

import (
	"math"
	"net"
	"strings"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// Client is what the catalog needs of the session that asks.
type Client interface {
	// Prepared and Cursors are called only while a statement starts.
	Prepared() []Prepared
	Cursors() []Cursor
	// TransactionID gives 0 if the transaction has none, unless it is to assign one.
	TransactionID(assign bool) int64
	// ExportSnapshot returns the name by which the same user's other sessions can share the transaction's view of the tables.
	ExportSnapshot() string
}

// Prepared is a named statement.
type Prepared struct {
	Name, SQL string
	Made      time.Time
	Params    []pgtypes.Type
	// Columns is nil if it returns no rows.
	Columns []catalog.Column
	// FromSQL is set if PREPARE made it.
	FromSQL bool
}

// Cursor is a portal.
type Cursor struct {
	Name, SQL                    string
	Made                         time.Time
	Holdable, Binary, Scrollable bool
}

// clientFillers are for the relations about the session itself.
func clientFillers() map[string]filler {
	return map[string]filler{
		"pg_prepared_statements": {perStatement, func(s *Session, _ *visible, add func(row)) {
			for _, p := range s.Client.Prepared() {
				add(row{
					"name": p.Name, "statement": p.SQL, "prepare_time": p.Made, "from_sql": p.FromSQL, "generic_plans": 0, "custom_plans": 0,
					"parameter_types": braced(tree.Each(p.Params, func(t pgtypes.Type) pgtypes.OID { return t.OID })),
					"result_types":    when(p.Columns != nil, braced(tree.Each(p.Columns, func(c catalog.Column) pgtypes.OID { return c.Type.OID }))),
				})
			}
		}},
		"pg_cursors": {perStatement, func(s *Session, _ *visible, add func(row)) {
			for _, c := range s.Client.Cursors() {
				add(row{"name": c.Name, "statement": c.SQL, "creation_time": c.Made, "is_holdable": c.Holdable, "is_binary": c.Binary, "is_scrollable": c.Scrollable})
			}
		}},
	}
}

func clientFunctions() map[string]function {
	address := func(of func(Activity) string, port bool) function {
		return func(c *call) (any, error) {
			for _, a := range c.Watched() {
				if a.PID != c.PID {
					continue
				}
				host, number := splitAddress(of(a))
				if port {
					return number, nil
				}
				return host, nil
			}
			return nil, nil
		}
	}
	client, server := func(a Activity) string { return a.Client }, func(a Activity) string { return a.Server }
	return map[string]function{
		"inet_client_addr": address(client, false), "inet_client_port": address(client, true),
		"inet_server_addr": address(server, false), "inet_server_port": address(server, true),

		"mxid_age": always(math.MaxInt32),
	}
}

// transactionFunctions give or take the proxy's own transaction ids and snapshots.
func transactionFunctions() map[string]function {
	return map[string]function{
		"xmin":                            withListing(writerOf),
		"pg_export_snapshot":              func(c *call) (any, error) { return c.Client.ExportSnapshot(), nil },
		"txid_current pg_current_xact_id": func(c *call) (any, error) { return c.Client.TransactionID(true), nil },
		"txid_current_if_assigned pg_current_xact_id_if_assigned": func(c *call) (any, error) {
			id := c.Client.TransactionID(false)
			return when(id != 0, id), nil
		},
		"age(xid)": func(c *call) (any, error) {
			const firstOrdinaryID = 3
			if c.number(0) < firstOrdinaryID {
				return math.MaxInt32, nil
			}
			return int32(c.Client.TransactionID(true) - c.number(0)), nil
		},
	}
}

// withoutUpstream keeps the proxy's ids from a client that would compare them with the upstream's, and miss rows.
func withoutUpstream(f function) function {
	return func(c *call) (any, error) {
		if c.Authority != nil {
			return nil, pgerr.Unsupported("reading a transaction id or snapshot in a query that the upstream does not run").
				WithHint("Mapped tables have no part in the upstream's transactions. Ask in a statement that names none.")
		}
		return f(c)
	}
}

// splitAddress gives NULLs for an address that is not TCP's.
func splitAddress(address string) (host, port any) {
	name, number, _ := net.SplitHostPort(address)
	name, _, _ = strings.Cut(name, "%") // An inet has no zone.
	return orNull(name), orNull(number)
}

var transactionIDs struct {
	sync.Mutex
	last int64
}

// NextTransactionID keeps up with the clock, so that an id from before a restart is older than any after it.
func NextTransactionID() int64 {
	const start = 1_700_000_000
	transactionIDs.Lock()
	defer transactionIDs.Unlock()
	transactionIDs.last = max(transactionIDs.last+1, time.Now().Unix()-start)
	return transactionIDs.last
}

// writerOf gives xmin for a table's rows, by which tools find what has changed since they last looked. The catalog's rows
// are as old as the tables' present columns. Any other row may have just been written.
func writerOf(c *call) (any, error) {
	if table := c.byOID[c.number(0)]; table != nil && isSystem(table.Schema) {
		return uint32(c.madeBy), nil
	}
	return uint32(c.Client.TransactionID(true)), nil
}
