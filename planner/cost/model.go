package cost

import (
	"math"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Model estimates the relations of one query. It is not safe for concurrent use.
type Model struct {
	*Params
	// Threads is how many cores share the work.
	Threads  float64
	Snapshot func(*catalog.Table) *catalog.Snapshot

	estimates map[tree.Rel]Estimate
	values    map[*tree.Column]values
	stored    map[storedKey]storedColumn
	// steps holds the rows of the steps that are planned or computed.
	steps map[*tree.Shared]float64
	// charged holds the CTEs whose work has been counted, which goes to their first reader.
	charged map[*tree.Shared]bool
}

// Estimate describes a relation.
type Estimate struct {
	Rows float64
	// Width is the bytes of a row.
	Width float64
	// Work is the time of one core for all of it, its inputs included and steps left out.
	Work float64
}

// New returns a model. A scan whose Pieces are nil is taken to read its whole snapshot.
func New(params *Params, threads int, snapshot func(*catalog.Table) *catalog.Snapshot) *Model {
	return &Model{
		Params: params, Threads: float64(threads), Snapshot: snapshot,
		estimates: map[tree.Rel]Estimate{}, values: map[*tree.Column]values{},
		stored: map[storedKey]storedColumn{}, steps: map[*tree.Shared]float64{}, charged: map[*tree.Shared]bool{},
	}
}

// SetRows tells the model how many rows a step has.
func (m *Model) SetRows(step *tree.Shared, rows float64) { m.steps[step] = rows }

// Estimate describes a relation.
func (m *Model) Estimate(r tree.Rel) Estimate {
	e, known := m.estimates[r]
	if !known {
		e = m.operator(r)
		e.Width = m.Width(r.Outputs())
		m.estimates[r] = e
	}
	return e
}

// Width estimates the bytes of a row of the given columns.
func (m *Model) Width(columns []*tree.Column) (bytes float64) {
	for _, c := range columns {
		bytes += m.width(c.Of)
	}
	return bytes
}

// Holding is the work of a hash table with so many rows of a width.
func (m *Model) Holding(rows, width float64) float64 { return rows * (m.Group + width*m.CopiedByte) }

// Sorting is the work of putting rows in order.
func (m *Model) Sorting(rows float64) float64 { return rows * math.Log2(rows+2) * m.Comparison }

func (m *Model) operator(r tree.Rel) Estimate {
	switch r := r.(type) {
	case *tree.Scan:
		return m.scan(r)
	case *tree.Values:
		return Estimate{Rows: float64(len(r.Rows))}
	case *tree.Series:
		return Estimate{Rows: m.UnknownRows}
	case *tree.Read:
		return m.read(r)
	case *tree.Filter:
		return m.filter(m.Estimate(r.In), r.Where)
	case *tree.Project:
		return m.project(r)
	case *tree.Join:
		return m.join(r.Inputs, r.On)
	case *tree.OuterJoin:
		e := m.join([]tree.Rel{r.Left, r.Right}, r.On)
		e.Rows = max(e.Rows, m.Estimate(r.Left).Rows)
		return e
	case *tree.Aggregate:
		return m.aggregate(r)
	case *tree.Sort:
		return m.sort(r)
	case *tree.SetOp, *tree.Recursion:
		return m.union(r)
	}
	e := m.Estimate(tree.Inputs(r)[0])
	e.Work += m.evaluating(e.Rows, tree.OwnExprs(r)...)
	switch r := r.(type) {
	case *tree.Unnest:
		e.Rows = min(e.Rows*m.UnknownRows, math.MaxInt64)
	case *tree.DistinctOn:
		groups := Drawn(m.Distinct(r.On...).Count, e.Rows)
		e.Work += e.Rows*m.HashedValue*float64(len(r.On)) + m.Holding(groups, e.Width)
		e.Rows = groups
	case *tree.Window:
		e.Work += m.Sorting(e.Rows)
	}
	return e
}

func (m *Model) scan(s *tree.Scan) Estimate {
	snapshot := m.Snapshot(s.Table)
	pieces, rows := len(snapshot.Pieces), float64(snapshot.Rows)
	if s.Pieces != nil {
		pieces, rows = len(s.Pieces), float64(catalog.RowsOf(s.Pieces))
	}
	e := Estimate{Rows: rows, Work: float64(pieces) * (m.ListedFile + m.OpenedFile)}
	for i, c := range s.Columns {
		if s.Indexes[i] == tree.PieceIndex {
			m.values[c] = values{Count: Count{Count: float64(pieces)}}
			continue
		}
		e.Work += rows * m.decoding(snapshot, s.Indexes[i])
		m.values[c] = m.storedColumn(snapshot, s.Indexes[i]).within(rows, float64(snapshot.Rows))
	}
	return m.filter(e, s.Where)
}

// decoding is the work of reading one value of a column.
func (m *Model) decoding(snapshot *catalog.Snapshot, column int) float64 {
	perByte := m.Byte
	if snapshot.FetchBytes > 0 {
		perByte += m.FetchedByte
	}
	return m.Value + m.storedColumn(snapshot, column).bytesPerRow*perByte
}

func (m *Model) read(r *tree.Read) Estimate {
	if r.Source.Rel == nil {
		return Estimate{Rows: m.UnknownRows}
	}
	source := m.Estimate(r.Source.Rel)
	rows, known := m.steps[r.Source]
	if !known {
		rows = source.Rows
	}
	outputs := r.Source.Rel.Outputs()
	for i, c := range r.Columns {
		m.values[c] = m.valuesOf(outputs[r.Indexes[i]])
	}
	e := Estimate{Rows: rows, Work: rows * m.Width(r.Columns) * m.CopiedByte}
	if !r.Source.Step && !m.charged[r.Source] {
		m.charged[r.Source] = true
		e.Work += source.Work
	}
	return e
}

// filter applies each conjunct to the rows that those before it have left.
func (m *Model) filter(e Estimate, conjuncts []tree.Expr) Estimate {
	for _, conjunct := range conjuncts {
		e.Work += m.evaluating(e.Rows, conjunct)
		e.Rows *= m.selectivity(conjunct)
	}
	return e
}

func (m *Model) project(r *tree.Project) Estimate {
	e := m.Estimate(r.In)
	m.define(r.Items)
	e.Work += m.evaluating(e.Rows, tree.OwnExprs(r)...)
	return e
}

func (m *Model) define(items []tree.Item) {
	for _, item := range items {
		m.values[item.Column] = m.valuesOf(item.Expr)
	}
}

// join takes the largest input to look up its rows in hash tables of the others.
func (m *Model) join(inputs []tree.Rel, on []tree.Expr) Estimate {
	estimates := tree.Each(inputs, m.Estimate)
	slices.SortFunc(estimates, func(a, b Estimate) int { return int(math.Copysign(1, b.Rows-a.Rows)) })
	e := estimates[0]
	probes := e.Rows
	for _, other := range estimates[1:] {
		e.Rows = min(e.Rows*other.Rows, math.MaxInt64)
		e.Work += other.Work + m.Holding(other.Rows, other.Width) + probes*m.HashedValue
	}
	for _, conjunct := range on {
		e.Rows *= m.selectivity(conjunct)
	}
	e.Work += m.evaluating(probes, on...)
	return e
}

func (m *Model) aggregate(r *tree.Aggregate) Estimate {
	e := m.Estimate(r.In)
	m.define(r.Keys)
	groups := m.Groups(r, e.Rows).Count
	perRow := float64(len(r.Keys))*m.HashedValue + float64(len(r.Funcs))*m.AggregatedValue
	// DuckDB groups by a lone column once for each entry of its dictionary.
	if len(r.Keys) != 1 || !readsDictionary(r) {
		perRow += textKeys(r) * m.HashedText
	}
	e.Work += m.evaluating(e.Rows, tree.OwnExprs(r)...) + e.Rows*perRow*float64(max(1, len(r.Sets))) + m.Holding(groups, m.Width(r.Outputs()))
	e.Rows = groups
	return e
}

func textKeys(r *tree.Aggregate) (count float64) {
	for _, key := range r.Keys {
		if isVariable(key.Expr) {
			count++
		}
	}
	return count
}

func readsDictionary(r *tree.Aggregate) bool {
	_, scans := r.In.(*tree.Scan)
	_, plain := r.Keys[0].Expr.(*tree.Column)
	return scans && plain
}

// Regrouping is what it adds to have an aggregate that the query did not ask for: its threads' groups must be brought together.
func (m *Model) Regrouping(r *tree.Aggregate) float64 {
	return m.Estimate(r).Rows * (m.Group + textKeys(r)*m.TextGroup)
}

func (m *Model) sort(r *tree.Sort) Estimate {
	e := m.Estimate(r.In)
	kept := e.Rows
	if limit, ok := r.Limit.(*tree.Const); ok && !limit.IsNull() {
		kept = min(kept, float64(limit.Int()))
	}
	if len(r.Keys) > 0 {
		e.Work += m.evaluating(e.Rows, tree.KeyExprs(r.Keys)...) + e.Rows*m.Light + m.Sorting(kept)
	}
	e.Rows = kept
	return e
}

func (m *Model) union(r tree.Rel) (e Estimate) {
	for _, in := range tree.Inputs(r) {
		part := m.Estimate(in)
		e.Rows, e.Work = e.Rows+part.Rows, e.Work+part.Work
	}
	return e
}

// evaluating is the work of expressions over so many rows. DuckDB makes a join of a subquery, which so runs once.
func (m *Model) evaluating(rows float64, exprs ...tree.Expr) (work float64) {
	for _, e := range exprs {
		switch e := e.(type) {
		case *tree.Call:
			if tree.Uniform(e) {
				continue
			}
			work += m.evaluating(rows, e.Args...)
			work += rows * m.calling(e)
		case *tree.Lambda:
			work += m.evaluating(rows, e.Body)
		case *tree.Subquery:
			inner := m.Estimate(e.Rel)
			work += inner.Work + m.Holding(inner.Rows, inner.Width) + rows*m.HashedValue
		}
	}
	return work
}

// calling is the work of one call, apart from its arguments.
func (m *Model) calling(call *tree.Call) float64 {
	if call.Form == tree.Identity {
		return 0
	}
	work := [...]float64{tree.Light: m.Light, tree.Moderate: m.Moderate, tree.Heavy: m.Heavy}[call.Effort]
	if call.Effort != tree.Light && slices.ContainsFunc(call.Args, func(arg tree.Expr) bool { return isVariable(arg) && !tree.Uniform(arg) }) {
		return work * m.TextFactor
	}
	return work
}

// isVariable reports whether the values of e are strings or lists.
func isVariable(e tree.Expr) bool {
	return e.Type().Supported() && e.Type().Storage().Kind >= vector.Text
}

func (m *Model) selectivity(e tree.Expr) float64 {
	call, ok := e.(*tree.Call)
	if !ok {
		return min(1, m.OtherSelectivity)
	}
	share := m.OtherSelectivity
	switch call.Name {
	case tree.OpAnd:
		share = 1
		for _, arg := range call.Args {
			share *= m.selectivity(arg)
		}
	case tree.OpOr:
		share = 0
		for _, arg := range call.Args {
			share += m.selectivity(arg)
		}
	case tree.OpNot:
		share = 1 - m.selectivity(call.Args[0])
	case tree.OpIsNotNull, "<>":
		share = 1
	case tree.OpIn:
		share = float64(len(call.Args)-1) / m.Distinct(call.Args[0]).Count
	case "=":
		share = 1 / m.equated(call.Args[0], call.Args[1])
	case "<", "<=", ">", ">=":
		// Pruning has applied a range of a clustered column, to all but the pieces at its edges.
		if share = m.RangeSelectivity; m.valuesOf(call.Args[0]).clustered || m.valuesOf(call.Args[1]).clustered {
			share = 1
		}
	}
	return min(1, share)
}

// equated is the number of values among which an equality picks one. Where one side's are only
// guessed, the other's are taken, as if the two were a key and a foreign key.
func (m *Model) equated(a, b tree.Expr) float64 {
	x, y := m.Distinct(a), m.Distinct(b)
	if x.Count > 1 && y.Count > 1 && (x.Guessed || y.Guessed) {
		return min(x.Count, y.Count)
	}
	return max(x.Count, y.Count)
}
