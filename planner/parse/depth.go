package parse

import (
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"
)

// maxDepth is half of the depth at which the parser overflows a 2 MiB stack.
const maxDepth = 4000

// A scope is the inside of a pair of brackets or of a CASE. Its terms are the runs of tokens
// between commas, ANDs, ORs and WHENs, which are siblings in the tree and so add no depth.
type scope struct {
	isCase bool
	// chain counts joins and set operations, which nest across terms.
	chain int
	// deepest is the depth of the deepest finished term.
	deepest int
	// operators and inner are the present term's own levels, and those of its deepest scope.
	operators, inner int
	// betweens counts the BETWEENs that still wait for their AND.
	betweens int
}

func (s *scope) depth() int { return s.chain + max(s.deepest, s.operators+s.inner) }

func (s *scope) endTerm() {
	s.deepest = max(s.deepest, s.operators+s.inner)
	s.operators, s.inner, s.betweens = 0, 0, 0
}

// gauge keeps an upper bound on the depth of the tree that the tokens so far would make.
type gauge struct{ scopes []scope }

func tooDeep(tokens []*pg_query.ScanToken) bool {
	g := gauge{scopes: []scope{{}}}
	previous := pg_query.Token_NUL
	for _, token := range tokens {
		kind := token.Token
		switch {
		case kind == pg_query.Token_SQL_COMMENT || kind == pg_query.Token_C_COMMENT:
			continue
		case previous == pg_query.Token_ASCII_46 && token.KeywordKind != pg_query.KeywordKind_NO_KEYWORD:
			kind = pg_query.Token_IDENT // t.and is a column
		}
		g.add(kind)
		if len(g.scopes)+g.top().depth() > maxDepth {
			return true
		}
		previous = kind
	}
	return false
}

func (g *gauge) top() *scope { return &g.scopes[len(g.scopes)-1] }

func (g *gauge) add(token pg_query.Token) {
	top := g.top()
	switch token {
	case pg_query.Token_IDENT, pg_query.Token_UIDENT, pg_query.Token_PARAM, pg_query.Token_ASCII_46, // .
		pg_query.Token_ICONST, pg_query.Token_FCONST, pg_query.Token_SCONST, pg_query.Token_USCONST,
		pg_query.Token_BCONST, pg_query.Token_XCONST:
	case pg_query.Token_ASCII_40, pg_query.Token_ASCII_91, pg_query.Token_CASE: // ( [
		g.scopes = append(g.scopes, scope{isCase: token == pg_query.Token_CASE})
	case pg_query.Token_ASCII_41, pg_query.Token_ASCII_93: // ) ]
		g.closeCases()
		g.close()
	case pg_query.Token_END_P:
		if top.isCase {
			g.close()
		}
	case pg_query.Token_UNION, pg_query.Token_INTERSECT, pg_query.Token_EXCEPT, pg_query.Token_JOIN:
		g.closeCases()
		g.top().endTerm()
		g.top().chain++
	case pg_query.Token_BETWEEN:
		top.operators++
		top.betweens++
	case pg_query.Token_AND:
		if top.betweens > 0 {
			top.betweens--
		} else {
			top.endTerm()
		}
	case pg_query.Token_ASCII_44, pg_query.Token_OR, pg_query.Token_WHEN: // ,
		top.endTerm()
	case pg_query.Token_ASCII_59: // ;
		g.closeCases()
		*g.top() = scope{}
	default:
		top.operators++
	}
}

func (g *gauge) close() {
	if len(g.scopes) == 1 {
		return
	}
	depth := g.top().depth() + 1
	g.scopes = g.scopes[:len(g.scopes)-1]
	g.top().inner = max(g.top().inner, depth)
}

// closeCases ends the scopes opened by a CASE that turned out to be a column's label.
func (g *gauge) closeCases() {
	for g.top().isCase {
		g.close()
	}
}

// maxRescanned is about half a second of the scanner's time, which nothing can interrupt.
const maxRescanned = 100_000_000

// slowToScan bounds how much the scanner would read again. In a run of operator characters such
// as +-+- or /**//**/, it reads to the run's end for every sign or comment that it splits off.
func slowToScan(sql string) bool {
	rescanned, splits := 0, 0
	for i := range len(sql) {
		switch {
		case sql[i] == '+' || strings.HasPrefix(sql[i:], "/*"):
			splits++
		case splits > 0 && strings.IndexByte("-*/<>=~!@#%^&|`?", sql[i]) < 0:
			splits = 0
		}
		if rescanned += splits; rescanned > maxRescanned {
			return true
		}
	}
	return false
}
