package catalog

import (
	"context"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// Remote reads a table whose rows are in a database, afresh for each query.
type Remote interface {
	// Exact reports whether an operation on a column means there just what it does here.
	Exact(op Operation, column int, values []pgvalue.Value) bool
	// Plan decides how to read. The readings of one visit run one at a time, and see one state of each database.
	Plan(ctx context.Context, visit *Visit, request Request) (Reading, error)
	// Streams reports whether a Reading has connections of its own, and so may last between statements.
	// If not, it is a Joint.
	Streams() bool
}

// Reading is a planned read of a remote table.
type Reading interface {
	// Statements is what will be sent: one statement for each range.
	Statements() []string
	// Run hands batches over for good, perhaps from several goroutines at once.
	Run(ctx context.Context, emit func(*vector.Batch) error) error
}

// Joint is a Reading that sees the same state as others of its kind only if they run as one.
type Joint interface {
	// RunAll runs readings, this one among them, and hands each batch over with its reading's place.
	RunAll(ctx context.Context, readings []Reading, emit func(int, *vector.Batch) error) error
}

// Visit holds the transactions in which one query reads other databases.
type Visit struct{ held map[any]interface{ Close() } }

// Hold returns what a visit has under a key, which it opens the first time.
func Hold[T interface{ Close() }](v *Visit, key any, open func() (T, error)) (T, error) {
	if held, ok := v.held[key]; ok {
		return held.(T), nil
	}
	opened, err := open()
	if v.held == nil {
		v.held = map[any]interface{ Close() }{}
	}
	if err == nil {
		v.held[key] = opened
	}
	return opened, err
}

// End closes all that is held.
func (v *Visit) End() {
	for _, held := range v.held {
		held.Close()
	}
	v.held = nil
}

// Operation is something that a remote table may be asked to do. Each means what it does in
// PostgreSQL, with text ordered by code point.
type Operation string

// The operations. Those up to Like are conditions, and those from Count on are totals.
// Collated stands for any condition that has that field set.
const (
	Never          Operation = "1 = 0"
	And            Operation = "AND"
	Or             Operation = "OR"
	Not            Operation = "NOT"
	IsNull         Operation = "IS NULL"
	IsNotNull      Operation = "IS NOT NULL"
	Equal          Operation = "="
	NotEqual       Operation = "<>"
	Less           Operation = "<"
	LessOrEqual    Operation = "<="
	Greater        Operation = ">"
	GreaterOrEqual Operation = ">="
	In             Operation = "IN"
	Like           Operation = "LIKE"
	Collated       Operation = "COLLATED"
	Group          Operation = "GROUP BY"
	Order          Operation = "ORDER BY"
	Count          Operation = "count"
	Sum            Operation = "sum"
	Min            Operation = "min"
	Max            Operation = "max"
)

// Condition tests a column against values, none of them NULL, or connects other conditions.
type Condition struct {
	Op     Operation
	Column int
	Values []pgvalue.Value
	Parts  []Condition
	// Collated is set for Equal, NotEqual or In under the column's own collation, rather than by code point.
	Collated bool
}

// AllRows stands for no column: that of count(*), or a filler where rows are needed for their number alone.
const AllRows = -1

// Total is an aggregate of a column.
type Total struct {
	Op     Operation
	Column int
}

// Type returns the type in which a total comes back.
func (t Total) Type(table *Table) pgtypes.Type {
	if t.Op == Count {
		return pgtypes.Of(pgtypes.Int8)
	}
	switch of := table.Columns[t.Column].Type; {
	case t.Op != Sum:
		return of
	case of.OID == pgtypes.Float4 || of.OID == pgtypes.Float8:
		return pgtypes.Of(pgtypes.Float8)
	case of.OID == pgtypes.Numeric && of.Precision == 0:
		return pgtypes.Of(pgtypes.Numeric)
	default:
		return pgtypes.Decimal(38, of.Scale)
	}
}

// SortKey is a column to order by.
type SortKey struct {
	Column                 int
	Descending, NullsFirst bool
}

// Request says what a query needs of a remote table. Its rows have Columns and then Totals, of
// which there is at least one.
type Request struct {
	Columns []int
	Where   []Condition
	// Totals, if there are any, are grouped by Columns. A group may come back in several parts.
	Totals []Total
	// Limit, if it is above 0, says that the first so many rows in this Order will do.
	Limit int64
	Order []SortKey
}

// Types lists the types of a request's rows.
func (r *Request) Types(table *Table) []pgtypes.Type {
	var types []pgtypes.Type
	for _, column := range r.Columns {
		if column == AllRows {
			types = append(types, pgtypes.Of(pgtypes.Int8))
		} else {
			types = append(types, table.Columns[column].Type)
		}
	}
	for _, total := range r.Totals {
		types = append(types, total.Type(table))
	}
	return types
}
