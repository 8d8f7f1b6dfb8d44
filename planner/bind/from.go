package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/parse"
	"splitql-proxy/planner/tree"
)

// source is a bound element of FROM. Its last item offers all of its columns.
type source struct {
	rel   tree.Rel
	items []*item
}

func (src source) top() *item { return src.items[len(src.items)-1] }

func (b *binder) from(nodes []*pg.Node, s *scope) (tree.Rel, error) {
	return in(s, "FROM clause of their own query level", func() (tree.Rel, error) { return b.fromList(nodes, s) })
}

func (b *binder) fromList(nodes []*pg.Node, s *scope) (tree.Rel, error) {
	rel := tree.OneRow()
	for _, n := range nodes {
		src, err := b.fromItem(n, s)
		if err != nil {
			return nil, err
		}
		if s.items, err = addItems(s.items, src.items); err != nil {
			return nil, err
		}
		rel = crossJoin(rel, src.rel)
	}
	return rel, nil
}

func crossJoin(left, right tree.Rel) tree.Rel {
	if tree.IsOneRow(left) {
		return right
	}
	// A lateral function expands each row where it is, with no join.
	if u, ok := right.(*tree.Unnest); ok && tree.IsOneRow(u.In) && len(tree.Correlations(u)) > 0 {
		return &tree.Unnest{In: left, Lists: u.Lists, Ordinal: u.Ordinal}
	}
	return &tree.Join{Inputs: []tree.Rel{left, right}}
}

// fromItem binds an element of FROM. The items of s are those that LATERAL reaches.
func (b *binder) fromItem(n *pg.Node, s *scope) (source, error) {
	src, err := b.sourceOf(n, s)
	if err == nil {
		s.block.inputs.Add(src.rel.Outputs())
	}
	return src, err
}

func (b *binder) sourceOf(n *pg.Node, s *scope) (source, error) {
	switch n := n.Node.(type) {
	case *pg.Node_RangeVar:
		src, err := b.named(n.RangeVar, s)
		return src, pgerr.At(err, n.RangeVar.Location)
	case *pg.Node_RangeSubselect:
		if !n.RangeSubselect.Lateral {
			s = s.with(nil)
		}
		r, err := b.query(n.RangeSubselect.Subquery, s)
		if err != nil {
			return source{}, err
		}
		return aliased(r.rel, &item{columns: r.fields(), lockable: r.rel}, n.RangeSubselect.Alias)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr, s)
	case *pg.Node_RangeFunction:
		return in(s, functionsInFrom, func() (source, error) { return b.functions(n.RangeFunction, s) })
	case *pg.Node_JsonTable:
		return in(s, functionsInFrom, func() (source, error) { return b.jsonTable(n.JsonTable, s) })
	case *pg.Node_RangeTableSample:
		return b.sample(n.RangeTableSample, s)
	}
	return source{}, unsupportedNode(n)
}

func aliased(rel tree.Rel, it *item, alias *pg.Alias) (source, error) {
	if alias == nil {
		return source{rel, []*item{it}}, nil
	}
	if len(alias.Colnames) > len(it.columns) {
		return source{}, pgerr.New(pgerr.InvalidColumnReference, "table %q has %d columns available but %d columns specified",
			alias.Aliasname, len(it.columns), len(alias.Colnames))
	}
	it.schema, it.name, it.columns = "", alias.Aliasname, slices.Clone(it.columns)
	for i, name := range strs(alias.Colnames) {
		it.columns[i].name = name
	}
	return source{rel, []*item{it}}, nil
}

// named binds a CTE, a view or a table.
func (b *binder) named(n *pg.RangeVar, s *scope) (source, error) {
	it := &item{name: n.Relname}
	var r relation
	var err error
	if c := s.cte(n.Relname); c != nil && n.Schemaname == "" {
		r, err = b.readCTE(c)
	} else {
		var table *catalog.Table
		if table, err = b.table(n); err != nil {
			return source{}, err
		}
		if r, err = b.readTable(table); err == nil {
			b.noteKey(table, r.rel.Outputs(), s.block)
			s.block.noteOrder(table, r.rel.Outputs())
		}
		it.schema, it.table, it.lockable, it.rowNames = table.Schema, table, r.rel, r.names
		if r.hidden = len(table.Named()) - len(table.Visible()); err == nil {
			it.rowNames = r.names[:len(r.names)-r.hidden]
		}
	}
	if err != nil {
		return source{}, err
	}
	fields, visible := r.fields(), len(r.names)-r.hidden
	it.columns, it.hidden = slices.Clip(fields[:visible]), fields[visible:]
	return aliased(r.rel, it, n.Alias)
}

func (b *binder) table(n *pg.RangeVar) (*catalog.Table, error) {
	name := strings.TrimLeft(n.Catalogname+"."+n.Schemaname+"."+n.Relname, ".")
	if n.Catalogname != "" && n.Catalogname != b.Session.Database {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "cross-database references are not implemented: %q", name)
	}
	schemas := []string{n.Schemaname}
	if n.Schemaname == "" {
		schemas = b.Session.SearchPath
		if len(b.views) > 0 {
			// A view means the same to everyone.
			schemas = []string{b.views[len(b.views)-1].Schema, "public"}
		}
		if !slices.Contains(schemas, "pg_catalog") {
			schemas = append([]string{"pg_catalog"}, schemas...)
		}
	}
	for _, schema := range schemas {
		if table, err := b.lookup(schema, n.Relname); table != nil || err != nil {
			return table, err
		}
	}
	return nil, pgerr.New(pgerr.UndefinedTable, "relation %q does not exist", name)
}

func (b *binder) lookup(schema, name string) (*catalog.Table, error) {
	table, err := b.Tables(schema, name)
	b.needs.lookups = append(b.needs.lookups, lookup{schema, name, table})
	return table, err
}

func (b *binder) readTable(table *catalog.Table) (relation, error) {
	if table.View != "" {
		return b.readView(table)
	}
	b.locales[table.Locale] = true
	for _, domain := range table.Domains {
		b.domains[domain] = true
	}
	columns := table.Named()
	scan := &tree.Scan{Table: table, Indexes: tree.Indexes(len(columns))}
	scan.Columns = tree.Each(columns, func(c catalog.Column) *tree.Column { return &tree.Column{Name: c.Name, Of: c.Type} })
	return relation{rel: scan, names: tree.Each(columns, func(c catalog.Column) string { return c.Name })}, nil
}

func (b *binder) readView(view *catalog.Table) (relation, error) {
	if slices.Contains(b.views, view) {
		return relation{}, pgerr.New(pgerr.InvalidRecursion, "infinite recursion detected in view %q", view.Name)
	}
	b.views = append(b.views, view)
	defer func() { b.views = b.views[:len(b.views)-1] }()
	var r relation
	statements, err := parse.Statements(view.View)
	if err == nil && len(statements) != 1 {
		err = pgerr.New(pgerr.SyntaxError, "a view must be one SELECT")
	}
	if err == nil {
		// The client's parameters are not the view's.
		inner := *b
		inner.Params = []pgvalue.Value{}
		r, err = inner.query(statements[0].Stmt, nil)
		b.copied = inner.copied
	}
	if err != nil {
		// The cause's position is in the view's text, not the client's.
		cause := pgerr.From(err)
		return r, pgerr.New(cause.Code, "in view %q: %s", view.Name, cause.Message)
	}
	return r, nil
}
