package prune

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// branch is one of the values that CASE, COALESCE and their kin choose from.
type branch struct {
	value tree.Expr
	// reached is false where no row takes it. It is nil if that is unknown.
	reached tree.Expr
	// notNull, if set, is an expression that is not NULL in the rows that take it.
	notNull tree.Expr
}

// maxBranches bounds the branches of one conjunct, as choices inside choices multiply.
const maxBranches = 48

var choices = []string{tree.OpCase, tree.OpCoalesce, tree.OpWhen, tree.OpNullIf, tree.OpExtreme}

// choiceUnder returns the choice that e is or, through monotonic calls, follows from. It returns nil if there is none.
func (f *Facts) choiceUnder(e tree.Expr) *tree.Call {
	call, ok := e.(*tree.Call)
	switch {
	case !ok || tree.IsFixed(e):
		return nil
	case slices.Contains(choices, call.Name):
		return call
	}
	if m := f.monotonicOf(call); m != nil {
		return f.choiceUnder(m.operand)
	}
	return nil
}

// byBranch tests a condition with each branch of a choice in the place of that.
//
//	coalesce(a, b) > 5   is true only where   a > 5,   or where   a IS NULL and b > 5
func (f *Facts) byBranch(condition tree.Expr, choice *tree.Call) outcomes {
	if f.branches += len(choice.Args); f.branches > maxBranches || tree.IsVolatile(choice) {
		return outcomes{}
	}
	f.transformed = true
	var isTrue, isFalse, isNull []tree.Expr
	for _, b := range f.branchesOf(choice) {
		f.notNull = append(f.notNull, b.notNull)
		o := f.takenOutcomes(replace(condition, choice, b.value))
		f.notNull = f.notNull[:len(f.notNull)-1]
		isTrue, isFalse, isNull = append(isTrue, allOf(b.reached, o.isTrue)), append(isFalse, allOf(b.reached, o.isFalse)), append(isNull, allOf(b.reached, o.isNull))
	}
	return outcomes{anyOf(isTrue...), anyOf(isFalse...), anyOf(isNull...)}
}

// takenOutcomes allows for a constant branch that fails, though no row may take it.
func (f *Facts) takenOutcomes(condition tree.Expr) outcomes {
	if !tree.IsFixed(condition) {
		return f.outcomesOf(condition)
	}
	is := func(test string) tree.Expr { return tryOr(tree.Postfix(test, condition), nil) }
	return outcomes{is(tree.OpIsTrue), is(tree.OpIsFalse), is(tree.OpIsNull)}
}

func replace(e, part, with tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		if e == part {
			return with
		}
		return nil
	})
}

func (f *Facts) branchesOf(choice *tree.Call) (branches []branch) {
	args, null := choice.Args, tree.Null(choice.Of)
	switch choice.Name {
	case tree.OpWhen:
		return f.arms(args[:1], args[1:], null)
	case tree.OpNullIf:
		return f.arms(args[:1], []tree.Expr{null}, args[1])
	case tree.OpCase:
		return f.arms(args[len(args)/2+1:], args[1:len(args)/2+1], args[0])
	case tree.OpCoalesce:
		last := len(args) - 1
		return f.arms(tree.Each(args[:last], func(e tree.Expr) tree.Expr { return tree.Postfix(tree.OpIsNotNull, e) }), args, args[last])
	}
	return tree.Each(args, func(e tree.Expr) branch { return branch{value: e} })
}

func (f *Facts) arms(conditions, values []tree.Expr, otherwise tree.Expr) (branches []branch) {
	var passed tree.Expr
	for i, condition := range conditions {
		o := f.outcomesOf(condition)
		b := branch{value: values[i], reached: allOf(passed, o.isTrue)}
		if test, ok := condition.(*tree.Call); ok && test.Name == tree.OpIsNotNull {
			b.notNull = test.Args[0]
		}
		branches, passed = append(branches, b), allOf(passed, anyOf(o.isFalse, o.isNull))
	}
	return append(branches, branch{value: otherwise, reached: passed})
}
