package executor

import (
	"cmp"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// keysPerRange is how many sampled keys place each cut.
const keysPerRange = 1000

// valueRange is the keys from low up to high. A nil end is open, and the open low end takes NULL too.
type valueRange struct {
	column    int
	low, high *pgvalue.Value
}

// allTasks cuts what is missing by value if the table asks for that, and else by pieces.
func (s *stageRun) allTasks() ([]*task, error) {
	if tasks, err := s.rangeTasks(); tasks != nil || err != nil {
		return tasks, err
	}
	return s.tasks(s.missing), nil
}

// rangeTasks cuts a stage by the values of its table's partition_on column. It returns nil if
// the stage is to be cut by pieces. A piece can then be in several fragments, so none is remembered.
func (s *stageRun) rangeTasks() ([]*task, error) {
	if s.snap.Partitioning.On == "" || s.stage.Whole != nil || s.stage.Kind == split.TopK || len(s.missing) == 0 {
		return nil, nil
	}
	column, err := s.snap.Partitioning.Key(s.snap.Table)
	count := cmp.Or(s.session.Fragments, s.snap.Partitioning.Count, s.fragmentCount(s.missing))
	if err != nil || count < 2 {
		return nil, err
	}
	keys, err := s.sampleKeys(column, count*keysPerRange)
	if err != nil {
		return nil, err
	}
	ranges := []valueRange{{column: column}}
	for _, start := range catalog.Cuts(keys.Len, count, func(i int) bool {
		return keys.IsNull(i) || !keys.IsNull(i-1) && vector.Compare(keys, i-1, keys, i) == 0
	}) {
		cut := &pgvalue.Value{Type: s.snap.Table.Columns[column].Type, Vector: vector.New(keys.Type)}
		cut.Vector.AppendRows(keys, start, start+1)
		ranges[len(ranges)-1].high = cut
		ranges = append(ranges, valueRange{column: column, low: cut})
	}
	bounds, pieces := s.snap.Bounds(column), slices.Clone(s.missing)
	return tree.Each(ranges, func(r valueRange) *task {
		t := &task{within: &r}
		for i, piece := range pieces {
			if r.meets(bounds, piece.Index) {
				t.parts, pieces[i].Repeated = append(t.parts, piece), true
			}
		}
		return t
	}), nil
}

// sampleKeys returns, in order with NULLs first, keys of rows that pass the driver's own conditions.
func (s *stageRun) sampleKeys(column, size int) (*vector.Vector, error) {
	scan, key := withKey(s.driver, column)
	scan.Pieces, scan.Driver = skip.Pieces(s.missing), false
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
