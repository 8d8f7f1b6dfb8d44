package proxy

import (
	"context"
	"time"

	"splitql-proxy/planner"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/parse"
	"splitql-proxy/proxy/pgcatalog"
)

// typicalQuery has the kinds of expression that most queries have.
const typicalQuery = `SELECT date_trunc('week', at), kind, count(*), sum(n::numeric) FROM (VALUES (localtimestamp, 'a', 1)) v(at, kind, n)
	WHERE at >= '2000-01-01' AND kind IN ('a', 'b') GROUP BY 1, 2 ORDER BY 1 LIMIT 1`

// Warm fills the tables of the parser, the planner and the catalog, which would otherwise add 10 ms to the first query.
func Warm(ctx context.Context) error {
	pgcatalog.Warm()
	statements, err := parse.Statements(typicalQuery)
	if err == nil {
		_, err = planner.Bind(bind.Input{Select: statements[0].Stmt, Session: planner.NewSession(time.Now()), Context: ctx}, nil)
	}
	return err
}
