package regress

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// statement is one statement of a script.
type statement struct {
	line int
	sql  string
	// input holds the rows that follow a COPY FROM stdin.
	input string
}

var (
	queryStart = regexp.MustCompile(`(?i)^[(\s]*(select|values|with|table)\b`)
	writes     = regexp.MustCompile(`(?i)\b(into|delete\s+from|update\s+\w+(\s+\w+){0,2}\s+set)\b`)
	copyIn     = regexp.MustCompile(`(?is)^copy\b.*\bfrom\s+stdin\b`)
	// psqlToken matches a comment's start, a quoted string or name, a psql command, a word or any one character.
	psqlToken   = regexp.MustCompile(`^(?s:--[^\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$(?:[a-zA-Z_]\w*)?\$|\\;|\\[^\n]*|\w[\w$]*|.)`)
	commentMark = regexp.MustCompile(`/\*|\*/`)
)

func (s statement) isQuery() bool { return queryStart.MatchString(s.sql) && !writes.MatchString(s.sql) }

// psqlStatements splits a psql script. Of psql's own commands, it heeds only that some end a statement.
func psqlStatements(text string) (statements []statement) {
	var sql strings.Builder
	line, first := 1, 0
	advance := func(n int) string {
		passed := text[:n]
		line, text = line+strings.Count(passed, "\n"), text[n:]
		return passed
	}
	for text != "" {
		token := advance(tokenLength(text))
		switch {
		case token == ";" || token == `\;` || strings.HasPrefix(token, `\g`) || strings.HasPrefix(token, `\cross`):
			s := statement{line: first, sql: strings.TrimSpace(sql.String())}
			if end := strings.Index(text, "\n\\.\n"); end >= 0 && copyIn.MatchString(s.sql) {
				_, s.input, _ = strings.Cut(advance(end+1), "\n")
			}
			if s.sql != "" {
				statements = append(statements, s)
			}
			sql.Reset()
		case token[0] == '\\' || strings.HasPrefix(token, "--"):
		case sql.Len() > 0:
			sql.WriteString(token)
		case strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "/*"):
			first = line
			sql.WriteString(token)
		}
	}
	return statements
}

func tokenLength(text string) int {
	token := psqlToken.FindString(text)
	if len(token) > 1 && token[0] == '$' {
		body, _, _ := strings.Cut(text[len(token):], token)
		return min(len(text), len(body)+2*len(token))
	}
	length := len(token)
	for open := strings.Count(token[:min(length, 2)], "/*"); open > 0; {
		mark := commentMark.FindStringIndex(text[length:])
		if mark == nil {
			return len(text)
		}
		if length += mark[1]; text[length-1] == '*' {
			open++
		} else {
			open--
		}
	}
	return length
}

// logicStatements reads the records of a sqllogictest file that apply to PostgreSQL, without their results.
func logicStatements(text string) (statements []statement) {
	line := 1
	for record := range strings.SplitSeq(strings.ReplaceAll(text, "\r", ""), "\n\n") {
		if sql := logicSQL(record); sql != "" {
			statements = append(statements, statement{line: line, sql: sql})
		}
		line += strings.Count(record, "\n") + 2
	}
	return statements
}

func logicSQL(record string) string {
	for record != "" {
		var header string
		header, record, _ = strings.Cut(record, "\n")
		kind, engine, _ := strings.Cut(header, " ")
		ours := strings.HasPrefix(engine, "postgresql")
		switch {
		case kind == "skipif" && ours, kind == "onlyif" && !ours:
			return ""
		case kind == "statement", kind == "query":
			sql, _, _ := strings.Cut(record, "\n----")
			return strings.TrimSpace(sql)
		}
	}
	return ""
}

func TestPsqlScriptsAreSplit(t *testing.T) {
	got := psqlStatements("-- it's; here\n\\set a 1\nSELECT ';', E'\\';', $x$;$x$ /* /* ; */ ; */;\nCOPY t FROM stdin;\n1\t;\n\\.\nSELECT 2 \\gset\n")
	want := []statement{
		{line: 3, sql: `SELECT ';', E'\';', $x$;$x$ /* /* ; */ ; */`},
		{line: 4, sql: "COPY t FROM stdin", input: "1\t;\n"},
		{line: 7, sql: "SELECT 2"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLogicFilesAreSplit(t *testing.T) {
	got := logicStatements("statement ok\nDROP TABLE t\n\nonlyif mysql\nquery I\nSELECT 1\n----\n1\n\nskipif mysql # why\nquery I rowsort\nSELECT 2\n----\n2\n")
	if want := []statement{{line: 1, sql: "DROP TABLE t"}, {line: 10, sql: "SELECT 2"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
