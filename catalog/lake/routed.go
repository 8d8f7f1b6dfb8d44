package lake

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/delta"
	"splitql-proxy/catalog/iceberg"
	"splitql-proxy/catalog/poll"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

// polled is a source whose changes nothing reports.
type polled struct{ *poll.Value[*catalog.Snapshot] }

func newPolled(staleness time.Duration, read func(context.Context) (*catalog.Snapshot, error)) polled {
	return polled{poll.New(staleness, read)}
}

func (p polled) current(ctx context.Context) (*catalog.Snapshot, error) { return p.Current(ctx) }
func (polled) close()                                                   {}

// routed is a table at one path, which may hold a table format or loose files, and may turn from one into the other.
type routed struct {
	catalog *Catalog
	spec    TableSpec
	path    string
	loose   source
	chosen  atomic.Pointer[source]
}

func (r *routed) current(ctx context.Context) (*catalog.Snapshot, error) {
	if chosen := r.chosen.Load(); chosen != nil {
		snapshot, err := (*chosen).current(ctx)
		// Loose files are refused once a format's own files lie among them.
		refused := *chosen == r.loose && err != nil && pgerr.From(err).Code == pgerr.FeatureNotSupported
		if !refused && !errors.Is(err, tableformat.ErrNoTable) {
			return snapshot, err
		}
		r.chosen.CompareAndSwap(chosen, nil)
	}
	found, err := r.detect(ctx)
	if err != nil {
		return nil, err
	}
	if !r.chosen.CompareAndSwap(nil, &found) {
		found = *cmp.Or(r.chosen.Load(), &found)
	}
	snapshot, err := found.current(ctx)
	if errors.Is(err, tableformat.ErrNoTable) {
		return nil, nil
	}
	return snapshot, err
}

func (r *routed) detect(ctx context.Context) (source, error) {
	files, staleness := r.catalog.store, time.Duration(0)
	if store.IsURL(r.path) {
		staleness = r.catalog.staleness
	}
	if is, err := delta.Holds(ctx, files, r.path); is || err != nil {
		return formatTable{newPolled(staleness, delta.New(files, r.spec.Name, r.path, r.spec.Snapshot).Snapshot), newSurveyor(files)}, err
	}
	if is, err := iceberg.Holds(ctx, files, r.path); is || err != nil {
		reader := iceberg.New(files, r.spec.Name, r.path, r.spec.Snapshot, r.catalog.guessIcebergVersion)
		return formatTable{newPolled(staleness, reader.Snapshot), newSurveyor(files)}, err
	}
	if r.spec.Snapshot != nil {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q is pinned to a snapshot, but %q holds no Delta or Iceberg table", r.spec.Name.Name, r.path)
	}
	return r.loose, nil
}

func (r *routed) close() { r.loose.close() }
