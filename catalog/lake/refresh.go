package lake

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/pgerr"
)

const (
	// footerWait is how long a query waits for a file without a footer to show signs of life.
	footerWait = 500 * time.Millisecond
	footerPoll = 5 * time.Millisecond
	// growthHolds is how long after a file was seen growing that queries need not see it again.
	growthHolds      = 100 * time.Millisecond
	progressInterval = time.Second
)

// progress is what has been seen of a file without a footer.
type progress struct {
	size int64
	// sized is when the file had that size, and grew is a time after which it is known to have grown.
	sized, grew time.Time
}

// refresh reads whatever has changed. If it is cancelled, the next call carries on.
func (t *table) refresh(ctx context.Context) error {
	t.tree.update()
	if err := t.followSinks(ctx); err != nil {
		return err
	}
	for n, err := range t.broken {
		if pgerr.From(err).Code == pgerr.IOError { // It may pass, as a shortage of descriptors does.
			t.tree.touched[n] = struct{}{}
		}
	}
	var started time.Time
	for {
		if err := t.readTouched(ctx); err != nil || len(t.unfinished) == 0 {
			return err
		}
		if started.IsZero() {
			started = time.Now()
		}
		awaited := t.awaited(started)
		if len(awaited) == 0 || time.Since(started) > footerWait {
			for _, n := range awaited {
				delete(t.unfinished, n)
				t.broken[n] = unreadable(n.path, footer.ErrMissing)
			}
			return nil
		}
		select {
		case <-time.After(footerPoll):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		t.tree.takeEvents()
		for _, n := range awaited {
			if !n.gone {
				t.tree.visit(n, glance)
			}
		}
	}
}

// followSinks checks that the table lies in no table format, and touches the files that a sink's log has newly judged.
func (t *table) followSinks(ctx context.Context) error {
	folders, err := t.above.inspect(ctx, t.tree.linkedFolders(), everyFormat)
	if err != nil {
		return err
	}
	for n := range t.tree.sinkLogs {
		folders = append(folders, n.parent.real)
	}
	changed, err := t.sinks.update(ctx, t.store, folders)
	if changed {
		t.modified = true
		t.tree.update() // The files that it has just committed are there by now.
		for _, n := range t.tree.roots {
			t.tree.touchIf(n, func(n *node) bool { return n.withheld == t.sinks.admit(n.real) })
		}
	}
	return err
}

// awaited lists the unfinished files that a query cannot do without: those not seen growing, and
// those that were part of the table, since leaving one out would give a smaller total.
func (t *table) awaited(since time.Time) []*node {
	var awaited []*node
	for n, seen := range t.unfinished {
		if n.file != nil || seen.grew.Before(since.Add(-growthHolds)) {
			awaited = append(awaited, n)
		}
		seen.sized = time.Now()
	}
	return awaited
}

// retireTouched marks the versions that the tree no longer vouches for.
func (t *table) retireTouched() {
	for n := range t.tree.touched {
		if n.file != nil && !n.file.outdated.Swap(true) {
			t.modified = true
		}
	}
}

type reading struct {
	done bool
	file *file
	err  error
}

func (t *table) readTouched(ctx context.Context) error {
	if len(t.tree.touched) == 0 {
		return nil
	}
	t.retireTouched()
	nodes := slices.Collect(maps.Keys(t.tree.touched))
	for _, n := range nodes {
		n.withheld = !t.sinks.admit(n.real)
	}
	readings := t.readAll(ctx, nodes)
	t.tree.touched = map[*node]struct{}{}
	for i, n := range nodes {
		if readings[i].done {
			t.record(n, readings[i])
		} else {
			t.tree.touched[n] = struct{}{}
		}
	}
	return context.Cause(ctx)
}

// readAll reads footers in parallel, and logs its progress if that takes a while.
func (t *table) readAll(ctx context.Context, nodes []*node) []reading {
	readings := make([]reading, len(nodes))
	spelling, started := catalog.NewSpelling(), time.Now()
	var next, reports atomic.Int64
	var group errgroup.Group
	for range min(len(nodes), 4*runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(nodes)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if readings[i].done = true; nodes[i].id.isFile() && !nodes[i].withheld {
					readings[i].err = guard.Run(func() (err error) {
						readings[i].file, err = t.readFile(nodes[i], spelling)
						return err
					})
				}
				if due := int64(time.Since(started) / progressInterval); due > 0 && reports.Swap(due) < due {
					t.logger.Info("reading footers", "table", t.name.Name, "read", i, "of", len(nodes))
				}
			}
			return nil
		})
	}
	_ = group.Wait() // Errors are kept file by file.
	if reports.Load() > 0 && ctx.Err() == nil {
		t.logger.Info("read footers", "table", t.name.Name, "files", len(nodes), "took", time.Since(started).Round(time.Millisecond))
	}
	return readings
}

func (t *table) record(n *node, r reading) {
	seen := t.unfinished[n]
	delete(t.unfinished, n)
	delete(t.broken, n)
	delete(t.strays, n)
	switch {
	case r.file != nil:
		n.file, t.added, t.modified = r.file, append(t.added, r.file), true
	case !n.id.isFile(), n.withheld:
		n.file = nil
	case errors.Is(r.err, errOtherRows):
		n.file, t.strays[n] = nil, errStray(n.path, "Parquet")
	case errors.Is(r.err, errNotParquet) && n.file == nil:
	case errors.Is(r.err, footer.ErrMissing), errors.Is(r.err, errNotParquet), isAbsent(r.err), n.hasMovedOn():
		t.unfinished[n] = seen.observe(n.id.size)
	default:
		t.broken[n] = unreadable(n.path, r.err)
	}
}

// hasMovedOn reports whether a file changed while it was read.
func (n *node) hasMovedOn() bool {
	id, err := identify(unix.Stat, n.real)
	return err != nil || id != n.id
}

// observe notes a file's size. The receiver is nil at first.
func (p *progress) observe(size int64) *progress {
	next := &progress{size: size, sized: time.Now()}
	if p != nil {
		if next.grew = p.grew; size > p.size {
			next.grew = p.sized
		}
	}
	return next
}
