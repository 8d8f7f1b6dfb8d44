package overlay

import (
	"context"
	"fmt"
	"slices"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/vector"
	"splitql-proxy/proxy/pgcatalog"
	"splitql-proxy/proxy/upstream"
)

const statisticsView = "pg_stat_statements"

// UsesStatistics picks out a query of pg_stat_statements, its _info view or its reset function.
func UsesStatistics(node *pg_query.Node, refs *upstream.References) bool {
	if query := node.GetSelectStmt(); query == nil || query.IntoClause != nil || refs.Locks {
		return false
	}
	return slices.ContainsFunc(refs.Calls, isReset) || slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool {
		return t.Relname == statisticsView || t.Relname == statisticsView+"_info"
	})
}

func isReset(call *pg_query.FuncCall) bool {
	return upstream.LastName(call.Funcname) == statisticsView+"_reset"
}

// extendStatistics adds what has run in the proxy to the upstream's pg_stat_statements, and has a full reset clear both.
func (o *Overlay) extendStatistics(ctx context.Context, e *editor, refs *upstream.References) error {
	if o.Local.Rights.Admin && slices.ContainsFunc(refs.Calls, func(call *pg_query.FuncCall) bool { return isReset(call) && len(call.Args) == 0 }) {
		o.Local.Statistics.Clear()
	}
	for _, table := range refs.Tables {
		if table.Relname != statisticsView {
			continue
		}
		if err := o.extendView(ctx, e, table); err != nil {
			return err
		}
	}
	return nil
}

const extensionViewSQL = `SELECT FROM pg_catalog.pg_depend JOIN pg_catalog.pg_extension e ON e.oid = refobjid
	WHERE extname = 'pg_stat_statements' AND deptype = 'e' AND objid = pg_catalog.to_regclass(%s)`

// extendView leaves alone a table that only has the view's name, such as a saved copy of it.
func (o *Overlay) extendView(ctx context.Context, e *editor, table *pg_query.RangeVar) error {
	name := statisticsView
	if table.Schemaname != "" {
		name = vector.QuoteName(table.Schemaname) + "." + name
	}
	if found, err := o.Upstream.Lookup(ctx, fmt.Sprintf(extensionViewSQL, sqldb.QuotePostgres(name))); len(found) == 0 {
		return err
	}
	rows, err := o.statisticsRows(ctx)
	e.replaceCatalog(table, withRows("SELECT * FROM "+name, name, rows))
	return err
}

const ownersSQL = "SELECT 'role ' || rolname, oid FROM pg_catalog.pg_roles UNION ALL SELECT 'database ' || datname, oid FROM pg_catalog.pg_database"

// statisticsRows gives each entry the upstream's OIDs of its role and database.
func (o *Overlay) statisticsRows(ctx context.Context) (rows []row, _ error) {
	owners, err := o.Upstream.Lookup(ctx, ownersSQL)
	oids := map[string]string{}
	for _, owner := range owners {
		oids[*owner[0]] = *owner[1]
	}
	for _, entry := range o.Local.WatchedStatements() {
		r := row{"userid": oids["role "+entry.Role], "dbid": oids["database "+entry.Database]}
		for column, value := range pgcatalog.DescribeStatement(entry) {
			if at, ok := value.(time.Time); ok {
				value = at.Format(time.RFC3339Nano)
			}
			r[column] = fmt.Sprint(value)
		}
		if r["userid"] != "" && r["dbid"] != "" {
			rows = append(rows, r)
		}
	}
	return rows, err
}
