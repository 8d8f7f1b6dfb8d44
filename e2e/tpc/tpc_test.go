package tpc

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPostgresAcceptsEveryQuery(t *testing.T) {
	for count, suite := range map[int]Suite{22: H, 99: DS} {
		conn, dir := harness.Postgres(t).Connect(t), t.TempDir()
		if err := suite.Write(t.Context(), dir, 0, 2); err != nil {
			t.Fatal(err)
		}
		conn.LoadLake(t, dir)
		queries, err := suite.Queries(t.Context())
		if err != nil || len(queries) != count {
			t.Fatalf("%s has %d queries: %v", suite.Name, len(queries), err)
		}
		for _, query := range queries {
			if _, err := conn.Prepare(t.Context(), "", query.SQL, nil); err != nil {
				t.Errorf("%s %d: %v", suite.Name, query.Number, err)
			}
		}
	}
}
