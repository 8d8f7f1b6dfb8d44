package bind

import (
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/tree"
)

const (
	// An expression may hold freeCalls, and callsPerNode more for each node that the statement has had so far.
	freeCalls, callsPerNode = 20_000, 50
	// worthNoting is the size from which looking an expression up beats counting it again.
	worthNoting = 16
	// maxDepth bounds queries and joins inside one another, as planning can take the cube of it.
	// A subquery in an expression counts as sublinkDepth levels more.
	maxDepth, sublinkDepth = 256, 3
)

// sizes measures expressions as they are written out. Some constructs mention an operand twice, as
// (a, b) < (c, d) does, so nesting them doubles the work of every later phase at each level.
type sizes struct {
	nodes, depth int
	known        map[tree.Expr]int
}

// descend enters some levels. Call ascend afterwards, even if it fails.
func (s *sizes) descend(levels int) error {
	if s.depth += levels; s.depth > maxDepth {
		return pgerr.New(pgerr.StatementTooComplex, "statement is too complex: subqueries or joins are nested too deeply")
	}
	return nil
}

func (s *sizes) ascend(levels int) { s.depth -= levels }

// admit refuses the expression of one more node if it is out of all proportion to the statement.
func (s *sizes) admit(e tree.Expr) error {
	if s.nodes++; s.of(e) > freeCalls+callsPerNode*s.nodes {
		return pgerr.New(pgerr.StatementTooComplex, "statement is too complex: constructs that repeat an operand are nested too deeply")
	}
	return nil
}

func (s *sizes) of(e tree.Expr) int {
	size, known := s.known[e]
	if known {
		return size
	}
	switch e := e.(type) {
	case *tree.Call:
		size = 1 + s.sum(e.Args)
	case *tree.Lambda:
		size = s.of(e.Body)
	case *tree.Subquery:
		if size = s.ofRel(e.Rel) + s.of(e.Test); e.Kind != tree.In {
			size += s.of(e.Test) // DuckDB repeats the operand of ANY and ALL.
		}
	}
	if size >= worthNoting {
		s.known[e] = size
	}
	return size
}

func (s *sizes) sum(exprs []tree.Expr) (size int) {
	for _, e := range exprs {
		size += s.of(e)
	}
	return size
}

func (s *sizes) ofRel(r tree.Rel) int {
	size := 1 + s.sum(tree.OwnExprs(r))
	if sort, ok := r.(*tree.Sort); ok {
		size += s.of(sort.Limit) + s.of(sort.Offset) // These are evaluated more than once.
	}
	for _, in := range tree.Inputs(r) {
		size += s.ofRel(in)
	}
	return size
}
