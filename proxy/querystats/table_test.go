package querystats

import (
	"strings"
	"testing"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"
)

func TestStatementsShareAnIDOnlyIfAlike(t *testing.T) {
	base := Normalize(" SELECT a, sum(b) FROM t_2024 WHERE c = 'x' AND d > -1.5 GROUP BY 1\n")
	if want := "SELECT a, sum(b) FROM t_2024 WHERE c = $1 AND d > $2 GROUP BY 1"; base.SQL != want {
		t.Errorf("got %q", base.SQL)
	}
	for sql, alike := range map[string]bool{
		"/* card 7 */ select A,sum(b) from t_2024 where c='y' and d>7 group by 1 -- end": true,
		"SELECT a, sum(b) FROM t_2024 WHERE c = $1 AND d > $2 GROUP BY 1":                true,
		"SELECT a, sum(b) FROM t_2025 WHERE c = 'x' AND d > 1 GROUP BY 1":                false,
		`SELECT "A", sum(b) FROM t_2024 WHERE c = 'x' AND d > 1 GROUP BY 1`:              false,
		"SELECT a, sum(b) FROM t_2024 WHERE c = 'x' AND d > 1 GROUP BY 2":                false,
	} {
		if got := Normalize(sql).ID == base.ID; got != alike {
			t.Errorf("%s: alike is %v", sql, got)
		}
	}
}

func TestTimesAreSummedUp(t *testing.T) {
	table := New()
	for _, ms := range []int{4, 2, 4, 4, 5, 5, 9, 7} {
		table.Add(Call{Elapsed: time.Duration(ms) * time.Millisecond, Rows: 3})
	}
	e := table.Entries()[0]
	if got, want := [...]float32{float32(e.Total), float32(e.Min), float32(e.Max), float32(e.Mean), float32(e.Deviation())}, [...]float32{40, 2, 9, 5, 2}; got != want || e.Calls != 8 || e.Rows != 24 {
		t.Errorf("got %v in %+v", got, e)
	}
	table.Reset(func(Key) bool { return true }, true)
	table.Add(Call{Elapsed: 6 * time.Millisecond})
	if e := table.Entries()[0]; e.Min != 6 || e.Max != 6 || e.Calls != 9 {
		t.Errorf("after a reset of the extremes, got %+v", e)
	}
}

func TestTheTableIsBounded(t *testing.T) {
	for _, text := range []Text{Normalize("SELECT 1"), Normalize("SELECT " + strings.Repeat("é, ", 1<<20) + "1")} {
		table := New()
		for id := range int64(2 * maxEntries) {
			table.Add(Call{Text: Text{ID: id + 1, SQL: text.SQL}})
			table.Add(Call{Text: Text{SQL: "often"}})
		}
		entries := table.Entries()
		if n := len(entries); n > maxEntries || (n-1)*len(text.SQL) > maxBytes || table.Info().Dropped != int64(2*maxEntries+1-n) {
			t.Errorf("%d entries of %d bytes are left, and %+v", n, len(text.SQL), table.Info())
		}
		if often := entries[len(entries)-1]; often.Calls != 2*maxEntries {
			t.Errorf("the statement in constant use has %d calls", often.Calls)
		}
	}
}

// BenchmarkNewText sets what a text that was never seen costs here beside what parsing it does.
func BenchmarkNewText(b *testing.B) {
	const sql = "SELECT date_trunc('day', ts), country, sum(amount) FROM events WHERE ts >= '2026-01-01' AND kind IN ('a', 'b') GROUP BY 1, 2 ORDER BY 1 LIMIT 100"
	b.Run("normalize", func(b *testing.B) {
		for b.Loop() {
			Normalize(sql)
		}
	})
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			_, _ = pg_query.Parse(sql)
		}
	})
}
