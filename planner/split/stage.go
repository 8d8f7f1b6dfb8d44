package split

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// Kind is what caps a stage's fragments.
type Kind string

// The kinds.
const (
	Rows        Kind = "rows"
	Partials    Kind = "partial aggregate"
	TopK        Kind = "top-k"
	FirstOfEach Kind = "distinct on"
)

// The rules that can add to a stage's Kind.
const (
	BelowCorrelation = "aggregate below correlation"
	BelowOuterJoin   = "aggregate below outer join"
	DistinctInput    = "distinct input"
	Bitmaps          = "distinct integers as bitmaps"
	Ranks            = "ranks from counts"
	UnionBranches    = "stage for each union branch"
	WholeGroups      = "whole groups in fragments"
	OutsideKeys      = "keys from outside the stage"
)

// Rules lists them, and the kinds.
var Rules = []string{
	string(Rows), string(Partials), string(TopK), string(FirstOfEach),
	BelowCorrelation, BelowOuterJoin, DistinctInput, Bitmaps, Ranks, UnionBranches, WholeGroups, OutsideKeys,
}

// Stage is a step whose rows are the union of Rel over fragments of its driver's pieces.
type Stage struct {
	*tree.Shared
	Kind Kind
	// Written is Rel before any of its inputs became steps, and WrittenDriver the driver in that.
	// They are the same whatever else is split.
	Written       tree.Rel
	WrittenDriver *tree.Scan
	// Alone is set if one statement would compute all of it too: nothing is joined to its result,
	// no subquery holds it, and no constant can make it needless.
	Alone bool
	// Rules names the rules that made it.
	Rules []string
	// Whole is a column of the driver. Pieces that may share one of its values must be in one fragment.
	Whole *tree.Column
	// Ranked is set if the reduce sorts the partials.
	Ranked bool
}

// Driver returns the scan in a stage's relation that fragments divide.
func Driver(fragment tree.Rel) *tree.Scan { return pathToDriver(fragment)[0].(*tree.Scan) }

func pathToDriver(r tree.Rel) []tree.Rel {
	if scan, ok := r.(*tree.Scan); ok && scan.Driver {
		return []tree.Rel{r}
	}
	for _, in := range tree.Inputs(r) {
		if path := pathToDriver(in); path != nil {
			return append(path, r)
		}
	}
	return nil
}

// Variant is one fragment of a stage.
type Variant struct {
	Pieces []*catalog.Piece
	// Where replaces the driver's conjuncts, some of which its pieces may wholly satisfy.
	Where []tree.Expr
	// PerPiece keeps a partial for each piece, with the piece's place in Pieces as a last column.
	PerPiece bool
	// Keys holds, for each group key that is constant in every piece, a list of its values in
	// the order of Pieces. Such a key is not read.
	Keys map[int]tree.Expr
}

// Fragment returns a stage's relation, with its other scans perhaps pruned, for one variant.
func Fragment(rel tree.Rel, v Variant) tree.Rel {
	path := pathToDriver(rel)
	driver := *path[0].(*tree.Scan)
	driver.Pieces, driver.Where = v.Pieces, v.Where
	if !v.PerPiece && len(v.Keys) == 0 {
		return rewrite.Narrow(replace(path, &driver))
	}
	piece := &tree.Column{Of: pgtypes.Of(pgtypes.Int4)}
	driver.Columns, driver.Indexes = append(slices.Clip(driver.Columns), piece), append(slices.Clip(driver.Indexes), tree.PieceIndex)
	var in tree.Rel = &driver
	for i := 1; i < len(path); i++ {
		if in = replace(path[i-1:i+1], in); i == len(path)-1 {
			break
		}
		if project, ok := in.(*tree.Project); ok {
			project.Items = append(project.Items, tree.Item{Column: piece, Expr: piece})
		}
	}
	outputs := rel.Outputs()
	if v.PerPiece {
		outputs = append(slices.Clip(outputs), piece)
	}
	return rewrite.Narrow(tree.Select(capEach(in, piece, v.Keys), outputs))
}

// capEach applies a cap to each value of a column of its input separately.
func capEach(r tree.Rel, each *tree.Column, knownKeys map[int]tree.Expr) tree.Rel {
	switch r := r.(type) {
	case *tree.DistinctOn:
		return &tree.DistinctOn{In: r.In, On: append(slices.Clip(r.On), each), Keys: r.Keys}
	case *tree.Sort:
		rank := tree.Func{Column: &tree.Column{}, Name: "row_number", Over: &tree.Frame{Partition: []tree.Expr{each}, Order: r.Keys}}
		if r.WithTies {
			rank.Name = "rank"
		}
		return tree.Where(&tree.Window{In: r.In, Funcs: []tree.Func{rank}}, []tree.Expr{tree.Compare(rank.Column, "<=", r.Limit)})
	}
	agg := r.(*tree.Aggregate)
	grouped := &tree.Aggregate{In: agg.In, Keys: tree.Pass([]*tree.Column{each})}
	var known []tree.Item
	// places maps the old keys to the new, where the column that stands in for known keys is first.
	places := make([]int, len(agg.Keys))
	for i, key := range agg.Keys {
		if values := knownKeys[i]; values != nil {
			known = append(known, tree.Item{Column: key.Column, Expr: tree.Raw("list_extract($1, $2 + 1)", key.Column.Of, values, each)})
		} else {
			places[i], grouped.Keys = len(grouped.Keys), append(grouped.Keys, key)
		}
	}
	moved := func(keys []int) []int { return tree.Each(keys, func(i int) int { return places[i] }) }
	grouped.Sets = tree.Each(agg.Sets, func(set []int) []int {
		return slices.Compact(slices.Sorted(slices.Values(append(moved(set), 0))))
	})
	grouped.Funcs = tree.Each(agg.Funcs, func(f tree.Func) tree.Func { f.Keys = moved(f.Keys); return f })
	return tree.Extend(grouped, known)
}

// Merge returns a relation that reduces partials, read from source, to fewer partials. With
// byRun, source has a last column by which partials are kept apart, and so has the result.
func (s *Stage) Merge(source *tree.Shared, byRun bool) tree.Rel {
	outputs := s.Rel.Outputs()
	run := &tree.Column{Of: pgtypes.Of(pgtypes.Int4)}
	if byRun {
		outputs = append(slices.Clip(outputs), run)
	}
	rows := tree.ReadAs(source, outputs)
	if partial, ok := s.Rel.(*tree.Aggregate); ok {
		keys := tree.Defined(partial.Keys)
		if byRun {
			keys = append(keys, run)
		}
		return tree.Select(merge(partial, rows, tree.Pass(keys), false), outputs)
	}
	capped := tree.Mapper{Rel: func(tree.Rel) tree.Rel { return rows }}.Map(s.Rel)
	if byRun {
		return tree.Select(capEach(capped, run, nil), outputs)
	}
	return capped
}

// OverDriver rewrites an expression over r's outputs as one over the columns beneath its projections.
func OverDriver(r tree.Rel, e tree.Expr) tree.Expr {
	for _, node := range slices.Backward(pathToDriver(r)) {
		if project, ok := node.(*tree.Project); ok && tree.Repeatable(e) {
			e = tree.Substitute(e, tree.Definitions(project.Items))
		}
	}
	return e
}
