package print

import (
	"math/bits"
	"slices"
	"strings"

	"splitql-proxy/planner/tree"
)

// DuckDB takes conjuncts for a set: it reorders, merges and copies them, and moves them across operators.
// That changes the answer of a volatile one, and lets a risky one see rows that another would have dropped.

// filter adds conjuncts to a block that reads the given inputs.
func (p *printer) filter(b *block, conjuncts []tree.Expr, inputs ...tree.Rel) *block {
	draws, others := tree.Partition(conjuncts, func(e tree.Expr) bool { return tree.DrawsPerRow(e) && !tree.IsJoinKey(e) })
	b.where = append(b.where, p.conjuncts(others, inputs)...)
	if len(draws) == 0 {
		return b
	}
	// DuckDB moves no volatile column, so the draw is made once for each row of this block.
	outputs, kept := b.outputs, &tree.Column{Of: tree.Boolean}
	b.outputs = append(slices.Clip(outputs), kept)
	b.computed = map[*tree.Column]string{kept: inTurn(tree.Each(draws, p.expr))}
	b = p.nest(b)
	b.outputs, b.where = outputs, []string{p.name(kept)}
	return b
}

// conjuncts prints the risky conjuncts so that they are evaluated last, and in their order.
//
//	1 / n > 2 AND n <> 0   →   n <> 0 AND CASE WHEN n <> 0 THEN CASE WHEN 1 / n > 2 THEN true END END
func (p *printer) conjuncts(all []tree.Expr, inputs []tree.Rel) []string {
	fallible := fallibleAmong(all)
	if len(fallible) == 0 {
		return p.bundled(all)
	}
	sidesOf := sides(inputs)
	joins := func(e tree.Expr) bool { return bits.OnesCount64(sidesOf(e)) > 1 }
	joinKey := func(e tree.Expr) bool { return joins(e) && tree.IsJoinKey(e) }
	risky, others := tree.Partition(all, func(e tree.Expr) bool {
		// A test of a subquery is a join too, unless it is under OR.
		return fallible[e] && !joinKey(e) && (!holdsSelect(e) || len(tree.Operands(tree.OpOr, e)) > 1)
	})
	var chains []string
	for len(risky) > 0 {
		var group []tree.Expr
		reads := sidesOf(risky[0])
		group, risky = tree.Partition(risky, func(e tree.Expr) bool { return sidesOf(e) == reads })
		together := tree.And(group...)
		guards, _ := tree.Partition(others, func(e tree.Expr) bool {
			return sidesOf(e)&^reads == 0 && (!holdsSelect(e) || tree.Guards(e, together))
		})
		if joins(together) && (len(guards) == 0 || areRanges(slices.Concat(guards, group), sidesOf)) {
			// No key joins these inputs, and DuckDB needs the comparisons bare to do it without trying every pair.
			chains = append(chains, tree.Each(group, p.expr)...)
			continue
		}
		// A hash join matches its keys before it evaluates anything else.
		guards = slices.DeleteFunc(guards, joinKey)
		tests := tree.Each(group, p.expr)
		if len(guards) > 0 {
			tests = slices.Insert(tests, 0, strings.Join(tree.Each(guards, p.expr), " AND "))
		}
		chains = append(chains, inTurn(tests))
		if !joins(together) && len(risky) == 0 {
			// A guard also stays by itself, for the scan to skip rows by, unless it is costly to evaluate twice.
			others = slices.DeleteFunc(others, func(e tree.Expr) bool { return slices.Contains(guards, e) && !holdsSelect(e) && isHeavy(e) })
		}
	}
	return append(p.bundled(others), chains...)
}

// maxBare bounds the conjuncts that DuckDB is shown as such. Moving them takes it the square of their number.
const maxBare = 64

// bundled prints conjuncts, and those past maxBare as one, unless they make joins.
func (p *printer) bundled(conjuncts []tree.Expr) []string {
	if len(conjuncts) <= maxBare {
		return tree.Each(conjuncts, p.expr)
	}
	joins, rest := tree.Partition(conjuncts[maxBare:], func(e tree.Expr) bool { return tree.IsJoinKey(e) || holdsSelect(e) })
	printed := tree.Each(slices.Concat(conjuncts[:maxBare], joins), p.expr)
	if len(rest) > 0 {
		printed = append(printed, inTurn([]string{strings.Join(tree.Each(rest, p.expr), " AND ")}))
	}
	return printed
}

// areRanges reports whether each conjunct orders a value of one input against a value of another.
func areRanges(conjuncts []tree.Expr, sidesOf func(tree.Expr) uint64) bool {
	return !slices.ContainsFunc(conjuncts, func(e tree.Expr) bool {
		call, ok := e.(*tree.Call)
		if !ok || !slices.ContainsFunc([]string{"<", "<=", ">", ">="}, call.IsNative) {
			return true
		}
		left, right := sidesOf(call.Args[0]), sidesOf(call.Args[1])
		return left == 0 || right == 0 || left&right != 0
	})
}

// fallibleAmong finds the conjuncts that the others may be guarding.
func fallibleAmong(conjuncts []tree.Expr) map[tree.Expr]bool {
	// A test of a bare column runs first anyway, in the scan.
	computed, _ := tree.Partition(conjuncts, func(e tree.Expr) bool {
		call, ok := e.(*tree.Call)
		return ok && len(tree.PlainColumns(call.Args)) == 0
	})
	computed = computed[:min(len(computed), maxInTurn)]
	fallible := map[tree.Expr]bool{}
	for _, e := range conjuncts {
		others, _ := tree.Partition(computed, func(other tree.Expr) bool { return other != e })
		if tree.NeedsGuard(e, others) {
			fallible[e] = true
		}
	}
	return fallible
}

// sides returns a function that has a bit for each input that an expression reads. Outer queries share the lowest.
func sides(inputs []tree.Rel) func(tree.Expr) uint64 {
	place := map[*tree.Column]int{}
	for i, in := range inputs {
		for _, c := range in.Outputs() {
			place[c] = 1 + i%63
		}
	}
	return func(e tree.Expr) (read uint64) {
		for _, c := range tree.Uses(e) {
			read |= 1 << place[c]
		}
		return read
	}
}

func isHeavy(e tree.Expr) bool {
	return tree.Contains(func(e tree.Expr) bool { call, ok := e.(*tree.Call); return ok && call.Effort == tree.Heavy }, e)
}

// maxInTurn keeps the nesting of a chain of tests far below DuckDB's limit.
const maxInTurn = 32

// inTurn is true if all tests are. It evaluates each only on the rows that passed those before it.
func inTurn(tests []string) string {
	if len(tests) > maxInTurn {
		tests = append(tests[:maxInTurn:maxInTurn], strings.Join(tests[maxInTurn:], " AND "))
	}
	return "CASE WHEN " + strings.Join(tests, " THEN CASE WHEN ") + " THEN true" + strings.Repeat(" END", len(tests))
}
