package bench

import (
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"splitql-proxy/e2e/harness"
)

var throughput = regexp.MustCompile(`tps = ([\d.]+)`)

// pgbenchSuite runs the TPC-B-like script through the proxy and through PgBouncer, in turn.
func pgbenchSuite(r *run) {
	postgres := harness.Postgres(r)
	proxy := harness.Start(r, "--upstream", postgres.URL(), r.events(1, 10).Dir).Endpoint
	bouncer := harness.PgBouncer(r, postgres, "session")
	pgbench := func(server harness.Endpoint, flags string) []byte {
		out, err := exec.CommandContext(r.Context(), harness.PostgresProgram(r, "pgbench"), append(strings.Fields(flags), server.URL())...).CombinedOutput()
		if err != nil {
			r.Fatalf("pgbench %s: %v\n%s", flags, err, out)
		}
		return out
	}
	pgbench(proxy, fmt.Sprint("-i -q -s ", max(1, int(8*r.scale))))
	r.printf("\npgbench with 8 clients, in transactions a second\n")
	for _, mode := range []string{"simple", "extended", "prepared"} {
		var rates [2][]float64
		for range r.runs {
			for i, server := range []harness.Endpoint{proxy, bouncer} {
				out := pgbench(server, fmt.Sprintf("-n -c 8 -j 2 -M %s -t %d", mode, r.rowsPerDay/20))
				rate, err := strconv.ParseFloat(string(throughput.FindSubmatch(out)[1]), 64)
				r.must(err)
				rates[i] = append(rates[i], rate)
			}
		}
		ours, theirs := slices.Sorted(slices.Values(rates[0]))[r.runs/2], slices.Sorted(slices.Values(rates[1]))[r.runs/2]
		r.printf("  %-9s  proxy %.0f  PgBouncer %.0f  %.2f×\n", mode, ours, theirs, ours/theirs)
	}
	const balanced = "SELECT (SELECT sum(abalance) FROM pgbench_accounts) = (SELECT sum(delta) FROM pgbench_history)"
	if proxy.Connect(r).Must(r, balanced).String() != "t" {
		r.Error("the balances do not add up")
	}
}

const connectorX = `import sys, time, connectorx
start = time.perf_counter()
table = connectorx.read_sql(sys.argv[1], sys.argv[2], partition_on="id", partition_num=int(sys.argv[3]), return_type="arrow")
print(table.num_rows, time.perf_counter() - start)`

// rangesSuite reads a PostgreSQL table through the proxy, over one plain connection, and with ConnectorX.
func rangesSuite(r *run) {
	rows, postgres := r.streamRows/5, harness.Postgres(r)
	direct := postgres.Connect(r)
	for _, sql := range []string{
		`CREATE UNLOGGED TABLE events (id int8, user_id int4, latency_ms float8, kind text, ts timestamp, mobile bool)`,
		fmt.Sprintf(`INSERT INTO events SELECT i, i * 7919 %% 100003, i %% 9973 / 8.0, 'kind' || i %% 7, timestamp '2024-01-01' + i * interval '1 s', i %% 3 = 0
			FROM generate_series(1::int8, %d) i`, rows),
		`ALTER TABLE events ADD PRIMARY KEY (id)`, `VACUUM (FREEZE, ANALYZE) events`,
	} {
		r.must(direct.Exec(r.Context(), sql).Close())
	}
	proxy := harness.Start(r, "--config", harness.Config(r,
		fmt.Sprintf(`sql_tables = [{ name = "events", url = %q, table = "events", partition_on = "id" }]`, postgres.URL()))).Connect(r)
	if got, want := r.receive(proxy, harness.Binary, true), r.receive(direct, harness.Binary, true); got.rows != rows || got.checksum != want.checksum {
		r.Error("the rows differ from PostgreSQL's")
	}
	r.printf("\n%d rows of six columns from PostgreSQL\n", rows)
	text, binary := r.raceToRead(proxy, direct, r.connectorX(postgres, rows))
	// Either filter keeps a tenth of the rows. Only the second has an index.
	for _, filter := range []string{"latency_ms > 1120", fmt.Sprint("id > ", rows/10*9)} {
		aggregate := "SELECT kind, count(*), sum(user_id) FROM events WHERE " + filter + " GROUP BY 1"
		if diff := harness.Diff(proxy.Must(r, aggregate), direct.Must(r, aggregate), false); diff != "" {
			r.Error(diff)
		}
		var ours, theirs []time.Duration
		for range r.runs {
			ours, theirs = append(ours, timed(func() { proxy.Must(r, aggregate) })()), append(theirs, timed(func() { direct.Must(r, aggregate) })())
		}
		r.printf("  an aggregate where %s: proxy %s  PostgreSQL %s  %.1f× faster than all rows in text, %.1f× in binary\n", filter,
			milliseconds(median(ours)), milliseconds(median(theirs)), float64(text)/float64(median(ours)), float64(binary)/float64(median(ours)))
	}
}

// raceToRead times each reader in turn, and returns the proxy's times.
func (r *run) raceToRead(proxy, direct *harness.Conn, connectorX func() time.Duration) (text, binary time.Duration) {
	read := func(conn *harness.Conn, format harness.Format) func() time.Duration {
		return func() time.Duration { return r.receive(conn, format, false).whole }
	}
	readers := []func() time.Duration{read(proxy, harness.Text), read(proxy, harness.Binary), read(direct, harness.Text), read(direct, harness.Binary)}
	if connectorX != nil {
		readers = append(readers, connectorX)
	}
	times := make([][]time.Duration, len(readers))
	for range r.runs {
		for i, reader := range readers {
			times[i] = append(times[i], reader())
		}
	}
	for i, format := range []string{"text", "binary"} {
		ours, best := median(times[i]), median(times[i+2])
		r.printf("  %-6s  proxy %s  one plain connection %s", format, milliseconds(ours), milliseconds(best))
		if connectorX != nil {
			best = min(best, median(times[4]))
			r.printf("  ConnectorX, into Arrow, %s", milliseconds(median(times[4])))
		}
		r.printf("  %.2f× the faster\n", float64(best)/float64(ours))
	}
	return median(times[0]), median(times[1])
}

// connectorX returns nil for a run too small to time, which is not worth the installation.
func (r *run) connectorX(postgres harness.Endpoint, rows int) func() time.Duration {
	if rows < 100_000 && !harness.Full() {
		return nil
	}
	python := harness.Install(r, "connectorx", "python")
	return func() time.Duration {
		out, err := exec.CommandContext(r.Context(), python, "-B", "-c", connectorX, postgres.URL(), sixColumns, strconv.Itoa(max(2, runtime.NumCPU()))).CombinedOutput()
		var got int
		var seconds float64
		if _, scanErr := fmt.Sscan(string(out), &got, &seconds); err != nil || scanErr != nil || got != rows {
			r.Fatalf("ConnectorX: %v\n%s", err, out)
		}
		return time.Duration(seconds * float64(time.Second))
	}
}
