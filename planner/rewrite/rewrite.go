// Package rewrite puts a bound tree in the form that pruning and splitting expect: CTEs that are read
// once are inlined, conjuncts sit as low as they legally can, and no unused column is computed.
//
// It chooses no join order and removes no subquery. DuckDB does that for each statement.
package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// Normalize returns a tree with the same rows and outputs. It takes over the Shared relations of root.
func Normalize(root tree.Rel) tree.Rel {
	root = inlineShared(root)
	sources := tree.Sources(root)
	n := &narrower{read: map[*tree.Shared]tree.Set{}}
	root = n.exactly(place(keepOrder(guardBranches(root)), nil), root.Outputs())
	readers := []tree.Rel{root}
	// Readers come before their sources here, so all of a source's uses are known.
	for _, source := range slices.Backward(sources) {
		outputs, needed := source.Rel.Outputs(), n.read[source]
		if needed == nil {
			continue
		}
		items := tree.Pass(outputs)
		for i, c := range outputs {
			// Reads go by position, so an unused column keeps its place.
			if !needed[c] {
				items[i] = tree.Define(c.Name, tree.Bool(false))
			}
		}
		pushed := place(guardBranches(source.Rel), wantedOf(source, readers))
		source.Rel = &tree.Project{In: n.narrow(pushed, needed), Items: items}
		readers = append(readers, source.Rel)
	}
	return root
}

// place filters r by conjuncts, and settles where each of its expressions is evaluated.
func place(r tree.Rel, conjuncts []tree.Expr) tree.Rel {
	r = useOrder(r)
	if !hasRisk(r) {
		return shortCircuit(pushDown(r, conjuncts))
	}
	r = pushDown(guardByCorrelation(r), conjuncts)
	return shortCircuit(postponeRisks(guardKeys(r)))
}

func hasRisk(r tree.Rel) bool { return tree.HasRisk(&tree.Subquery{Rel: r}) }

// inlineShared replaces the only read of a CTE by its query. A volatile one stays, since its
// reader may run many times, and so does a MATERIALIZED one that may guard a risky reader.
// A row of constants replaces every read.
func inlineShared(root tree.Rel) tree.Rel {
	sources, reads := tree.Sources(root), map[*tree.Shared]int{}
	fences := map[*tree.Shared]bool{}
	for _, r := range append(tree.Each(sources, func(s *tree.Shared) tree.Rel { return s.Rel }), root) {
		for _, read := range tree.Find[*tree.Read](r) {
			reads[read.Source]++
			fences[read.Source] = read.Source.Materialized && hasRisk(r)
		}
	}
	var inline func(tree.Rel) tree.Rel
	inline = func(r tree.Rel) tree.Rel {
		read, ok := r.(*tree.Read)
		if ok && reads[read.Source] > 1 && (constantRow(read.Source.Rel) != nil || onlyRenames(read.Source.Rel)) {
			return tree.Rename(tree.Clone(read.Source.Rel), read.Columns)
		}
		if !ok || reads[read.Source] != 1 || read.Source.Rel == nil || fences[read.Source] || tree.HasVolatile(read.Source.Rel) {
			return tree.MapChildren(r, inline)
		}
		return tree.Rename(read.Source.Rel, read.Columns)
	}
	for _, source := range sources {
		source.Rel = inline(source.Rel)
	}
	return inline(root)
}

// onlyRenames reports whether r is just some columns of a table. There is nothing to compute
// once, and each reader prunes better with a scan of its own.
func onlyRenames(r tree.Rel) bool {
	if p, ok := r.(*tree.Project); ok {
		return len(tree.PlainColumns(tree.OwnExprs(p))) == len(p.Items) && onlyRenames(p.In)
	}
	_, ok := r.(*tree.Scan)
	return ok
}
