package remote

import (
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// Keys says that only those rows of a fetch matter whose Column equals a value of another relation,
// which reads no remote table. The join that requires it stays in the query.
//
//	events JOIN users u ON u.id = user_id   sends   SELECT ... FROM users WHERE id IN (3, 8)
type Keys struct {
	Column int
	// The values are column Of of Source, which is a Scan or a Read.
	Source tree.Rel
	Of     *tree.Column
}

// maxKeyBytes bounds the text of a list of keys.
const maxKeyBytes = 1 << 20

// keyFamily groups the types whose every value any database can be sent.
func keyFamily(t pgtypes.Type) pgtypes.OID {
	switch t.OID {
	case pgtypes.Int2, pgtypes.Int4, pgtypes.Int8:
		return pgtypes.Int8
	case pgtypes.Text, pgtypes.Varchar:
		return pgtypes.Text
	case pgtypes.UUID:
		return t.OID
	}
	return 0
}

// keysOf picks among a scan's links. A relation that is computed anyway is the cheapest.
func (p Planner) keysOf(s *scan) (best *Keys) {
	for _, link := range p.links[s.Scan] {
		column := s.column(link.Column)
		if kind := keyFamily(link.Column.Of); kind == 0 || kind != keyFamily(link.Other.Of) || !s.exact(catalog.In, column) || !p.isLocal(link.Source) {
			continue
		}
		switch source := link.Source.(type) {
		case *tree.Read:
			if source.Source.Rel != nil {
				return &Keys{column, source, link.Other}
			}
		case *tree.Scan:
			own := *source
			own.Where, _ = tree.Partition(source.Where, func(e tree.Expr) bool {
				return !tree.HasSubquery(e) && tree.Repeatable(e) && tree.SetOf(source.Columns).HasAll(tree.Uses(e))
			})
			if best == nil || len(own.Where) > 0 {
				best = &Keys{column, &own, link.Other}
			}
		}
	}
	return best
}

// isLocal reports whether a relation reads no remote table.
func (p Planner) isLocal(r tree.Rel) bool {
	remote := func(r tree.Rel) bool {
		return slices.ContainsFunc(tree.Find[*tree.Scan](r), func(s *tree.Scan) bool { return p.Snapshot(s.Table).Remote != nil })
	}
	return !remote(r) && !slices.ContainsFunc(tree.Sources(r), func(s *tree.Shared) bool { return p.fetches.Of(s) != nil || remote(s.Rel) })
}

// isolate has the likes of a top ten computed once, so that its keys can be sent and then joined.
// Computed twice, it could choose other rows among ties.
func (p Planner) isolate(r tree.Rel) tree.Rel {
	picks := false
	switch r := r.(type) {
	case *tree.Sort:
		picks = r.Limit != nil
	case *tree.Filter:
		_, picks = r.In.(*tree.Aggregate)
	}
	if picks && len(r.Outputs()) > 0 && tree.SelfContained(r) && p.isLocal(r) {
		return tree.ReadAs(&tree.Shared{Rel: r}, r.Outputs())
	}
	return tree.MapChildren(r, p.isolate)
}

// Query returns the distinct keys in source, which stands for k.Source, or more than can be sent.
func (k *Keys) Query(source tree.Rel) tree.Rel {
	return rewrite.Narrow(&tree.Sort{In: &tree.Aggregate{In: source, Keys: tree.Pass([]*tree.Column{k.Of})}, Limit: tree.Int(maxValues + 1)})
}

// Narrow adds the result of the keys' Query to the request, if it can be sent.
func (f *Fetch) Narrow(keys *vector.Vector) {
	in := catalog.Condition{Op: catalog.In, Column: f.Keys.Column}
	if keys.Len > maxValues || keys.Size() > maxKeyBytes || keys.Type.String() != f.Keys.Of.Of.Storage().String() {
		return
	}
	for row := range keys.Len {
		value := pgvalue.Value{Type: f.Keys.Of.Of, Vector: vector.New(keys.Type)}
		if value.Vector.AppendRows(keys, row, row+1); value.IsNull() {
			continue
		}
		if isText(value.Type) && strings.Contains(value.Text(), "\x00") {
			return
		}
		in.Values = append(in.Values, value)
	}
	if len(in.Values) == 0 {
		in = catalog.Condition{Op: catalog.Never}
	}
	f.Request.Where = append(slices.Clip(f.Request.Where), in)
}
