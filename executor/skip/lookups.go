package skip

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// lookup is a column of a table, and the values that are sought in it.
type lookup struct {
	column int
	// keys estimates how many they are.
	keys func() float64
	// free is set if finding them takes no statement.
	free bool
	// values returns them in the column's storage, or nil if they cannot be had or are more than most.
	values func(most int64) (*vector.Vector, error)
}

// LookUp drops the candidates in which indexes or Bloom filters show that a scan has no row, by its conjuncts or its links.
func (p *Pruner) LookUp(scan *tree.Scan, links []prune.Link, candidates []prune.Candidate) (left []prune.Candidate, err error) {
	if p.Planner.Portable || p.Indexes == nil && p.Planner.Snapshot(scan.Table).MayHold == nil {
		return candidates, nil
	}
	left = candidates
	for i, conjunct := range scan.Where {
		if lookups := prune.Lookups(scan, conjunct); lookups != nil && len(left) > 0 && !p.awaitsStep(conjunct) {
			all := tree.Each(lookups, func(l prune.Lookup) lookup { return p.ofValues(scan, l) })
			if left, err = p.narrow(scan, condition{conjunct: conjunct, place: i}, all, left); err != nil {
				return nil, err
			}
		}
	}
	for _, link := range links {
		if l, ok := p.ofLink(scan, link, left); ok && len(left) > 0 {
			if left, err = p.narrow(scan, condition{ends: [2]*tree.Column{link.Column, link.Other}}, []lookup{l}, left); err != nil {
				return nil, err
			}
		}
	}
	return left, nil
}

func placeInTable(scan *tree.Scan, column *tree.Column) int {
	return scan.Indexes[slices.Index(scan.Columns, column)]
}

func (p *Pruner) ofValues(scan *tree.Scan, l prune.Lookup) lookup {
	known := vector.New(l.Column.Of.Storage())
	var computed []tree.Expr
	for _, e := range l.Values {
		if value := constant(e); value != nil {
			appendKeys(&known, value)
		} else {
			computed = append(computed, e)
		}
	}
	keys := float64(known.Len + len(computed))
	values := func(most int64) (*vector.Vector, error) {
		if computed == nil {
			return atMost(&known, most), nil
		}
		row, err := p.Run.Constants(computed)
		if err != nil {
			return nil, p.tolerate(err)
		}
		for i := range computed {
			appendKeys(&known, &row.Columns[i])
		}
		return atMost(&known, most), nil
	}
	return lookup{column: placeInTable(scan, l.Column), keys: func() float64 { return keys }, free: computed == nil, values: values}
}

// constant returns the value of a constant, also under casts that cannot change it, or nil.
func constant(e tree.Expr) *vector.Vector {
	switch e := e.(type) {
	case *tree.Const:
		return &e.Vector
	case *tree.Call:
		if e.Name == tree.OpCast && (e.Relabels() || isInteger(e) && isInteger(e.Args[0])) {
			return constant(e.Args[0])
		}
	}
	return nil
}

func isInteger(e tree.Expr) bool {
	return slices.Contains([]pgtypes.OID{pgtypes.Int2, pgtypes.Int4, pgtypes.Int8}, e.Type().OID)
}

// ofLink seeks the keys of a computed step, of a list of rows, or of the rows that pass a small scan's own conjuncts.
func (p *Pruner) ofLink(scan *tree.Scan, link prune.Link, candidates []prune.Candidate) (_ lookup, ok bool) {
	if !link.Other.Of.Supported() || !prune.EqualsExactly(link.Column.Of.Storage(), link.Other.Of.Storage()) {
		return lookup{}, false
	}
	l := lookup{column: placeInTable(scan, link.Column), keys: func() float64 { return p.Planner.Estimate(link.Source).Rows }}
	switch source := link.Source.(type) {
	case *tree.Read:
		rows, computed := p.Run.StepRows(source.Source)
		l.keys, ok = func() float64 { return float64(rows) }, computed
	case *tree.Scan:
		ok = !tree.HasSubquery(source.Where...) && p.Planner.Snapshot(source.Table).Remote == nil
	case *tree.Values:
		ok = !tree.HasSubquery(tree.OwnExprs(source)...)
	}
	l.values = func(most int64) (*vector.Vector, error) {
		if tree.HasVolatile(link.Source) || !tree.SelfContained(link.Source) {
			return nil, nil
		}
		rel, err := p.smallEnough(link.Source, candidates)
		if rel == nil {
			return nil, err
		}
		limited := &tree.Sort{In: tree.Select(rel, []*tree.Column{link.Other}), Limit: tree.Int(most + 1)}
		rows, err := p.Run.Collect(rewrite.Narrow(limited), nil)
		if err != nil {
			return nil, p.tolerate(err)
		}
		if int64(rows.Len) > most {
			return nil, nil
		}
		keys := vector.New(link.Column.Of.Storage())
		appendKeys(&keys, &rows.Columns[0])
		return &keys, nil
	}
	return l, ok
}

// smallEnough prunes the source of a link. It returns nil if reading that would take long beside reading the candidates.
func (p *Pruner) smallEnough(source tree.Rel, candidates []prune.Candidate) (tree.Rel, error) {
	scan, isScan := source.(*tree.Scan)
	if !isScan || p.Planner.Snapshot(scan.Table).Memory != nil {
		return source, nil
	}
	found, err := p.byConjuncts(scan)
	if err != nil {
		return nil, err
	}
	// A copy leaves alone what EXPLAIN says of the scan.
	pruned := new(*scan)
	left, err := p.LookUp(pruned, nil, found.left)
	if err != nil {
		return nil, err
	}
	pruned.Pieces = prune.Pieces(left)
	var rows int64
	for _, piece := range pruned.Pieces {
		rows += p.rowsToRead(pruned, nil, piece).Len()
	}
	if !p.Planner.WorthReadingKeys(rows, candidates) {
		return nil, nil
	}
	return pruned, nil
}

func atMost(keys *vector.Vector, most int64) *vector.Vector {
	if int64(keys.Len) > most {
		return nil
	}
	return keys
}

// appendKeys adds values, or the elements of arrays, but for NULLs. A number that is too
// wide loses its high bits: no row has it, so any other in its place only rules out less.
func appendKeys(keys, values *vector.Vector) {
	add := func(v *vector.Vector, row int) {
		switch {
		case v.IsNull(row):
		case v.Type.Kind == vector.Text || v.Type.Kind == vector.Blob:
			keys.AppendBytes(v.Bytes(row))
		default:
			keys.AppendInteger(v.Integer(row))
		}
	}
	for row := range values.Len {
		if values.Type.Kind != vector.List {
			add(values, row)
		} else if !values.IsNull(row) {
			for from, to := values.Span(row); from < to; from++ {
				add(&values.Children[0], from)
			}
		}
	}
}
