package endurance

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

func needHeldFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a replaced file be opened again")
	}
}

func TestAFileThatKeepsBeingReplacedStarvesNobody(t *testing.T) {
	needHeldFiles(t)
	const rows = 400_000
	dir := eventsLake(t, rows)
	harness.WriteParquet(t, dir+"/.today", "SELECT 0::BIGINT AS id, 0::BIGINT AS g, 0::BIGINT AS visitor, 'x' AS s")
	content, err := os.ReadFile(dir + "/.today")
	must(t, err)
	replace := func() error {
		if err := os.WriteFile(dir+"/.today", content, 0o600); err != nil {
			return err
		}
		return os.Rename(dir+"/.today", dir+"/events/today.parquet")
	}
	must(t, replace())
	s := start(t, dir, "threads = 2")
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				close(stopped)
				return
			case <-time.After(150 * time.Millisecond):
			}
			if err := replace(); err != nil {
				t.Error(err)
			}
		}
	}()
	for _, mode := range []string{"off", "auto", "always"} {
		sql := fmt.Sprintf("SELECT count(*) FROM events WHERE md5(md5(md5(s))) <> '%s'", mode)
		expect(t, s.Connect(t, "splitql.split = "+mode), sql, fmt.Sprint(rows+1))
	}
	close(stop)
	<-stopped
}

func TestCursorsOutlastACompaction(t *testing.T) {
	needHeldFiles(t)
	const files, rows = 40, 50_000
	dir := t.TempDir()
	content, err := os.ReadFile(wideLake(t, rows) + "/wide.parquet")
	must(t, err)
	writeCopies(t, dir+"/wide", content, files)
	s := start(t, dir, `memory = "512MB"`, "threads = 2")
	conn := s.Connect(t, "splitql.cache = off")
	conn.Must(t, "DECLARE everything CURSOR WITH HOLD FOR SELECT * FROM wide")
	conn.Must(t, "DECLARE half CURSOR WITH HOLD FOR SELECT * FROM wide WHERE id % 2 = 0")
	harness.WriteParquet(t, dir+"/wide/compacted.parquet", "SELECT 1::BIGINT AS id, 'x' AS s")
	for file := range files {
		must(t, os.Remove(fmt.Sprintf("%s/wide/%04d.parquet", dir, file)))
	}
	for cursor, want := range map[string]int{"everything": files * rows, "half": files * rows / 2} {
		if tag := conn.Must(t, "MOVE ALL "+cursor).Tag; tag != fmt.Sprint("MOVE ", want) {
			t.Errorf("%s gave %s", cursor, tag)
		}
	}
	harness.Eventually(t, "the files are let go", func() bool { return s.metric(t, "process_open_fds") < files })
}

func TestAHeldFileThatIsOverwrittenFailsItsCursor(t *testing.T) {
	dir := wideLake(t, 300_000)
	conn := start(t, dir, `memory = "512MB"`).Connect(t, "splitql.cache = off")
	conn.Must(t, "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM wide")
	content, err := os.ReadFile(wideLake(t, 200_000) + "/wide.parquet")
	must(t, err)
	must(t, os.WriteFile(dir+"/wide.parquet", content, 0o600))
	must(t, os.Remove(dir+"/wide.parquet"))
	expect(t, conn, "MOVE ALL c", "40001")
}
