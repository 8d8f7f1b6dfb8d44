// Package nested has a query read the subcolumns that it names instead of whole documents:
//
//	SELECT agent ->> 'os' FROM t WHERE (agent -> 'screen' ->> 'width')::int > 800
//	SELECT "agent.os"     FROM t WHERE "agent.screen.width" > 800
//
// Every expression keeps its type and its value. Whatever is not recognised is applied to the smallest document
// that holds its operand. The documents themselves stay in the tree, for a later pass to drop if nothing uses them.
package nested

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/tree"
)

// A document gives the subcolumns of a nested value, as expressions that may stand where the value does.
// It adds what that takes to the operators below. It returns nil for a subcolumn that the table lacks.
type document func(path catalog.Path, holds catalog.Aspect) tree.Expr

// reference is what an expression is known to be: a document, or the text that ->> gives of it.
type reference struct {
	document
	asText bool
}

// rewriter walks a tree from the bottom up. Its copies of operators are its own, so documents can still add to them.
type rewriter struct {
	bind.Extension
	columns map[*tree.Column]reference
	ctes    map[*tree.Shared]*cte
	// natives holds, for a cast of a subcolumn, an operand that compares as the cast does.
	natives map[tree.Expr]tree.Expr
	changed bool
}

// Rewrite returns a tree with the same rows and outputs. It expects no conjunct to have been pushed into a scan.
func Rewrite(root tree.Rel, binder bind.Extension) tree.Rel {
	w := &rewriter{Extension: binder, columns: map[*tree.Column]reference{}, ctes: map[*tree.Shared]*cte{}, natives: map[tree.Expr]tree.Expr{}}
	if rewritten := w.closed(root); w.changed {
		return rewritten
	}
	return root
}

// closed is rel for a relation whose outputs go by position.
func (w *rewriter) closed(r tree.Rel) tree.Rel {
	outputs, rewritten := r.Outputs(), w.rel(r)
	// A CTE can gain columns later.
	if _, projects := rewritten.(*tree.Project); !projects && len(tree.Find[*tree.Read](r)) > 0 {
		return &tree.Project{In: rewritten, Items: tree.Pass(outputs)}
	}
	return tree.Select(rewritten, outputs)
}

func (w *rewriter) rel(r tree.Rel) tree.Rel {
	switch r := r.(type) {
	case *tree.Scan:
		return w.scan(r)
	case *tree.Project:
		return w.project(r)
	case *tree.Filter:
		return &tree.Filter{In: w.rel(r.In), Where: w.conjuncts(r.Where)}
	case *tree.Join:
		return w.join(r)
	case *tree.OuterJoin:
		return &tree.OuterJoin{Left: w.rel(r.Left), Right: w.rel(r.Right), On: w.conjuncts(r.On), Full: r.Full}
	case *tree.Unnest:
		return w.unnest(r)
	case *tree.SetOp:
		if r.Op == tree.UnionAll {
			return w.union(r)
		}
		return tree.Mapper{Rel: w.closed}.Map(r)
	case *tree.Recursion:
		return tree.Mapper{Rel: w.closed}.Map(r)
	case *tree.Read:
		return w.read(r)
	case *tree.Aggregate:
		defer func() {
			for _, key := range r.Keys {
				delete(w.columns, key.Column)
			}
		}()
	}
	return tree.Mapper{Rel: w.rel, Expr: w.expr}.Map(r)
}

// once has a document make each of its subcolumns only once.
func once(d document) document {
	made := map[catalog.Subcolumn]tree.Expr{}
	return func(path catalog.Path, holds catalog.Aspect) tree.Expr {
		key := catalog.Subcolumn{Path: path, Holds: holds}
		if _, asked := made[key]; !asked {
			made[key] = d(path, holds)
		}
		return made[key]
	}
}

// through returns a document whose subcolumns are those of d, passed through a function.
func (d document) through(pass func(tree.Expr) tree.Expr) document {
	return once(func(path catalog.Path, holds catalog.Aspect) tree.Expr {
		if e := d(path, holds); e != nil {
			return pass(e)
		}
		return nil
	})
}

// at returns the document that lies at a path.
func (d document) at(prefix catalog.Path) document {
	return func(path catalog.Path, holds catalog.Aspect) tree.Expr { return d(prefix+path, holds) }
}

func (w *rewriter) scan(r *tree.Scan) tree.Rel {
	scan := *r
	for i, c := range r.Columns {
		place := func(path catalog.Path, holds catalog.Aspect) int {
			sub := catalog.Subcolumn{Of: r.Indexes[i], Path: path, Holds: holds}
			return slices.IndexFunc(r.Table.Columns, func(c catalog.Column) bool { return c.Sub == sub })
		}
		if !isJSONB(c) || place("", catalog.Presence) < 0 {
			continue
		}
		w.columns[c] = reference{document: once(func(path catalog.Path, holds catalog.Aspect) tree.Expr {
			index := place(path, holds)
			if index < 0 {
				return nil
			}
			hidden := &tree.Column{Name: r.Table.Columns[index].Name, Of: r.Table.Columns[index].Type}
			scan.Columns, scan.Indexes = append(slices.Clip(scan.Columns), hidden), append(slices.Clip(scan.Indexes), index)
			return hidden
		})}
	}
	return &scan
}

func (w *rewriter) project(r *tree.Project) *tree.Project {
	p := tree.Mapper{Rel: w.rel, Expr: w.expr}.Map(r).(*tree.Project)
	defined := map[*tree.Column]reference{}
	for _, item := range r.Items {
		ref := w.resolve(item.Expr)
		isOuter := ref.document != nil && item.Expr == tree.Expr(item.Column) && !slices.Contains(r.In.Outputs(), item.Column)
		if ref.document != nil && !isOuter {
			defined[item.Column] = reference{ref.through(func(e tree.Expr) tree.Expr { return addItem(p, e) }), ref.asText}
		}
	}
	for c, ref := range defined {
		w.columns[c] = ref
	}
	return p
}

func addItem(p *tree.Project, e tree.Expr) *tree.Column {
	item := tree.Define(nameOf(e), e)
	p.Items = append(p.Items, item)
	return item.Column
}

func nameOf(e tree.Expr) string {
	if c, ok := e.(*tree.Column); ok {
		return c.Name
	}
	return ""
}

// topped returns a rewritten relation with the outputs of the original, under a projection that can take more.
func (w *rewriter) topped(r tree.Rel) (top *tree.Project, outputs []reference) {
	top = &tree.Project{In: w.rel(r), Items: tree.Pass(r.Outputs())}
	return top, tree.Each(r.Outputs(), func(c *tree.Column) reference { return w.columns[c] })
}

// union has the subcolumns that all of its inputs have, in one type.
func (w *rewriter) union(r *tree.SetOp) tree.Rel {
	union := &tree.SetOp{Op: r.Op, Columns: slices.Clone(r.Columns)}
	sources := make([][]reference, len(r.Columns))
	for _, in := range r.Inputs {
		top, outputs := w.topped(in)
		union.Inputs = append(union.Inputs, top)
		for i, ref := range outputs {
			sources[i] = append(sources[i], ref)
		}
	}
	for i, refs := range sources {
		if slices.ContainsFunc(refs, func(ref reference) bool { return ref.document == nil || ref.asText }) {
			continue
		}
		w.columns[r.Columns[i]] = reference{document: once(func(path catalog.Path, holds catalog.Aspect) tree.Expr {
			exprs := tree.Each(refs, func(ref reference) tree.Expr { return ref.document(path, holds) })
			if slices.Contains(exprs, nil) || slices.ContainsFunc(exprs, func(e tree.Expr) bool { return e.Type() != exprs[0].Type() }) {
				return nil
			}
			for input, e := range exprs {
				addItem(union.Inputs[input].(*tree.Project), e)
			}
			union.Columns = append(union.Columns, &tree.Column{Name: nameOf(exprs[0]), Of: exprs[0].Type()})
			return union.Columns[len(union.Columns)-1]
		})}
	}
	return union
}

// cte is a rewritten Shared. Each of its reads takes all of its outputs, as the binder's do.
type cte struct {
	source  *tree.Shared
	outputs []reference
	reads   []*tree.Read
}

func (w *rewriter) read(r *tree.Read) tree.Rel {
	if r.Source.Rel == nil {
		return r
	}
	if w.ctes[r.Source] == nil {
		w.ctes[r.Source] = w.newCTE(*r.Source)
	}
	c := w.ctes[r.Source]
	read := &tree.Read{Source: c.source, Columns: slices.Clone(r.Columns), Indexes: slices.Clone(r.Indexes)}
	c.reads = append(c.reads, read)
	c.complete(read)
	for i, index := range r.Indexes {
		if ref := c.outputs[index]; ref.document != nil {
			w.columns[r.Columns[i]] = reference{ref.through(func(e tree.Expr) tree.Expr {
				return read.Columns[slices.Index(read.Indexes, slices.Index(c.source.Rel.Outputs(), e.(*tree.Column)))]
			}), ref.asText}
		}
	}
	return read
}

func (w *rewriter) newCTE(source tree.Shared) *cte {
	top, outputs := w.topped(source.Rel)
	source.Rel = top
	c := &cte{source: &source, outputs: outputs}
	for i, ref := range outputs {
		if ref.document == nil {
			continue
		}
		c.outputs[i].document = ref.through(func(e tree.Expr) tree.Expr {
			added := addItem(top, e)
			for _, read := range c.reads {
				c.complete(read)
			}
			return added
		})
	}
	return c
}

// complete has a read take the outputs that the CTE has gained.
func (c *cte) complete(read *tree.Read) {
	for i, output := range c.source.Rel.Outputs() {
		if i >= len(c.outputs) && !slices.Contains(read.Indexes, i) {
			read.Columns, read.Indexes = append(read.Columns, tree.Fresh(output)), append(read.Indexes, i)
		}
	}
}
