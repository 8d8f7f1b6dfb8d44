package vector

import (
	"math"
	"slices"
)

// Packed is rows whose columns may hold each different value once. It never changes, so copies share its memory.
type Packed struct {
	// Stored counts the rows of each column.
	Stored  int
	Columns []PackedColumn
	// selected, unless it is nil, lists the only rows that count.
	selected []int32
}

// PackedColumn has a value for each row or, if it has Codes, a dictionary and each row's place in that.
type PackedColumn struct{ Values, Codes Vector }

func (c *PackedColumn) hasCodes() bool { return c.Codes.Len > 0 }

// Plain returns a batch as it is, sharing its memory.
func Plain(b *Batch) *Packed {
	p := &Packed{Stored: b.Len, Columns: make([]PackedColumn, len(b.Columns))}
	for i, column := range b.Columns {
		p.Columns[i].Values = column
	}
	return p
}

// Pack gives a dictionary to each column whose values repeat enough.
func Pack(b *Batch) *Packed {
	p := Plain(b)
	for i := range b.Columns {
		if encoded, ok := encode(&b.Columns[i]); ok {
			p.Columns[i] = encoded
		}
	}
	return p
}

// minRepeats is how often a column's values must come, on average, to be worth a dictionary.
const minRepeats = 4

func encode(v *Vector) (c PackedColumn, ok bool) {
	c = PackedColumn{Values: New(v.Type), Codes: New(Of(Uint16))}
	codes, known := Extend[uint16](&c.Codes, v.Len), map[string]uint16{}
	var identity []byte
	for row := range codes {
		identity = v.AppendIdentity(identity[:0], row)
		code, seen := known[string(identity)]
		if !seen {
			if len(known) >= min(v.Len/minRepeats, math.MaxUint16) {
				return c, false
			}
			code = uint16(len(known))
			known[string(identity)] = code
			c.Values.AppendRows(v, row, row+1)
		}
		codes[row] = code
	}
	return c, v.Len > 0
}

// Len counts its rows.
func (p *Packed) Len() int {
	if p.selected != nil {
		return len(p.selected)
	}
	return p.Stored
}

// Types lists the columns' types.
func (p *Packed) Types() []Type {
	types := make([]Type, len(p.Columns))
	for i := range p.Columns {
		types[i] = p.Columns[i].Values.Type
	}
	return types
}

// Size is the memory that its columns hold.
func (p *Packed) Size() (size int) {
	for i := range p.Columns {
		size += p.Columns[i].Values.Size() + p.Columns[i].Codes.Size()
	}
	return size
}

// Project returns the columns at the given places.
func (p *Packed) Project(places []int) *Packed {
	projected := &Packed{Stored: p.Stored, selected: p.selected}
	for _, place := range places {
		projected.Columns = append(projected.Columns, p.Columns[place])
	}
	return projected
}

// WithNumber returns the rows with one more column, which holds n.
func (p *Packed) WithNumber(n int32) *Packed {
	column := PackedColumn{Values: New(Of(Int32)), Codes: New(Of(Uint16))}
	Append(&column.Values, n)
	Extend[uint16](&column.Codes, p.Stored)
	return &Packed{Stored: p.Stored, Columns: append(slices.Clip(p.Columns), column), selected: p.selected}
}

// Verdict says which of a column's Values pass a test.
type Verdict struct {
	Column int
	Passes []bool
}

// Where returns those of the stored rows that pass every test.
func (p *Packed) Where(verdicts []Verdict) *Packed {
	verdicts = slices.DeleteFunc(slices.Clone(verdicts), func(v Verdict) bool { return !slices.Contains(v.Passes, false) })
	if len(verdicts) == 0 {
		return p
	}
	passed := &Packed{Stored: p.Stored, Columns: p.Columns, selected: []int32{}}
	var block [1024]int32
	for from := 0; from < p.Stored; from += len(block) {
		rows := block[:min(len(block), p.Stored-from)]
		for i := range rows {
			rows[i] = int32(from + i)
		}
		for _, verdict := range verdicts {
			rows = p.Columns[verdict.Column].keep(rows, verdict.Passes)
		}
		passed.selected = append(passed.selected, rows...)
	}
	return passed
}

// keep moves the rows that pass to the front, and returns them.
func (c *PackedColumn) keep(rows []int32, passes []bool) []int32 {
	if !c.hasCodes() {
		return slices.DeleteFunc(rows, func(row int32) bool { return !passes[row] })
	}
	codes, kept := Values[uint16](&c.Codes), 0
	for _, row := range rows {
		// Storing every row first leaves no branch to guess wrongly.
		rows[kept] = row
		if passes[codes[row]] {
			kept++
		}
	}
	return rows[:kept]
}

// AppendColumn copies rows [from, to) of a column to dst.
func (p *Packed) AppendColumn(dst *Vector, column, from, to int) {
	c := &p.Columns[column]
	switch {
	case p.selected == nil && !c.hasCodes():
		dst.AppendRows(&c.Values, from, to)
	case p.selected == nil:
		appendAt(dst, &c.Values, Values[uint16](&c.Codes)[from:to])
	case !c.hasCodes():
		appendAt(dst, &c.Values, p.selected[from:to])
	default:
		all, codes := Values[uint16](&c.Codes), make([]uint16, to-from)
		for i, row := range p.selected[from:to] {
			codes[i] = all[row]
		}
		appendAt(dst, &c.Values, codes)
	}
}

// Unpack returns its rows as a batch, which must not be changed.
func (p *Packed) Unpack() *Batch {
	b := NewBatch(p.Types())
	b.Len = p.Len()
	for i := range p.Columns {
		if p.selected == nil && !p.Columns[i].hasCodes() {
			b.Columns[i] = p.Columns[i].Values
		} else {
			p.AppendColumn(&b.Columns[i], i, 0, b.Len)
		}
	}
	return b
}

// appendAt copies the given rows of an owning vector.
func appendAt[Row uint16 | int32](dst, src *Vector, rows []Row) {
	first := dst.Len
	switch size := src.Type.Size(); {
	case len(src.Children) > 0 || len(src.Heap) > 0 || size < 4:
		for _, row := range rows {
			dst.AppendRows(src, int(row), int(row)+1)
		}
		return
	case size == 4:
		pick(Extend[uint32](dst, len(rows)), Values[uint32](src), rows)
	case size == 8:
		pick(Extend[uint64](dst, len(rows)), Values[uint64](src), rows)
	default:
		pick(Extend[Int128](dst, len(rows)), Values[Int128](src), rows)
	}
	if len(src.Valid) == 0 {
		return
	}
	for i, row := range rows {
		if src.IsNull(int(row)) {
			dst.SetNull(first + i)
		}
	}
}

func pick[T any, Row uint16 | int32](dst, src []T, rows []Row) {
	for i, row := range rows {
		dst[i] = src[row]
	}
}
