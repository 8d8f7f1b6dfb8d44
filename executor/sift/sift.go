// Package sift narrows tables in memory before DuckDB sees them. A catalog query joins many such tables
// to find a few rows, or none. Handing DuckDB every row, and its planning of joins that can match nothing,
// would be most of the cost. So they are first sifted by their simplest conditions, which stay in the query.
package sift

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/regex"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// sieve holds the rows of a scan that may still matter.
type sieve struct {
	scan  *tree.Scan
	batch *vector.Batch
	rows  []int
}

func (s *sieve) column(c *tree.Column) *vector.Vector {
	if i := slices.Index(s.scan.Columns, c); i >= 0 {
		return &s.batch.Columns[s.scan.Indexes[i]]
	}
	return nil
}

func (s *sieve) keep(v *vector.Vector, test func(row int) bool) {
	s.rows = slices.DeleteFunc(s.rows, func(row int) bool { return v.IsNull(row) || !test(row) })
}

func holdsIntegers(v *vector.Vector) bool {
	return v.Type.Kind == vector.Int16 || v.Type.Kind == vector.Int32 || v.Type.Kind == vector.Int64
}

// apply uses a conjunct that compares a column with a constant by = or LIKE.
func (s *sieve) apply(conjunct tree.Expr) {
	call, ok := conjunct.(*tree.Call)
	if !ok || len(call.Args) != 2 || call.ByWeights {
		return
	}
	v := s.column(tree.SameValue(call.Args[0]))
	value, ok := call.Args[1].(*tree.Const)
	if v == nil || !ok || value.IsNull() {
		return
	}
	switch texts := v.Type.Kind == vector.Text && value.Vector.Type.Kind == vector.Text; {
	case call.IsNative("=") && holdsIntegers(v) && holdsIntegers(&value.Vector):
		wanted := value.Vector.Integer(0)
		s.keep(v, func(row int) bool { return v.Integer(row) == wanted })
	case call.IsNative("=") && texts:
		s.keep(v, func(row int) bool { return v.Text(row) == value.Text() })
	case call.Name == "~~" && texts && call.Args[0].Type().OID != pgtypes.Bpchar:
		s.keep(v, func(row int) bool {
			matches, err := regex.Like(v.Text(row), value.Text(), false, nil)
			return matches || err != nil
		})
	}
}

// follow keeps the rows whose key a smaller scan has, and reports whether any went.
func (s *sieve) follow(link prune.Link, other *sieve) bool {
	v, keys, before := s.column(link.Column), other.column(link.Other), len(s.rows)
	if len(other.rows) >= before || !holdsIntegers(v) || !holdsIntegers(keys) {
		return false
	}
	wanted := make(map[uint64]bool, len(other.rows))
	for _, row := range other.rows {
		wanted[keys.Integer(row).Lo] = true
	}
	s.keep(v, func(row int) bool { return wanted[v.Integer(row).Lo] })
	return len(s.rows) < before
}

// Sift gives each scan of a table in memory a table of only the rows that may matter, and adds those to snapshots.
func Sift(root tree.Rel, snapshots map[*catalog.Table]*catalog.Snapshot) tree.Rel {
	var all []*sieve
	sieves := map[tree.Rel]*sieve{}
	for _, scan := range tree.Find[*tree.Scan](root) {
		if batch := snapshots[scan.Table].Memory; batch != nil {
			s := &sieve{scan, batch, tree.Indexes(batch.Len)}
			for _, conjunct := range scan.Where {
				s.apply(conjunct)
			}
			all, sieves[scan] = append(all, s), s
		}
	}
	if len(all) == 0 {
		return root
	}
	links := prune.Links(root)
	for changed := true; changed; {
		changed = false
		slices.SortFunc(all, func(a, b *sieve) int { return len(a.rows) - len(b.rows) })
		for _, s := range all {
			for _, link := range links[s.scan] {
				changed = sieves[link.Source] != nil && s.follow(link, sieves[link.Source]) || changed
			}
		}
	}
	var replace func(tree.Rel) tree.Rel
	replace = func(rel tree.Rel) tree.Rel {
		mapped := tree.MapChildren(rel, replace)
		if s := sieves[rel]; s != nil && len(s.rows) <= s.batch.Len/2 {
			scan := *mapped.(*tree.Scan)
			sifted := s.snapshot()
			scan.Table, snapshots[sifted.Table] = sifted.Table, sifted
			return &scan
		}
		return mapped
	}
	return rewrite.DropEmpty(replace(root), Empty(snapshots))
}

func (s *sieve) snapshot() *catalog.Snapshot {
	table, batch := new(*s.scan.Table), vector.NewBatch(s.batch.Types())
	for _, row := range s.rows {
		batch.AppendRows(s.batch, row, row+1)
	}
	return &catalog.Snapshot{Table: table, Memory: batch, Rows: int64(batch.Len)}
}

// Empty returns a test for scans of tables in memory that have no rows.
func Empty(snapshots map[*catalog.Table]*catalog.Snapshot) func(*tree.Scan) bool {
	return func(scan *tree.Scan) bool {
		batch := snapshots[scan.Table].Memory
		return batch != nil && batch.Len == 0
	}
}
