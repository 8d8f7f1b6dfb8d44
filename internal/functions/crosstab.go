package functions

import (
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// crosstab takes the rows of its source as lists of text, and the width of its own. It may also take the rows of its categories.

func init() {
	rows := vector.ListOf(sqlTextList)
	provide(
		goList("pg_crosstab", sqlTypes(rows, sqlInteger), sqlTextList, pivotInOrder),
		goList("pg_crosstab", sqlTypes(rows, sqlInteger, rows), sqlTextList, pivotByCategory),
	)
}

type cell struct {
	text  string
	valid bool
}

func cellRows(r argRow, arg int) (rows [][]cell) {
	for i, to := r.args[arg].Span(r.row); i < to; i++ {
		var row []cell
		for text, valid := range (argRow{args: r.args[arg].Children, row: i}).texts(0) {
			row = append(row, cell{text, valid})
		}
		rows = append(rows, row)
	}
	return rows
}

// pivot makes one row of each run of source rows with the same name. The columns before the category come from the
// run's first row, and place says where among the others a value goes.
func pivot(source [][]cell, width int, out *vector.Vector, place func(category cell, nth int) (int, bool)) error {
	for len(source) > 0 {
		name, category := source[0][0], len(source[0])-2
		row := make([]cell, width)
		values := row[copy(row, source[0][:category]):]
		for nth := 0; len(source) > 0 && source[0][0] == name; nth++ {
			if i, found := place(source[0][category], nth); found {
				values[i] = source[0][category+1]
			}
			source = source[1:]
		}
		for _, c := range row {
			appendNullable(&out.Children[0], c.text, c.valid)
		}
		if out.EndList(width); out.Size() > 2*maxBatchBytes() {
			return errBatchTooLarge
		}
	}
	return nil
}

func pivotInOrder(r argRow, out *vector.Vector) error {
	width := r.integer(1)
	return pivot(cellRows(r, 0), width, out, func(_ cell, nth int) (int, bool) { return nth, nth < width-1 })
}

func pivotByCategory(r argRow, out *vector.Vector) error {
	source, width, places := cellRows(r, 0), r.integer(1), map[cell]int{}
	for i, row := range cellRows(r, 2) {
		if !row[0].valid {
			return pgerr.New(pgerr.NullValueNotAllowed, "crosstab category value must not be null")
		}
		if places[row[0]] = i; len(places) <= i {
			return pgerr.New(pgerr.DuplicateObject, "duplicate category name")
		}
	}
	switch {
	case len(source) == 0:
	case len(places) == 0:
		return pgerr.New(pgerr.CardinalityViolation, "crosstab categories query must return at least one row")
	case len(source[0])-2+len(places) != width:
		return pgerr.New(pgerr.DatatypeMismatch, "invalid crosstab return type: it must have %d columns, not %d", len(source[0])-2+len(places), width)
	}
	return pivot(source, width, out, func(category cell, _ int) (int, bool) {
		i, found := places[category]
		return i, found
	})
}
