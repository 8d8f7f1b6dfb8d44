package catalog

import (
	"math"

	"splitql-proxy/internal/vector"
)

// Size is what a footer tells of a column's bulk in one piece. It steers plans and never answers.
type Size struct {
	// Bytes is what the column takes in the file.
	Bytes int64
	// Distinct estimates its different values.
	Distinct int64
}

// Profile is what a sample of a table's pieces says of one column.
type Profile struct {
	Clustered bool
	// Sized is set if BytesPerRow is known.
	Sized       bool
	BytesPerRow float64
	// Distinct estimates the different values in the whole table, or is 0 if nothing tells.
	Distinct float64
	// Span is the distance between the bounds, in seconds for a date or a timestamp. Room is how many values
	// lie between them. Both are 0 unless the values are whole numbers of some unit.
	Span, Room float64
}

// Profile sums up the bounds of a snapshot that has the given pieces.
func (b *Bounds) Profile(pieces []*Piece) Profile {
	p := Profile{Clustered: b.Clustered()}
	sample := b.sample()
	if steps, seconds := b.steps(sample); steps > 0 {
		p.Span, p.Room = steps*seconds, steps
	}
	var rows, bytes, distinct, sampled float64
	for _, piece := range b.spread() {
		size, known := b.size(piece)
		if !known {
			return p
		}
		rows, bytes = rows+float64(pieces[piece].Rows), bytes+float64(size.Bytes)
		distinct, sampled = distinct+float64(size.Distinct), sampled+1
	}
	if rows == 0 {
		return p
	}
	p.Sized, p.BytesPerRow = b.Sizes != nil, bytes/rows
	if p.Clustered {
		p.Distinct = distinct / sampled * float64(len(pieces))
	} else {
		p.Distinct = Extrapolate(distinct/sampled, rows/sampled, rows/sampled*float64(len(pieces)))
	}
	return p
}

// size falls back on the bounds for a piece that has one value.
func (b *Bounds) size(piece int) (size Size, known bool) {
	if b.Sizes != nil {
		size = b.Sizes[piece]
	}
	if b.Constant(piece) {
		size.Distinct = 1
	}
	return size, size.Distinct > 0
}

// Extrapolate estimates the different values in all rows from those in some, by Heaps' law: they grow as a power of the rows.
func Extrapolate(distinct, rows, all float64) float64 {
	if distinct >= rows {
		return all
	}
	return math.Pow(all, math.Log(max(1, distinct))/math.Log(rows))
}

// steps counts the values from the least bound of some pieces to the greatest, and gives the seconds or units of one step.
func (b *Bounds) steps(pieces []int) (count, unit float64) {
	var value func(v *vector.Vector, row int) float64
	unit = 1
	switch b.Min.Type.Kind {
	case vector.Bool:
		return 2, unit
	case vector.Int16, vector.Int32, vector.Int64, vector.Decimal:
		value = func(v *vector.Vector, row int) float64 { return float64(int64(v.Integer(row).Lo)) }
	case vector.Date:
		unit = 24 * 60 * 60
		value = func(v *vector.Vector, row int) float64 { return float64(vector.Values[int32](v)[row]) }
	case vector.Timestamp, vector.TimestampTZ:
		unit = 1e-6
		value = func(v *vector.Vector, row int) float64 { return float64(vector.Values[int64](v)[row]) }
	default:
		return 0, 0
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, piece := range pieces {
		low, high = min(low, value(&b.Min, piece)), max(high, value(&b.Max, piece))
	}
	return max(0, high-low+1), unit
}
