// Package print writes a tree as DuckDB SQL.
//
// Every name in the output is generated and every value is quoted, so no text of a client's is
// ever read as SQL. Equal trees print alike, which makes the text usable as a cache key.
package print

import (
	"fmt"
	"strconv"
	"strings"

	"splitql-proxy/planner/tree"
)

// Sources supplies the relations that a tree reads.
type Sources struct {
	// Scan returns a SELECT of the scan's columns, in order. The printer adds its conjuncts.
	Scan func(*tree.Scan) string
	// Computed holds something to put in FROM for each Shared that is computed already.
	// The others are printed as CTEs.
	Computed map[*tree.Shared]string
	// SortsApart has what is sorted computed first. That is slower, but DuckDB's sort cannot begin
	// to spill once any of its inputs has ended, such as one branch of a UNION ALL.
	SortsApart bool
}

type printer struct {
	Sources
	columns map[*tree.Column]string
	shared  map[*tree.Shared]string
	ctes    []string
	names   int
	// inLists counts those printed so far.
	inLists int
}

// Query returns a SELECT of r's outputs. If there are none, it has one column that means nothing.
func Query(r tree.Rel, sources Sources) string {
	p := &printer{Sources: sources, columns: map[*tree.Column]string{}, shared: map[*tree.Shared]string{}}
	sql := p.query(r)
	if len(p.ctes) > 0 {
		return "WITH " + strings.Join(p.ctes, ", ") + " " + sql
	}
	return sql
}

// Outline is Query for a tree at any phase, with the names of tables in place of their files. It is not meant to be run.
func Outline(r tree.Rel) string {
	return Query(r, Sources{Scan: func(s *tree.Scan) string { return fmt.Sprint(s.Table.Name, s.Indexes) }})
}

func (p *printer) fresh(prefix string) string {
	p.names++
	return prefix + strconv.Itoa(p.names)
}

// name is unique in the statement, so no reference needs a qualifier, even from a subquery.
func (p *printer) name(c *tree.Column) string {
	if p.columns[c] == "" {
		p.columns[c] = p.fresh("v")
	}
	return p.columns[c]
}

// block is one SELECT, filled clause by clause until an operator needs a new one around it.
type block struct {
	outputs []*tree.Column
	// computed holds the SQL of the outputs that are not columns of from.
	computed map[*tree.Column]string
	from     string
	where    []string
	// tail holds the clauses after WHERE.
	tail    string
	grouped bool
}

func (p *printer) query(r tree.Rel) string { return p.sql(p.block(r)) }

func (p *printer) sql(b *block) string {
	list := tree.Each(b.outputs, func(c *tree.Column) string {
		if sql, ok := b.computed[c]; ok {
			return sql + " AS " + p.name(c)
		}
		return p.name(c)
	})
	if len(list) == 0 {
		list = []string{"true AS " + p.fresh("v")}
	}
	sql := "SELECT " + strings.Join(list, ", ")
	if b.from != "" {
		sql += " FROM " + b.from
	}
	if len(b.where) > 0 {
		sql += " WHERE " + strings.Join(b.where, " AND ")
	}
	return sql + b.tail
}

// open returns r as a block in which its outputs are plain columns and any clause may be added.
func (p *printer) open(r tree.Rel) *block {
	b := p.block(r)
	if len(b.computed) > 0 || b.tail != "" {
		return p.nest(b)
	}
	return b
}

func (p *printer) nest(b *block) *block {
	return &block{outputs: b.outputs, from: "(" + p.sql(b) + ") AS " + p.fresh("t")}
}

// aliased names the leading columns of something in FROM.
func (p *printer) aliased(relation string, names []string) string {
	relation += " AS " + p.fresh("t")
	if len(names) == 0 {
		return relation
	}
	return relation + "(" + strings.Join(names, ", ") + ")"
}

func (p *printer) relation(sql string, columns []*tree.Column) *block {
	return &block{outputs: columns, from: p.aliased("("+sql+")", tree.Each(columns, p.name))}
}
