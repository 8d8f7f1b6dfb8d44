// Package gather holds the rows that a step hands on, and merges a stage's partials.
package gather

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/memory"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// Result is a step's result. It stays in Go memory while it is small. Beyond that its partials
// are merged if that shrinks them, and else moved to a table, which DuckDB spills to disk.
type Result struct {
	// Types is needed only if no rows are added.
	Types []vector.Type

	instance *engine.Instance
	limit    int64

	mu sync.Mutex
	// share is what it has of the memory that all results draw on.
	share memory.Share
	// beside is the share for besideBytes, which were retained.
	beside      memory.Share
	besideBytes int64
	// merges is the stage whose partials are still worth merging.
	merges *split.Stage
	layout []vector.Type
	parts  []part
	bytes  int64
	rows   int64
	table  string
	loan   *duck.Loan
}

// part is some rows, with the place of their first piece.
type part struct {
	order int
	rows  *vector.Batch
}

var lastTable atomic.Int64

// New returns an empty result that holds up to limit bytes in Go memory, if the budget has them.
// stage is nil if its rows are not partials.
func New(instance *engine.Instance, limit int64, budget *memory.Budget, stage *split.Stage) *Result {
	g := &Result{instance: instance, limit: limit, share: budget.Share(), beside: budget.Share()}
	if stage != nil && stage.Kind != split.Rows {
		g.merges = stage
	}
	return g
}

// Rows counts the rows that were added, before any merging.
func (g *Result) Rows() int64 { return g.rows }

// Bytes is the size of what is in Go memory.
func (g *Result) Bytes() int64 { return g.bytes }

// Spilled reports whether some rows are in a table, and so not among Batches.
func (g *Result) Spilled() bool { return g.table != "" }

// Merges reports whether merging its rows may still shrink them.
func (g *Result) Merges() bool { return g.merges != nil }

// Add takes rows that will not change.
func (g *Result) Add(ctx context.Context, order int, rows *vector.Batch) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	// DuckDB reads every part as the first one's types.
	if g.layout == nil {
		g.layout = rows.Types()
	} else if !vector.SameLayout(g.layout, rows.Types()) {
		return fmt.Errorf("%w: %v, not %v", engine.ErrTypes, rows.Types(), g.layout)
	}
	g.parts, g.bytes, g.rows = append(g.parts, part{order, rows}), g.bytes+int64(rows.Size()), g.rows+int64(rows.Len)
	if g.fits() {
		return nil
	}
	if g.merges != nil {
		merged, err := Merge(ctx, g.instance, g.merges, tree.Each(g.Batches(), vector.Plain), false)
		if err != nil {
			return err
		}
		before := g.bytes
		if g.parts, g.bytes = []part{{0, merged}}, int64(merged.Size()); g.bytes < before/2 && g.fits() {
			return nil
		}
		g.merges = nil
	}
	return g.spill(ctx)
}

// smallResult is the size that any result may have, so that a short query never spills for others' sake.
const smallResult = 256 << 10

func (g *Result) fits() bool {
	return g.bytes <= g.limit && g.share.Resize(max(0, g.bytes-smallResult))
}

// Retain reports whether there is room for more bytes, which the caller holds until Close.
func (g *Result) Retain(bytes int64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.beside.Resize(max(0, g.besideBytes+bytes-smallResult)) {
		return false
	}
	g.besideBytes += bytes
	return true
}

// Batches returns what is in Go memory, in the order of its pieces.
func (g *Result) Batches() []*vector.Batch {
	slices.SortStableFunc(g.parts, func(a, b part) int { return cmp.Compare(a.order, b.order) })
	return tree.Each(g.parts, func(p part) *vector.Batch { return p.rows })
}

func (g *Result) lend() *duck.Loan {
	if len(g.parts) > 0 {
		g.Types = g.parts[0].rows.Types()
	}
	return duck.Lend(g.Types, g.Batches()...)
}

func (g *Result) spill(ctx context.Context) error {
	loan := g.lend()
	defer loan.End()
	defer g.share.Resize(0)
	g.parts, g.bytes = nil, 0
	if g.table != "" {
		return g.instance.Exec(ctx, "INSERT INTO "+g.table+" FROM "+loan.SQL())
	}
	g.table = "gathered_" + strconv.FormatInt(lastTable.Add(1), 10)
	return g.instance.Exec(ctx, "CREATE TABLE "+g.table+" AS FROM "+loan.SQL())
}

// Relation returns what to put in FROM, once everything has been added.
func (g *Result) Relation(ctx context.Context) (string, error) {
	if g.table != "" {
		return g.table, g.spill(ctx)
	}
	g.loan = g.lend()
	return g.loan.SQL(), nil
}

// Close frees the rows, once no statement reads them.
func (g *Result) Close() {
	g.share.Resize(0)
	g.beside.Resize(0)
	if g.loan != nil {
		g.loan.End()
	}
	if g.table != "" {
		// This fails only if the instance is gone, and the table with it.
		_ = g.instance.Exec(context.Background(), "DROP TABLE IF EXISTS "+g.table)
	}
}

// Digest identifies the rows, in whatever order they came.
func (g *Result) Digest() reuse.Hash {
	var sums [2]uint64
	var encoded []byte
	for _, part := range g.parts {
		for row := range part.rows.Len {
			encoded = encoded[:0]
			for c := range part.rows.Columns {
				encoded = part.rows.Columns[c].AppendIdentity(encoded, row)
			}
			sum := sha256.Sum256(encoded)
			sums[0], sums[1] = sums[0]+binary.LittleEndian.Uint64(sum[:]), sums[1]+binary.LittleEndian.Uint64(sum[8:])
		}
	}
	return reuse.Sum(fmt.Sprint(g.Types, g.rows, sums))
}
