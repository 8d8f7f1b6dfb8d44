package conformance

import (
	"fmt"
	"testing"

	"splitql-proxy/e2e/harness"
)

// Each value is sent in PostgreSQL's own text and binary form of it, and is then used by an expression.
var compoundParameters = []struct{ value, use string }{
	{"'[1.50,7]'::numrange", "$1 @> 2.0"},
	{"'(,2024-01-01)'::daterange", "upper($1)"},
	{"'empty'::tstzrange", "isempty($1)"},
	{"'{[1,3),[5,)}'::int8multirange", "$1 @> 4::int8"},
	{"'cat:1A,3 dog'::tsvector", "$1 @@ 'cat:A'"},
	{"'!a <2> (b:*B | c)'::tsquery", "numnode($1)"},
	{"'simple'::regconfig", "to_tsvector($1, 'The cats')"},
	{"B'101100111'::varbit", "length($1)"},
	{"'{{1,2},{3,NULL}}'::int[]", "$1[2][1]"},
	{"'{1,2}'::int[]", "$1[2][1]"},
	{"'{{{a}},{{b}}}'::text[]", "'b' = ANY ($1)"},
	{"'{{1.5},{22.25}}'::numeric[]", "coalesce($1, ARRAY[[1.0]])::text"},
	{"'SELECT 1, 2, 3'::text", "(SELECT b FROM crosstab($1) t(a int, b int))"},
}

func TestParametersOfCompoundTypes(t *testing.T) {
	c := newComparison(t)
	for _, p := range compoundParameters {
		for _, format := range []harness.Format{harness.Text, harness.Binary} {
			sent := c.postgres.Query(t, format, "SELECT "+p.value)
			ask := func(conn *harness.Conn) string {
				if _, err := conn.Prepare(t.Context(), "", "SELECT $1, "+p.use, sent.OIDs); err != nil {
					t.Fatalf("%s: %v", p.use, err)
				}
				result := conn.ExecPrepared(t.Context(), "", sent.Rows[0], []int16{int16(format)}, nil).Read()
				if result.Err != nil {
					t.Errorf("%s of %s in format %d: %v", p.use, p.value, format, result.Err)
				}
				return fmt.Sprintf("%q", result.Rows)
			}
			if got, want := ask(c.proxy), ask(c.postgres); got != want {
				t.Errorf("%s of %s in format %d: got %s, want %s", p.use, p.value, format, got, want)
			}
		}
	}
}
