package executor

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// valueRange is the keys from low up to high. A nil end is open, and the open low end takes NULL too.
type valueRange struct {
	column    int
	low, high *pgvalue.Value
}

// rangeTasks cuts a stage by the values of its table's partition_on column. A piece can then be in several fragments, so none is kept.
func (s *stageRun) rangeTasks(count int) ([]*task, error) {
	snapshot := s.facts.Snapshot
	column, err := snapshot.Partitioning.Key(snapshot.Table)
	if err != nil {
		return nil, err
	}
	keys, err := s.sampleKeys(column, count*int(s.planner.SampledKeys))
	if err != nil {
		return nil, err
	}
	ranges := []valueRange{{column: column}}
	for _, start := range catalog.Cuts(keys.Len, count, func(i int) bool {
		return keys.IsNull(i) || !keys.IsNull(i-1) && vector.Compare(keys, i-1, keys, i) == 0
	}) {
		cut := &pgvalue.Value{Type: snapshot.Table.Columns[column].Type, Vector: vector.New(keys.Type)}
		cut.Vector.AppendRows(keys, start, start+1)
		ranges[len(ranges)-1].high = cut
		ranges = append(ranges, valueRange{column: column, low: cut})
	}
	bounds, pieces := snapshot.Bounds(column), slices.Clone(s.facts.Missing)
	return tree.Each(ranges, func(r valueRange) *task {
		t := &task{within: &r}
		for i, piece := range pieces {
			if r.meets(bounds, piece.Index) {
				t.Parts, pieces[i].Repeated = append(t.Parts, piece), true
			}
		}
		return t
	}), nil
}

// sampleKeys returns, in order with NULLs first, keys of rows that pass the driver's own conditions.
func (s *stageRun) sampleKeys(column, size int) (*vector.Vector, error) {
	scan, key := withKey(split.Driver(s.rel), column)
	scan.Pieces, scan.Driver = prune.Pieces(s.facts.Missing), false
	scan.Where, _ = tree.Partition(scan.Where, func(e tree.Expr) bool { return !tree.HasSubquery(e) && !tree.IsVolatile(e) })
	random := &tree.Call{SQL: "random()", Of: pgtypes.Of(pgtypes.Float8), Volatile: true}
	draw := tree.Define("", random)
	var sample tree.Rel = &tree.Sort{In: tree.Extend(scan, []tree.Item{draw}), Keys: []tree.SortKey{{Expr: draw.Column}}, Limit: tree.Int(int64(size))}
	sample = &tree.Sort{In: sample, Keys: []tree.SortKey{{Expr: key, NullsFirst: true}}}
	batch, err := s.instance.Collect(s.ctx, s.statementFor(rewrite.Narrow(tree.Select(sample, []*tree.Column{key}))))
	if err != nil {
		return nil, err
	}
	return &batch.Columns[0], nil
}

// withKey returns a copy of a scan that reads a column of its table, whether or not it did before.
func withKey(scan *tree.Scan, column int) (*tree.Scan, *tree.Column) {
	wider := *scan
	if i := slices.Index(scan.Indexes, column); i >= 0 {
		return &wider, scan.Columns[i]
	}
	key := &tree.Column{Name: scan.Table.Columns[column].Name, Of: scan.Table.Columns[column].Type}
	wider.Columns, wider.Indexes = append(slices.Clip(scan.Columns), key), append(slices.Clip(scan.Indexes), column)
	return &wider, key
}

func (r *valueRange) meets(b *catalog.Bounds, piece int) bool {
	return !b.Known(piece) || r.low == nil && b.Nulls[piece] != 0 ||
		(r.low == nil || vector.Compare(&b.Max, piece, &r.low.Vector, 0) >= 0) && (r.high == nil || vector.Compare(&b.Min, piece, &r.high.Vector, 0) < 0)
}

// restrict leaves a stage's driver only the rows of the range.
func (r *valueRange) restrict(rel tree.Rel) tree.Rel {
	driver, ok := rel.(*tree.Scan)
	if !ok || !driver.Driver {
		return tree.Mapper{Rel: r.restrict}.Map(rel)
	}
	scan, key := withKey(driver, r.column)
	var tests []tree.Expr
	if r.high != nil {
		tests = append(tests, tree.Compare(key, "<", &tree.Const{Value: *r.high}))
	}
	if r.low != nil {
		tests = append(tests, tree.Compare(key, ">=", &tree.Const{Value: *r.low}))
	} else {
		tests = []tree.Expr{tree.Or(tree.And(tests...), tree.Postfix(tree.OpIsNull, key))}
	}
	return tree.Select(tree.Where(scan, tests), driver.Columns)
}
