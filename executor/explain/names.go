package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/tree"
)

// names writes expressions for people, with the query's own names. The helper calls that
// stand between those and DuckDB are left out, so the text is not meant to be run.
type names struct {
	columns  map[*tree.Column]string
	subplans map[tree.Rel]int
	// qualify puts a table's name before its columns.
	qualify bool
}

// maxText keeps a long list or a chain of subqueries from filling the screen.
const maxText = 160

func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

func identifier(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return vector.QuoteName(name)
}

func (n *names) defineScan(scan *tree.Scan) {
	for i, c := range scan.Columns {
		n.columns[c] = identifier(scan.Table.Columns[scan.Indexes[i]].Name)
		if n.qualify {
			n.columns[c] = identifier(scan.Table.Name) + "." + n.columns[c]
		}
	}
}

// define keeps the name that the query gave to what cannot be written out.
func (n *names) define(items []tree.Item) {
	for _, item := range items {
		call, isCall := item.Expr.(*tree.Call)
		if isCall && call.Name == "" && len(call.Args) > 1 && item.Column.Name != "" {
			n.columns[item.Column] = identifier(item.Column.Name)
		} else if item.Expr != tree.Expr(item.Column) {
			n.columns[item.Column] = n.expr(item.Expr)
		}
	}
}

func (n *names) defineCalls(funcs []tree.Func) {
	for _, f := range funcs {
		args := n.list(f.Args)
		switch {
		case f.Name == aggregate.CountRows:
			n.columns[f.Column] = "count(*)"
		case f.Distinct:
			n.columns[f.Column] = f.Name + "(DISTINCT " + args + ")"
		case len(f.Args) == 1 && f.Over == nil && n.isPartial(f.Args[0]):
			n.columns[f.Column] = args
		default:
			n.columns[f.Column] = f.Name + "(" + args + ")"
		}
	}
}

// isPartial reports whether e is a stage's aggregate, whose merge goes by the same name.
func (n *names) isPartial(e tree.Expr) bool {
	c, ok := e.(*tree.Column)
	return ok && c.Of.OID == 0 && aggregate.Of(tree.Func{Name: c.Name}).Merge != ""
}

func (n *names) subplan(s *tree.Subquery) string {
	if n.subplans[s.Rel] == 0 {
		n.subplans[s.Rel] = len(n.subplans) + 1
	}
	return "SubPlan " + strconv.Itoa(n.subplans[s.Rel])
}

func (n *names) list(exprs []tree.Expr) string {
	return shorten(strings.Join(tree.Each(exprs, n.expr), ", "))
}

func (n *names) conjuncts(all []tree.Expr) string {
	if len(all) == 0 {
		return ""
	}
	return n.expr(tree.And(all...))
}

func (n *names) order(keys []tree.SortKey) string {
	return strings.Join(tree.Each(keys, func(key tree.SortKey) string {
		text := n.expr(key.Expr)
		if key.Descending {
			text += " DESC"
		}
		switch {
		case key.NullsFirst && !key.Descending:
			text += " NULLS FIRST"
		case !key.NullsFirst && key.Descending:
			text += " NULLS LAST"
		}
		return text
	}), ", ")
}

func (n *names) expr(e tree.Expr) string {
	switch e := e.(type) {
	case *tree.Column:
		return cmp.Or(n.columns[e], e.Name, "?column?")
	case *tree.Const:
		return shorten(literal(e))
	case *tree.Lambda:
		return n.expr(e.Body)
	case *tree.Subquery:
		words := []string{n.expr(e.Test), e.Kind.Operator, e.Kind.Word, "(" + n.subplan(e) + ")"}
		return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	case *tree.Call:
		return shorten(n.call(e))
	}
	return ""
}

func literal(c *tree.Const) string {
	switch {
	case c.IsNull():
		return "NULL"
	case c.Type().OID == pgtypes.Bool:
		return strconv.FormatBool(c.String() == "t")
	case c.Type().Info().Category == pgtypes.NumericCategory:
		return c.String()
	}
	// A line break would pass for a line of the plan.
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, vector.Quote(c.String()))
}

func (n *names) call(call *tree.Call) string {
	args := tree.Each(call.Args, n.expr)
	switch call.Name {
	case tree.OpAnd, tree.OpOr:
		return "(" + strings.Join(args, " "+call.Name+" ") + ")"
	case tree.OpNot:
		return "(NOT " + args[0] + ")"
	case tree.OpIsNull, tree.OpIsNotNull, tree.OpIsTrue, tree.OpIsFalse:
		return "(" + args[0] + " " + call.Name + ")"
	case tree.OpIn:
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case tree.OpInArray:
		return "(" + args[0] + " = ANY (" + args[1] + "))"
	case tree.OpCast:
		if call.Relabels() || call.Of.OID == call.Args[0].Type().OID {
			return args[0]
		}
		return args[0] + "::" + call.Of.String()
	case tree.OpCase:
		text, arms := "CASE", len(args)/2
		for i := range arms {
			text += " WHEN " + args[1+arms+i] + " THEN " + args[1+i]
		}
		return text + " ELSE " + args[0] + " END"
	case tree.OpChecked:
		return args[0]
	case tree.OpWhen:
		return args[1]
	case "":
		if args = slices.Compact(args); len(args) == 1 {
			return args[0]
		}
		return "expression(" + strings.Join(args, ", ") + ")"
	}
	switch first := rune(call.Name[0]); {
	case unicode.IsUpper(first) && len(args) == 1:
		return args[0]
	case unicode.IsLetter(first) || first == '_':
		return strings.ToLower(call.Name) + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 2:
		return "(" + args[0] + " " + call.Name + " " + args[1] + ")"
	}
	return "(" + call.Name + " " + strings.Join(args, ", ") + ")"
}

// Terms lists the filters or the keys of a summary's definition.
func Terms(terms []reuse.Term) string {
	return strings.Join(tree.Each(terms, func(t reuse.Term) string { return namesIn(t.Expr).expr(t.Expr) }), ", ")
}

// Identifiers lists names as a query would spell them.
func Identifiers(names []string) string { return strings.Join(tree.Each(names, identifier), ", ") }

// Measures lists those of a summary's definition.
func Measures(measures []reuse.Measure) string {
	return strings.Join(tree.Each(measures, func(m reuse.Measure) string {
		n, f := namesIn(m.Func.Args...), m.Func
		f.Column = &tree.Column{}
		n.defineCalls([]tree.Func{f})
		if f.Filter != nil {
			return n.columns[f.Column] + " FILTER (WHERE " + namesIn(f.Filter).expr(f.Filter) + ")"
		}
		return n.columns[f.Column]
	}), ", ")
}

func namesIn(exprs ...tree.Expr) *names {
	n := &names{columns: map[*tree.Column]string{}}
	for _, c := range tree.Uses(exprs...) {
		n.columns[c] = identifier(reuse.ColumnName(c))
	}
	return n
}
