package endurance

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"splitql-proxy/e2e/harness"
)

const (
	soakFiles, soakRows, soakGroups = 24, 5000, 10
	changeEvery                     = 100 * time.Millisecond
	soakLimitMiB                    = 256
	// longQuery cannot be answered from statistics.
	longQuery = "SELECT count(*) FROM readings a, readings b, readings c WHERE (a.n + b.n + c.n) % 7 = a.g"
)

// reading is a row. Each file always has the same n and g, and every row of it the file's version.
type reading struct {
	File    int32 `parquet:"file"`
	Version int64 `parquet:"version"`
	N       int64 `parquet:"n"`
	G       int32 `parquet:"g"`
}

// changingLake replaces files, and knows between which versions each must be.
type changingLake struct {
	dir           string
	begun, landed [soakFiles]atomic.Int64
}

func (l *changingLake) replace(file int) error {
	version := l.begun[file].Add(1)
	rows := make([]reading, soakRows)
	for i := range rows {
		rows[i] = reading{int32(file), version, int64(i), int32(i % soakGroups)}
	}
	draft := filepath.Join(l.dir, ".draft")
	if err := parquet.WriteFile(draft, rows); err != nil {
		return err
	}
	defer l.landed[file].Store(version)
	return os.Rename(draft, filepath.Join(l.dir, "readings", fmt.Sprintf("%02d.parquet", file)))
}

// soakQueries each give file, lowest version, highest version and a checksum for the files from a given one on.
var soakQueries = map[string]int64{
	"SELECT file, min(version), max(version), sum(n) FROM readings WHERE file >= %d GROUP BY 1 ORDER BY 1":                       soakRows * (soakRows - 1) / 2,
	"SELECT file, min(version), max(version), count(DISTINCT g) FROM readings WHERE file >= %d AND n > 99 GROUP BY 1 ORDER BY 1": soakGroups,
	"SELECT file, version, version, g FROM readings WHERE file >= %d AND n = 4007 ORDER BY 1":                                    7,
	`SELECT file, min(version), max(version), sum(s.i) FROM readings JOIN generate_series(1, 3) s(i) ON s.i = g
		WHERE file >= %d GROUP BY 1 ORDER BY 1`: 6 * soakRows / soakGroups,
}

type soak struct {
	endpoint                             harness.Endpoint
	lake                                 *changingLake
	steady                               *steadyLake
	answers, retries, cancelled, dropped atomic.Int64
}

// ask checks that an answer has every file once, whole, and no older than it was when the query began.
func (s *soak) ask(ctx context.Context, conn *pgconn.PgConn, query string, from int) error {
	var oldest [soakFiles]int64
	for file := range oldest {
		oldest[file] = s.lake.landed[file].Load()
	}
	sql := fmt.Sprintf(query, from)
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	if hasCode(result.Err, "40001") {
		s.retries.Add(1)
		return nil
	}
	if result.Err != nil || len(result.Rows) != soakFiles-from {
		return fmt.Errorf("%s gave %d rows, %w", sql, len(result.Rows), result.Err)
	}
	for i, row := range result.Rows {
		file := from + i
		version, _ := strconv.ParseInt(string(row[1]), 10, 64)
		if fmt.Sprintf("%s", row) != fmt.Sprint([]int64{int64(file), version, version, soakQueries[query]}) || version < oldest[file] || version > s.lake.begun[file].Load() {
			return fmt.Errorf("%s gave %s for file %d, which had version %d", sql, row, file, oldest[file])
		}
	}
	s.answers.Add(1)
	return nil
}

func hasCode(err error, code string) bool {
	var failure *pgconn.PgError
	return errors.As(err, &failure) && failure.Code == code
}

// cancel repeats its request, since one that comes before the statement does nothing.
func (s *soak) cancel(ctx context.Context, conn *pgconn.PgConn, after time.Duration) error {
	ended := make(chan error, 1)
	go func() { ended <- conn.Exec(ctx, longQuery).Close() }()
	for {
		select {
		case err := <-ended:
			if s.cancelled.Add(1); !hasCode(err, "57014") && !hasCode(err, "40001") {
				return fmt.Errorf("a cancelled query gave %w", err)
			}
			return nil
		case <-time.After(after):
			if err := conn.CancelRequest(ctx); err != nil {
				return err
			}
		}
	}
}

// session asks some queries on a new connection, and then leaves in one of several ways.
func (s *soak) session(ctx context.Context, random *rand.Rand) error {
	conn, err := pgconn.Connect(ctx, s.endpoint.URL())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Conn().Close() }()
	settings := fmt.Sprintf("SET splitql.split = %s; SET splitql.cache = %s",
		[]string{"auto", "always", "always", "off"}[random.IntN(4)], []string{"'all'", "'all'", "partials", "columns"}[random.IntN(4)])
	err = conn.Exec(ctx, settings).Close()
	if err == nil {
		err = s.askSteady(ctx, conn)
	}
	for range 3 {
		for query := range soakQueries {
			if err == nil {
				err = s.ask(ctx, conn, query, random.IntN(soakFiles))
			}
		}
	}
	if err != nil {
		return err
	}
	pause := time.Duration(1+random.IntN(200)) * time.Millisecond
	leaving := []string{"", longQuery, "SELECT * FROM readings", "BEGIN; DECLARE c CURSOR FOR SELECT * FROM readings ORDER BY n; FETCH 1 c"}[random.IntN(4)]
	if leaving == "" {
		return s.cancel(ctx, conn, pause)
	}
	conn.Exec(context.Background(), leaving)
	time.Sleep(pause)
	s.dropped.Add(1)
	return nil
}

func (s *soak) run(t *testing.T, round uint64, length time.Duration) {
	ctx, stop := context.WithTimeout(t.Context(), length+2*time.Minute)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(length)
	repeat := func(client int, step func(*rand.Rand) error) {
		random := rand.New(rand.NewPCG(*seed, round<<32|uint64(client)))
		group.Go(func() (err error) {
			for err == nil && ctx.Err() == nil && time.Now().Before(end) {
				err = step(random)
			}
			return err
		})
	}
	for client := range *soakClients {
		repeat(client, func(random *rand.Rand) error { return s.session(ctx, random) })
	}
	repeat(*soakClients, func(random *rand.Rand) error {
		time.Sleep(changeEvery)
		return s.lake.replace(random.IntN(soakFiles))
	})
	repeat(*soakClients+1, func(random *rand.Rand) error {
		time.Sleep(compactEvery)
		return s.steady.rewrite(random)
	})
	must(t, group.Wait())
}

// atRest returns a server's goroutines and descriptors once its clients have gone.
func (s server) atRest(t *testing.T) (goroutines, descriptors float64) {
	harness.Eventually(t, "the server is at rest", func() bool {
		return s.metric(t, "splitql_connections")+s.metric(t, "splitql_open_cursors")+s.metric(t, `splitql_engine_calls{state="running"}`) == 0
	})
	conn := s.Connect(t)
	conn.AwaitBuilder(t)
	must(t, conn.Close(t.Context()))
	return s.metric(t, "go_goroutines"), s.metric(t, "process_open_fds")
}

func TestSoak(t *testing.T) {
	lake := &changingLake{dir: t.TempDir()}
	must(t, os.Mkdir(filepath.Join(lake.dir, "readings"), 0o750))
	for file := range soakFiles {
		must(t, lake.replace(file))
	}
	steady := newSteadyLake(t, lake.dir)
	server := startCapped(t, lake.dir, soakLimitMiB, `cache = "16MB"`)
	s := &soak{endpoint: server.Endpoint, lake: lake, steady: steady}
	s.run(t, 0, *soakFor/3)
	goroutines, descriptors := server.atRest(t)
	s.run(t, 1, *soakFor-*soakFor/3)
	g, d := server.atRest(t)
	t.Logf("%d right answers, %d asked to retry, %d cancelled, %d dropped", s.answers.Load(), s.retries.Load(), s.cancelled.Load(), s.dropped.Load())
	t.Logf("after a third and at the end: goroutines %v and %v, descriptors %v and %v", goroutines, g, descriptors, d)
	if g > goroutines+5 || d > descriptors+5 {
		t.Error("the server has grown")
	}
	// Only the builder makes columns hot.
	conn := server.Connect(t, "splitql.cache = columns")
	for range 3 {
		must(t, s.askSteady(t.Context(), conn.PgConn))
	}
	if conn.AwaitBuilder(t); server.metric(t, `splitql_cache_bytes{cache="columns"}`) == 0 {
		t.Error("the builder has made nothing")
	}
	if s.answers.Load() == 0 {
		t.Error("no query was answered")
	}
}
