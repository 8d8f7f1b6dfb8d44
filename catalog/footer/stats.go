package footer

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"splitql-proxy/catalog"
)

// Stats describes one column in a whole file.
type Stats struct {
	// Min and Max enclose every value but NULL and NaN.
	Min, Max Bound
	// Nulls is -1 where unknown.
	Nulls int64
	// Exact is set if Min and Max are both values of the column, and it holds no NaN.
	Exact bool
	Size  catalog.Size
}

// leafSurvey is what a footer says of a leaf's values in some row groups.
type leafSurvey struct {
	Stats
	hasValues bool
	// misleads is set if the footer has a statistic that we do not trust, and DuckDB would.
	misleads bool
	coding   catalog.Coding
}

// survey merges the statistics of a leaf's chunks.
func (w *writer) survey(f *field, groups []rowGroup) (all leafSurvey) {
	t := f.valueType()
	complete, ordered := w.keptCount(f), w.hasSoundOrder(f, t, groups)
	for _, group := range groups {
		written := &group.Columns[f.leaf].Metadata.Statistics
		values := group.Rows
		if f.inList {
			values = group.Columns[f.leaf].Metadata.Values
		}
		nulls := chunkNulls(written, f, t, values, complete)
		if f.underNull && !f.inList && nulls != values && !w.countsNestedNulls() {
			nulls = -1
		}
		all.misleads = all.misleads || written.Nulls.Valid && written.Nulls.V != nulls && (written.Nulls.V == 0 || written.Nulls.V == values)
		if all.Nulls >= 0 && nulls >= 0 {
			all.Nulls += nulls
		} else {
			all.Nulls = -1
		}
		if nulls == values {
			continue
		}
		var chunk Stats
		if complete && (ordered || written.Min == written.Max && written.Min.Valid) {
			chunk = chunkRange(written, f.Type.V, t)
		}
		// DuckDB also skips pages by their own statistics, which may be there though the chunk has none.
		mayHaveBounds := written.hasBounds() || !complete || !ordered
		all.misleads = all.misleads || mayHaveBounds && !chunk.Min.Known && t.Kind != Interval && t.Kind != JSON
		if all.hasValues {
			chunk.Min, chunk.Max = outer(all.Min, chunk.Min, lower), outer(all.Max, chunk.Max, upper)
			chunk.Exact = chunk.Exact && all.Exact
		}
		all.Min, all.Max, all.Exact, all.hasValues = chunk.Min, chunk.Max, chunk.Exact, true
	}
	all.Exact = all.Exact && (!w.mayBeCategorical(f, groups) || all.Min == all.Max)
	if all.coding = w.codingOf(f, t, &all); all.coding.Kind != catalog.Plain {
		all.Stats = Stats{Nulls: all.Nulls}
	}
	return all
}

// hasBounds leaves out one bound alone, as Arrow writes when the other is long.
func (s *statistics) hasBounds() bool {
	return s.SignedMin.Valid || s.SignedMax.Valid || s.Min.Valid && s.Max.Valid
}

func (w *writer) codingOf(f *field, t Type, values *leafSurvey) catalog.Coding {
	switch {
	case f.duration != 0:
		return catalog.Coding{Kind: catalog.Duration, Unit: f.duration}
	case f.isWideDecimal():
		_, scale, _ := f.digits()
		return catalog.Coding{Kind: catalog.WideDecimal, Scale: int(scale)}
	case t.Kind != Date && t.Kind != Timestamp || !values.hasValues:
		return catalog.Coding{}
	}
	kind := w.calendar(f, t)
	soundFrom := kind.SoundFrom()
	if t.Kind == Timestamp {
		soundFrom *= microsPerDay
	}
	if values.Min.Known && values.Min.compare(IntegerBound(soundFrom)) >= 0 {
		return catalog.Coding{}
	}
	return catalog.Coding{Kind: kind}
}

// A double tells apart all integers up to maxExactInteger, and all numbers of doubleDigits digits.
const (
	maxExactInteger = 1 << 53
	doubleDigits    = 15
	maxExactDecimal = 1e15
)

func (s *leafSurvey) hasManyDigits(t Type) bool {
	var limit int64
	switch {
	case t.Kind == Integer && t.Bits > 32:
		limit = maxExactInteger
	case t.Kind == Decimal && t.Precision > doubleDigits:
		limit = maxExactDecimal
	default:
		return false
	}
	return s.hasValues && (!s.Min.Known || s.Min.compare(IntegerBound(-limit)) < 0 || s.Max.compare(IntegerBound(limit)) > 0)
}

func outer(a, b Bound, s side) Bound {
	switch {
	case !a.Known || !b.Known:
		return Bound{}
	case a.compare(b)*int(s) >= 0:
		return a
	}
	return b
}

func chunkNulls(written *statistics, f *field, t Type, rows int64, complete bool) int64 {
	switch {
	case t.Kind == Null || rows == 0:
		return rows
	case f.required() && !f.inList && !f.underNull:
		return 0
	case complete && written.Nulls.Valid && written.Nulls.V >= 0 && written.Nulls.V <= rows:
		return written.Nulls.V
	}
	return -1
}

func chunkRange(written *statistics, physical format.Type, t Type) Stats {
	low, high := written.Min, written.Max
	signed := !t.Unsigned && (physical == format.Int32 || physical == format.Int64 || physical == format.Boolean)
	if !low.Valid && !high.Valid && signed {
		low, high = written.SignedMin, written.SignedMax // The deprecated pair is in signed order whatever the type.
	}
	if !low.Valid || !high.Valid {
		return Stats{}
	}
	lowest, lowExact := decodeBound(low.V, physical, t, lower)
	highest, highExact := decodeBound(high.V, physical, t, upper)
	if !lowest.Known || !highest.Known || lowest.compare(highest) > 0 {
		return Stats{}
	}
	return Stats{Min: lowest, Max: highest, Exact: lowExact && highExact && boundsAreValues(written, t)}
}

func boundsAreValues(written *statistics, t Type) bool {
	switch {
	case t.Kind == Float && (!written.NaNs.Valid || written.NaNs.V != 0):
		return false
	case t.Kind == Text || t.Kind == Binary: // Writers cut these, not all saying so.
		return written.MinExact.V && written.MaxExact.V || written.Min.V == written.Max.V
	}
	return (written.MinExact.V || !written.MinExact.Valid) && (written.MaxExact.V || !written.MaxExact.Valid)
}

// PackedStats holds the Stats of a file's columns in some tens of bytes each, since a table keeps
// them for every file. Each column is a run of varints behind its length.
type PackedStats []byte

const (
	hasMin = 1 << iota
	hasMax
	isExact
)

func (p PackedStats) append(s Stats) PackedStats {
	var flags int64
	for bit, set := range []bool{s.Min.Known, s.Max.Known, s.Exact} {
		if set {
			flags |= 1 << bit
		}
	}
	column := binary.AppendVarint(binary.AppendVarint(make([]byte, 0, 64), flags), s.Nulls)
	column = binary.AppendVarint(binary.AppendVarint(column, s.Size.Bytes), s.Size.Distinct)
	for _, b := range []Bound{s.Min, s.Max} {
		for _, n := range []int64{b.Number.Hi, int64(b.Number.Lo), int64(math.Float64bits(b.Float)), int64(len(b.Bytes))} {
			column = binary.AppendVarint(column, n)
		}
		column = append(column, b.Bytes...)
	}
	return append(binary.AppendVarint(p, int64(len(column))), column...)
}

// Column returns the statistics of the column at the given position.
func (p PackedStats) Column(position int) Stats {
	for range position {
		p.take(p.number())
	}
	p.number()
	flags, nulls := p.number(), p.number()
	size := catalog.Size{Bytes: p.number(), Distinct: p.number()}
	return Stats{Size: size, Min: p.bound(flags&hasMin != 0), Max: p.bound(flags&hasMax != 0), Nulls: nulls, Exact: flags&isExact != 0}
}

func (p *PackedStats) bound(known bool) Bound {
	b := Bound{Known: known}
	b.Number.Hi, b.Number.Lo = p.number(), uint64(p.number())
	b.Float = math.Float64frombits(uint64(p.number()))
	b.Bytes = string(p.take(p.number()))
	return b
}

func (p *PackedStats) number() int64 {
	n, size := binary.Varint(*p)
	*p = (*p)[size:]
	return n
}

func (p *PackedStats) take(n int64) []byte {
	taken := (*p)[:n]
	*p = (*p)[n:]
	return taken
}
