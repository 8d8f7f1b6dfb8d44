package harness

import (
	"database/sql"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the driver
)

// MySQL starts a server for one test, and returns the URL of an empty database and a handle on it.
func MySQL(t testing.TB) (url string, db *sql.DB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs MySQL")
	}
	mysqld := func(dir string, args ...string) *exec.Cmd {
		return exec.Command(filepath.Join(Root(), ".tools", "mysql", "bin", "mysqld"), append([]string{"--no-defaults", "--user=root", "--datadir=" + dir,
			"--innodb-redo-log-capacity=8M", "--innodb-flush-method=nosync", "--skip-log-bin", "--performance-schema=off"}, args...)...)
	}
	dir := t.TempDir()
	if out, err := mysqld(dir, "--initialize-insecure").CombinedOutput(); err != nil {
		t.Fatalf("initialising MySQL, which `make test` installs: %v\n%s", err, out)
	}
	return serveMySQL(t, mysqld(dir, "--mysqlx=off"))
}

// MariaDB is MySQL for that server, which it installs.
func MariaDB(t testing.TB) (url string, db *sql.DB) {
	t.Helper()
	program := Install(t, "mariadb", "mariadbd")
	root := filepath.Join(program, "..", "..", "debian")
	mariadbd := exec.Command(program, "--no-defaults", "--user=root", "--basedir="+filepath.Join(root, "usr"),
		"--datadir="+t.TempDir(), "--innodb-log-file-size=8M", "--skip-grant-tables")
	mariadbd.Env = []string{"LD_LIBRARY_PATH=" + filepath.Join(root, "libraries")}
	return serveMySQL(t, mariadbd)
}

func serveMySQL(t testing.TB, cmd *exec.Cmd) (url string, db *sql.DB) {
	addr, err := freeAddr()
	if err != nil {
		t.Fatal(err)
	}
	host, port, _ := net.SplitHostPort(addr)
	cmd.Args = append(cmd.Args, "--bind-address="+host, "--port="+port, "--socket=")
	server, err := startProcess(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.stop(syscall.SIGKILL) })
	open := func(database string) *sql.DB {
		db, err := sql.Open("mysql", "root@tcp("+addr+")/"+database+"?time_zone=%27%2B00:00%27")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	admin := open("")
	Eventually(t, "MySQL accepts connections", func() bool {
		if server.Exited() {
			t.Fatalf("MySQL ended:\n%s", server.Log())
		}
		_, err := admin.ExecContext(t.Context(), "CREATE DATABASE shop")
		return err == nil
	})
	return "mysql://root@" + addr + "/shop", open("shop")
}
