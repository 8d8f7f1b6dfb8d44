package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"splitql-proxy/e2e/harness"
)

const (
	filesPerDay = 100
	rowsPerFile = 100
)

var firstReading = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

type reading struct {
	ID     int64     `parquet:"id"`
	At     time.Time `parquet:"ts,timestamp(microsecond:local)"`
	Sensor string    `parquet:"sensor,dict"`
	Value  float64   `parquet:"value"`
}

// writeReadings uses a Go writer, which makes tiny files much faster than DuckDB does.
func writeReadings(dir string, files int) error {
	const step = 24 * time.Hour / (filesPerDay * rowsPerFile)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for file := range files {
		group.Go(func() error {
			rows := make([]reading, rowsPerFile)
			for i := range rows {
				id := file*rowsPerFile + i
				rows[i] = reading{ID: int64(id), At: firstReading.Add(time.Duration(id) * step), Sensor: fmt.Sprint("s", id%7), Value: float64(id%1009) / 8}
			}
			return parquet.WriteFile(filepath.Join(dir, fmt.Sprintf("%07d.parquet", file)), rows, parquet.PageBufferSize(4<<10))
		})
	}
	return group.Wait()
}

func filesSuite(r *run) {
	dir := r.generate(fmt.Sprint("files-", r.files), func(dir string) error { return writeReadings(filepath.Join(dir, "readings"), r.files) })
	harness.Program(r) // so that building it is not timed
	started := time.Now()
	proxy := harness.Start(r, dir)
	conn := r.uncached(proxy)
	listening := time.Since(started)
	conn.Must(r, "SELECT count(*) FROM readings")
	r.printf("\n%d files: listening after %s, first answer after %s, peak memory by then %s\n",
		r.files, milliseconds(listening), milliseconds(time.Since(started)), peakMemory(proxy))

	day := firstReading.AddDate(0, 0, r.files/filesPerDay/2)
	queries := []query{{name: "one day", sql: fmt.Sprintf(
		"SELECT sensor, count(*), avg(value) FROM readings WHERE ts >= TIMESTAMP '%s' AND ts < TIMESTAMP '%s' GROUP BY 1 ORDER BY 1",
		day.Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly))}}
	r.report(fmt.Sprintf("%d files, caches off", r.files), queries, r.contest(conn, r.openPeer(dir), queries))
}
