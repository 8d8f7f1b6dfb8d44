package reuse

import (
	"encoding/gob"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

// Definition describes a summary apart from any query: partial aggregates of a source's rows that pass
// some filters, by some keys. It is plain data, whose columns are told by their names.
type Definition struct {
	Source Hash
	// Tables names those of the source, the driver first.
	Tables        []catalog.Name
	Filters, Keys []Term
	Measures      []Measure
}

// Measure is a partial aggregate of a summary.
type Measure struct {
	Hash Hash
	Func tree.Func
}

func init() {
	for _, kind := range []tree.Expr{&tree.Column{}, &tree.Const{}, &tree.Call{}} {
		gob.Register(kind)
	}
}

func hashes(terms []Term) []Hash { return tree.Each(terms, func(t Term) Hash { return t.Hash }) }

// Columns says what each column of its partials holds.
func (d *Definition) Columns() []Hash {
	return append(hashes(d.Keys), tree.Each(d.Measures, func(m Measure) Hash { return m.Hash })...)
}

// Key is the Signature's Key of the stage that computes it, given that Signature's Data.
func (d *Definition) Key(data Hash) Hash {
	return keyOf(d.Source, data, hashes(d.Filters), groupedBy(hashes(d.Keys), nil))
}

// ID tells it from any other definition.
func (d *Definition) ID() Hash { return Sum("whole", d.Key(Hash{}), SumSet("columns", d.Columns()...)) }

// KeyColumns names the columns that its keys are made of.
func (d *Definition) KeyColumns() (names []string) {
	for _, key := range d.Keys {
		for _, c := range tree.Uses(key.Expr) {
			if name := ColumnName(c); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// ColumnName returns the name in its table of a column of a definition.
func ColumnName(c *tree.Column) string {
	_, name, _ := strings.Cut(c.Name, " ")
	return name
}

// detach copies an expression with columns whose names say which scan of the source has them. It returns
// nil for one that a definition cannot hold.
func (s *Signature) detach(e tree.Expr) tree.Expr {
	if tree.IsVolatile(e) || tree.Contains(func(e tree.Expr) bool {
		switch e.(type) {
		case *tree.Column, *tree.Const, *tree.Call:
			return false
		}
		return true
	}, e) {
		return nil
	}
	detached := map[*tree.Column]tree.Expr{}
	for _, c := range tree.Uses(e) {
		detached[c] = &tree.Column{Name: s.hasher.homes[c], Of: c.Of}
	}
	return tree.Substitute(e, detached)
}

// terms detaches expressions, and reports whether all could be.
func (s *Signature) terms(exprs []tree.Expr) ([]Term, bool) {
	terms := tree.Each(exprs, func(e tree.Expr) Term { return Term{Hash: s.hashOf(e), Expr: s.detach(e), Repeatable: true} })
	return terms, !slices.ContainsFunc(terms, func(t Term) bool { return t.Expr == nil })
}

func (s *Signature) measures(funcs []tree.Func) (measures []Measure, ok bool) {
	ok = true
	detach := tree.Mapper{Expr: func(e tree.Expr) tree.Expr {
		detached := s.detach(e)
		ok = ok && detached != nil
		return detached
	}}
	for _, f := range funcs {
		f.Column = nil
		measures = append(measures, Measure{s.hasher.measure(f, nil), detach.Func(f)})
	}
	return measures, ok
}

func (s *Signature) tables() []catalog.Name {
	scans, others := tree.Partition(tree.Find[*tree.Scan](s.joins()), func(scan *tree.Scan) bool { return scan == s.hasher.driver })
	return tree.Each(append(scans, others...), func(scan *tree.Scan) catalog.Name {
		return catalog.Name{Schema: scan.Table.Schema, Name: scan.Table.Name}
	})
}

func (s *Signature) joins() tree.Rel { return s.flat.In.(*tree.Filter).In }

// Definition returns that of the stage's own summary, for pieces that need the given conjuncts. It is nil if there can be none.
func (s *Signature) Definition(needs func(conjunct int) bool) *Definition {
	if !s.Derives() {
		return nil
	}
	var applied []tree.Expr
	for i, filter := range s.Filters {
		if i >= s.own || needs(i) {
			applied = append(applied, filter.Expr)
		}
	}
	filters, filtersOK := s.terms(applied)
	keys, keysOK := s.terms(keyExprs(s.flat))
	measures, measuresOK := s.measures(s.flat.Funcs)
	if !filtersOK || !keysOK || !measuresOK {
		return nil
	}
	return &Definition{Source: s.Source, Tables: s.tables(), Filters: filters, Keys: keys, Measures: measures}
}

func keyExprs(agg *tree.Aggregate) []tree.Expr {
	return tree.Each(agg.Keys, func(key tree.Item) tree.Expr { return key.Expr })
}

// Compute returns the aggregate that computes a definition of the stage's source, with its driver marked. It
// returns nil if the tables no longer have its columns. Its filters stay above the driver, so every piece has one key.
func (s *Signature) Compute(d *Definition) *tree.Aggregate {
	scans := map[string]*tree.Scan{}
	var copyScans func(tree.Rel) tree.Rel
	copyScans = func(r tree.Rel) tree.Rel {
		scan, ok := r.(*tree.Scan)
		if !ok {
			return tree.Mapper{Rel: copyScans}.Map(r)
		}
		copied := &tree.Scan{Table: scan.Table, Columns: slices.Clone(scan.Columns), Indexes: slices.Clone(scan.Indexes), Driver: scan == s.hasher.driver}
		scans[s.hasher.scans[scan].String()] = copied
		return copied
	}
	joins, failed := copyScans(s.joins()), false
	attach := func(e tree.Expr) tree.Expr {
		return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
			c, ok := e.(*tree.Column)
			if !ok {
				return nil
			}
			home, name, _ := strings.Cut(c.Name, " ")
			attached := columnOf(scans[home], name)
			if attached == nil || attached.Of.OID != c.Of.OID || attached.Of.Storage().String() != c.Of.Storage().String() {
				failed = true
				return c
			}
			return attached
		})
	}
	filters := tree.Each(d.Filters, func(t Term) tree.Expr { return attach(t.Expr) })
	agg := &tree.Aggregate{In: tree.Where(joins, filters)}
	if join, ok := joins.(*tree.Join); ok {
		join.On, agg.In = filters, join // or it would be priced as a cross product
	}
	for _, key := range d.Keys {
		agg.Keys = append(agg.Keys, tree.Define("", attach(key.Expr)))
	}
	for _, measure := range d.Measures {
		f := tree.Mapper{Expr: attach}.Func(measure.Func)
		f.Column = &tree.Column{Name: f.Name}
		agg.Funcs = append(agg.Funcs, f)
	}
	if failed {
		return nil
	}
	return agg
}

// columnOf has a scan read a column of its table, if it does not yet. It returns nil if there is none of that name.
func columnOf(scan *tree.Scan, name string) *tree.Column {
	if scan == nil {
		return nil
	}
	index := slices.IndexFunc(scan.Table.Columns, func(c catalog.Column) bool { return c.Name == name })
	if index < 0 {
		return nil
	}
	if !slices.Contains(scan.Indexes, index) {
		scan.Indexes = append(scan.Indexes, index)
		scan.Columns = append(scan.Columns, &tree.Column{Name: name, Of: scan.Table.Columns[index].Type})
	}
	return scan.Columns[slices.Index(scan.Indexes, index)]
}
