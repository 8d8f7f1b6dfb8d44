package splitting

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

// The lakes span the night on which New York's clocks go back.
var zones = []string{"UTC", "America/New_York", "Asia/Kolkata"}

func TestRandomQueriesSplitAndGivePostgresAnswer(t *testing.T) {
	for layout := range 4 * *rounds {
		t.Run(fmt.Sprint(layout), func(t *testing.T) {
			g := newGenerator(uint64(layout))
			dir, zone := g.lake(t), "TimeZone = '"+zones[layout%len(zones)]+"'"
			proxy := harness.Start(t, dir)
			unsplit := proxy.Connect(t, zone, "splitql.split = off", "splitql.cache = off")
			always := proxy.Connect(t, zone, "splitql.split = always", "splitql.cache = "+g.pick("'all'", "off"), "splitql.fragments = "+g.pick("0", "0", "2", "100"))
			auto := proxy.Connect(t, zone, "splitql.cache = "+g.pick("'all'", "'all'", "off"))
			reference := unsplit
			if !testing.Short() {
				reference = harness.Postgres(t).Connect(t)
				reference.LoadLake(t, dir)
				reference.Must(t, "SET "+zone)
			}
			for i := range 2 * len(queries) {
				sql := g.query(i)
				// The second run under auto finds remembered partials.
				for _, conn := range []*harness.Conn{unsplit, always, auto, auto} {
					expectSame(t, conn, reference, sql)
				}
				if plan := explained(t, always, "", sql); !plan.Split {
					t.Errorf("%s\nnot split: %s", sql, plan.Reason)
				}
			}
		})
	}
}

func TestAnswersFollowRandomFileChanges(t *testing.T) {
	g := newGenerator(100)
	dir := g.lake(t)
	proxy := harness.Start(t, dir)
	cached, reference := proxy.Connect(t), plainly(t, proxy)
	var dashboard []string
	for i := range queries {
		dashboard = append(dashboard, g.query(i))
	}
	decoded := proxy.Connect(t, "splitql.cache = columns")
	recalled, hot := 0, 0
	for step := range 30 * *rounds {
		g.change(t, dir, step)
		zone := "SET TimeZone = '" + g.pick(zones[0], zones[0], zones[1]) + "'"
		for _, conn := range []*harness.Conn{cached, decoded, reference} {
			conn.Must(t, zone)
		}
		for range 8 {
			sql := g.pick(dashboard...)
			expectSame(t, cached, reference, sql)
			expectSame(t, decoded, reference, sql)
			recalled, hot = recalled+analyze(t, cached, sql).Files.Cached, hot+analyze(t, decoded, sql).HotFiles
		}
		time.Sleep(30 * time.Millisecond) // Hot columns load between queries.
	}
	if recalled == 0 || hot == 0 {
		t.Errorf("%d files came from partials and %d from hot columns", recalled, hot)
	}
}

// change adds, removes, replaces or rewrites a file. New rows get ids of their own.
func (g generator) change(t *testing.T, dir string, step int) {
	table := filepath.Join(dir, g.pick("t", "t", "u"))
	paths, err := filepath.Glob(filepath.Join(table, "*.parquet"))
	must(t, err)
	victim, rows := g.pick(paths...), g.factRows(500+30*step, 500+30*step+g.IntN(30))
	scratch := filepath.Join(t.TempDir(), "new.parquet")
	switch g.IntN(5) {
	case 0:
		harness.WriteParquet(t, filepath.Join(table, fmt.Sprintf("added-%d.parquet", step)), rows)
	case 1:
		if len(paths) > 3 {
			must(t, os.Remove(victim))
		}
	case 2:
		harness.WriteParquet(t, scratch, rows)
		must(t, os.Rename(scratch, victim))
	case 3:
		harness.WriteParquet(t, scratch, rows)
		rewriteInPlace(t, victim, scratch)
	default:
		harness.WriteParquet(t, scratch, g.dimension())
		rewriteInPlace(t, filepath.Join(dir, "dim", "0.parquet"), scratch)
	}
}

// rewriteInPlace keeps a file's inode and modification time.
func rewriteInPlace(t *testing.T, path, from string) {
	before, err := os.Stat(path)
	must(t, err)
	data, err := os.ReadFile(from)
	must(t, err)
	must(t, os.WriteFile(path, data, 0o600))
	must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
}
