package executor

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/guard"
	"splitql-proxy/planner/tree"
)

// fusedStep is a step whose pieces are read by the statements that read it.
type fusedStep struct {
	step  *tree.Shared
	reads []piecesOf
}

// fetcher returns what makes a statement's pieces readable: those of its own scans, and of the
// fused steps below rel. It returns nil if they need nothing.
func (r *run) fetcher(rel tree.Rel, own []piecesOf) func(context.Context) (func(), error) {
	var requests []scan.Request
	add := func(reads []piecesOf) {
		for _, read := range reads {
			if read.snapshot.Fetch != nil {
				requests = append(requests, scan.Request{Snapshot: read.snapshot, Pieces: read.pieces, Columns: read.columns})
			}
		}
	}
	add(own)
	for _, fused := range r.fused {
		if slices.Contains(tree.Sources(rel), fused.step) {
			add(fused.reads)
		}
	}
	if requests == nil {
		return nil
	}
	return func(ctx context.Context) (func(), error) { return fetchAll(ctx, requests) }
}

func fetchAll(ctx context.Context, requests []scan.Request) (func(), error) {
	releases := make([]func(), len(requests))
	releaseAll := func() {
		for _, release := range releases {
			if release != nil {
				release()
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, request := range requests {
		group.Go(func() error {
			return guard.Run(func() (err error) {
				releases[i], err = request.Fetch(ctx)
				return err
			})
		})
	}
	if err := group.Wait(); err != nil {
		releaseAll()
		return nil, err
	}
	return releaseAll, nil
}
