package splitting

import (
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/tpc"
)

func TestTPC(t *testing.T) {
	if testing.Short() {
		t.Skip("generating the data takes a while")
	}
	for _, test := range []struct {
		suite tpc.Suite
		scale float64
		// bulk is the rows of the largest table. A query that gathers a good part of them has merely copied.
		bulk, atLeast int
	}{{tpc.H, 0.02, 120_000, 22}, {tpc.DS, 0.02, 57_000, 90}} {
		t.Run(test.suite.Name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, test.suite.Write(t.Context(), dir, test.scale, 16))
			queries, err := test.suite.Queries(t.Context())
			must(t, err)
			proxy := harness.Start(t, dir)
			unsplit, always, auto := plainly(t, proxy), proxy.Connect(t, "splitql.split = always", "splitql.cache = off"), proxy.Connect(t)
			split := 0
			for _, query := range queries {
				want := unsplit.Query(t, harness.Text, query.SQL)
				if want.Err != nil && want.SQLState() != "22012" {
					t.Errorf("query %d: %v", query.Number, want.Err)
				}
				for _, conn := range []*harness.Conn{always, auto} {
					if diff := harness.Diff(conn.Query(t, harness.Text, query.SQL), want, false); diff != "" {
						t.Errorf("query %d: %s", query.Number, diff)
					}
				}
				if want.Err != nil {
					continue
				}
				if plan := analyze(t, always, query.SQL); plan.Split && plan.RowsGathered < test.bulk/2 {
					split++
				} else {
					t.Logf("query %d gathers %d rows: %s", query.Number, plan.RowsGathered, plan.Reason)
				}
			}
			if t.Logf("%d of %d split", split, len(queries)); split < test.atLeast {
				t.Errorf("want at least %d", test.atLeast)
			}
		})
	}
}
