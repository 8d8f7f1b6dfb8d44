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
	once      sync.Once
	err       error
	dir       string
	server    *process
	admin     Endpoint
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
	reference.once.Do(func() { reference.err = startPostgres(bin) })
	if reference.err != nil {
		t.Fatalf("starting PostgreSQL: %v", reference.err)
	}
	Eventually(t, "PostgreSQL accepts connections", func() bool {
		if reference.server.Exited() {
			t.Fatalf("PostgreSQL ended:\n%s", reference.server.Log())
		}
		conn, err := pgconn.Connect(t.Context(), reference.admin.URL())
		return err == nil && conn.Close(context.Background()) == nil
	})
	database := reference.admin
	database.Database = fmt.Sprintf("test%d", reference.databases.Add(1))
	reference.admin.Connect(t).Must(t, "CREATE DATABASE "+database.Database)
	return database
}

func startPostgres(bin string) (err error) {
	if reference.dir, err = os.MkdirTemp("", "splitql-postgres-"); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if err := os.Chown(reference.dir, nobody, nobody); err != nil {
			return err
		}
	}
	initdb := postgresCommand(bin, "initdb", "--username=postgres", "--auth=trust", "--locale=C.UTF-8", "--encoding=UTF8", "--no-sync")
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	addr, err := freeAddr()
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(addr)
	reference.admin = Endpoint{Addr: addr, User: "postgres", Database: "postgres"}
	reference.server, err = startProcess(postgresCommand(bin, "postgres", "-h", host, "-p", port, "-k", "",
		"--fsync=off", "--TimeZone=UTC", "--jit=off", "--log_min_messages=fatal"))
	return err
}

func postgresCommand(bin, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, program), append([]string{"-D", reference.dir}, args...)...)
	cmd.Dir = reference.dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func stopPostgres() {
	if reference.server != nil {
		reference.server.stop(syscall.SIGQUIT)
	}
	if reference.dir != "" {
		_ = os.RemoveAll(reference.dir)
	}
}
