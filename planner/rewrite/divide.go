package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

const (
	// maxUndivided is the weight up to which a query stays whole. It is beyond what people write by hand.
	maxUndivided = 320
	// statementWeight is what each statement of a divided query aims for.
	statementWeight = 128
	// heavyWeight is that above which a part of a statement is worth moving.
	heavyWeight = statementWeight / 2
)

// divide cuts a query with hundreds of subqueries or joins into statements that run one after another. DuckDB's time to
// plan one grows with up to the fourth power of their number, and it keeps all of their hash tables at once.
//
//	SELECT (s1), …, (s20) FROM t   →   WITH step AS (SELECT t.*, (s1), …, (s10) FROM t) SELECT …, (s11), …, (s20) FROM step
//
// Only what uses no outer column can be cut off.
func divide(root tree.Rel) tree.Rel {
	sources, weight := tree.Sources(root), weightOf(root)
	for _, source := range sources {
		weight += weightOf(source.Rel)
	}
	if weight <= maxUndivided {
		return root
	}
	for _, source := range sources {
		source.Rel, source.Apart = lighten(source.Rel), true
	}
	return lighten(root)
}

// lighten returns r with no more than statementWeight, where it can.
func lighten(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, lighten)
	if weightOf(r) <= statementWeight || !tree.SelfContained(r) {
		return r
	}
	outputs := r.Outputs()
	switch r := r.(type) {
	case *tree.Scan:
		bare := *r
		var others []tree.Expr
		bare.Where, others = tree.Partition(r.Where, isPlain)
		return filterInTurn(&bare, others)
	case *tree.Filter:
		return filterInTurn(r.In, r.Where)
	case *tree.Join:
		others, on := tree.Partition(r.On, hasSubquery)
		return filterInTurn(joinInTurn(r.Inputs, on), others)
	case *tree.SetOp:
		if r.Op == tree.UnionAll {
			return unionInBatches(r)
		}
	case *tree.Aggregate:
		return aggregateInBatches(computeAhead(r).(*tree.Aggregate))
	case *tree.Project:
		return computeAhead(r)
	case *tree.Window, *tree.DistinctOn, *tree.Unnest:
		return tree.Select(computeAhead(r), outputs)
	}
	return tree.Mapper{Rel: apartIfHeavy}.Map(r)
}

func hasSubquery(e tree.Expr) bool { return tree.Contains(printsSelect, e) }

// isPlain reports whether a conjunct may come before all others. A risky one may be guarded by a subquery.
func isPlain(e tree.Expr) bool { return !hasSubquery(e) && !tree.HasRisk(e) }

// apart has r computed by a statement of its own.
func apart(r tree.Rel) tree.Rel { return tree.ReadAs(&tree.Shared{Rel: r, Apart: true}, r.Outputs()) }

// apartIfHeavy spares a light relation, such as a bare table, from being copied.
func apartIfHeavy(r tree.Rel) tree.Rel {
	if weightOf(r) > heavyWeight && tree.SelfContained(r) {
		return apart(r)
	}
	return r
}

// batches divides elements into runs of at most statementWeight. One that is heavier is a run by itself.
func batches[T any](elements []T, weigh func(T) int) (runs [][]T) {
	total := 0
	for _, element := range elements {
		weight := weigh(element)
		if total += weight; len(runs) == 0 || total > statementWeight && weight > 0 {
			runs, total = append(runs, nil), weight
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], element)
	}
	return runs
}

func weightOfExpr(e tree.Expr) int { return weightOfExprs(e) }

// filterInTurn applies a few conjuncts in each statement.
func filterInTurn(in tree.Rel, conjuncts []tree.Expr) tree.Rel {
	if len(conjuncts) == 0 {
		return in
	}
	outputs := in.Outputs()
	plain, others := tree.Partition(conjuncts, isPlain)
	in = tree.Where(in, plain)
	for _, batch := range batches(others, weightOfExpr) {
		if alternatives := tree.Operands(tree.OpOr, batch[0]); len(alternatives) > 1 && weightOfExpr(batch[0]) > statementWeight {
			in, batch[0] = anyInTurn(in, alternatives)
		}
		in = tree.Select(computeAhead(&tree.Filter{In: in, Where: batch}), outputs)
	}
	return in
}

// anyInTurn adds to in a column that is true if any alternative is. Only that passes from one statement to the next.
func anyInTurn(in tree.Rel, alternatives []tree.Expr) (tree.Rel, tree.Expr) {
	outputs, found := in.Outputs(), tree.Bool(false)
	for _, batch := range batches(alternatives, weightOfExpr) {
		// In a CASE, DuckDB evaluates each alternative only where those before it are not true, as it does in WHERE.
		item := tree.Define("", tree.When(tree.Or(append([]tree.Expr{found}, batch...)...), tree.Bool(true)))
		in, found = computeAhead(&tree.Project{In: in, Items: append(tree.Pass(outputs), item)}), item.Column
	}
	return in, found
}

// computeAhead lightens an operator with one input. If its subqueries are too many, they become columns of that input.
// DuckDB computes them for every row anyway, so no guard is lost.
func computeAhead(r tree.Rel) tree.Rel {
	in := apartIfHeavy(tree.Inputs(r)[0])
	if weightOfExprs(tree.OwnExprs(r)...) > statementWeight {
		var subqueries []tree.Item
		r = tree.Mapper{Expr: func(e tree.Expr) tree.Expr {
			return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
				if !printsSelect(e) {
					return nil
				}
				subqueries = append(subqueries, tree.Define("", e))
				return subqueries[len(subqueries)-1].Column
			})
		}}.Map(r)
		in = extendInTurn(in, subqueries)
	}
	return tree.Mapper{Rel: func(tree.Rel) tree.Rel { return in }}.Map(r)
}

func extendInTurn(in tree.Rel, items []tree.Item) tree.Rel {
	weigh := func(item tree.Item) int { return weightOfExpr(item.Expr) }
	perRow, once := tree.Partition(items, func(item tree.Item) bool {
		return len(tree.Uses(item.Expr)) > 0 || tree.DrawsPerRow(item.Expr)
	})
	for _, batch := range batches(perRow, weigh) {
		in = tree.Extend(apartIfHeavy(in), batch)
	}
	if len(once) == 0 {
		return in
	}
	rows := tree.Each(batches(once, weigh), func(batch []tree.Item) tree.Rel { return apart(tree.Extend(tree.OneRow(), batch)) })
	return withoutBareRows(&tree.Join{Inputs: []tree.Rel{apartIfHeavy(in), apartIfHeavy(joinInTurn(rows, nil))}})
}

// joinInTurn joins the inputs as they are written, a few in each statement. It cuts off no cross product.
func joinInTurn(inputs []tree.Rel, on []tree.Expr) tree.Rel {
	join, connected := &tree.Join{Inputs: []tree.Rel{inputs[0]}}, true
	for _, in := range inputs[1:] {
		if connected && weightOf(join)+weightOf(in) > statementWeight {
			join = &tree.Join{Inputs: []tree.Rel{apartIfHeavy(joinOn(join.Inputs, join.On))}}
		}
		before, own := tree.SetOf(join.Outputs()), tree.SetOf(in.Outputs())
		var due []tree.Expr
		// A risky conjunct waits for all that may guard it.
		due, on = tree.Partition(on, func(e tree.Expr) bool {
			return !tree.HasRisk(e) && !slices.ContainsFunc(tree.Uses(e), func(c *tree.Column) bool { return !before[c] && !own[c] })
		})
		connected = connected && (slices.ContainsFunc(due, tree.IsJoinKey) || atMostOneRow(in) || !tree.SelfContained(in))
		join.Inputs, join.On = append(join.Inputs, apartIfHeavy(in)), append(join.On, due...)
	}
	return joinOn(join.Inputs, append(join.On, on...))
}

func joinOn(inputs []tree.Rel, on []tree.Expr) tree.Rel {
	if len(inputs) == 1 {
		return tree.Where(inputs[0], on)
	}
	return &tree.Join{Inputs: inputs, On: on}
}

func unionInBatches(union *tree.SetOp) tree.Rel {
	inputs := tree.Each(batches(union.Inputs, weightOf), func(batch []tree.Rel) tree.Rel {
		return apart(&tree.SetOp{Op: union.Op, Inputs: batch, Columns: tree.Each(union.Columns, tree.Fresh)})
	})
	return &tree.SetOp{Op: union.Op, Inputs: inputs, Columns: union.Columns}
}

// aggregateInBatches divides the grouping sets or the DISTINCT calls of an aggregate among statements.
// Each reads the input anew, which is cheaper than copying it, unless that could give other rows.
func aggregateInBatches(agg *tree.Aggregate) tree.Rel {
	if tree.IsVolatile(tree.OwnExprs(agg)...) {
		return agg
	}
	repeatable := *agg
	if tree.HasVolatile(agg.In) {
		repeatable.In = apart(agg.In)
	}
	if len(agg.Sets) > statementWeight*setsPerWeight {
		return setsInBatches(&repeatable)
	}
	runs := batches(tree.Indexes(len(agg.Funcs)), func(i int) int {
		return weightOf(&tree.Aggregate{In: tree.OneRow(), Funcs: agg.Funcs[i : i+1]})
	})
	if len(runs) < 2 || agg.Sets != nil {
		return agg
	}
	return callsInBatches(&repeatable, runs)
}

// setsInBatches makes batches of even size, so that groupOnce takes each. DuckDB itself allows no key that is in no set.
func setsInBatches(agg *tree.Aggregate) tree.Rel {
	count := (len(agg.Sets)-1)/(statementWeight*setsPerWeight) + 1
	union := &tree.SetOp{Op: tree.UnionAll, Columns: agg.Outputs()}
	for i := range count {
		batch := tree.Clone(agg).(*tree.Aggregate)
		batch.Sets = agg.Sets[i*len(agg.Sets)/count : (i+1)*len(agg.Sets)/count]
		union.Inputs = append(union.Inputs, apart(batch))
	}
	return union
}

// callsInBatches computes the calls at some places in each statement, and joins the groups by their keys.
func callsInBatches(agg *tree.Aggregate, runs [][]int) tree.Rel {
	join := &tree.Join{}
	for n, places := range runs {
		batch := tree.Clone(&tree.Aggregate{In: agg.In, Keys: agg.Keys, Funcs: agg.Funcs[places[0]:][:len(places)]}).(*tree.Aggregate)
		for i, place := range places {
			batch.Funcs[i].Column = agg.Funcs[place].Column
		}
		for i, key := range agg.Keys {
			if n == 0 {
				batch.Keys[i].Column = key.Column
			} else {
				join.On = append(join.On, tree.Raw("$1 IS NOT DISTINCT FROM $2", tree.Boolean, key.Column, batch.Keys[i].Column))
			}
		}
		join.Inputs = append(join.Inputs, apart(Narrow(batch)))
	}
	return tree.Select(join, agg.Outputs())
}
