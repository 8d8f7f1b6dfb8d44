package protocol

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/e2e/harness"
)

// protocolLake writes two tables: items, with awkward values, and numbers, which spans several batches.
func protocolLake(t testing.TB) string {
	dir := t.TempDir()
	harness.WriteParquet(t, filepath.Join(dir, "items", "0.parquet"), `FROM (VALUES
		(1, 'plain', 1.50::DECIMAL(6,2), TIMESTAMPTZ '2024-03-10 06:59:59.5+00'),
		(2, 'tab' || chr(9) || 'line' || chr(10) || chr(13) || 'back\slash', -20.00, TIMESTAMPTZ '2024-03-10 07:00:00+00'),
		(3, 'say "é", it''s', NULL, NULL),
		(4, '', 0, TIMESTAMPTZ '1999-12-31 00:00:00+00'),
		(5, NULL, 9999.99, NULL)) t(id, name, price, "at")`)
	harness.WriteParquet(t, filepath.Join(dir, "numbers", "0.parquet"), "SELECT range + 1 AS n FROM range(5000)")
	return dir
}

// script is the messages that a client sends on one connection, without waiting for replies.
type script []pgproto3.FrontendMessage

// play sends a script and returns the replies, a string for each exchange.
func play(t *testing.T, endpoint harness.Endpoint, messages script) []string {
	t.Helper()
	conn := endpoint.Connect(t)
	_ = conn.Conn().SetDeadline(time.Now().Add(time.Minute))
	var sent []byte
	for _, message := range slices.Concat(messages, script{&pgproto3.Terminate{}}) {
		var err error
		if sent, err = message.Encode(sent); err != nil {
			t.Fatal(err)
		}
	}
	go func() { _, _ = conn.Conn().Write(sent) }()

	var exchanges, lines, statuses []string
	for {
		reply, err := conn.Frontend().Receive()
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return append(exchanges, strings.Join(lines, "\n"))
		} else if err != nil {
			t.Fatal(err)
		}
		switch reply.(type) {
		case *pgproto3.ParameterStatus: // these come in no set order
			statuses = append(statuses, spellReply(reply))
		case *pgproto3.ReadyForQuery:
			slices.Sort(statuses)
			exchanges = append(exchanges, strings.Join(slices.Concat(lines, statuses, []string{spellReply(reply)}), "\n"))
			lines, statuses = nil, nil
		default:
			lines = append(lines, spellReply(reply))
		}
	}
}

// spellReply leaves out what may differ: the wording of errors, and the table that a column came from.
func spellReply(reply pgproto3.BackendMessage) string {
	switch m := reply.(type) {
	case *pgproto3.ErrorResponse:
		return fmt.Sprint(m.Severity, " ", m.Code, " at ", m.Position)
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.RowDescription:
		for i := range m.Fields {
			m.Fields[i].TableOID, m.Fields[i].TableAttributeNumber = 0, 0
		}
	}
	encoded, _ := reply.Encode(nil)
	return fmt.Sprintf("%s %q", strings.TrimPrefix(fmt.Sprintf("%T", reply), "*pgproto3."), encoded[5:])
}

// sqlScripts reads testdata/protocol, where a paragraph is a script and its first line its name.
func sqlScripts(t testing.TB) map[string]script { return scriptsIn(t, "../testdata/protocol") }

func scriptsIn(t testing.TB, dir string) map[string]script {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.sql"))
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	scripts := map[string]script{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			lines := strings.Split(paragraph, "\n")
			name := strings.TrimSuffix(filepath.Base(path), ".sql") + "/" + strings.TrimPrefix(lines[0], "-- ")
			for _, sql := range lines[1:] {
				scripts[name] = append(scripts[name], msgQuery(sql))
			}
		}
	}
	return scripts
}

func TestProtocolRepliesMatchPostgres(t *testing.T) {
	postgres, dir := harness.Postgres(t), protocolLake(t)
	postgres.Connect(t).LoadLake(t, dir)
	proxy := harness.Start(t, dir)
	for _, scripts := range []map[string]script{sqlScripts(t), messageScripts} {
		for name, messages := range scripts {
			t.Run(name, func(t *testing.T) {
				sameReplies(t, proxy.Endpoint, postgres, messages)
			})
		}
	}
}

func sameReplies(t *testing.T, proxy, postgres harness.Endpoint, messages script) {
	t.Helper()
	got, want := play(t, proxy, messages), play(t, postgres, messages)
	if len(got) != len(want) {
		t.Errorf("got %d exchanges, want %d", len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("exchange %d: %s\ngot:\n%.1500s\nwant:\n%.1500s", i+1, exchangeName(messages, i), got[i], want[i])
		}
	}
}

func exchangeName(messages script, n int) string {
	var names []string
	for _, message := range messages {
		switch m := message.(type) {
		case *pgproto3.Query:
			names = append(names, m.String)
		case *pgproto3.Sync, rawMessage:
			names = append(names, "extended")
		}
	}
	return append(names, "end")[min(n, len(names))]
}

// A long result changes between serial and parallel encoding, here also for a stretch of wide rows.
func TestLongResultsMatchPostgres(t *testing.T) {
	postgres, dir := harness.Postgres(t), t.TempDir()
	harness.WriteParquet(t, filepath.Join(dir, "t", "0.parquet"), `SELECT range AS n, nullif(range % 7, 0) * 1.5 AS d, [range, NULL] AS list,
		repeat('"a", ', CASE WHEN range BETWEEN 30000 AND 33000 THEN 500 ELSE nullif(range % 5, 4) END) AS s FROM range(50100)`)
	postgres.Connect(t).LoadLake(t, dir)
	const all = "SELECT * FROM t ORDER BY n"
	messages := script{
		msgQuery(all), msgQuery("COPY (" + all + ") TO STDOUT CSV HEADER"), msgQuery("COPY (" + all + ") TO STDOUT BINARY"),
		msgParse("", all), withFormats(msgBind("", ""), nil, []int16{1}), msgExecute("", 25001), msgExecute("", 0), msgSync,
	}
	if !slices.Equal(play(t, harness.Start(t, dir).Endpoint, messages), play(t, postgres, messages)) {
		t.Error("the replies differ")
	}
}
