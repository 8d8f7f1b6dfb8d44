package hot

import (
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// GroupByCodes has aggregates over at least minRows group by the codes of their text keys, where those come from a scan
// that is all hot, and look the texts up once for each group. DuckDB groups by a single text as fast by itself.
//
//	SELECT a, b, sum(n) FROM t GROUP BY a, b   →   SELECT word(ka), word(kb), s FROM (SELECT ka, kb, sum(n) AS s FROM t GROUP BY ka, kb)
func (r *Reader) GroupByCodes(rel tree.Rel, requestOf func(*tree.Scan) scan.Request, minRows int64) tree.Rel {
	if !slices.ContainsFunc(tree.Find[*tree.Aggregate](rel), func(agg *tree.Aggregate) bool { return textKeys(agg) != nil }) {
		return rel
	}
	g := &grouper{Reader: r, requestOf: requestOf, minRows: minRows}
	return g.rel(rel)
}

// CodedRelation is Relation for a scan that GroupByCodes has made, and returns "" for any other.
func (r *Reader) CodedRelation(s *tree.Scan, counts bool) string {
	for _, c := range s.Columns {
		if coded := r.coded[c]; coded != nil {
			if counts {
				r.note(coded.request, coded.runs)
			}
			return coded.sql
		}
	}
	return ""
}

type codedScan struct {
	request scan.Request
	runs    []run
	sql     string
}

type grouper struct {
	*Reader
	requestOf func(*tree.Scan) scan.Request
	minRows   int64
}

// code is a column that holds the codes of a text column.
type code struct {
	text, column *tree.Column
	words        *dictionary
}

func textKeys(agg *tree.Aggregate) (texts []*tree.Column) {
	for _, key := range agg.Keys {
		if c := tree.SameValue(key.Expr); len(agg.Keys) > 1 && c != nil && c.Of.Supported() && c.Of.Storage().Kind == vector.Text {
			texts = append(texts, c)
		}
	}
	return texts
}

func scannedRows(rel tree.Rel) (rows int64) {
	for _, s := range tree.Find[*tree.Scan](rel) {
		rows += catalog.RowsOf(s.Pieces)
	}
	return rows
}

func (g *grouper) rel(rel tree.Rel) tree.Rel {
	rel = tree.MapChildren(rel, g.rel)
	agg, ok := rel.(*tree.Aggregate)
	if !ok || textKeys(agg) == nil || scannedRows(agg) < g.minRows {
		return rel
	}
	in, codes := g.withCodes(agg.In, textKeys(agg))
	if codes == nil {
		return rel
	}
	grouped := &tree.Aggregate{In: in, Keys: slices.Clone(agg.Keys), Sets: agg.Sets, Funcs: agg.Funcs}
	outputs := tree.Pass(agg.Outputs())
	for i, key := range agg.Keys {
		if at := slices.IndexFunc(codes, func(c code) bool { return c.text == tree.SameValue(key.Expr) }); at >= 0 {
			grouped.Keys[i] = tree.Define("", codes[at].column)
			outputs[i].Expr = tree.Raw(codes[at].words.decoding(), key.Column.Of, grouped.Keys[i].Column)
		}
	}
	return &tree.Project{In: grouped, Items: outputs}
}

// withCodes returns a relation that also has the codes of as many of the texts as it can.
func (g *grouper) withCodes(rel tree.Rel, texts []*tree.Column) (_ tree.Rel, codes []code) {
	switch rel := rel.(type) {
	case *tree.Scan:
		return g.scan(rel, texts)
	case *tree.Project:
		return g.project(rel, texts)
	case *tree.SetOp:
		return g.union(rel, texts)
	case *tree.Filter, *tree.Join, *tree.OuterJoin:
		wider := tree.Mapper{Rel: func(in tree.Rel) tree.Rel {
			in, own := g.withCodes(in, texts)
			codes = append(codes, own...)
			return in
		}}.Map(rel)
		return wider, codes
	}
	return rel, nil
}

func (g *grouper) project(p *tree.Project, texts []*tree.Column) (_ tree.Rel, codes []code) {
	renamed, _ := tree.Partition(p.Items, func(item tree.Item) bool {
		return slices.Contains(texts, item.Column) && tree.SameValue(item.Expr) != nil
	})
	in, below := g.withCodes(p.In, tree.Each(renamed, func(item tree.Item) *tree.Column { return tree.SameValue(item.Expr) }))
	wider := &tree.Project{In: in, Items: slices.Clip(p.Items)}
	for _, c := range below {
		wider.Items = append(wider.Items, tree.Item{Column: c.column, Expr: c.column})
		for _, item := range renamed {
			if tree.SameValue(item.Expr) == c.text {
				codes = append(codes, code{item.Column, c.column, c.words})
			}
		}
	}
	return wider, codes
}

// union needs the same dictionaries in all inputs, as the scans have that pruning makes of one.
func (g *grouper) union(u *tree.SetOp, texts []*tree.Column) (_ tree.Rel, codes []code) {
	if u.Op != tree.UnionAll {
		return u, nil
	}
	places, _ := tree.Partition(tree.Indexes(len(u.Columns)), func(i int) bool { return slices.Contains(texts, u.Columns[i]) })
	wider := &tree.SetOp{Op: u.Op, Columns: slices.Clone(u.Columns)}
	for i, in := range u.Inputs {
		outputs := slices.Clone(in.Outputs())
		in, found := g.withCodes(in, tree.Each(places, func(place int) *tree.Column { return outputs[place] }))
		for n, place := range places {
			at := slices.IndexFunc(found, func(c code) bool { return c.text == outputs[place] })
			if at < 0 || i > 0 && found[at].words != codes[n].words {
				return u, nil
			}
			if i == 0 {
				codes = append(codes, code{u.Columns[place], tree.Fresh(found[at].column), found[at].words})
				wider.Columns = append(wider.Columns, codes[n].column)
			}
			outputs = append(outputs, found[at].column)
		}
		wider.Inputs = append(wider.Inputs, tree.Select(in, outputs))
	}
	return wider, codes
}

// scan adds columns before that of the piece, which must stay last.
func (g *grouper) scan(s *tree.Scan, texts []*tree.Column) (_ tree.Rel, codes []code) {
	if !tree.SetOf(s.Columns).HasAny(texts) {
		return s, nil
	}
	request := g.requestOf(s)
	d, runs := g.runs(request)
	if d == nil || slices.ContainsFunc(runs, func(r run) bool { return !r.isHot() }) {
		return s, nil
	}
	var coded []int
	for i, place := range request.Columns {
		if words := g.store.wordsOf(d, place); words != nil && slices.Contains(texts, s.Columns[i]) {
			coded, codes = append(coded, place), append(codes, code{s.Columns[i], &tree.Column{Of: pgtypes.Of(pgtypes.Int2)}, words})
		}
	}
	sql := strings.Join(tree.Each(runs, func(r run) string { return d.relation(request, r, coded) }), " UNION ALL ")
	columns := tree.Each(codes, func(c code) *tree.Column { return c.column })
	if g.coded == nil {
		g.coded = map[*tree.Column]*codedScan{}
	}
	for _, c := range columns {
		g.coded[c] = &codedScan{request, runs, sql}
	}
	wider, end := *s, len(request.Columns)
	wider.Columns = slices.Insert(slices.Clone(s.Columns), end, columns...)
	wider.Indexes = slices.Insert(slices.Clone(s.Indexes), end, coded...)
	return &wider, codes
}

// wordsOf returns a column's dictionary if every row that has been loaded has a code, and otherwise nil.
func (s *Store) wordsOf(d *decoded, column int) *dictionary {
	s.mu.Lock()
	defer s.mu.Unlock()
	words := d.columns[column].words
	if _, complete := words.size(); !complete {
		return nil
	}
	return words
}
