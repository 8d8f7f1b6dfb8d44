package skip

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

// Needs marks some of a scan's conjuncts. Those past the 64th are in every set.
type Needs uint64

// Of returns the marked conjuncts.
func (set Needs) Of(conjuncts []tree.Expr) []tree.Expr {
	var kept []tree.Expr
	for i, conjunct := range conjuncts {
		if i >= 64 || set&(1<<i) != 0 {
			kept = append(kept, conjunct)
		}
	}
	return kept
}

// Candidate is a piece that pruning has left.
type Candidate struct {
	Piece *catalog.Piece
	// Index is its place in the snapshot, and Row that in the answers last asked about it.
	Index, Row int
	// Needs holds the conjuncts that some of its rows may fail.
	Needs Needs
	// Repeated is set if an earlier fragment reads other rows of it.
	Repeated bool
}

// Pieces returns the candidates' pieces.
func Pieces(candidates []Candidate) []*catalog.Piece {
	return tree.Each(candidates, func(c Candidate) *catalog.Piece { return c.Piece })
}

// NeedsOf returns what any of the candidates needs.
func NeedsOf(candidates []Candidate) (needs Needs) {
	for _, c := range candidates {
		needs |= c.Needs
	}
	return needs
}

// Rows adds up the candidates' rows.
func Rows(candidates []Candidate) (rows int64) {
	for _, c := range candidates {
		rows += c.Piece.Rows
	}
	return rows
}

// IDs returns the identities of the candidates' pieces.
func IDs(candidates []Candidate) []uint64 {
	return tree.Each(candidates, func(c Candidate) uint64 { return c.Piece.ID })
}

// RowGroups returns the part of a piece that lies in the row groups [from, to).
func (c Candidate) RowGroups(from, to int) Candidate {
	var first, count int64
	for i, rows := range c.Piece.RowGroups[:to] {
		if i < from {
			first += rows
		} else {
			count += rows
		}
	}
	c.Piece = c.Piece.Part(first, count)
	return c
}

// RunsOfNeeds cuts candidates where the conjuncts that they need change, as at the edges of a time window.
func RunsOfNeeds(candidates []Candidate) [][]Candidate {
	var runs [][]Candidate
	start := 0
	for i := range candidates {
		if i+1 == len(candidates) || candidates[i+1].Needs != candidates[start].Needs {
			runs, start = append(runs, candidates[start:i+1]), i+1
		}
	}
	return runs
}

// ByNeeds groups candidates that need the same conjuncts, the largest group first.
func ByNeeds(candidates []Candidate) [][]Candidate {
	var groups [][]Candidate
	for _, run := range RunsOfNeeds(candidates) {
		if i := slices.IndexFunc(groups, func(group []Candidate) bool { return group[0].Needs == run[0].Needs }); i >= 0 {
			groups[i] = append(groups[i], run...)
		} else {
			groups = append(groups, slices.Clip(run))
		}
	}
	slices.SortStableFunc(groups, func(a, b []Candidate) int { return len(b) - len(a) })
	return groups
}
