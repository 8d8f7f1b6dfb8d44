package bench

import (
	"hash/crc32"
	"path/filepath"
	"time"

	"splitql-proxy/e2e/harness"
)

const (
	sixColumns  = "SELECT id, user_id, latency_ms, kind, ts, mobile FROM events"
	streamFiles = 50
)

// delivery is a result that was read and dropped.
type delivery struct {
	rows int
	// checksum does not depend on the order of rows.
	checksum        uint64
	firstRow, whole time.Duration
}

func (r *run) receive(conn *harness.Conn, format harness.Format, verify bool) (d delivery) {
	started := time.Now()
	reader := conn.ExecParams(r.Context(), sixColumns, nil, nil, nil, []int16{int16(format)})
	for ; reader.NextRow(); d.rows++ {
		if d.rows == 0 {
			d.firstRow = time.Since(started)
		}
		if verify {
			var sum uint32
			for _, value := range reader.Values() {
				sum = crc32.Update(sum, crc32.IEEETable, value)
			}
			d.checksum += uint64(sum)
		}
	}
	_, err := reader.Close()
	r.must(err)
	d.whole = time.Since(started)
	return d
}

// deliverySuite compares the rate of rows with a PostgreSQL that has them in a table.
func deliverySuite(r *run) {
	const files = 25
	postgres := harness.Postgres(r).Connect(r)
	lake := r.events(files, r.streamRows/streamFiles/files)
	postgres.LoadParquet(r, "events", filepath.Join(lake.Dir, "events", "*.parquet"))
	postgres.Must(r, "VACUUM FREEZE events")
	proxy := r.uncached(harness.Start(r, lake.Dir))
	r.printf("\n%d rows of six columns, in millions a second\n", lake.Days*lake.RowsPerDay)
	for format, name := range []string{harness.Text: "text", harness.Binary: "binary"} {
		format := harness.Format(format)
		got, want := r.receive(proxy, format, true), r.receive(postgres, format, true)
		if got.rows != want.rows || got.checksum != want.checksum {
			r.Errorf("%s rows differ from PostgreSQL's", name)
		}
		var ours, theirs []time.Duration
		for range r.runs {
			ours = append(ours, r.receive(proxy, format, false).whole)
			theirs = append(theirs, r.receive(postgres, format, false).whole)
		}
		rate := func(times []time.Duration) float64 { return float64(want.rows) / 1e6 / median(times).Seconds() }
		r.printf("  %-6s  proxy %.2f  PostgreSQL %.2f  %.2f×\n", name, rate(ours), rate(theirs), rate(ours)/rate(theirs))
	}
}

func streamSuite(r *run) {
	lake := r.events(streamFiles, r.streamRows/streamFiles)
	proxy := harness.Start(r, lake.Dir)
	got := r.receive(proxy.Connect(r), harness.Text, false)
	if want := lake.Days * lake.RowsPerDay; got.rows != want {
		r.Errorf("got %d rows, want %d", got.rows, want)
	}
	r.printf("\n%d rows streamed from a new server: first row after %s, all in %.1f s, peak memory %s\n",
		got.rows, milliseconds(got.firstRow), got.whole.Seconds(), peakMemory(proxy))
}
