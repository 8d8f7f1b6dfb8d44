package lake

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/watch"
)

// create returns a file that stays open for writing.
func (f *fixture) create(name, content string) *os.File {
	file, err := os.Create(f.path(name))
	f.must(err)
	f.Cleanup(func() { _ = file.Close() })
	_, err = file.WriteString(content)
	f.must(err)
	return file
}

func (f *fixture) expectRows(table string, want int64) {
	f.Helper()
	if got := f.snapshot(table).Rows; got != want {
		f.Errorf("table %s has %d rows, want %d", table, got, want)
	}
}

func TestANewFileCountsOnceItsWriterIsDone(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		f.write("t/a.parquet", "SELECT 1 AS n")
		content := f.parquet("SELECT 2 AS n")
		file := f.create("t/b.parquet", string(content[:10]))
		f.expect("t", "1")
		time.Sleep(2 * shortWait) // It is not growing, only open.
		f.expect("t", "1")
		_, err := file.Write(content[10:])
		f.must(errors.Join(err, file.Close()))
		f.expect("t", "1 2")

		f.put("text/a.csv", []byte("n\n1\n"))
		file = f.create("text/b.csv", "n\n2\n")
		f.expectRows("text", 1)
		f.must(file.Close())
		f.expectRows("text", 2)
	})
}

func TestAFileThatWasSeenGrowingIsLeftOut(t *testing.T) {
	f := newFixture(t)
	f.growthHolds = time.Hour
	f.write("t/a.parquet", "SELECT 1 AS n")
	f.put("t/b.parquet", []byte("PAR1"))
	f.expect("t", `could not read "t/b.parquet": it does not end in a Parquet footer`)
	f.put("t/b.parquet", []byte("PAR1page"))
	f.expect("t", "1")
	time.Sleep(2 * shortWait)
	f.expect("t", "1")
}

func TestEventsTellWhoseFileIsOpen(t *testing.T) {
	f := newFixture(t)
	inbox := watch.New[int](0)
	t.Cleanup(inbox.Close)
	events := inbox.Inbox()
	events.Add(f.dir, 0)
	file := f.create("a", "text")
	f.put("b", []byte("text"))
	f.must(file.Chmod(0o644))
	changes, _ := events.Take()
	if a, b := changes[watch.Change[int]{Name: "a"}], changes[watch.Change[int]{Name: "b"}]; a != watch.Writing || b != watch.Done {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestAnOpenTextFileOfTheTable(t *testing.T) {
	f := newFixture(t)
	f.put("t/a.csv", []byte("n\n1\n2\n"))
	f.expectRows("t", 2)
	file := f.create("t/a.csv", "n\n1\n")
	f.expect("t", `could not read "t/a.csv": it is being written`)
	_, err := file.WriteString("2\n3\n")
	f.must(err)
	f.expectRows("t", 3)
}

// expectRewrite checks that a table would be waited for, and is listed with its columns meanwhile.
func (f *fixture) expectRewrite(table, why string) {
	f.Helper()
	name := catalog.Name{Schema: DefaultSchema, Name: table}
	_, err := f.finder.snapshot(f.Context(), name)
	if !errors.As(err, new(rewriteError)) || !strings.Contains(err.Error(), why) || !errors.As(err, new(*catalog.Unreadable)) || !slices.Contains(f.Names(), name) {
		f.Fatalf("got %v and the tables %v", err, f.Names())
	}
}

func TestAnOverwriteIsNotAnsweredShort(t *testing.T) {
	withAndWithoutEvents(t, func(f *fixture) {
		f.quiet = time.Hour
		f.write("t/old-0.parquet", "SELECT 1 AS n")
		f.write("t/old-1.parquet", "SELECT 2 AS n")
		f.put("t/_SUCCESS", nil)
		f.expect("t", "1 2")
		f.write("t/_temporary/0/new-0.parquet", "SELECT 3 AS n")
		f.expect("t", "1 2") // So far it is an append.
		f.must(os.Remove(f.path("t/_SUCCESS")))
		f.expectRewrite("t", "_SUCCESS is not")
		f.must(os.RemoveAll(f.path("t")))
		f.expectRewrite("t", "old-0.parquet\" is gone")
		f.write("t/_temporary/0/new-1.parquet", "SELECT 4 AS n")
		f.write("t/new-0.parquet", "SELECT 3 AS n")
		f.expectRewrite("t", "_SUCCESS is not")
		f.must(os.Rename(f.path("t/_temporary/0/new-1.parquet"), f.path("t/new-1.parquet")))
		f.must(os.RemoveAll(f.path("t/_temporary")))
		f.put("t/_SUCCESS", nil)
		f.expectRewrite("t", "still changing")
		f.finder.found[catalog.Name{Schema: DefaultSchema, Name: "t"}].source.(*routed).loose.(*table).quiet = 0
		f.expect("t", "3 4")
	})
}

func TestAnEmptiedFolderIsWaitedForWhileItsNewFileIsOpen(t *testing.T) {
	f := newFixture(t)
	f.quiet = shortWait
	f.write("t/k=1/old.parquet", "SELECT 1 AS n")
	f.write("t/k=2/old.parquet", "SELECT 2 AS n")
	f.expect("t", "1 2")
	content := f.parquet("SELECT 3 AS n")
	f.must(os.Remove(f.path("t/k=2/old.parquet")))
	file := f.create("t/k=2/new.parquet", string(content[:10]))
	time.Sleep(2 * shortWait)
	_, err := f.finder.snapshot(f.Context(), catalog.Name{Schema: DefaultSchema, Name: "t"})
	if !errors.As(err, new(rewriteError)) {
		t.Fatalf("got %v", err)
	}
	_, err = file.Write(content[10:])
	f.must(errors.Join(err, file.Close()))
	f.expect("t", "1 3")
}

func TestARewriteThatGoesOnIsRefused(t *testing.T) {
	f := newFixture(t)
	f.write("t/k=1/old.parquet", "SELECT 1 AS n")
	f.write("t/k=2/old.parquet", "SELECT 2 AS n")
	f.expect("t", "1 2")
	f.must(os.Remove(f.path("t/k=1/old.parquet")))
	f.put("t/k=1/_temporary/0/x", nil)
	f.expect("t", `table "t" is being rewritten: "t/k=1/_temporary" is there, and _SUCCESS is not`)
}

func TestACompactionIsWaitedFor(t *testing.T) {
	f := newFixture(t)
	f.quiet = time.Second
	for i := range 4 {
		f.write(fmt.Sprintf("t/%d.parquet", i), "SELECT 1 AS n")
	}
	f.expectRows("t", 4)
	f.write("t/all.parquet", "SELECT 1 AS n FROM range(4)")
	f.must(os.Remove(f.path("t/0.parquet")))
	done := make(chan error)
	go func() {
		var err error
		for i := 1; i < 4; i++ {
			time.Sleep(shortWait / 4)
			err = errors.Join(err, os.Remove(f.path(fmt.Sprintf("t/%d.parquet", i))))
		}
		done <- err
	}()
	f.expectRows("t", 4)
	f.must(<-done)
}

func TestAtomicChangesAreNotWaitedFor(t *testing.T) {
	f := newFixture(t)
	f.quiet = time.Hour
	f.write("_v1/a.parquet", "SELECT 1 AS n")
	f.write("_v2/b.parquet", "SELECT 2 AS n")
	f.write("_v2/.next", "SELECT 3 AS n")
	f.must(errors.Join(os.Symlink("_v1", f.path("t")), os.Symlink("_v2", f.path("_next"))))
	f.expect("t", "1")
	f.must(os.Rename(f.path("_next"), f.path("t")))
	f.expect("t", "2")
	f.must(os.Rename(f.path("t/.next"), f.path("t/b.parquet")))
	f.expect("t", "3")
}

func TestASeriesHidesNoTableOfAnUpstream(t *testing.T) {
	f := newFixture(t)
	f.finder.omitsSeries = true
	f.write("orders_2023.parquet", "SELECT 1 AS n")
	f.write("orders_2024.parquet", "SELECT 2 AS n")
	f.expect("orders", "no table")
	f.expect("orders_2024", "2")
	if names := f.Names(); len(names) != 2 {
		t.Errorf("got the tables %v", names)
	}
}

func TestStems(t *testing.T) {
	for name, want := range map[string]string{
		"yellow_trips_2024-01.parquet": "yellow_trips", "2024-01-31_sales.csv.gz": "sales", "sales_2024_Q1_eu.csv": "sales_eu",
		"sales2024-01.csv": "sales", "t7.parquet": "t", "ec2_2024.json": "ec2", "Sales March 2024 (1).csv": "Sales",
		"log.2024-01-31T10:00:00Z.jsonl": "log", "day=1": "", "20240131.parquet": "",
		"part-00000-80a083e8-7026-4e79-81be-64bd76c43a11-c000.snappy.parquet": "part",
	} {
		if got, isNumbered := stemOf(name); got != want || !isNumbered {
			t.Errorf("%s: got %q, %v, want %q", name, got, isNumbered, want)
		}
	}
}
