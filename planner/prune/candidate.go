package prune

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

// Needs marks some of a scan's conjuncts. Those past the first MaxNeeds are in every set.
type Needs uint64

// MaxNeeds is the number of conjuncts that can be left out, and All leaves out none.
const (
	MaxNeeds       = 64
	All      Needs = 1<<MaxNeeds - 1
)

// First marks the first n conjuncts.
func First(n int) Needs { return All >> max(0, MaxNeeds-n) }

// Has reports whether the i-th conjunct is marked.
func (set Needs) Has(i int) bool { return i >= MaxNeeds || set&(1<<i) != 0 }

// Of returns the marked conjuncts.
func (set Needs) Of(conjuncts []tree.Expr) []tree.Expr {
	var kept []tree.Expr
	for i, conjunct := range conjuncts {
		if set.Has(i) {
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
	// KeysKnown is set if statistics give the values of its stage's constant group keys.
	KeysKnown bool
	// Repeated is set if an earlier fragment reads other rows of it.
	Repeated bool
}

// Pieces returns the candidates' pieces, and never nil.
func Pieces(candidates []Candidate) []*catalog.Piece {
	pieces := make([]*catalog.Piece, len(candidates))
	for i, c := range candidates {
		pieces[i] = c.Piece
	}
	return pieces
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

// Commonest returns what most of the candidates need and, between equals, the least.
func Commonest(candidates []Candidate) (common Needs) {
	counts, most := map[Needs]int{}, 0
	for _, run := range RunsOfNeeds(candidates) {
		needs := run[0].Needs
		counts[needs] += len(run)
		if n := counts[needs]; n > most || n == most && needs&common == needs {
			common, most = needs, n
		}
	}
	return common
}

// BoundsOf returns the statistics of one of a scan's columns.
func BoundsOf(scan *tree.Scan, snapshot *catalog.Snapshot, c *tree.Column) *catalog.Bounds {
	return snapshot.Bounds(scan.Indexes[slices.Index(scan.Columns, c)])
}

// AnyClustered reports whether the expressions use a column of which the scan's pieces hold different ranges.
func AnyClustered(scan *tree.Scan, snapshot *catalog.Snapshot, exprs ...tree.Expr) bool {
	return slices.ContainsFunc(tree.Uses(exprs...), func(c *tree.Column) bool {
		return slices.Contains(scan.Columns, c) && BoundsOf(scan, snapshot, c).Clustered()
	})
}
