package harness

import (
	"path/filepath"
	"testing"
)

func TestMain(m *testing.M) { Main(m) }

func TestLoadLakeKeepsValues(t *testing.T) {
	conn := Postgres(t).Connect(t)
	dir := t.TempDir()
	WriteParquet(t, filepath.Join(dir, "t", "0.parquet"), `SELECT '' AS a, NULL::TEXT AS b, 'nan'::DOUBLE AS c,
		'\xFF'::BLOB AS d, ['x"', NULL] AS e, []::INT[] AS f, NULL::INT[] AS g, 1.50 AS h, 0.1::FLOAT AS i`)
	conn.LoadLake(t, dir)
	const want = `SELECT '' AS a, NULL AS b, 'NaN'::float8 AS c,
		'\xff'::bytea AS d, ARRAY['x"', NULL] AS e, '{}'::int[] AS f, NULL::int[] AS g, 1.5 AS h, 0.1::float4 AS i`
	for _, format := range []Format{Text, Binary} {
		if diff := Diff(conn.Query(t, format, "TABLE t"), conn.Query(t, format, want), true); diff != "" {
			t.Error(diff)
		}
	}
}

func TestDiff(t *testing.T) {
	conn := Postgres(t).Connect(t)
	for _, c := range []struct {
		a, b           string
		ordered, agree bool
	}{
		{"VALUES (1/3.0)", "VALUES (0.333333333333333)", true, true},
		{"VALUES (1/3.0)", "VALUES (0.33333333333333)", true, false},
		{"VALUES ((1/3.0)::numeric(30,20))", "VALUES (0.3333333333333333333::numeric(30,20))", true, false},
		{"VALUES (1e20)", "VALUES (1e20 + 1)", true, false},
		{"VALUES (1e400)", "VALUES (2e400)", true, false},
		{"VALUES (0.0)", "VALUES ('NaN'::numeric)", true, false},
		{"VALUES (1), (2)", "VALUES (2), (1)", false, true},
		{"VALUES (1), (2)", "VALUES (2), (1)", true, false},
		{"VALUES ('')", "VALUES (NULL)", true, false},
		{"VALUES (1)", "VALUES (1::int8)", true, false},
		{"VALUES (1/0)", "VALUES (2/0)", true, true},
		{"VALUES (1/0)", "VALUES (x)", true, false},
	} {
		for _, format := range []Format{Text, Binary} {
			if diff := Diff(conn.Query(t, format, c.a), conn.Query(t, format, c.b), c.ordered); (diff == "") != c.agree {
				t.Errorf("%+v, format %d: %q", c, format, diff)
			}
		}
	}
}

func TestDiffQueryIsAsStrictAsTheTextAllows(t *testing.T) {
	conn := Postgres(t).Connect(t)
	want := conn.Must(t, "VALUES (0.3::float8), (1)")
	rounded, swapped := conn.Must(t, "VALUES (0.1::float8 + 0.2), (1)"), conn.Must(t, "VALUES (1::float8), (0.3)")
	for _, c := range []struct {
		sql   string
		got   Result
		agree bool
	}{
		{"SELECT sum(x) FROM t", rounded, true},
		{"SELECT max(x) FROM t", rounded, false},
		{"SELECT x FROM (TABLE t ORDER BY x) s", swapped, true},
		{"SELECT x FROM t ORDER BY x", swapped, false},
	} {
		if diff := DiffQuery(c.sql, c.got, want); (diff == "") != c.agree {
			t.Errorf("%s: %q", c.sql, diff)
		}
	}
}
