package bind

import (
	"fmt"
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/parse"
	"splitql-proxy/planner/tree"
)

// crosstab binds the function of the extension tablefunc. Its arguments are queries, which become subqueries of this one.
func (b *binder) crosstab(c *call, defined *pgtypes.Fields) (rowSet, error) {
	set := rowSet{list: tree.Item{Column: &tree.Column{Name: c.Name, Of: c.result}}}
	queries := slices.DeleteFunc(slices.Clone(c.args), func(e tree.Expr) bool { return !isText(e.Type()) })
	var rels []tree.Rel
	for _, query := range queries {
		text, known := b.constant(query)
		if err := pgerr.Unsupported("crosstab with a computed query"); !known && !b.awaitsParams(err, queries) {
			return set, err
		} else if !known || text.IsNull() {
			set.list.Expr = tree.Null(c.result.Array())
			return set, nil
		}
		rel, err := b.embeddedQuery(text.Text())
		if err != nil {
			return set, err
		}
		rels = append(rels, rel)
	}
	if err := checkCrosstab(rels, defined); err != nil {
		return set, err
	}
	lists, err := each(rels, b.textRows)
	if err != nil {
		return set, err
	}
	texts := pgtypes.Of(pgtypes.Text).Array()
	cells := &tree.Column{Of: texts}
	fields, err := each(tree.Indexes(len(defined.Types)), func(i int) (field, error) {
		cell := tree.Raw(fmt.Sprintf("list_extract($1, %d)", i+1), texts.Element(), cells)
		value, err := b.cast(cell, defined.Types[i], false)
		return field{defined.Names[i], value}, err
	})
	if err != nil {
		return set, err
	}
	record := row(fields)
	pivoted := tree.Raw(dialect.Crosstab(len(rels) == 2, len(fields)), texts.WithDimensions(2), lists...)
	set.list.Column.Of = record.Of
	set.list.Expr = tree.Raw("list_transform($1, $2)", record.Of.Array(), pivoted, &tree.Lambda{Element: cells, Body: record})
	return set, nil
}

// embeddedQuery binds a query that is given as text, and so sees neither the columns nor the parameters around it.
func (b *binder) embeddedQuery(text string) (tree.Rel, error) {
	var r relation
	statements, err := parse.Statements(text)
	if err == nil && (len(statements) != 1 || statements[0].Stmt.GetSelectStmt() == nil) {
		err = pgerr.Unsupported("crosstab of anything but one SELECT")
	}
	if err == nil {
		inner := *b
		inner.Params = []pgvalue.Value{}
		r, err = inner.query(statements[0].Stmt, nil)
		b.copied = inner.copied
	}
	if err != nil {
		// The cause's position is not in the client's statement.
		cause := *pgerr.From(err)
		cause.Offset = 0
		return nil, &cause
	}
	return r.rel, nil
}

func checkCrosstab(queries []tree.Rel, defined *pgtypes.Fields) error {
	source, byCategory := queries[0].Outputs(), len(queries) == 2
	mismatched := func() bool {
		differs := func(t pgtypes.Type) bool { return t.OID != source[2].Of.OID }
		return defined.Types[0].OID != source[0].Of.OID || slices.ContainsFunc(defined.Types[1:], differs)
	}
	switch {
	case byCategory && len(queries[1].Outputs()) != 1:
		return pgerr.New(pgerr.InvalidParameterValue, "invalid crosstab categories query").WithHint("It must return one column.")
	case len(source) < 3 || len(source) > 3 && !byCategory:
		return pgerr.New(pgerr.InvalidParameterValue, "invalid crosstab source data query").WithHint("It must return a row's name, a category and a value.")
	case len(defined.Types) < 2 || !byCategory && mismatched():
		return pgerr.New(pgerr.DatatypeMismatch, "invalid crosstab return type").WithHint("The columns must have the types of the rows' names and of the values.")
	}
	return nil
}

// textRows lists a query's rows in order, each as a list of its columns' texts.
func (b *binder) textRows(rel tree.Rel) (tree.Expr, error) {
	text := pgtypes.Of(pgtypes.Text)
	cells, err := each(tree.Exprs(rel.Outputs()), func(e tree.Expr) (tree.Expr, error) {
		b.show(e)
		e, err := b.spelled(e)
		if err != nil {
			return nil, err
		}
		sql, err := dialect.OutputText(e.Type(), b.Session.Settings)
		return tree.Raw(sql, text, e), err
	})
	if err != nil {
		return nil, err
	}
	rows := text.Array().WithDimensions(2)
	agg, list := listOf(rel, tree.Raw("["+tree.Slots(1, len(cells), ", ")+"]", text.Array(), cells...), rows)
	return scalarOf(agg, tree.Raw("coalesce($1, [])", rows, list)), nil
}
