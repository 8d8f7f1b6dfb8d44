package functions

import (
	"fmt"
	"testing"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

func TestRememberedResultsAreThoseOfTheirOwnArguments(t *testing.T) {
	db, err := duck.Open(All())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	// Half of the rows have one of a few strings, and the others are enough to fill a memo again and again.
	const rows = `SELECT CASE WHEN i % 17 > 0 THEN repeat('x', i % 3 * 9) || CASE WHEN i % 2 = 0 THEN i % 50 ELSE i END END AS s,
		(30 + i // 5000 % 12)::INTEGER AS width FROM range(150000) t(i)`
	for ours, theirs := range map[string]string{
		"pg_lpad(s, width, '.')":                  "lpad(s, width, '.')",
		"pg_regexp_like(s, '1.$', '', false)":     "regexp_matches(s, '1.$')",
		"pg_regexp_like(s, '2.$', '', false)":     "regexp_matches(s, '2.$')",
		"pg_regexp_match(s, 'x(4.)', '', false)":  "CASE WHEN regexp_matches(s, 'x4.') THEN [regexp_extract(s, 'x(4.)', 1)] END",
		"pg_regexp_substring(s, '7+', '', false)": "nullif(regexp_extract(s, '7+'), '')",
	} {
		batch, err := conn.Collect(t.Context(), fmt.Sprintf("SELECT count(*) FROM (%s) WHERE %s IS DISTINCT FROM %s", rows, ours, theirs))
		if err != nil {
			t.Fatal(err)
		}
		if wrong := vector.Values[int64](&batch.Columns[0])[0]; wrong > 0 {
			t.Errorf("%s is wrong in %d rows", ours, wrong)
		}
	}
}
