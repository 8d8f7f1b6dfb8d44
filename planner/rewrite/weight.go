package rewrite

import (
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/tree"
)

// DuckDB cannot be interrupted while it parses or runs a pass of its optimiser, and takes megabytes for each
// hash table of a statement. A weight stands for both costs, whatever the number of rows.
const (
	scanWeight = 1
	// tableWeight is that of a hash table or a sort.
	tableWeight = 4
	// correlationWeight is that of a correlated subquery or a LATERAL input: its distinct keys, and two joins with them.
	correlationWeight = 3 * tableWeight
	// distinctWeight is that of a DISTINCT aggregate, which is grouped on its own and joined with the others.
	distinctWeight = 2 * tableWeight
	// setsPerWeight is the number of grouping sets that weigh 1. They share a hash table, but each adds its groups.
	setsPerWeight = 4
)

// What one statement may hold, once the query is divided. Each takes DuckDB about a second to plan.
const (
	maxWeight = 1600
	maxParts  = 40_000
)

// load measures a relation without the CTEs that it reads.
type load struct{ weight, correlations int }

func loadOf(r tree.Rel) (s load) {
	s.visitor().Visit(r)
	return s
}

func weightOf(r tree.Rel) int { return loadOf(r).weight }

func weightOfExprs(exprs ...tree.Expr) int {
	var s load
	s.visitor().VisitExpr(exprs...)
	return s.weight
}

func (s *load) visitor() tree.Visitor {
	return tree.Visitor{Rel: s.addOperator, Expr: func(e tree.Expr) {
		if sub, ok := e.(*tree.Subquery); ok {
			s.addJoin(len(tree.Correlations(sub.Rel)) > 0)
		} else if printsSelect(e) {
			s.addJoin(false)
		}
	}}
}

// printsSelect reports whether e is a subquery, or a long IN list, which is printed as one.
func printsSelect(e tree.Expr) bool {
	call, isCall := e.(*tree.Call)
	_, isSubquery := e.(*tree.Subquery)
	return isSubquery || isCall && call.Name == tree.OpInArray
}

func (s *load) addOperator(r tree.Rel) {
	switch r := r.(type) {
	case *tree.Scan, *tree.Read:
		s.weight += scanWeight
	case *tree.Join, *tree.OuterJoin:
		inputs := tree.Inputs(r)
		before := tree.SetOf(inputs[0].Outputs())
		for _, in := range inputs[1:] {
			s.addJoin(before.HasAny(tree.Correlations(in)))
			before.Add(in.Outputs())
		}
	case *tree.Aggregate:
		if len(r.Keys) > 0 {
			s.weight += tableWeight
		}
		s.weight += len(r.Sets) / setsPerWeight
		s.weight += distinctWeight * len(slices.DeleteFunc(slices.Clone(r.Funcs), func(f tree.Func) bool { return !f.Distinct }))
	case *tree.SetOp:
		if r.Op != tree.UnionAll {
			s.weight += tableWeight
		}
	case *tree.Window, *tree.Sort, *tree.DistinctOn, *tree.Recursion:
		s.weight += tableWeight
	}
}

func (s *load) addJoin(correlated bool) {
	if correlated {
		s.weight += correlationWeight
		s.correlations++
	} else {
		s.weight += tableWeight
	}
}

// maxCorrelatedCells bounds correlated subqueries times the columns around them. See SlowToDecorrelate.
const maxCorrelatedCells = 300

// SlowToDecorrelate reports whether DuckDB would take longer to improve a statement's correlated subqueries than that is worth.
func SlowToDecorrelate(statement tree.Rel) bool {
	whole := withSources(statement, func(s *tree.Shared) bool { return !s.Step })
	correlations, width := loadOf(whole).correlations, 0
	if correlations == 0 {
		return false
	}
	tree.Visitor{Rel: func(r tree.Rel) { width = max(width, len(r.Outputs())) }}.Visit(whole)
	return correlations*(width+correlations) > maxCorrelatedCells
}

// withSources puts a relation and some of its CTEs under one operator, to be measured together.
func withSources(r tree.Rel, includes func(*tree.Shared) bool) tree.Rel {
	whole := &tree.SetOp{Op: tree.UnionAll, Inputs: []tree.Rel{r}}
	seen := map[*tree.Shared]bool{}
	for i := 0; i < len(whole.Inputs); i++ {
		for _, read := range tree.Find[*tree.Read](whole.Inputs[i]) {
			if s := read.Source; s.Rel != nil && !seen[s] && includes(s) {
				seen[s], whole.Inputs = true, append(whole.Inputs, s.Rel)
			}
		}
	}
	return whole
}

// partsOf counts the columns, constants and calls that DuckDB must parse.
func partsOf(r tree.Rel) (parts int) {
	tree.Visitor{Expr: func(tree.Expr) { parts++ }, Rel: func(r tree.Rel) {
		if values, ok := r.(*tree.Values); ok && values.IsLongLiteral() {
			for _, cell := range tree.OwnExprs(values) {
				parts -= tree.Size(cell)
			}
		}
	}}.Visit(r)
	return parts
}

// checkSize refuses a divided query that still has too large a statement.
func checkSize(root tree.Rel) error {
	statements := []tree.Rel{withSources(root, func(s *tree.Shared) bool { return !s.Apart })}
	for _, source := range tree.Sources(root) {
		if source.Apart {
			statements = append(statements, source.Rel)
		}
	}
	for _, statement := range statements {
		switch {
		case weightOf(statement) > maxWeight:
			return tooComplex("what cannot run apart amounts to more than %d joins", maxWeight/(tableWeight+scanWeight)).
				WithHint("Move some of them into a WITH query that uses no outer column.")
		case partsOf(statement) > maxParts:
			return tooComplex("its expressions have more than %d columns, constants and operators", maxParts).
				WithHint("Write long lists with IN, VALUES or an array, which have no such limit.")
		}
	}
	return nil
}

func tooComplex(format string, limit int) *pgerr.Error {
	return pgerr.New(pgerr.StatementTooComplex, "statement is too complex: "+format, limit)
}
