package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/executor/cluster/httpworker"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/vector"
)

// cpuTime sums the processor time of servers, to a hundredth of a second, where the system tells it.
func cpuTime(servers ...*harness.Proxy) (total time.Duration) {
	for _, server := range servers {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server.PID()))
		if fields := strings.Fields(string(stat)); len(fields) > 14 {
			user, _ := strconv.Atoi(fields[13])
			system, _ := strconv.Atoi(fields[14])
			total += time.Duration(user+system) * 10 * time.Millisecond
		}
	}
	return total
}

func (r *run) pinnedWorker(dir string, core int) *harness.Proxy {
	worker := harness.StartWorker(r, dir, "--config", harness.Config(r, "[limits]\nthreads = 1"))
	// Where there is no such core to be had, the figures mean little but the answers still count.
	if out, err := exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", strconv.Itoa(core%runtime.NumCPU()), strconv.Itoa(worker.PID())).CombinedOutput(); err != nil {
		r.printf("The worker is NOT pinned: %v %s\n", err, out)
	}
	return worker
}

// workersSuite compares two workers of one core each with one.
func workersSuite(r *run) {
	r.Setenv("SPLITQL_WORKER_TOKEN", rand.Text())
	dir := r.events(r.days, r.rowsPerDay).Dir
	workers := []*harness.Proxy{r.pinnedWorker(dir, 0), r.pinnedWorker(dir, 1)}
	args := []string{dir, "--config", harness.Config(r, "[workers]\nmin_rows = 1\nfan_out = 4"), "--workers", "http://" + workers[0].Addr}
	one, two := harness.Start(r, args...), harness.Start(r, append(args, "--workers", "http://"+workers[1].Addr)...)
	q := query{name: "by country", sql: "SELECT country, kind, count(*), sum(amount), avg(latency_ms) FROM events GROUP BY 1, 2 ORDER BY 1, 2"}
	want := r.peerAnswer(r.openPeer(dir), q)
	conns := []*harness.Conn{r.uncached(one), r.uncached(two)}
	for _, conn := range conns {
		conn.Must(r, q.sql)
	}
	settle(two)
	var times [2][]time.Duration
	var coordinator, working time.Duration
	for range r.runs {
		for i, conn := range conns {
			before, workersBefore := cpuTime(two), cpuTime(workers...)
			took, got := r.timeProxy(conn, q)
			times[i] = append(times[i], took)
			if r.check(q, got, want); i == 1 {
				coordinator, working = coordinator+cpuTime(two)-before, working+cpuTime(workers...)-workersBefore
			}
		}
	}
	if log := one.Log() + two.Log(); strings.Contains(log, "locally") {
		r.Errorf("fragments fell back:\n%s", log)
	}
	r.printf("\nOne worker %s, two workers %s: %.2f×. With two, the coordinator used %.1f%% of the workers' CPU (%v of %v).\n",
		milliseconds(median(times[0])), milliseconds(median(times[1])), float64(median(times[0]))/float64(median(times[1])),
		100*coordinator.Seconds()/working.Seconds(), coordinator, working)
}

// stub answers every fragment at once, with the result that a real worker gave for the first.
type stub struct {
	real    fragment.Runner
	once    sync.Once
	rows    *vector.Batch
	err     error
	answers atomic.Int64
}

func (s *stub) Run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	s.once.Do(func() {
		_, s.err = s.real.Run(context.WithoutCancel(ctx), f, func(batch *vector.Batch) error { s.rows = batch.Clone(); return nil })
	})
	if s.err != nil {
		return fragment.Outcome{}, s.err
	}
	s.answers.Add(1)
	return fragment.Outcome{Types: s.rows.Types(), Worker: "stub"}, use(s.rows)
}

// saturationSuite simulates workers that take no time, so that only the coordinator's limit is left.
func saturationSuite(r *run) {
	token, count := rand.Text(), r.files/100
	r.Setenv("SPLITQL_WORKER_TOKEN", token)
	dir := r.generate(fmt.Sprint("files-", r.files), func(dir string) error { return writeReadings(filepath.Join(dir, "readings"), r.files) })
	stubs := &stub{real: httpworker.NewClient(&url.URL{Scheme: "http", Host: harness.StartWorker(r, dir).Addr}, token, nil)}
	args := []string{dir, "--config", harness.Config(r, "[workers]\nmin_rows = 1")}
	for range count {
		server := httptest.NewServer(httpworker.Handler(stubs, token, 16))
		r.Cleanup(server.Close)
		args = append(args, "--workers", server.URL)
	}
	proxy := harness.Start(r, args...)
	conn := r.uncached(proxy)
	conn.Must(r, "SET splitql.split = always")
	q := query{sql: "SELECT sensor, count(*), avg(value) FROM readings GROUP BY 1"}
	r.printf("\nSIMULATED: %d stub workers that answer at once, %d files\n", count, r.files)
	for _, fragments := range []int{count, 10 * count} {
		conn.Must(r, fmt.Sprint("SET splitql.fragments = ", fragments))
		conn.Must(r, q.sql)
		var times []time.Duration
		before, answered := cpuTime(proxy), stubs.answers.Load()
		for range r.runs {
			took, _ := r.timeProxy(conn, q)
			times = append(times, took)
		}
		cpu := (cpuTime(proxy) - before) / time.Duration(r.runs)
		if answered = stubs.answers.Load() - answered; answered < int64(fragments*r.runs) || strings.Contains(proxy.Log(), "locally") {
			r.Errorf("stubs answered %d fragments of %d:\n%s", answered, fragments*r.runs, proxy.Log())
		}
		r.printf("%d fragments: %s a query, %s of the coordinator's CPU, so %.0f fragments a second for each of its cores; peak memory %s\n",
			fragments, milliseconds(median(times)), milliseconds(cpu), float64(fragments)/cpu.Seconds(), peakMemory(proxy))
	}
}
