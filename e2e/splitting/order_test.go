package splitting

import (
	"strconv"
	"testing"

	"splitql-proxy/e2e/harness"
)

// A search of a large table streams from all threads in any order, on connections that other queries use next.
func TestLargeResultsKeepTheirOrderBesideSearches(t *testing.T) {
	const days, rows = 8, 100_000
	conn := harness.Start(t, dailyLake(t, days, rows)).Connect(t, "splitql.cache = off")
	for _, test := range []struct {
		sql         string
		first, step int
	}{
		{"SELECT id FROM sales", 0, 1},
		{"SELECT id FROM sales WHERE id % 2 = 0 ORDER BY id DESC", days*rows - 2, -2},
		{"SELECT id FROM (SELECT id FROM sales ORDER BY id DESC) x WHERE id % 2 = 1", days*rows - 1, -2},
		{"SELECT id FROM sales WHERE id % 2 = 0 OFFSET 150000", 300_000, 2},
		{"SELECT id FROM sales WHERE id % 2 = 0 AND id < 400000 UNION ALL SELECT id FROM sales WHERE id % 2 = 0 AND id >= 400000", 0, 2},
	} {
		if found := len(conn.Must(t, "SELECT id FROM sales WHERE id % 4 = 0").Rows); found != days*rows/4 {
			t.Fatalf("the search found %d rows", found)
		}
		got := conn.Must(t, test.sql).Rows
		if len(got) < days*rows/4 {
			t.Fatalf("%s gave %d rows", test.sql, len(got))
		}
		for i, row := range got {
			if want := strconv.Itoa(test.first + i*test.step); string(row[0]) != want {
				t.Fatalf("%s: row %d is %s, want %s", test.sql, i, row[0], want)
			}
		}
	}
}
