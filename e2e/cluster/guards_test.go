package cluster

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/executor/cluster/httpworker"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/vector"
)

func urlOf(worker *harness.Proxy) *url.URL { return &url.URL{Scheme: "http", Host: worker.Addr} }

func TestAWorkerOnlyReadsItsRoots(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	inside, outside := filepath.Join(dir, "t.parquet"), filepath.Join(other, "t.parquet")
	harness.WriteParquet(t, inside, "SELECT 1 AS n")
	harness.WriteParquet(t, outside, "SELECT 2 AS n")
	must(t, os.Symlink(outside, filepath.Join(dir, "link.parquet")))
	client := httpworker.NewClient(urlOf(harness.StartWorker(t, dir)), token, nil)
	run := func(sql string) error {
		_, err := client.Run(harness.Context(t), &fragment.Fragment{SQL: sql}, func(*vector.Batch) error { return nil })
		return err
	}
	must(t, run("FROM read_parquet("+vector.Quote(inside)+")"))
	write := "COPY (SELECT 1) TO " + vector.Quote(filepath.Join(dir, "new.csv"))
	for _, sql := range []string{
		write, "SELECT 1; " + write, "WITH w AS (" + write + ") SELECT 1", "SELECT (WITH w AS (" + write + ") SELECT 1)",
		"FROM query(" + vector.Quote("WITH w AS ("+write+") SELECT 1") + ")", "ATTACH " + vector.Quote(filepath.Join(dir, "new.db")),
		"CREATE TABLE t AS SELECT 1", "FROM enable_logging()", "FROM dbgen(sf = 0)", "SELECT setseed(0)", "", "SELECT " + fragment.Hole(0),
		"FROM read_parquet(" + vector.Quote(outside) + ")", "FROM " + vector.Quote(outside), "FROM " + vector.Quote(filepath.Join(dir, "link.parquet")),
		"FROM " + vector.Quote(dir+"/../"+filepath.Base(other)+"/t.parquet"),
	} {
		if err := run(sql); !errors.Is(err, fragment.ErrDeclined) {
			t.Errorf("%q gave %v", sql, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func expectLocalBecause(t *testing.T, proxy *harness.Proxy, cause string) {
	t.Helper()
	remote, local := connections(t, proxy)
	expectPlaces(t, remote, byShop, "local")
	expectSame(t, remote, local, byShop)
	harness.Eventually(t, "the log says "+cause, func() bool { return strings.Contains(proxy.Log(), cause) })
}

// front puts a handler of the test's before a worker.
func front(t *testing.T, worker *harness.Proxy, handle func(w http.ResponseWriter, r *http.Request, worker http.Handler)) string {
	forward := httputil.NewSingleHostReverseProxy(urlOf(worker))
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, forward) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestRefusalsAreLoggedAndRunLocally(t *testing.T) {
	dir := salesLake(t, 10)
	worker := harness.StartWorker(t, dir)
	t.Run("other files", func(t *testing.T) {
		expectLocalBecause(t, harness.Start(t, salesLake(t, 10), "--workers", urlOf(worker).String()), "is not among the files that this worker serves")
	})
	t.Run("another token", func(t *testing.T) {
		t.Setenv("SPLITQL_WORKER_TOKEN", token+"2")
		expectLocalBecause(t, harness.Start(t, dir, "--workers", urlOf(worker).String()), "the token is wrong")
	})
	t.Run("another version", func(t *testing.T) {
		older := front(t, worker, func(w http.ResponseWriter, r *http.Request, worker http.Handler) {
			body, _ := io.ReadAll(r.Body)
			r.Body, r.ContentLength = io.NopCloser(strings.NewReader(strings.Replace(string(body), fragment.Protocol, "splitql-fragment/0", 1))), -1
			worker.ServeHTTP(w, r)
		})
		expectLocalBecause(t, harness.Start(t, dir, "--workers", older), "run the same version on both sides")
	})
	t.Run("a file that changes on the way", func(t *testing.T) {
		var once sync.Once
		proxy := harness.Start(t, dir, "--workers", front(t, worker, func(w http.ResponseWriter, r *http.Request, worker http.Handler) {
			once.Do(func() { writeDay(t, dir, 0, 20) })
			worker.ServeHTTP(w, r)
		}))
		remote, local := connections(t, proxy)
		// The query keeps the file that it started on where it can be held, and otherwise starts over.
		before, got, after := local.Must(t, byShop), remote.Must(t, byShop), local.Must(t, byShop)
		if harness.Diff(got, before, false) != "" && harness.Diff(got, after, false) != "" {
			t.Errorf("got %s, which is neither %s nor %s", got, before, after)
		}
		harness.Eventually(t, "the worker declines", func() bool { return strings.Contains(worker.Log(), "has changed") })
	})
}

func TestAFlakyFrontChangesNoAnswer(t *testing.T) {
	dir := salesLake(t, 300)
	var calls atomic.Int64
	proxy := harness.Start(t, dir, "--workers", front(t, harness.StartWorker(t, dir, "--name", "w"), func(w http.ResponseWriter, r *http.Request, worker http.Handler) {
		switch call := calls.Add(1) % 8; call {
		case 1, 2, 3:
			w.WriteHeader([]int{1: 429, 2: 503, 3: 500}[call])
		case 4:
			// Every row arrives, but not the end.
			whole := httptest.NewRecorder()
			worker.ServeHTTP(whole, r)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()-1])
		default:
			worker.ServeHTTP(w, r)
		}
	}))
	remote, local := connections(t, proxy)
	expectSame(t, remote, local, byShop)
	expectPlaces(t, remote, byShop, "w")
}

func TestCancellingReachesWorkers(t *testing.T) {
	dir := salesLake(t, 300)
	worker := harness.StartWorker(t, dir, "--config", harness.Config(t, "[clients]\ndrain_timeout = '1h'"))
	remote, _ := connections(t, harness.Start(t, dir, "--workers", urlOf(worker).String()))
	remote.Must(t, "SET statement_timeout = '700ms'")
	const endless = "SELECT max(md5(a.note || b.id || c.id || d.id)) FROM sales a, sales b, sales c, sales d"
	if state := remote.Query(t, harness.Text, endless).SQLState(); state != "57014" {
		t.Errorf("got %q", state)
	}
	// A worker drains before it ends, which these fragments would take days to let it.
	must(t, worker.Signal(os.Interrupt))
	harness.Eventually(t, "the worker is idle", worker.Exited)
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	dir := salesLake(t, 10)
	worker := harness.StartWorker(t, dir, "--name", "w", "--config", harness.Config(t, fmt.Sprintf("[tls]\ncert = %q\nkey = %q", certFile, keyFile)))

	expectLocalBecause(t, harness.Start(t, dir, "--workers", "https://"+worker.Addr), "certificate")
	remote, _ := connections(t, harness.Start(t, dir, "--config", harness.Config(t, fmt.Sprintf("[workers]\nurls = ['https://%s']\nca = %q", worker.Addr, certFile))))
	expectPlaces(t, remote, byShop, "w")
}

func TestUnsafeSettingsAreRefusedAtStart(t *testing.T) {
	for _, test := range []struct{ token, args, want string }{
		{"", "worker", "SPLITQL_WORKER_TOKEN"},
		{"short", "serve --listen 127.0.0.1:0 --workers http://127.0.0.1:1", "SPLITQL_WORKER_TOKEN"},
		{token, "worker --listen 0.0.0.0:0", "without TLS"},
		{token, "serve --listen 127.0.0.1:0 --workers http://workers.invalid", "without TLS"},
		{token, "serve --listen 127.0.0.1:0 --workers 127.0.0.1:1", "is not a URL"},
		{token, "serve --listen 127.0.0.1:0 --workers lambda://", "does not name a function"},
	} {
		cmd := exec.CommandContext(harness.Context(t), harness.Program(t), append(strings.Fields(test.args), t.TempDir())...)
		cmd.Env = append(os.Environ(), "SPLITQL_WORKER_TOKEN="+test.token)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), test.want) {
			t.Errorf("%s: %v: %s", test.args, err, out)
		}
	}
}
