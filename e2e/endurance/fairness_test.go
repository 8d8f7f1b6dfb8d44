package endurance

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"splitql-proxy/e2e/harness"
)

// hashing takes about as long as its rounds.
func hashing(rounds int, salt any) string {
	value := fmt.Sprintf("s || '%v'", salt)
	for range rounds {
		value = "md5(" + value + ")"
	}
	return "SELECT count(*) FROM events WHERE " + value + " <> ''"
}

// TestAShorterQueryGoesAheadOfACrowd counts how many of the crowd end first, which no load on the machine changes.
func TestAShorterQueryGoesAheadOfACrowd(t *testing.T) {
	onlyInFull(t)
	const rows, crowd = 200_000, 50
	s := start(t, eventsLake(t, rows), "threads = 2")
	conn := s.Connect(t, "splitql.cache = off")
	expect(t, conn, hashing(12, 0), fmt.Sprint(rows))
	ctx, leave := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	var ended atomic.Int64
	for client := range crowd {
		heavy := s.Connect(t, "splitql.cache = off")
		clients.Go(func() {
			_ = heavy.Exec(ctx, hashing(12, client)).Close()
			ended.Add(1)
		})
	}
	harness.Eventually(t, "the crowd waits", func() bool { return s.metric(t, `splitql_engine_calls{state="waiting"}`) >= crowd*3/4 })
	before := ended.Load()
	expect(t, conn, hashing(2, 0), fmt.Sprint(rows))
	if first := ended.Load() - before; first > crowd/4 {
		t.Errorf("%d longer queries ended first", first)
	}
	leave()
	clients.Wait()
}

func TestAQueryWaitsForNoneOfItsShapeOverOtherFiles(t *testing.T) {
	dir := t.TempDir()
	for file := range 8 {
		// The rows of the later files take all but for ever.
		harness.WriteParquet(t, fmt.Sprintf("%s/jobs/%d.parquet", dir, file), fmt.Sprintf("SELECT %d AS day, %d AS work FROM range(1000)", file, 1+file/4*100_000_000))
	}
	s := start(t, dir, "threads = 2")
	const sql = "SELECT count(n) FROM jobs, generate_series(1, work) n WHERE day BETWEEN %d AND %d"
	slow := s.Connect(t, "splitql.split = always")
	slow.Exec(context.Background(), fmt.Sprintf(sql, 4, 7))
	defer func() { _ = slow.Conn().Close() }()
	harness.Eventually(t, "the slow query runs", func() bool { return s.metric(t, `splitql_engine_calls{state="running"}`) == 2 })
	expect(t, s.Connect(t, "splitql.split = always"), fmt.Sprintf(sql, 0, 3), "4000")
}
