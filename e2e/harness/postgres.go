package harness

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody is the user and group that PostgreSQL runs as when the tests run as root, which it refuses.
const nobody = 65534

// reference is the one PostgreSQL server of a test binary.
var reference struct {
	once sync.Once
	err  error
	PostgresServer
	databases atomic.Int32
}

// PostgresProgram returns the path of one of PostgreSQL's programs. It leaves the test out under
// -short, and fails it if the program is missing.
func PostgresProgram(t testing.TB, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs PostgreSQL")
	}
	bin := cmp.Or(os.Getenv("SPLITQL_TEST_PG_BIN"), filepath.Join(Root(), ".tools", "postgres", "bin"))
	// The user that PostgreSQL runs as may be able to read only the link's target.
	bin, err := filepath.EvalSymlinks(bin)
	path := filepath.Join(bin, name)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%v: run `make test`, or set SPLITQL_TEST_PG_BIN to PostgreSQL 17's bin folder", err)
	}
	return path
}

// Postgres returns a new, empty database in a real PostgreSQL with locale C.UTF-8 and time zone UTC.
func Postgres(t testing.TB) Endpoint {
	t.Helper()
	bin := filepath.Dir(PostgresProgram(t, "postgres"))
	reference.once.Do(func() { reference.err = reference.create(bin, "--locale=C.UTF-8") })
	if reference.err != nil {
		t.Fatalf("starting PostgreSQL: %v", reference.err)
	}
	reference.await(t)
	database := reference.Endpoint
	database.Database = fmt.Sprintf("test%d", reference.databases.Add(1))
	reference.Connect(t).Must(t, "CREATE DATABASE "+database.Database)
	return database
}

// PostgresServer is a PostgreSQL that can be crashed and started again.
type PostgresServer struct {
	// Endpoint is its superuser, who alone needs no password.
	Endpoint
	bin, dir string
	server   *process
}

// OwnPostgres starts a server for one test, with the given flags for initdb.
func OwnPostgres(t testing.TB, flags ...string) *PostgresServer {
	t.Helper()
	p := &PostgresServer{}
	t.Cleanup(p.remove)
	if err := p.create(filepath.Dir(PostgresProgram(t, "postgres")), flags...); err != nil {
		t.Fatalf("starting PostgreSQL: %v", err)
	}
	p.await(t)
	err := os.WriteFile(filepath.Join(p.dir, "pg_hba.conf"), []byte("host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	p.Connect(t).Must(t, "SELECT pg_reload_conf()")
	return p
}

// Crash ends every process of the server at once, so that it must recover from its log.
func (p *PostgresServer) Crash() { p.server.stop(syscall.SIGQUIT) }

// Restart starts a server that has crashed.
func (p *PostgresServer) Restart(t testing.TB) {
	t.Helper()
	if err := p.start(); err != nil {
		t.Fatal(err)
	}
	p.await(t)
}

func (p *PostgresServer) create(bin string, flags ...string) (err error) {
	p.bin = bin
	if p.dir, err = os.MkdirTemp("", "splitql-postgres-"); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
	}
	initdb := p.command("initdb", append([]string{"--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync"}, flags...)...)
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	p.User, p.Database = "postgres", "postgres"
	if p.Addr, err = freeAddr(); err != nil {
		return err
	}
	return p.start()
}

func (p *PostgresServer) start() (err error) {
	host, port, _ := net.SplitHostPort(p.Addr)
	p.server, err = startProcess(p.command("postgres", "-h", host, "-p", port, "-k", "",
		"--fsync=off", "--TimeZone=UTC", "--jit=off", "--log_min_messages=fatal"))
	return err
}

func (p *PostgresServer) await(t testing.TB) {
	t.Helper()
	Eventually(t, "PostgreSQL accepts connections", func() bool {
		if p.server.Exited() {
			t.Fatalf("PostgreSQL ended:\n%s", p.server.Log())
		}
		conn, err := pgconn.Connect(t.Context(), p.URL())
		return err == nil && conn.Close(context.Background()) == nil
	})
}

func (p *PostgresServer) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), append([]string{"-D", p.dir}, args...)...)
	cmd.Dir = p.dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (p *PostgresServer) remove() {
	if p.server != nil {
		p.Crash()
	}
	if p.dir != "" {
		_ = os.RemoveAll(p.dir)
	}
}
