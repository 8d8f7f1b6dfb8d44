package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/vector"
)

// chdbSuite runs the dashboard with caches off beside chDB, which is ClickHouse inside a process.
func chdbSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	ask := r.startChdb()
	for table, files := range map[string]string{"events": "events/*.parquet", "products": "products.parquet", "users": "users.parquet"} {
		ask("CREATE VIEW " + table + " AS SELECT * FROM file(" + vector.Quote(filepath.Join(lake.Dir, files)) + ", Parquet)")
	}
	conn, queries := r.uncached(harness.Start(r, lake.Dir)), r.dashboard(lake, lake.Days)
	timings := make([]timing, len(queries))
	for i, q := range queries {
		if _, rows := ask(q.sql); rows != len(conn.Must(r, q.sql).Rows) {
			r.Errorf("%s: chDB returns %d rows", q.name, rows)
		}
		for range r.runs {
			ours, _ := r.timeProxy(conn, q)
			theirs, _ := ask(q.sql)
			timings[i].proxy, timings[i].peer = append(timings[i].proxy, ours), append(timings[i].peer, theirs)
		}
	}
	r.compare("Dashboard, caches off", "proxy", "chDB", queries, timings)
}

func (r *run) startChdb() (ask func(sql string) (time.Duration, int)) {
	root := harness.Root()
	if out, err := exec.Command(filepath.Join(root, ".ci", "install"), "chdb").CombinedOutput(); err != nil {
		r.Fatalf("installing chDB: %v\n%s", err, out)
	}
	node, err := exec.LookPath("node")
	if err != nil {
		node = filepath.Join(root, ".tools", "clients", "bin", "node")
	}
	cmd := exec.Command(node, filepath.Join("testdata", "chdb.js"))
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(root, ".tools", "chdb", "node_modules"), "AWS_EC2_METADATA_DISABLED=true", "TZ=UTC")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	r.must(err)
	out, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	r.Cleanup(func() {
		r.must(in.Close())
		r.must(cmd.Wait())
	})
	return func(sql string) (took time.Duration, rows int) {
		_, err := fmt.Fprintln(in, sql)
		r.must(err)
		_, err = fmt.Fscanln(out, &took, &rows)
		r.must(err)
		return took, rows
	}
}
