package worker

import (
	"context"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/reuse"
)

// maxRemembered bounds the copy that is made of a result while it is sent.
const maxRemembered = 8 << 20

// wholeFragment stands for an entry's pieces, which its key covers already.
var wholeFragment = []uint64{0}

// runOnce is run for a fragment whose result may be remembered. A coordinator keeps its own
// partials, so this serves the others that share the workers, and one that has been restarted.
func (w *Worker) runOnce(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	digest, err := digestOf(&fragment.Fragment{SQL: f.SQL, Inputs: f.Inputs})
	if err != nil {
		return fragment.Outcome{}, err
	}
	key := reuse.Sum(string(digest[:]))
	if found, _ := w.Cache.Summaries.Recall(key, nil, wholeFragment); len(found) > 0 {
		w.Cache.Summaries.Hit(found...)
		return fragment.Outcome{Types: found[0].Rows.Types(), Worker: w.Name, Remembered: true}, use(found[0].Rows.Unpack())
	}
	var rows *vector.Batch
	outcome, err := w.run(ctx, f, func(batch *vector.Batch) error {
		if rows == nil {
			rows = vector.NewBatch(batch.Types())
		}
		if rows.Size() <= maxRemembered {
			rows.AppendRows(batch, 0, batch.Len)
		}
		return use(batch)
	})
	if rows == nil {
		rows = vector.NewBatch(outcome.Types)
	}
	if err == nil && rows.Size() <= maxRemembered {
		w.Cache.Summaries.Keep(&cache.Entry{Key: key, Pieces: wholeFragment, Rows: vector.Plain(rows), Cost: rowsRead(f)})
	}
	return outcome, err
}

func rowsRead(f *fragment.Fragment) (rows int64) {
	for _, input := range f.Inputs {
		if input.Files != nil {
			for _, part := range input.Files.Parts {
				rows += part.Rows
			}
		}
	}
	return rows
}
