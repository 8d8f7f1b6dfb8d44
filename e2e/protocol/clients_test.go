package protocol

import (
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"splitql-proxy/e2e/harness"
)

func TestPgxInEveryMode(t *testing.T) {
	proxy := harness.Start(t, protocolLake(t))
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			ctx, endpoint := harness.Context(t), proxy.Endpoint
			endpoint.Params = url.Values{"default_query_exec_mode": {mode}}
			conn, err := pgx.Connect(ctx, endpoint.URL())
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = conn.Close(ctx) }()
			if err := conn.Ping(ctx); err != nil {
				t.Fatal(err)
			}
			for range 2 { // the second time, from the caches
				pgxRoundTrip(t, conn)
				pgxBatchInTransaction(t, conn)
			}
		})
	}
}

func pgxRoundTrip(t *testing.T, conn *pgx.Conn) {
	for sqlType, value := range map[string]any{
		"int8": int64(-1 << 62), "float8": 0.1, "numeric": 12.25, "bool": true, "text": `it's \ é`, "bytea": []byte{0, 255},
		"date": time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), "timestamp": time.Date(1969, 1, 2, 3, 4, 5, 6000, time.UTC),
		"interval": 90 * time.Minute, "int4[]": []int32{1, -2}, "text[]": []string{"a,b", ""},
		"uuid": "123e4567-e89b-12d3-a456-426614174000", "jsonb": `{"a": [1]}`,
	} {
		got := reflect.New(reflect.TypeOf(value))
		err := conn.QueryRow(t.Context(), "SELECT $1::"+sqlType+" FROM items WHERE id = $2", value, 3).Scan(got.Interface())
		if err != nil || !reflect.DeepEqual(got.Elem().Interface(), value) {
			t.Errorf("%s: got %v, %v; want %v", sqlType, got.Elem(), err, value)
		}
	}
}

func pgxBatchInTransaction(t *testing.T, conn *pgx.Conn) {
	var count, sum int64
	var batch pgx.Batch
	batch.Queue("SELECT count(*) FROM numbers WHERE n = ANY($1)", []int64{1, 2, -3}).QueryRow(func(r pgx.Row) error { return r.Scan(&count) })
	batch.Queue("SELECT sum(n) FROM numbers WHERE n <= $1", 100).QueryRow(func(r pgx.Row) error { return r.Scan(&sum) })
	err := pgx.BeginTxFunc(t.Context(), conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		return tx.SendBatch(t.Context(), &batch).Close()
	})
	if err != nil || count != 2 || sum != 5050 {
		t.Errorf("got %d, %d, %v", count, sum, err)
	}
}

func TestPsqlPrintsWhatItPrintsForPostgres(t *testing.T) {
	postgres, dir := harness.Postgres(t), protocolLake(t)
	postgres.Connect(t).LoadLake(t, dir)
	proxy := harness.Start(t, dir)
	run := func(endpoint harness.Endpoint) string {
		cmd := endpoint.Psql(t)
		cmd.Dir = t.TempDir()
		cmd.Stdin = strings.NewReader(`
			SELECT * FROM items ORDER BY id;
			SELECT 'é', nothing FROM items;
			\copy (SELECT * FROM items ORDER BY id) TO 'items.csv' WITH csv header
			\copy items (id, name) TO stdout
			SELECT $1::int + 1 \bind 41 \g
			\set FETCH_COUNT 2
			SELECT id FROM items ORDER BY id;
			\set ON_ERROR_ROLLBACK on
			BEGIN; SELECT * FROM nowhere; SELECT 1; COMMIT;
			\encoding`)
		out, err := cmd.CombinedOutput()
		file, _ := os.ReadFile(filepath.Join(cmd.Dir, "items.csv"))
		if err != nil || len(file) == 0 {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out) + string(file)
	}
	if got, want := run(proxy.Endpoint), run(postgres); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
