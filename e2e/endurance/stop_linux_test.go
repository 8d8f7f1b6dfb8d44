package endurance

import (
	"os"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"splitql-proxy/e2e/harness"
)

// stall takes a lease on a file. Opening it then hangs, as on a network disk that has gone, and no interrupt reaches DuckDB.
func stall(t *testing.T, path string) (end func()) {
	file, err := os.Open(path)
	must(t, err)
	harness.Eventually(t, "nobody else has the file open", func() bool {
		_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
		return err == nil
	})
	return func() { must(t, file.Close()) }
}

func TestStatementsStopEvenIfDuckDBDoesNot(t *testing.T) {
	const sql = "SELECT max(length(s)) FROM wide"
	dir := wideLake(t, 10)
	s := startWith(t, dir, "[clients]\ndrain_timeout = '100ms'")
	conn := s.Connect(t, "splitql.cache = off")
	expect(t, conn, sql, "128")

	end := stall(t, dir+"/wide.parquet")
	conn.Must(t, "SET statement_timeout = 1000")
	expect(t, conn, sql, "57014")
	if abandoned := s.metric(t, "splitql_abandoned_statements"); abandoned != 1 {
		t.Fatalf("%v statements are abandoned", abandoned)
	}
	conn.Must(t, "RESET statement_timeout")
	expect(t, conn, "SELECT count(*) FROM generate_series(1, 10)", "10")
	end()
	harness.Eventually(t, "the statement ends", func() bool { return s.metric(t, "splitql_abandoned_statements") == 0 })

	defer stall(t, dir+"/wide.parquet")()
	conn.Exec(harness.Context(t), sql)
	harness.Eventually(t, "it runs", func() bool { return s.metric(t, `splitql_engine_calls{state="running"}`) == 1 })
	must(t, s.Signal(syscall.SIGTERM))
	harness.Eventually(t, "the server ends", s.Exited)
}
