package cluster

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"splitql-proxy/e2e/harness"
)

const isolatedVariable = "SPLITQL_TEST_ISOLATED"

// isolated runs the test again in namespaces of its own, and reports whether this is that run.
// There it has no network but loopback, and no process outlives it.
func isolated(t *testing.T) bool {
	if os.Getenv(isolatedVariable) == "" {
		// The shell is process 1, and reaps orphans.
		cmd := exec.Command("unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc",
			"sh", "-c", `"$@"; exit $?`, "sh", os.Args[0], "-test.v", "-test.timeout=20m", "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVariable+"=1"), t.Output(), t.Output()
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		must(t, cmd.Run())
		return false
	}
	interfaces, err := net.Interfaces()
	if must(t, err); len(interfaces) != 1 {
		t.Fatalf("the network is not loopback alone: %v", interfaces)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	request, err := unix.NewIfreq("lo")
	must(t, err)
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
	return true
}

// startRay returns the URL of a two-node cluster's Serve application.
func startRay(t *testing.T, python, config string) string {
	reports := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(reports.Close)
	// Ray's sockets are in it, so its path must be short.
	home, err := os.MkdirTemp("/tmp", "ray")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	must(t, os.CopyFS(home, os.DirFS(filepath.Join(harness.Root(), "compose", "ray"))))
	addr := harness.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	cmd := exec.Command(python, "testdata/two_nodes.py", harness.Program(t), config, port)
	cmd.Env = append(os.Environ(), "HOME="+home, "PYTHONPATH="+home, "RAY_TMPDIR="+home,
		"RAY_USAGE_STATS_ENABLED=0", "RAY_USAGE_STATS_REPORT_URL="+reports.URL, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0",
		"RAY_SERVE_PROXY_PREFER_LOCAL_NODE_ROUTING=0")
	ray := harness.StartDaemon(t, cmd)
	for deadline := time.Now().Add(5 * time.Minute); !strings.Contains(ray.Log(), "serving\n"); time.Sleep(100 * time.Millisecond) {
		if ray.Exited() || time.Now().After(deadline) {
			t.Fatal("Ray did not start")
		}
	}
	return "http://" + addr
}

func nodesOf(replicas []string) (nodes []string) {
	for _, replica := range replicas {
		node, _, _ := strings.Cut(replica, ":")
		nodes = append(nodes, node)
	}
	return slices.Compact(nodes)
}

// workerOf returns the process id of a replica's worker.
func workerOf(t *testing.T, replica string) int {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	worker := slices.IndexFunc(commands, func(path string) bool {
		command, _ := os.ReadFile(path)
		return strings.Contains(string(command), "--name="+replica+"\x00")
	})
	if worker < 0 {
		t.Fatalf("replica %s has no worker", replica)
	}
	child, err := strconv.Atoi(filepath.Base(filepath.Dir(commands[worker])))
	must(t, err)
	return child
}

// unreadFragment matches a connection in /proc/net/tcp that has at least 256 bytes waiting.
var unreadFragment = regexp.MustCompile(` 01 [0-9A-F]{8}:0{0,5}[1-9A-F][0-9A-F]{2,7} `)

// killMidFragment freezes a replica's worker. The function that it returns kills the replica as
// soon as it has passed a fragment on, which Serve then cannot route elsewhere.
func killMidFragment(t *testing.T, replica string) func() {
	_, digits, _ := strings.Cut(replica, ":")
	pid, err := strconv.Atoi(digits)
	must(t, err)
	must(t, syscall.Kill(workerOf(t, replica), syscall.SIGSTOP))
	return func() {
		for polls := 0; polls < 10 && t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			if sockets, _ := os.ReadFile("/proc/net/tcp"); unreadFragment.Match(sockets) {
				polls++
			} else {
				polls = 0
			}
		}
		_ = syscall.Kill(pid, syscall.SIGKILL) // The test sees whether it died.
	}
}

const heavy = "SELECT max(md5(l_comment || s_name)) FROM lineitem, supplier"

func TestRayCluster(t *testing.T) {
	harness.OnlyInFull(t)
	python := harness.Install(t, "ray", "python")
	minio := harness.Install(t, "minio", "minio")
	if harness.Program(t); !isolated(t) {
		return
	}
	dir, queries := tpchLake(t)
	config := harness.Config(t, serveFromS3(t, minio, dir)+"[log]\nlevel = 'debug'")
	proxy := harness.Start(t, "--config", config, "--workers", startRay(t, python, config))

	loading, _ := connections(t, proxy)
	loading.Must(t, "SET splitql.fragments = 16")
	for deadline := time.Now().Add(3 * time.Minute); len(nodesOf(places(t, loading, heavy))) < 2; {
		if time.Now().After(deadline) {
			t.Fatal("the load brought no second replica")
		}
	}
	replicas := expectTPCH(t, proxy, queries)
	if len(nodesOf(replicas)) != 2 {
		t.Fatalf("fragments ran on %q, want two nodes", replicas)
	}
	go killMidFragment(t, replicas[0])()
	expectTPCH(t, proxy, queries)
	if !strings.Contains(proxy.Log(), "sending a fragment again") {
		t.Errorf("no fragment was lost with the replica:\n%s", proxy.Log())
	}
	remote, _ := connections(t, proxy)
	var after []string
	harness.Eventually(t, "the replica is replaced", func() bool {
		after = places(t, remote, queries[0].SQL)
		return len(nodesOf(after)) == 2 && !slices.Contains(after, replicas[0])
	})
	if expectCancelThroughRay(t, remote, after); strings.Contains(proxy.Log(), "stopped answering") {
		t.Errorf("a busy cluster was taken for a frozen one:\n%s", proxy.Log())
	}
	t.Logf("replicas before: %q, after: %q", replicas, after)
}

func expectCancelThroughRay(t *testing.T, remote *harness.Conn, replicas []string) {
	ticks := func() (total int) {
		for _, replica := range replicas {
			stat, err := os.ReadFile("/proc/" + strconv.Itoa(workerOf(t, replica)) + "/stat")
			must(t, err)
			user, _ := strconv.Atoi(strings.Fields(string(stat))[13])
			total += user
		}
		return total
	}
	before := ticks()
	remote.Must(t, "SET statement_timeout = '12s'") // long enough for the proxy to ask Serve for a sign of life
	const sql = "SELECT max(md5(l_comment || a.s_name || b.s_name || c.s_name)) FROM lineitem, supplier a, supplier b, supplier c"
	if state := remote.Query(t, harness.Text, sql).SQLState(); state != "57014" || ticks() < before+20 {
		t.Fatalf("got %q after %d ticks of work", state, ticks()-before)
	}
	harness.Eventually(t, "the workers are idle", func() bool {
		before := ticks()
		time.Sleep(time.Second)
		return ticks() == before
	})
}
