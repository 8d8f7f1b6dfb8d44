package reuse

import (
	"fmt"
	"slices"
	"strconv"

	"splitql-proxy/planner/print"
	"splitql-proxy/planner/tree"
)

// hasher hashes the parts of one stage. A column's hash is that of what it holds, so projections vanish.
type hasher struct {
	Inputs
	driver  *tree.Scan
	columns map[*tree.Column]Hash
	// occurrences tells apart relations that are written alike, such as the two sides of a self-join.
	occurrences map[Hash]int
	// data identifies the rows of each table that the source scans beside the driver.
	data    []Hash
	sources map[*tree.Shared]Term
	// scans holds the hash of each of the source's scans, and homes that of each of their columns with its name.
	scans   map[*tree.Scan]Hash
	homes   map[*tree.Column]string
	lambdas int
	// varies is set once something has been hashed that is volatile or has no identity.
	varies bool
}

func (h *hasher) occurrence(of Hash) Hash {
	h.occurrences[of]++
	return Sum(strconv.Itoa(h.occurrences[of]), of)
}

// source hashes a relation without the conjuncts that could as well be applied to its result, which it adds to lifted.
func (h *hasher) source(r tree.Rel, lifted *[]tree.Expr) Hash {
	switch r := r.(type) {
	case *tree.Scan:
		if r != h.driver {
			*lifted = append(*lifted, r.Where...)
		}
		return h.scan(r)
	case *tree.Filter:
		*lifted = append(*lifted, r.Where...)
		return h.source(r.In, lifted)
	case *tree.Project:
		in := h.source(r.In, lifted)
		for _, item := range r.Items {
			h.columns[item.Column] = h.expr(item.Expr)
		}
		return in
	case *tree.Join:
		*lifted = append(*lifted, r.On...)
		return SumSet("join", tree.Each(r.Inputs, func(in tree.Rel) Hash { return h.source(in, lifted) })...)
	case *tree.OuterJoin:
		if !r.Full {
			return h.leftJoin(r, lifted)
		}
	case *tree.Unnest:
		in := h.source(r.In, lifted)
		lists := tree.Each(r.Lists, func(list tree.Item) Hash { return h.expr(list.Expr) })
		unnest := Sum("unnest", in, Sum("lists", lists...))
		for i, list := range r.Lists {
			h.columns[list.Column] = Sum(strconv.Itoa(i), unnest)
		}
		h.columns[r.Ordinal] = Sum("ordinal", unnest)
		return unnest
	}
	whole := h.occurrence(h.printed(r))
	for i, c := range r.Outputs() {
		h.columns[c] = Sum(strconv.Itoa(i), whole)
	}
	return whole
}

func (h *hasher) scan(s *tree.Scan) Hash {
	table := h.occurrence(Sum(fmt.Sprintf("%q.%q", s.Table.Schema, s.Table.Name)))
	for i, c := range s.Columns {
		h.columns[c] = Sum(h.column(s, i), table)
		h.homes[c] = table.String() + " " + s.Table.Columns[s.Indexes[i]].Name
	}
	h.scans[s] = table
	if s == h.driver {
		return Sum("driver", table)
	}
	h.data = append(h.data, Sum("rows", table, h.rows(s)))
	return table
}

// column describes the i-th column of a scan, and where the files have it.
func (h *hasher) column(s *tree.Scan, i int) string {
	column := s.Table.Columns[s.Indexes[i]]
	text := fmt.Sprintf("%q %d %s", column.Name, column.Type.OID, column.Type.Storage())
	if origins := h.Snapshot(s.Table).Origins; origins != nil {
		text += fmt.Sprintf(" %#v", origins[s.Indexes[i]])
	}
	return text
}

func (h *hasher) rows(s *tree.Scan) Hash {
	snapshot := h.Snapshot(s.Table)
	h.varies = h.varies || snapshot.Memory != nil || snapshot.Remote != nil
	if h.Step == nil {
		return Hash{}
	}
	return SumPieces(snapshot.Pieces)
}

// leftJoin lifts nothing out of the right side, where a conjunct makes NULLs of the rows that fail it.
func (h *hasher) leftJoin(r *tree.OuterJoin, lifted *[]tree.Expr) Hash {
	left, on := h.source(r.Left, lifted), slices.Clone(r.On)
	right := h.source(r.Right, &on)
	join := Sum("left join", left, right, SumSet("on", h.exprs(on)...))
	for _, c := range r.Right.Outputs() {
		h.columns[c] = Sum("nullable", h.columns[c], join)
	}
	return join
}

// printed hashes any relation by its SQL.
func (h *hasher) printed(r tree.Rel) Hash {
	h.varies = h.varies || tree.HasVolatile(r)
	outer := map[*tree.Column]tree.Expr{}
	for _, c := range tree.Correlations(r) {
		outer[c] = tree.Raw("outer "+h.columns[c].String(), c.Of)
	}
	sources := map[*tree.Shared]string{}
	for _, read := range tree.Find[*tree.Read](r) {
		if read.Source.Rel != nil {
			sources[read.Source] = h.shared(read.Source).String()
		}
	}
	return Sum(print.Query(tree.SubstituteIn(r, outer), print.Sources{Computed: sources, Scan: func(s *tree.Scan) string {
		text := fmt.Sprintf("%q.%q %s", s.Table.Schema, s.Table.Name, h.rows(s))
		for i := range s.Columns {
			text += " " + h.column(s, i)
		}
		return text
	}}))
}

// shared hashes a step by its rows if those are asked for, and a CTE by its query.
func (h *hasher) shared(source *tree.Shared) Hash {
	known, seen := h.sources[source]
	if !seen {
		before := h.varies
		h.varies = false
		if h.Step != nil && source.Step {
			known.Hash, known.Repeatable = h.Step(source)
		} else {
			known.Hash = h.printed(source.Rel)
			known.Repeatable = !h.varies
		}
		h.sources[source], h.varies = known, before
	}
	h.varies = h.varies || !known.Repeatable
	return known.Hash
}

func (h *hasher) term(e tree.Expr) Term {
	h.varies = false
	hash := h.expr(e)
	return Term{Hash: hash, Expr: e, Repeatable: !h.varies}
}

func (h *hasher) exprs(exprs []tree.Expr) []Hash { return tree.Each(exprs, h.expr) }

func (h *hasher) expr(e tree.Expr) Hash {
	switch e := e.(type) {
	case *tree.Column:
		return h.columns[e]
	case *tree.Const:
		return Sum(fmt.Sprint("constant ", e.Type().OID, " ", e.SQL()))
	case *tree.Call:
		return h.call(e)
	case *tree.Lambda:
		h.lambdas++
		defer func() { h.lambdas-- }()
		h.columns[e.Element] = Sum(fmt.Sprint("element ", h.lambdas))
		return Sum("lambda", h.expr(e.Body))
	case *tree.Subquery:
		return Sum(fmt.Sprint("subquery ", e.Kind), h.printed(e.Rel), h.expr(e.Test))
	}
	return Hash{}
}

func (h *hasher) call(call *tree.Call) Hash {
	h.varies = h.varies || call.Volatile
	if call.Form == tree.Identity {
		return h.expr(call.Args[0])
	}
	label, args := fmt.Sprint("call ", call.Of.OID, " ", call.SQL), h.exprs(call.Args)
	switch {
	case call.Name == tree.OpAnd, call.Name == tree.OpOr, call.IsNative("="), call.IsNative("<>"):
		slices.SortFunc(args, Hash.Compare)
	case call.Name == tree.OpIn:
		slices.SortFunc(args[1:], Hash.Compare)
	}
	return Sum(label, args...)
}

func (h *hasher) order(keys []tree.SortKey) Hash {
	return Sum("order", tree.Each(keys, func(key tree.SortKey) Hash {
		return Sum(fmt.Sprint(key.Descending, key.NullsFirst), h.expr(key.Expr))
	})...)
}
