package harness

import (
	"os/exec"
	"syscall"
	"testing"
)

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
