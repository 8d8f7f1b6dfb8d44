package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// A test of one column against constants cannot fail, and holds for any column of the same value. So
// it can be copied to places that the query did not put it, where it prunes files and thins rows early.

var columnTests = []string{"=", "<>", "<", "<=", ">", ">=", tree.OpIn, tree.OpInArray, tree.OpIsNotNull}

// testedColumn returns the column that e tests against constants, or nil if it does anything else.
func testedColumn(e tree.Expr) *tree.Column {
	call, ok := e.(*tree.Call)
	switch {
	case !ok:
		return nil
	case call.Name == tree.OpAnd || call.Name == tree.OpOr:
		c := testedColumn(call.Args[0])
		if !slices.ContainsFunc(call.Args[1:], func(arg tree.Expr) bool { return testedColumn(arg) != c }) {
			return c
		}
	case slices.Contains(columnTests, call.Name) && !slices.ContainsFunc(call.Args[1:], func(e tree.Expr) bool { return !tree.Uniform(e) }):
		c, _ := call.Args[0].(*tree.Column)
		return c
	}
	return nil
}

func isColumnTest(e tree.Expr) bool { return testedColumn(e) != nil }

func retarget(test tree.Expr, to *tree.Column) tree.Expr {
	return tree.Substitute(test, map[*tree.Column]tree.Expr{testedColumn(test): to})
}

func distinct(exprs []tree.Expr) (kept []tree.Expr) {
	for _, e := range exprs {
		if !slices.ContainsFunc(kept, func(earlier tree.Expr) bool { return tree.Equal(earlier, e) }) {
			kept = append(kept, e)
		}
	}
	return kept
}

// maxCarried bounds the tests that one join derives, each of which is compared with all before it.
const maxCarried = 256

// carriedOver returns the tests that follow for the columns that conjuncts equate, given those among
// the conjuncts and others that hold: a.day = b.day AND a.day > $1 gives b.day > $1.
func carriedOver(conjuncts, holding []tree.Expr) []tree.Expr {
	equals := map[*tree.Column][]*tree.Column{}
	for _, conjunct := range conjuncts {
		if a, b := tree.Equated(conjunct); a != nil && a.Of == b.Of {
			equals[a], equals[b] = append(equals[a], b), append(equals[b], a)
		}
	}
	tests, _ := tree.Partition(slices.Concat(conjuncts, holding), func(e tree.Expr) bool { return equals[testedColumn(e)] != nil })
	given := len(tests)
	for i := 0; i < len(tests) && len(tests) < given+maxCarried; i++ {
		for _, other := range equals[testedColumn(tests[i])] {
			if carried := retarget(tests[i], other); !slices.ContainsFunc(tests, func(e tree.Expr) bool { return tree.Equal(e, carried) }) {
				tests = append(tests, carried)
			}
		}
	}
	return tests[given:]
}

// known returns tests that every row of r passes. The nullable side of an outer join gives none,
// and neither does a key that some grouping set leaves out.
func known(r tree.Rel) []tree.Expr {
	var own []tree.Expr
	var renames []tree.Item
	switch r := r.(type) {
	case *tree.Scan:
		own = r.Where
	case *tree.Filter:
		own = slices.Concat(r.Where, known(r.In))
	case *tree.Join:
		own = slices.Concat(r.On, knownOfAll(r.Inputs))
	case *tree.OuterJoin:
		if !r.Full {
			return known(r.Left)
		}
	case *tree.Sort, *tree.Window, *tree.DistinctOn, *tree.Unnest:
		return known(tree.Inputs(r)[0])
	case *tree.Project:
		renames = r.Items
	case *tree.Aggregate:
		renames = tree.WholeGroupItems(r)
	}
	tests, _ := tree.Partition(own, isColumnTest)
	if len(renames) > 0 {
		for _, test := range known(tree.Inputs(r)[0]) {
			tested := tree.Expr(testedColumn(test))
			if i := slices.IndexFunc(renames, func(item tree.Item) bool { return item.Expr == tested }); i >= 0 {
				tests = append(tests, retarget(test, renames[i].Column))
			}
		}
	}
	return tests
}

func knownOfAll(inputs []tree.Rel) []tree.Expr { return slices.Concat(tree.Each(inputs, known)...) }

// wantedOf returns conjuncts that every row of a CTE must pass to matter to any reader. If one
// reads year = 2025 and the other year = 2026, no other year need be computed.
func wantedOf(source *tree.Shared, readers []tree.Rel) []tree.Expr {
	outputs, reads := source.Rel.Outputs(), 0
	wanted := make([][]tree.Expr, len(outputs))
	visitor := tree.Visitor{Rel: func(r tree.Rel) {
		if read, ok := r.(*tree.Read); ok && read.Source == source {
			reads++
		}
		filter, ok := r.(*tree.Filter)
		if !ok {
			return
		}
		if read, ok := filter.In.(*tree.Read); ok && read.Source == source {
			for i, c := range read.Columns {
				own, _ := tree.Partition(filter.Where, func(e tree.Expr) bool { return testedColumn(e) == c })
				if index := read.Indexes[i]; len(own) > 0 {
					wanted[index] = append(wanted[index], tree.Substitute(tree.And(own...), map[*tree.Column]tree.Expr{c: outputs[index]}))
				}
			}
		}
	}}
	for _, r := range readers {
		visitor.Visit(r)
	}
	var conjuncts []tree.Expr
	for _, alternatives := range wanted {
		if len(alternatives) != reads || reads == 0 {
			continue
		}
		// A CTE's readers have been given what their own readers want, so along a chain this could double at each.
		if either := tree.Or(distinct(alternatives)...); tree.Size(either) <= maxGrowth {
			conjuncts = append(conjuncts, either)
		}
	}
	return conjuncts
}
