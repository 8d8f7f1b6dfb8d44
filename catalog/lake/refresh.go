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

const progressInterval = time.Second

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
	for n := range t.unfinished { // Not every file system tells when a writer closes it.
		t.tree.touched[n] = struct{}{}
	}
	var started time.Time
	for {
		if err := t.readTouched(ctx); err != nil || len(t.unfinished) == 0 {
			return err
		}
		if started.IsZero() {
			started = time.Now()
		}
		awaited := t.awaited()
		if len(awaited) == 0 || time.Since(started) > finishWait {
			for _, n := range awaited {
				delete(t.unfinished, n)
				t.broken[n] = unreadable(n.path, n.progress.cause)
			}
			return nil
		}
		select {
		case <-time.After(finishPoll):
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
	folders, err := t.above.inspect(ctx, t.tree.linkedFolders(), t.tree.roots[0].root.yieldsTo)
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
	// open is set if the file is unfinished, and a writer has it open.
	open bool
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

// readAll reads files in parallel, and logs its progress if that takes a while.
func (t *table) readAll(ctx context.Context, nodes []*node) []reading {
	readings := make([]reading, len(nodes))
	spelling, started := catalog.NewSpelling(), time.Now()
	var next, reports atomic.Int64
	var group errgroup.Group
	for range min(len(nodes), 4*runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(len(nodes)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if r := &readings[i]; nodes[i].id.isFile() && !nodes[i].withheld {
					r.err = guard.Run(func() error { return t.readFile(ctx, nodes[i], spelling, r) })
				}
				readings[i].done = readings[i].err == nil || ctx.Err() == nil
				if due := int64(time.Since(started) / progressInterval); due > 0 && reports.Swap(due) < due {
					t.logger.Info("reading files", "table", t.name.Name, "read", i, "of", len(nodes))
				}
			}
			return nil
		})
	}
	_ = group.Wait() // Errors are kept file by file.
	if reports.Load() > 0 && ctx.Err() == nil {
		t.logger.Info("read files", "table", t.name.Name, "files", len(nodes), "took", time.Since(started).Round(time.Millisecond))
	}
	return readings
}

func (t *table) record(n *node, r reading) {
	seen := n.progress
	n.progress = nil
	delete(t.unfinished, n)
	delete(t.broken, n)
	delete(t.strays, n)
	switch {
	case r.file != nil:
		n.file, t.added, t.modified = r.file, append(t.added, r.file), true
	case !n.id.isFile(), n.withheld, errors.Is(r.err, errEmpty):
		n.file = nil
	case errors.Is(r.err, errOtherRows):
		n.file, t.strays[n] = nil, errStray(n.path, n.root.format)
	case errors.Is(r.err, errNotParquet) && n.file == nil:
	case errors.Is(r.err, footer.ErrMissing), errors.Is(r.err, errNotParquet):
		t.unfinished[n], n.progress = struct{}{}, seen.observe(n.id, r.open, footer.ErrMissing)
	case r.open, isAbsent(r.err), n.hasMovedOn():
		t.unfinished[n], n.progress = struct{}{}, seen.observe(n.id, r.open, errBeingWritten)
	default:
		t.broken[n] = unreadable(n.path, r.err)
	}
}

// hasMovedOn reports whether a file changed while it was read.
func (n *node) hasMovedOn() bool {
	id, err := identify(unix.Stat, n.real)
	return err != nil || id != n.id
}
