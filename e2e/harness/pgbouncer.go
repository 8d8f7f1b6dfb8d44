package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// PgBouncer pools a server's connections, by session or by transaction.
func PgBouncer(t testing.TB, server Endpoint, mode string) Endpoint {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	pooled := server
	pooled.Addr = listener.Addr().String()
	_ = listener.Close()
	host, port, _ := net.SplitHostPort(server.Addr)
	settings := fmt.Sprintf("[databases]\n* = host=%s port=%s user=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = %s\n", host, port, server.User, listener.Addr().(*net.TCPAddr).Port, mode)
	if os.Geteuid() == 0 {
		settings += "user = nobody\n" // it refuses to stay root
	}
	debian := filepath.Join(Root(), ".tools", "clients", "debian")
	cmd := exec.CommandContext(t.Context(), filepath.Join(debian, "usr", "sbin", "pgbouncer"), Config(t, settings))
	cmd.Env = []string{"LD_LIBRARY_PATH=" + filepath.Join(debian, "libraries")}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: run `make test`, which installs the clients", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	Eventually(t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", pooled.Addr)
		return err == nil && conn.Close() == nil
	})
	return pooled
}
