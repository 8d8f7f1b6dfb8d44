package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Full reports whether the long runs are wanted, as under make test-full.
func Full() bool { return os.Getenv("SPLITQL_TEST_FULL") != "" }

// OnlyInFull skips a test that takes long, or installs much.
func OnlyInFull(t testing.TB) {
	if !Full() {
		t.Skip("it is one of the long runs: run make test-full")
	}
}

// Install puts a tool into .tools/ unless it is there, and returns the path of one of its programs.
func Install(t testing.TB, tool, program string) string {
	t.Helper()
	if out, err := exec.Command(filepath.Join(Root(), ".ci", "install"), tool).CombinedOutput(); err != nil {
		t.Fatalf("installing %s: %v\n%s", tool, err, out)
	}
	return filepath.Join(Root(), ".tools", tool, "bin", program)
}

// Daemon is a running server of someone else's.
type Daemon struct{ *process }

// StartDaemon runs a command until the test ends, and logs its output if the test fails.
func StartDaemon(t testing.TB, cmd *exec.Cmd) Daemon {
	t.Helper()
	cmd.WaitDelay = patience / 20 // Its children may keep the output open.
	p, err := startProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if p.stop(syscall.SIGTERM); t.Failed() {
			log := p.Log()
			t.Logf("%s wrote:\n%s", cmd.Path, log[max(0, len(log)-6000):])
		}
	})
	return Daemon{p}
}

// FreeAddr returns a loopback address that nothing listens on.
func FreeAddr(t testing.TB) string {
	t.Helper()
	addr, err := freeAddr()
	if err != nil {
		t.Fatal(err)
	}
	return addr
}
