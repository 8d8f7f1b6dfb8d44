package lake

import (
	"context"
	"sync"

	"splitql-proxy/catalog"
)

// partitioned marks a source's snapshots with how their fragments are to be cut.
type partitioned struct {
	source
	by catalog.Partitioning

	mu            sync.Mutex
	plain, marked *catalog.Snapshot
}

func (p *partitioned) current(ctx context.Context) (*catalog.Snapshot, error) {
	snapshot, err := p.source.current(ctx)
	if snapshot == nil || err != nil {
		return snapshot, err
	}
	if _, err := p.by.Key(snapshot.Table); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if snapshot != p.plain {
		p.plain, p.marked = snapshot, new(*snapshot)
		p.marked.Partitioning = p.by
	}
	return p.marked, nil
}
