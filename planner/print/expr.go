package print

import (
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// expr returns SQL that may stand as an operand anywhere.
func (p *printer) expr(e tree.Expr) string {
	switch e := e.(type) {
	case *tree.Column:
		return p.name(e)
	case *tree.Const:
		return "(" + e.SQL() + ")"
	case *tree.Param:
		return fmt.Sprint("$", e.Session, e.Index+1) // Only an Outline has these.
	case *tree.Lambda:
		return "lambda " + p.name(e.Element) + ": " + p.expr(e.Body)
	case *tree.Subquery:
		return "(" + p.subquery(e) + ")"
	case *tree.Call:
		if e.SQL == "$1" {
			return p.expr(e.Args[0])
		}
		sql := "(" + p.template(cutChain(dialect.Fuse(p.withoutJoin(e)))) + ")"
		if e.Name == tree.OpTry && dialect.Raises(sql) {
			// DuckDB tries nothing that is volatile, as its function for errors is.
			return p.expr(tree.Null(e.Of))
		}
		return sql
	}
	panic(fmt.Sprintf("no SQL for %T", e))
}

// maxInLists bounds the IN lists of a statement, since DuckDB makes a join of all but the shortest.
const maxInLists = 24

// withoutJoin spells any further IN list as comparisons.
func (p *printer) withoutJoin(call *tree.Call) *tree.Call {
	if call.Name != tree.OpIn || !tree.Repeatable(call.Args[0]) {
		return call
	}
	if p.inLists++; p.inLists <= maxInLists {
		return call
	}
	return &tree.Call{SQL: "$1 = " + tree.Slots(2, len(call.Args), " OR $1 = "), Args: call.Args, Of: call.Of}
}

func (p *printer) subquery(s *tree.Subquery) string {
	var words []string
	if s.Test != nil {
		words = append(words, p.expr(s.Test))
	}
	words = append(words, s.Kind.Operator, s.Kind.Word, "("+p.query(s.Rel)+")")
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func (p *printer) list(exprs []tree.Expr) string { return strings.Join(tree.Each(exprs, p.expr), ", ") }

// maxRepeatedSQL is the longest argument that is written out each time a template mentions it.
const maxRepeatedSQL = 2000

// template fills in a call's arguments. One that must be evaluated only once, or that cannot
// stand inside the template's lambdas, is bound to a variable around the call.
func (p *printer) template(call *tree.Call) string {
	uses := make([]int, len(call.Args))
	tree.Expand(call.SQL, func(slot int) string { uses[slot]++; return "" })
	hasLambda := strings.Contains(call.SQL, "lambda ")

	args := make([]string, len(call.Args))
	var bound, inline []int
	for i, arg := range call.Args {
		if uses[i] == 0 {
			continue
		}
		args[i] = p.operand(call, arg)
		switch {
		case hasLambda && holdsSelect(arg), uses[i] > 1 && (len(args[i]) > maxRepeatedSQL || tree.IsVolatile(arg)):
			bound = append(bound, i)
		default:
			inline = append(inline, i)
		}
	}
	if len(bound) == 0 {
		return tree.Expand(call.SQL, func(slot int) string { return args[slot] })
	}
	for _, i := range inline {
		if holdsSelect(call.Args[i]) {
			bound = append(bound, i)
		}
	}
	var variables, values []string
	for _, i := range bound {
		variables, values = append(variables, p.fresh("a")), append(values, args[i])
		args[i] = variables[len(variables)-1]
	}
	body := tree.Expand(call.SQL, func(slot int) string { return args[slot] })
	return "invoke(lambda " + strings.Join(variables, ", ") + ": " + body + ", " + strings.Join(values, ", ") + ")"
}

// operand leaves out brackets where a call is sure not to need them. Each pair costs DuckDB's parser kilobytes.
func (p *printer) operand(call *tree.Call, arg tree.Expr) string {
	switch arg := arg.(type) {
	case *tree.Const:
		if isComparison(call) || call.Name == tree.OpCase || call.Name == tree.OpIn {
			return arg.SQL()
		}
	case *tree.Call:
		if isComparison(arg) && (call.Name == tree.OpAnd || call.Name == tree.OpOr || call.Name == tree.OpCase) {
			return p.template(dialect.Fuse(arg))
		}
	}
	return p.expr(arg)
}

func isComparison(call *tree.Call) bool {
	return call.Form == tree.Native && slices.Contains(tree.Comparisons, call.Name)
}

// holdsSelect reports whether e prints as something with a subquery, which no lambda may hold.
func holdsSelect(e tree.Expr) bool {
	return tree.Contains(func(e tree.Expr) bool {
		call, isCall := e.(*tree.Call)
		_, isSubquery := e.(*tree.Subquery)
		return isSubquery || isCall && call.Name == tree.OpInArray
	}, e)
}

func (p *printer) call(f tree.Func) string {
	sql := f.Name + "("
	if f.Distinct {
		sql += "DISTINCT "
	}
	sql += p.list(f.Args) + p.orderBy(f.Order) + ")"
	if f.Filter != nil {
		sql += " FILTER (WHERE " + p.expr(f.Filter) + ")"
	}
	if f.State {
		sql += " EXPORT_STATE"
	}
	if f.Over != nil {
		sql += " " + p.over(f.Over)
	}
	return sql
}

func (p *printer) over(frame *tree.Frame) string {
	sql := ""
	if len(frame.Partition) > 0 {
		sql = "PARTITION BY " + p.list(frame.Partition)
	}
	sql += p.orderBy(frame.Order)
	if frame.SQL != "" {
		sql += " " + tree.Expand(frame.SQL, func(slot int) string { return p.expr(frame.Offsets[slot]) })
	}
	return "OVER (" + strings.TrimSpace(sql) + ")"
}

func (p *printer) orderBy(keys []tree.SortKey) string {
	if len(keys) == 0 {
		return ""
	}
	return " ORDER BY " + strings.Join(tree.Each(keys, func(key tree.SortKey) string { return p.expr(key.Expr) + " " + direction(key) }), ", ")
}

func direction(key tree.SortKey) string {
	order := "ASC"
	if key.Descending {
		order = "DESC"
	}
	if key.NullsFirst {
		return order + " NULLS FIRST"
	}
	return order + " NULLS LAST"
}
