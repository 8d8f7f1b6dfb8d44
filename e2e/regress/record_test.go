package regress

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"splitql-proxy/e2e/harness"
)

// recording is what PostgreSQL made of a script.
type recording struct {
	// Config is the proxy's configuration, which names the exported tables.
	Config  string
	Queries []*query
}

// query is a SELECT with PostgreSQL's answer.
type query struct {
	Line int
	SQL  string
	// Settings are those of the script at this point, each as written after SET.
	Settings []string
	// Schemas hold the tables as they were at this point.
	Schemas []string
	Answer  harness.Result
	Settled settled
	// Differed tells of the last replay.
	Differed bool
}

const recordingFile = "recording.json"

func loadRecording(t *testing.T, dir string) (r *recording, ok bool) {
	data, err := os.ReadFile(filepath.Join(dir, recordingFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false
	}
	if err := errors.Join(err, json.Unmarshal(data, &r)); err != nil {
		t.Fatal(err)
	}
	return r, true
}

func (r *recording) save(t *testing.T, dir string) {
	data, err := json.Marshal(r)
	if err := errors.Join(err, os.MkdirAll(dir, 0o750), os.WriteFile(filepath.Join(dir, recordingFile), data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

// reference is the PostgreSQL that records scripts. It starts on first need.
type reference struct {
	owner *testing.T
	setup []statement
	// template is a database in which setup was played.
	template harness.Endpoint
}

// database returns a connection to a new copy of a database.
func (p *reference) database(t *testing.T, name, template string) *harness.Conn {
	server := p.template
	server.Database = "postgres"
	admin := server.Connect(t)
	admin.Must(t, "DROP DATABASE IF EXISTS "+name+" (FORCE)")
	admin.Must(t, "CREATE DATABASE "+name+" STRATEGY file_copy TEMPLATE "+template)
	server.Database = name
	return server.Connect(t, "statement_timeout = '20s'", "max_parallel_workers_per_gather = 0")
}

func (p *reference) start(t *testing.T) {
	p.template = harness.Postgres(p.owner)
	conn := p.template.Connect(t)
	for _, s := range p.setup {
		play(t, conn, s)
	}
	if err := conn.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func (p *reference) record(t *testing.T, dir string, statements []statement) *recording {
	r := &recording{}
	if !slices.ContainsFunc(statements, isComparable) {
		return r
	}
	if p.template.Addr == "" {
		p.start(t)
	}
	player := p.database(t, "player", p.template.Database)
	player.Must(t, "SET TimeZone = 'America/Los_Angeles'") // as pg_regress does
	tables := newMirror(p.database(t, "mirror", "template0"), dir)
	tables.CreateExtensions(t)
	for _, s := range statements {
		if !s.isQuery() {
			play(t, player, s)
			tables.forget()
		} else if isComparable(s) && player.TxStatus() != 'E' {
			if q := recordQuery(t, s, player, tables); q != nil {
				r.Queries = append(r.Queries, q)
			}
		}
	}
	r.Config = tables.config.String()
	return r
}

var (
	// played matches what makes or fills tables, or sets how values are read. The rest of a script
	// administers the server, and could reach outside the database.
	played = regexp.MustCompile(`(?is)^(insert|update|delete|merge|truncate|with|select|begin|start|commit|end|abort|rollback|savepoint|release` +
		`|(set|reset)\s+(local\s+|session\s+)?(time\s*zone|datestyle|intervalstyle|extra_float_digits|bytea_output|search_path)` +
		`|(create|alter|drop)\s+(or\s+replace\s+|temp\w*\s+|unlogged\s+|unique\s+|materialized\s+|recursive\s+)*` +
		`(table|view|index|sequence|schema|type|domain|function|aggregate|operator|collation))\b`)
	// aboutTheServer matches queries of the catalog, and functions that tell of the server or act on it.
	aboutTheServer = regexp.MustCompile(`(?i)\b(pg_\w+|information_schema|lo_\w+|lo(read|write)|has_\w+_privilege|(to_)?reg(class|proc\w*|oper\w*|role|namespace|collation)` +
		`|txid_\w+|(next|curr|set|last)val|set_config|setseed|current_(setting|schemas?|catalog|database|user|role|query)|session_user|system_user|\w+_description)\b`)
	aboutValues = regexp.MustCompile(`(?i)\bpg_(typeof|input_is_valid|size_pretty|catalog|c_utf8)\b`)
	// readsGeneratedFile matches the loading of the two large tables, whose rows are not in the scripts.
	readsGeneratedFile = regexp.MustCompile(`(?i)^COPY (onek|tenk1) FROM :`)
)

func mentionsServer(sql string) bool {
	return aboutTheServer.MatchString(aboutValues.ReplaceAllString(sql, ""))
}

// isComparable also leaves out the queries of a script in another encoding, which a recording cannot hold.
func isComparable(s statement) bool {
	return s.isQuery() && !mentionsServer(s.sql) && utf8.ValidString(s.sql)
}

// generatedRows has the shape of onek and tenk1: two permutations, remainders of the first, and strings.
const generatedRows = `SELECT u, i, u % 2, u % 4, u % 10, u % 20, u % 100, u % 1000, u % 2000, u % 5000, u, u % 100 * 2, u % 100 * 2 + 1,
	chr(65 + u % 26) || chr(65 + u / 26 % 26) || 'AAAA', chr(65 + i % 26) || chr(65 + i / 26 % 26) || chr(65 + i / 676) || 'AAA',
	repeat(chr(65 + i % 4 * 7), 4) || 'xx'
	FROM generate_series(0, $1::int - 1) i, LATERAL (SELECT (i * 7919 + 800) % $1::int) p(u)`

var generatedSizes = map[string]string{"onek": "1000", "tenk1": "10000"}

// play runs a statement for its effect. Many are meant to fail.
func play(t *testing.T, conn *harness.Conn, s statement) {
	switch table := readsGeneratedFile.FindStringSubmatch(s.sql); {
	case table != nil:
		conn.Must(t, "INSERT INTO "+table[1]+" "+generatedRows, generatedSizes[table[1]])
	case copyIn.MatchString(s.sql):
		_, _ = conn.CopyFrom(t.Context(), strings.NewReader(s.input), s.sql)
	case played.MatchString(s.sql) && !mentionsServer(s.sql):
		conn.Query(t, harness.Text, s.sql)
	}
}

// valueSettings asks for the settings that bear on values, as near as the proxy has them.
const valueSettings = `VALUES (format('TimeZone = %L', current_setting('TimeZone'))),
	(format('DateStyle = ISO,%s', split_part(current_setting('DateStyle'), ',', 2))),
	(format('IntervalStyle = %s', CASE current_setting('IntervalStyle') WHEN 'iso_8601' THEN 'iso_8601' ELSE 'postgres' END))`

// recordQuery returns nil for a query that has no counterpart on the proxy, or is too slow without its indexes.
func recordQuery(t *testing.T, s statement, player *harness.Conn, tables *mirror) *query {
	q := &query{Line: s.line, SQL: s.sql}
	for _, row := range player.Must(t, valueSettings).Rows {
		q.Settings = append(q.Settings, string(row[0]))
	}
	var ok bool
	if q.Schemas, ok = tables.copyTables(t, player, s.sql); !ok {
		return nil
	}
	for _, setting := range q.Settings {
		tables.Must(t, "SET "+setting)
	}
	if q.Answer = tables.ask(t, q.Schemas, q.SQL); q.Answer.SQLState() == "57014" || len(q.Answer.Rows) > 10*maxRows {
		return nil
	}
	if q.Answer.Err == nil {
		q.Settled = howSettled(t, q, tables)
	}
	return q
}
