package reading

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/guard"
)

// Fetcher returns what makes the pieces readable, or nil if they need nothing.
func (set Set) Fetcher() func(context.Context) (release func(), err error) {
	stored := slices.DeleteFunc(slices.Clone(set), func(r scan.Request) bool { return r.Snapshot.Fetch == nil })
	if len(stored) == 0 {
		return nil
	}
	return stored.fetch
}

func (set Set) fetch(ctx context.Context) (func(), error) {
	releases := make([]func(), len(set))
	releaseAll := func() {
		for _, release := range releases {
			if release != nil {
				release()
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, request := range set {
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
