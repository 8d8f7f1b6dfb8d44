package lake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/catalog/watch"
)

func TestUnchangedFilesKeepTheirPieces(t *testing.T) {
	f := newFixture(t)
	f.write("t/a.parquet", "SELECT 1 AS n")
	time.Sleep(100 * time.Millisecond) // Without events, a file this new is read again.
	first := f.snapshot("t")
	f.put("t/_SUCCESS", nil)
	if f.snapshot("t") != first || first.Changed(first.Pieces) {
		t.Error("a marker file changed the snapshot")
	}
	f.write("t/b.parquet", "SELECT 2 AS n")
	second := f.snapshot("t")
	if second.Table != first.Table || second.Pieces[0] != first.Pieces[0] || second.Rows != 2 || first.Changed(first.Pieces) {
		t.Error("a new file disturbed the old one, or the schema")
	}
	if first.Bounds(0).Min.Len != 1 || second.Bounds(0).Min.Len != 2 {
		t.Error("snapshots share their bounds")
	}
}

func TestRewriteWithSameSizeAndTime(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		versions := [][]byte{f.parquet("SELECT 1 AS n"), f.parquet("SELECT 2 AS n")}
		f.put("t/a.parquet", versions[1])
		seen := map[string]bool{}
		for i := range 20 {
			before := f.snapshot("t")
			seen[before.Pieces[0].Location] = true
			f.put("t/a.parquet", versions[i%2])
			f.must(os.Chtimes(f.path("t/a.parquet"), time.Unix(1e9, 0), time.Unix(1e9, 0)))
			if i%3 == 0 && !before.Changed(before.Pieces) {
				f.Fatal("a scan would not have noticed")
			}
			f.expect("t", strconv.Itoa(1+i%2))
			if seen[f.snapshot("t").Pieces[0].Location] {
				f.Fatal("DuckDB could answer from the old footer")
			}
		}
	})
}

func TestRandomChanges(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		var contents [][]byte
		for n := range 10 {
			contents = append(contents, f.parquet(fmt.Sprintf("SELECT %d AS n", n)))
		}
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		model := map[string]int{}
		for range 1500 {
			folder := pick("t", "t/a", "t/b", "t/a/c", "t/b/c", "away", "away/c")
			name := folder + pick("/x.parquet", "/y.parquet", "/z.parquet")
			switch random.IntN(10) {
			case 0:
				f.move(model, pick(folder, name, name), "")
			case 1:
				f.move(model, folder, pick("t", "t/a", "t/b", "away"))
			case 2:
				f.move(model, name, pick("t", "t/a", "away")+"/x.parquet")
			default:
				model[name] = random.IntN(len(contents))
				f.put(name, contents[model[name]])
			}
			if random.IntN(3) == 0 {
				f.expect("t", modelMinima(model))
			}
		}
	})
}

// move renames a file or folder if that is possible, or removes it if to is empty.
func (f *fixture) move(model map[string]int, from, to string) {
	if to == "" {
		f.must(os.RemoveAll(f.path(from)))
	} else if os.Rename(f.path(from), f.path(to)) != nil {
		return
	}
	for name, value := range maps.Clone(model) {
		if rest, ok := strings.CutPrefix(name, from); ok && (rest == "" || rest[0] == '/') {
			if delete(model, name); to != "" {
				model[to+rest] = value
			}
		}
	}
}

func modelMinima(model map[string]int) string {
	var values []string
	for _, name := range slices.Sorted(maps.Keys(model)) {
		if strings.HasPrefix(name, "t/") {
			values = append(values, strconv.Itoa(model[name]))
		}
	}
	if values == nil {
		return "no table"
	}
	return strings.Join(values, " ")
}

// Each writer checks that it reads its own write, while the others change the same table.
func TestConcurrentChanges(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		contents := [][]byte{f.parquet("SELECT 0 AS n"), f.parquet("SELECT 1 AS n")}
		const writers = 4
		for writer := range writers {
			f.put(fmt.Sprintf("t/%d.parquet", writer), contents[0])
		}
		var group errgroup.Group
		for writer := range writers {
			group.Go(func() error {
				scratch, path := f.path(fmt.Sprint("t/.", writer)), f.path(fmt.Sprintf("t/%d.parquet", writer))
				for i := range 300 {
					if err := errors.Join(os.WriteFile(scratch, contents[i%2], 0o600), os.Rename(scratch, path)); err != nil {
						return err
					}
					if got := strings.Fields(f.minima("t")); len(got) != writers || got[writer] != strconv.Itoa(i%2) {
						return fmt.Errorf("writer %d wrote %d and then read %q", writer, i%2, got)
					}
				}
				return nil
			})
		}
		f.must(group.Wait())
	})
}

func TestLinks(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		f.write("_v1/a.parquet", "SELECT 1 AS n")
		f.write("_v2/a.parquet", "SELECT 2 AS n")
		f.write("_files/b.parquet", "SELECT 3 AS n")
		f.must(os.Symlink("_v1", f.path("_current")))
		f.must(os.Symlink("_current", f.path("t")))
		f.expect("t", "1")
		f.must(os.Remove(f.path("_current")))
		f.must(os.Symlink("_v2", f.path("_current")))
		f.expect("t", "2")

		f.must(os.Symlink("../_files/b.parquet", f.path("t/b.parquet")))
		f.must(os.Symlink("../_v1", f.path("t/c")))
		f.must(os.Symlink(".", f.path("t/loop")))
		f.expect("t", "2 3 1")
		if roots := f.snapshot("t").Roots; len(roots) != 3 || !strings.HasSuffix(roots[0], "/_files") {
			f.Errorf("roots are %q", roots)
		}
		f.write("_files/b.parquet", "SELECT 4 AS n")
		f.write("_v1/z.parquet", "SELECT 5 AS n")
		f.must(os.Link(f.path("t/a.parquet"), f.path("_files/hard")))
		f.expect("t", "2 4 1 5")
		f.write("_files/hard", "SELECT 6 AS n")
		f.expect("t", "6 4 1 5")

		f.must(os.Remove(f.path("_files/b.parquet")))
		f.expect("t", `could not read "t/b.parquet": no such file or directory`)
		f.write("_files/b.parquet", "SELECT 7 AS n")
		f.expect("t", "6 7 1 5")
	})
}

func TestANewHardLinkIsSeenWithoutSpareWatches(t *testing.T) {
	f := newFixture(t)
	f.watcher.Close()
	f.watcher = watch.New[*node](0)
	t.Cleanup(f.watcher.Close)
	f.write("t/a.parquet", "SELECT 1 AS n")
	f.write("_elsewhere/b.parquet", "SELECT 1 AS n")
	f.expect("t", "1")
	f.must(os.Link(f.path("t/a.parquet"), f.path("_elsewhere/hard")))
	f.write("_elsewhere/hard", "SELECT 2 AS n")
	f.expect("t", "2")
}

func TestEventQueueOverflow(t *testing.T) {
	f := newFixture(t)
	f.write("t/a.parquet", "SELECT 1 AS n")
	f.expect("t", "1")
	for range 10_000 { // The kernel keeps 16,384 events by default.
		f.must(errors.Join(os.Chmod(f.path("t"), 0o700), os.Chmod(f.path("t/a.parquet"), 0o600)))
	}
	f.write("t/b.parquet", "SELECT 2 AS n")
	f.expect("t", "1 2")
}

// dribble appends to a file until the returned function is called.
func (f *fixture) dribble(name string) (stop func()) {
	f.put(name, []byte("PAR1"))
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND, 0)
	f.must(err)
	ctx, cancel := context.WithCancel(f.Context())
	done := make(chan error)
	go func() {
		var err error
		for ; err == nil && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			_, err = file.WriteString("page")
		}
		done <- errors.Join(err, file.Close())
	}()
	return func() {
		cancel()
		f.must(<-done)
	}
}

func TestFilesWithoutFooters(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		const missing = `could not read "t/b.parquet": it does not end in a Parquet footer`
		f.write("t/a.parquet", "SELECT 1 AS n")
		f.write("other.parquet", "SELECT 9 AS n")
		stop := f.dribble("t/b.parquet")
		f.expect("t", "1")
		stop()
		time.Sleep(2 * shortWait)
		f.expect("t", missing)
		f.expect("other", "9")
		f.write("t/b.parquet", "SELECT 2 AS n")
		f.expect("t", "1 2")

		// Leaving out a file that was part of the table would give a smaller total.
		stop = f.dribble("t/b.parquet")
		f.expect("t", missing)
		stop()
		f.must(os.Remove(f.path("t/b.parquet")))
		f.expect("t", "1")
	})
}

func TestCancelledReadResumes(t *testing.T) {
	f := newFixture(t)
	f.write("t/a.parquet", "SELECT 1 AS n")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 10 {
		if _, err := f.Snapshot(ctx, DefaultSchema, "t"); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	f.expect("t", "1")
}

// BenchmarkSnapshot measures a table of 100,000 files at rest, and just after one has changed.
func BenchmarkSnapshot(b *testing.B) {
	f := newFixture(b)
	content := f.parquet("SELECT 1 AS n, now() AS ts, 'text' AS s")
	for i := range 100_000 {
		f.put(fmt.Sprintf("t/day=%d/%d.parquet", i/100, i), content)
	}
	f.snapshot("t").Bounds(1)
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			f.snapshot("t").Bounds(1)
		}
	})
	b.Run("one file", func(b *testing.B) {
		for b.Loop() {
			f.put("t/day=500/new.parquet", content)
			f.snapshot("t").Bounds(1)
		}
	})
}
