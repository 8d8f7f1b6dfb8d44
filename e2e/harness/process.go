package harness

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// process is a running server and what it has written.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	killed bool

	mu     sync.Mutex
	output strings.Builder
}

func startProcess(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p, p
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // callers read ProcessState
		close(p.exited)
	}()
	return p, nil
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(b)
}

// Log returns everything that the server has written so far.
func (p *process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// PID returns the server's process id.
func (p *process) PID() int { return p.cmd.Process.Pid }

// Signal sends the server a signal.
func (p *process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Exited reports whether the server has ended.
func (p *process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// stop signals the server, and reports whether it then ended by itself and well.
func (p *process) stop(signal os.Signal) bool {
	_ = p.Signal(signal) // it may have ended already
	select {
	case <-p.exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	return p.cmd.ProcessState.Success()
}
