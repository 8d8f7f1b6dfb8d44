package cache

import (
	"slices"
	"testing"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/reuse"
)

func entry(rows int, cost int64, pieces ...uint64) *Entry {
	batch := vector.NewBatch([]vector.Type{vector.Of(vector.Int64)})
	batch.Len = len(vector.Extend[int64](&batch.Columns[0], rows))
	return &Entry{Pieces: pieces, Rows: vector.Plain(batch), Cost: cost}
}

func TestRecallCoversEachWantedPieceOnce(t *testing.T) {
	cache := newSummaries(1<<20, func(int64) {})
	cache.Keep(entry(1, 9, 1), entry(1, 9, 1, 2, 3), entry(1, 9, 2), entry(1, 9, 3, 4), entry(1, 9, 5, 7), entry(1, 9, 8, 9))
	for _, test := range []struct {
		wanted  []uint64
		entries int
		covered []bool
	}{
		{[]uint64{1, 2, 3, 4}, 1, []bool{true, true, true, false}},
		{[]uint64{1, 2}, 2, []bool{true, true}},
		{[]uint64{2, 3, 4}, 2, []bool{true, true, true}},
		{[]uint64{5, 6, 7, 8}, 1, []bool{true, false, true, false}},
	} {
		if found, covered := cache.Recall(reuse.Hash{}, nil, test.wanted); len(found) != test.entries || !slices.Equal(covered, test.covered) {
			t.Errorf("%v: %d entries cover %v", test.wanted, len(found), covered)
		}
	}
	if found, _ := cache.Recall(reuse.Hash{1}, nil, []uint64{1}); len(found) != 0 {
		t.Error("another fragment's partial was recalled")
	}
}

func TestEvictionKeepsTheBudgetAndWhatIsWorthMost(t *testing.T) {
	const budget = 100_000
	cache := newSummaries(budget, func(int64) {})
	cache.Keep(entry(100, 1_000_000, 0))
	for piece := range uint64(500) {
		if cache.Keep(entry(100, 1000, piece+1)); cache.Used() > budget {
			t.Fatalf("%d bytes are held", cache.Used())
		}
	}
	if _, covered := cache.Recall(reuse.Hash{}, nil, []uint64{0, 1, 500}); !slices.Equal(covered, []bool{true, false, true}) {
		t.Errorf("kept of the costly, the oldest and the newest: %v", covered)
	}
}

func TestAnEntryServesFewerColumnsInAnyOrder(t *testing.T) {
	cache := newSummaries(1<<20, func(int64) {})
	rows := vector.NewBatch([]vector.Type{vector.Of(vector.Int64), vector.Of(vector.Text), vector.Of(vector.Bool)})
	cache.Keep(&Entry{Columns: []reuse.Hash{{1}, {2}, {3}}, Pieces: []uint64{1}, Rows: vector.Plain(rows)})
	wanted := []reuse.Hash{{3}, {1}}
	found, _ := cache.Recall(reuse.Hash{}, wanted, []uint64{1})
	if len(found) != 1 || !vector.SameLayout(found[0].Select(wanted).Types(), []vector.Type{vector.Of(vector.Bool), vector.Of(vector.Int64)}) {
		t.Errorf("found %v", found)
	}
	if found, _ := cache.Recall(reuse.Hash{}, []reuse.Hash{{1}, {4}}, []uint64{1}); len(found) != 0 {
		t.Error("an entry that lacks a column was recalled")
	}
}
