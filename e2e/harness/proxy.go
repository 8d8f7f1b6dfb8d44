package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Proxy is a running splitql-proxy.
type Proxy struct {
	Endpoint
	*process
}

var (
	listening = regexp.MustCompile(`listening.*?(127\.0\.0\.1:\d+)\D`)
	faults    = regexp.MustCompile(`split plan failed|pruning failed|panic|fatal error:|DATA RACE`)
)

// Start runs `splitql-proxy serve` with the given folders and flags on a free loopback port, until
// the test ends. The test fails if the server panics, gives up on a split plan or on pruning, or does not stop cleanly.
func Start(t testing.TB, args ...string) *Proxy {
	t.Helper()
	proxy := start(t, exec.Command(Program(t), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
	if i := slices.Index(args, "--upstream"); i >= 0 {
		upstream, err := pgconn.ParseConfig(args[i+1])
		if err != nil {
			t.Fatal(err)
		}
		proxy.Database = upstream.Database
	}
	return proxy
}

// StartWithDescriptors is Start for a server that may have only so many files open.
func StartWithDescriptors(t testing.TB, limit int, args ...string) *Proxy {
	t.Helper()
	shell := []string{"-c", `ulimit -n "$0" && exec "$@"`, strconv.Itoa(limit), Program(t), "serve", "--listen", "127.0.0.1:0"}
	return start(t, exec.Command("sh", append(shell, args...)...))
}

// StartWorker is Start for `splitql-proxy worker`, which a test may also kill.
func StartWorker(t testing.TB, args ...string) *Proxy {
	t.Helper()
	return start(t, exec.Command(Program(t), append([]string{"worker", "--listen", "127.0.0.1:0"}, args...)...))
}

// StartWithWorker is Start for a proxy that has one worker, named "other", with the same arguments.
func StartWithWorker(t testing.TB, args ...string) *Proxy {
	t.Helper()
	t.Setenv("SPLITQL_WORKER_TOKEN", "a-token-for-tests-only")
	worker := StartWorker(t, append([]string{"--name", "other"}, args...)...)
	return Start(t, append([]string{"--workers", "http://" + worker.Addr}, args...)...)
}

// Kill ends the server at once, which is then no fault.
func (p *Proxy) Kill() {
	p.killed = true
	p.stop(syscall.SIGKILL)
}

func start(t testing.TB, cmd *exec.Cmd) *Proxy {
	t.Helper()
	// Each server starts with an empty disk cache, unless its configuration names one.
	cmd.Env = append(cmd.Environ(), "XDG_CACHE_HOME="+t.TempDir())
	p, err := startProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if clean := p.stop(syscall.SIGTERM); !clean && !p.killed || faults.MatchString(p.Log()) {
			t.Errorf("splitql-proxy had a fault (%v):\n%.8000s", p.cmd.ProcessState, p.Log())
		}
	})
	Eventually(t, "splitql-proxy listens", func() bool { return p.Exited() || listening.MatchString(p.Log()) })
	if p.Exited() {
		t.Fatal("splitql-proxy did not start")
	}
	return &Proxy{Endpoint{Addr: listening.FindStringSubmatch(p.Log())[1], User: "postgres", Database: "postgres"}, p}
}

// Config writes a configuration file and returns its path.
func Config(t testing.TB, toml string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "splitql.toml")
	if err := os.WriteFile(path, []byte(toml), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
