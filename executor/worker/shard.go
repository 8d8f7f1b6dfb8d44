package worker

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"sync"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/fragment"
)

// shard is a set of pieces that fragments have named. A worker treats it as a table of its own,
// so its columns become hot as any table's do.
type shard struct {
	snapshot *catalog.Snapshot
	// bounds holds a *catalog.Bounds for each column that a fragment has read.
	bounds sync.Map
}

// shardKey covers the table's schema and its pieces' versions.
type shardKey [sha256.Size]byte

const maxShards = 512

// snapshotOf returns the worker's own version of a fragment's files.
func (w *Worker) snapshotOf(ctx context.Context, files *fragment.Files) (*catalog.Snapshot, error) {
	digest := sha256.New()
	if err := gob.NewEncoder(digest).Encode(&files.Snapshot); err != nil {
		return nil, err
	}
	key := shardKey(digest.Sum(nil))
	s, known := w.shards.Get(key)
	if !known {
		s = newShard(files.Snapshot, key)
		if err := w.pinner.Pin(ctx, s.snapshot); err != nil {
			return nil, err
		}
		if earlier, found, _ := w.shards.PeekOrAdd(key, s); found {
			s = earlier
		}
	}
	for i, column := range files.Columns {
		s.bounds.LoadOrStore(column, &files.Bounds[i])
	}
	return s.snapshot, nil
}

func newShard(snapshot catalog.Snapshot, key shardKey) *shard {
	s := &shard{snapshot: &snapshot}
	snapshot.Table = new(*snapshot.Table)
	snapshot.Table.Name += fmt.Sprintf("@%x", key[:16])
	pieces := make([]*catalog.Piece, len(snapshot.Pieces))
	for i, piece := range snapshot.Pieces {
		pieces[i] = new(*piece)
	}
	snapshot.Pieces = pieces
	snapshot.Bounds = func(column int) *catalog.Bounds {
		bounds, _ := s.bounds.Load(column)
		return bounds.(*catalog.Bounds)
	}
	return s
}
