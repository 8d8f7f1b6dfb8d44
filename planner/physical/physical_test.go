package physical

import (
	"math"
	"slices"
	"testing"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/prune"
)

func TestFeedbackTellsGroupsThatRunOutFromThoseThatGrow(t *testing.T) {
	users := func(rows float64) float64 { return cost.Drawn(100_000, rows) }
	days := func(rows float64) float64 { return rows / 40_000 * 50 }
	for name, groups := range map[string]func(float64) float64{"users": users, "days": days} {
		feedback := Feedback{}.With(Sample{40_000, groups(40_000)}).With(Sample{4e6, groups(4e6)})
		for _, rows := range []float64{40_000, 600_000, 4e6, 3e7} {
			if got, want := feedback.Groups(rows), groups(rows); got < 0.9*want || got > 1.7*want {
				t.Errorf("%s in %v rows: got %.0f groups, want about %.0f", name, rows, got, want)
			}
		}
	}
}

func pieces(from, to int) (all []prune.Candidate) {
	for i := from; i < to; i++ {
		piece := &catalog.Piece{Bytes: int64(i)}
		piece.ID = catalog.PieceID(piece)
		all = append(all, prune.Candidate{Piece: piece, Index: i})
	}
	return all
}

func TestMovingAWindowChangesOnlyTheRunsAtItsEnds(t *testing.T) {
	bounds := func(run []prune.Candidate) [2]int { return [2]int{run[0].Index, run[len(run)-1].Index} }
	before, after := pieces(0, 1000), pieces(3, 1002)
	for level := 1; level < TopLevel(before); level++ {
		old, runs := Runs(before, level), Runs(after, level)
		if size := 1000 / float64(len(runs)); math.Abs(math.Log2(size)-float64(bitsPerLevel*level)) > 1.5 {
			t.Errorf("level %d has runs of %.0f pieces", level, size)
		}
		for _, run := range runs {
			known := slices.ContainsFunc(old, func(other []prune.Candidate) bool { return bounds(other) == bounds(run) })
			if ends := bounds(run); !known && ends[0] != 3 && ends[1] < 1000 {
				t.Errorf("level %d has the new run %v", level, ends)
			}
		}
	}
}
