package partials

import (
	"slices"
	"testing"

	"splitql-proxy/internal/vector"
)

func entry(rows int, cost int64, pieces ...uint64) *Entry {
	batch := vector.NewBatch([]vector.Type{vector.Of(vector.Int64)})
	batch.Len = len(vector.Extend[int64](&batch.Columns[0], rows))
	return &Entry{Pieces: pieces, Rows: batch, Cost: cost}
}

func TestRecallCoversEachWantedPieceOnce(t *testing.T) {
	cache := New(1 << 20)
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
		if found, covered := cache.Recall(Key{}, test.wanted); len(found) != test.entries || !slices.Equal(covered, test.covered) {
			t.Errorf("%v: %d entries cover %v", test.wanted, len(found), covered)
		}
	}
	if found, _ := cache.Recall(Key{1}, []uint64{1}); len(found) != 0 {
		t.Error("another fragment's partial was recalled")
	}
}

func TestEvictionKeepsTheBudgetAndWhatIsWorthMost(t *testing.T) {
	const budget = 100_000
	cache := New(budget)
	cache.Keep(entry(100, 1_000_000, 0))
	for piece := range uint64(500) {
		if cache.Keep(entry(100, 1000, piece+1)); cache.Used() > budget {
			t.Fatalf("%d bytes are held", cache.Used())
		}
	}
	if _, covered := cache.Recall(Key{}, []uint64{0, 1, 500}); !slices.Equal(covered, []bool{true, false, true}) {
		t.Errorf("kept of the costly, the oldest and the newest: %v", covered)
	}
}

func TestPartialsNearlyAsLargeAsTheirInputAreDeclined(t *testing.T) {
	cache := New(1 << 20)
	if cache.Keep(entry(5000, 6000, 1)); cache.Used() != 0 {
		t.Errorf("%d bytes are held", cache.Used())
	}
}
