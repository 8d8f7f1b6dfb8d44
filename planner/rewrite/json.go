package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// parseOnce takes all the fields that an operator and the filter below it want of a JSON text in one pass.
//
//	SELECT body::jsonb ->> 'a' FROM t WHERE id > 5 AND body::jsonb ->> 'b' = 'x'
//	SELECT fields[1] FROM (SELECT <a and b of body> AS fields FROM t WHERE id > 5) WHERE fields[2] = 'x'
//
// That pass fails on no text. Where it gives up, the original call is made, and fails only if the row gets that far.
func parseOnce(r tree.Rel) tree.Rel {
	switch r.(type) {
	case *tree.Project, *tree.Aggregate:
	default:
		return r
	}
	in, conjuncts := withoutConjuncts(tree.Inputs(r)[0])
	var documents []*parsedColumn
	for _, e := range slices.Concat(tree.OwnExprs(r), conjuncts) {
		tree.Rewrite(e, func(e tree.Expr) tree.Expr { documents = noteField(documents, e); return nil })
	}
	if documents = slices.DeleteFunc(documents, func(d *parsedColumn) bool { return !d.pays() || !slices.Contains(in.Outputs(), d.text) }); len(documents) == 0 {
		return r
	}
	picked := func(e tree.Expr) tree.Expr {
		return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
			for _, d := range documents {
				if place, found := d.places[e]; found {
					return tree.Raw("CASE WHEN $1 IS NULL THEN $2 ELSE list_extract($1, "+strconv.Itoa(place+1)+") END", e.Type(), d.fields, e)
				}
			}
			return nil
		})
	}
	// The conjuncts keep their order, as one may guard the next.
	first := slices.IndexFunc(conjuncts, func(e tree.Expr) bool { return picked(e) != e })
	if first < 0 {
		first = len(conjuncts)
	}
	late, early := tree.Partition(conjuncts[first:], func(e tree.Expr) bool {
		return picked(e) != e || tree.Contains(tree.IsFallible, e) || tree.IsVolatile(e)
	})
	items := tree.Each(documents, func(d *parsedColumn) tree.Item {
		return tree.Item{Column: d.fields, Expr: dialect.Describe(tree.Raw(dialect.PickFields(d.picks), d.fields.Of, d.text))}
	})
	in = tree.Where(tree.Extend(withConjuncts(in, slices.Concat(conjuncts[:first], early)), items), tree.Each(late, picked))
	return tree.Mapper{Rel: func(tree.Rel) tree.Rel { return in }, Expr: picked}.Map(r)
}

func withoutConjuncts(r tree.Rel) (tree.Rel, []tree.Expr) {
	switch r := r.(type) {
	case *tree.Filter:
		return r.In, r.Where
	case *tree.Scan:
		bare := *r
		bare.Where = nil
		return &bare, r.Where
	}
	return r, nil
}

func withConjuncts(r tree.Rel, conjuncts []tree.Expr) tree.Rel {
	if scan, ok := r.(*tree.Scan); ok && scan.Where == nil {
		filtered := *scan
		filtered.Where = conjuncts
		return &filtered
	}
	return tree.Where(r, conjuncts)
}

// parsedColumn is what is taken of one column as one type.
type parsedColumn struct {
	text, fields *tree.Column
	picks        functions.JSONPicks
	// places holds each call's place among the fields.
	places map[tree.Expr]int
}

// pays is also true of one field of a text, since the document need not go back to DuckDB in between.
func (d *parsedColumn) pays() bool { return len(d.places) > 1 || d.picks.Parses != 0 }

// noteField adds e to the documents if it takes a field of one.
func noteField(documents []*parsedColumn, e tree.Expr) []*parsedColumn {
	call, ok := e.(*tree.Call)
	if !ok || len(call.Args) != 2 || !slices.Contains([]string{"->", "->>", "#>", "#>>"}, call.Name) {
		return documents
	}
	var parses pgtypes.OID
	operand := call.Args[0]
	if cast, ok := operand.(*tree.Call); ok && cast.Name == tree.OpCast && slices.Contains([]pgtypes.OID{pgtypes.Text, pgtypes.Varchar}, cast.Args[0].Type().OID) {
		operand, parses = cast.Args[0], cast.Of.OID
	}
	text, isColumn := operand.(*tree.Column)
	pick := functions.JSONPick{Path: pathOf(call.Args[1]), AsText: strings.HasSuffix(call.Name, ">>")}
	if !isColumn || pick.Path == nil || parses == 0 && text.Of.OID != pgtypes.JSONB && text.Of.OID != pgtypes.JSON {
		return documents
	}
	i := slices.IndexFunc(documents, func(d *parsedColumn) bool { return d.text == text && d.picks.Parses == parses })
	if i < 0 {
		fields := &tree.Column{Of: pgtypes.Of(pgtypes.Text).Array()}
		i, documents = len(documents), append(documents, &parsedColumn{text, fields, functions.JSONPicks{Parses: parses}, map[tree.Expr]int{}})
	}
	d := documents[i]
	d.places[e] = slices.IndexFunc(d.picks.Picks, func(p functions.JSONPick) bool { return p.AsText == pick.AsText && slices.Equal(p.Path, pick.Path) })
	if d.places[e] < 0 {
		d.places[e], d.picks.Picks = len(d.picks.Picks), append(d.picks.Picks, pick)
	}
	return documents
}

// pathOf returns the steps of a constant key or path, or nil. A path that starts with a number may lead into an array.
func pathOf(e tree.Expr) (steps []string) {
	c, ok := e.(*tree.Const)
	switch {
	case !ok || c.IsNull():
		return nil
	case c.Type().OID == pgtypes.Text:
		return []string{c.Text()}
	case !c.Type().IsArray():
		return nil
	}
	texts := &c.Vector.Children[0]
	for i, end := c.Vector.Span(0); i < end; i++ {
		if texts.IsNull(i) {
			return nil
		}
		steps = append(steps, texts.Text(i))
	}
	if len(steps) > 0 && strings.Trim(steps[0], "0123456789+- \t\n\r\f\v") == "" {
		return nil
	}
	return steps
}
