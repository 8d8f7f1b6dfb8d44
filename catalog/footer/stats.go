package footer

import (
	"encoding/binary"
	"math"
	"regexp"

	"github.com/parquet-go/parquet-go/format"
)

// Stats describes one column in a whole file.
type Stats struct {
	// Min and Max enclose every value but NULL and NaN.
	Min, Max Bound
	// Nulls is -1 where unknown.
	Nulls int64
	// Exact is set if Min and Max are both values of the column, and it holds no NaN.
	Exact bool
}

// columnStats merges the statistics of a column's chunks.
func columnStats(meta *fileMetadata, f *field, t Type) Stats {
	if len(f.children) > 0 || t.List {
		return Stats{Nulls: -1} // A leaf's counts are not the column's.
	}
	ordered := hasSoundOrder(meta, f, t)
	var all Stats
	seen := false
	for _, group := range meta.RowGroups {
		written := &group.Columns[f.leaf].Metadata.Statistics
		nulls := chunkNulls(written, f, t, group.Rows)
		if all.Nulls >= 0 && nulls >= 0 {
			all.Nulls += nulls
		} else {
			all.Nulls = -1
		}
		if nulls == group.Rows {
			continue
		}
		var chunk Stats
		if ordered {
			chunk = chunkRange(written, f.Type.V, t)
		}
		if seen {
			chunk.Min, chunk.Max = outer(all.Min, chunk.Min, lower), outer(all.Max, chunk.Max, upper)
			chunk.Exact = chunk.Exact && all.Exact
		}
		all.Min, all.Max, all.Exact, seen = chunk.Min, chunk.Max, chunk.Exact, true
	}
	return all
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

func chunkNulls(written *statistics, f *field, t Type, rows int64) int64 {
	switch {
	case t.Kind == Null || rows == 0:
		return rows
	case f.RepetitionType.Valid && f.RepetitionType.V == format.Required:
		return 0
	case written.Nulls.Valid && written.Nulls.V >= 0 && written.Nulls.V <= rows:
		return written.Nulls.V
	}
	return -1
}

// Before version 4, Arrow's C++ writer misordered negative decimals that are stored as bytes.
var misordersDecimals = regexp.MustCompile(`^parquet-cpp(-arrow)? version [0-3]\.`)

// hasSoundOrder reports whether the writer compared the column's values as we do.
func hasSoundOrder(meta *fileMetadata, f *field, t Type) bool {
	if f.leaf < len(meta.ColumnOrders) && meta.ColumnOrders[f.leaf] == (columnOrder{}) {
		return false
	}
	return t.Kind != Decimal || f.Type.V == format.Int32 || f.Type.V == format.Int64 || !misordersDecimals.MatchString(meta.CreatedBy)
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
	return Stats{Min: p.bound(flags&hasMin != 0), Max: p.bound(flags&hasMax != 0), Nulls: nulls, Exact: flags&isExact != 0}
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
