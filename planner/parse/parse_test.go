package parse

import (
	"strings"
	"testing"

	"splitql-proxy/internal/pgerr"
)

func TestDeepStatementsAreRefused(t *testing.T) {
	const n = 30_000
	repeat := func(s string) string { return strings.Repeat(s, n) }
	for name, sql := range map[string]string{
		"operators":       "SELECT 1" + repeat("+1"),
		"prefixes":        "SELECT " + repeat("+-") + "a",
		"comments":        "SELECT 1" + repeat("/**/"),
		"not":             "SELECT " + repeat("NOT ") + "a",
		"casts":           "SELECT 1" + repeat("::numeric(1,2)"),
		"tests":           "SELECT 1" + repeat(" ISNULL"),
		"between":         "SELECT 1" + repeat(" BETWEEN 1 AND 2 IS TRUE"),
		"keyword columns": "SELECT 1" + repeat("+t./**/or"),
		"case operands":   "SELECT 1" + repeat("+CASE WHEN a OR b THEN 1 END"),
		"union":           "SELECT 1, 2" + repeat(" UNION SELECT 1, a OR b"),
		"keyword labels":  "SELECT 1" + repeat(" case UNION SELECT 1 end, 1"),
		"joins":           "SELECT FROM t" + repeat(" JOIN t ON a AND b"),
		"parentheses":     "SELECT " + repeat("(") + "1" + repeat(")"),
		"subqueries":      strings.Repeat("SELECT (", 1900) + "1" + strings.Repeat(")", 1900),
		"nested chains":   "SELECT " + strings.Repeat("(", 30) + "1" + strings.Repeat(strings.Repeat("+1", 1000)+")", 30),
	} {
		if _, err := Statements(sql); err == nil || pgerr.From(err).Code != pgerr.StatementTooComplex {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLongFlatStatementsParse(t *testing.T) {
	const n = 2 * maxDepth
	for name, sql := range map[string]string{
		"in":         "SELECT 1 IN (0" + strings.Repeat(",-1", 100_000) + ")",
		"casts":      "SELECT 1 IN (0" + strings.Repeat(",'1'::int,$1,CAST(1 AS int),NULL", n) + ")",
		"drawing":    "SELECT '" + strings.Repeat("+------+------+\n", n) + "'",
		"values":     "VALUES (0,0)" + strings.Repeat(",(1,-1)", n),
		"or":         "SELECT a" + strings.Repeat(" OR (a=1 AND b<2) AND a BETWEEN 1 AND 2", n),
		"case":       "SELECT CASE" + strings.Repeat(" WHEN a=1 THEN 2", n) + " END",
		"statements": strings.Repeat("SELECT 1 UNION SELECT 2;", n),
		"union":      "SELECT 1" + strings.Repeat(" UNION ALL SELECT 1", 3000),
	} {
		if _, err := Statements(sql); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		sql, code, message string
		offset             int
	}{
		{"SELECT 'é' FROM FROM", "42601", `syntax error at or near "FROM"`, 18},
		{"SELECT (", "42601", "syntax error at end of input", 9},
		{"SELECT 1\x00 + 1", "22021", `invalid byte sequence for encoding "UTF8": 0x00`, 0},
		{"SELECT '\xc3('", "22021", `invalid byte sequence for encoding "UTF8": 0xc3 0x28`, 0},
		{`SELECT E'\xff'`, "22021", `invalid byte sequence for encoding "UTF8": 0xff`, 0},
		{"SELECT sum(1) OVER (ROWS UNBOUNDED FOLLOWING)", "42P20", "frame start cannot be UNBOUNDED FOLLOWING", 26},
		{strings.Repeat(" ", MaxBytes+1), "54000", "statement of 8388609 bytes is longer than the limit of 8388608", 0},
	} {
		_, err := Statements(c.sql)
		if err == nil {
			t.Fatalf("%.40q parsed", c.sql)
		}
		if got := pgerr.From(err); got.Code != c.code || got.Message != c.message || got.Offset != c.offset {
			t.Errorf("%.40q: got %+v", c.sql, *got)
		}
	}
}
