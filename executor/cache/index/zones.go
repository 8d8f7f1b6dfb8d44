package index

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/vector"
)

// Zone is the rows that one filter stands for.
type Zone struct {
	// Piece is one of a snapshot's.
	Piece *catalog.Piece
	catalog.RowRange
}

const (
	// Smaller row groups share a zone, as each costs time in every lookup.
	minZoneRows = 1 << 13
	// Larger ones are cut, as making a filter takes 50 bytes for each row.
	maxZoneRows = 1 << 20
)

// AppendZones adds those of a piece. One that is too large and cannot be cut has none.
func AppendZones(zones []Zone, snapshot *catalog.Snapshot, piece *catalog.Piece) []Zone {
	for _, rows := range snapshot.Sections(piece, minZoneRows, maxZoneRows) {
		if rows.Len() > maxZoneRows {
			break
		}
		zones = append(zones, Zone{piece, rows})
	}
	return zones
}

// ZoneRows estimates the rows of a snapshot's zones from those of one of its pieces.
func ZoneRows(snapshot *catalog.Snapshot, piece *catalog.Piece) float64 {
	return float64(piece.Rows) / float64(len(snapshot.Sections(piece, minZoneRows, maxZoneRows)))
}

// ID stands for the zone's rows, as that of a piece does.
func (z Zone) ID() uint64 {
	var rows [16]byte
	binary.LittleEndian.PutUint64(rows[:], uint64(z.First))
	binary.LittleEndian.PutUint64(rows[8:], uint64(z.End))
	return xxh3.HashSeed(rows[:], z.Piece.ID)
}

// ErrChanged means that a file changed while it was read.
var ErrChanged = errors.New("a file changed while it was being indexed")

// Builder makes the filters of one column.
type Builder struct {
	Instance *engine.Instance
	Snapshot *catalog.Snapshot
	Column   int

	maker filterMaker
	// examples holds some hashes of each zone of the last Build, and filters its result.
	examples [][]uint64
	filters  []Filter
}

const examplesPerZone = 64

// Build reads some zones in one statement. Those of a piece must be neighbours, and in order.
func (b *Builder) Build(ctx context.Context, zones []Zone) ([]Filter, error) {
	hashes, err := b.read(ctx, zones)
	if err != nil {
		return nil, err
	}
	b.examples, b.filters = make([][]uint64, len(zones)), make([]Filter, len(zones))
	for i := range zones {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		distinct := b.maker.distinct(hashes[i])
		for j := 0; j < len(distinct); j += 1 + len(distinct)/examplesPerZone {
			b.examples[i] = append(b.examples[i], distinct[j])
		}
		if b.filters[i], err = b.maker.filterOf(distinct); err != nil {
			return nil, err
		}
	}
	return b.filters, nil
}

// Skipped tells, for the zones of the last Build, how often one is ruled out for a value of the one after it.
func (b *Builder) Skipped() float64 {
	tried, admitted := 1.0, 0.0
	for i := 1; i < len(b.filters); i++ {
		for j := range b.examples[i] {
			if tried++; b.filters[i-1].HasAny(b.examples[i][j : j+1]) {
				admitted++
			}
		}
	}
	return 1 - admitted/tried
}

// read returns the hashes of each zone.
func (b *Builder) read(ctx context.Context, zones []Zone) ([][]uint64, error) {
	request, starts := b.request(zones)
	hashes := make([][]uint64, len(zones))
	statement := engine.Statement{SQL: scan.Relation(request), Rows: catalog.RowsOf(request.Pieces), Unordered: true, Fetch: request.Fetch, Footers: request.Footers}
	statement.Types = []vector.Type{b.Snapshot.Table.Columns[b.Column].Type.Storage(), vector.Of(vector.Int32)}
	_, err := b.Instance.Each(ctx, statement, func(batch *vector.Batch) error {
		values, z := &batch.Columns[0], 0
		var numbers []int64
		if request.Numbered {
			numbers = vector.Values[int64](&batch.Columns[2])
		}
		for row, piece := range vector.Values[int32](&batch.Columns[1])[:batch.Len] {
			from, to := starts[piece], starts[piece+1]
			switch {
			case values.IsNull(row):
				continue
			case to == from+1:
				z = from
			case z < from || z >= to || numbers[row] < zones[z].First || numbers[row] >= zones[z].End:
				z = from + sort.Search(to-from-1, func(i int) bool { return numbers[row] < zones[from+i].End })
			}
			if hashes[z] == nil {
				hashes[z] = make([]uint64, 0, zones[z].Len())
			}
			hashes[z] = append(hashes[z], hash(values, row))
		}
		return nil
	})
	if b.Snapshot.Changed != nil && b.Snapshot.Changed(request.Pieces) {
		return nil, ErrChanged
	}
	return hashes, err
}

// request joins zones that touch. It also returns where those of each of its pieces start, and then their number.
func (b *Builder) request(zones []Zone) (request scan.Request, starts []int) {
	request = scan.Request{Snapshot: b.Snapshot, Columns: []int{b.Column}, Ordinal: true}
	for from := 0; from < len(zones); {
		to := from + 1
		for to < len(zones) && zones[to].Piece == zones[from].Piece && zones[to].First == zones[to-1].End {
			to++
		}
		request.Pieces = append(request.Pieces, zones[from].Piece.Within(catalog.RowRange{First: zones[from].First, End: zones[to-1].End}))
		request.Numbered = request.Numbered || to > from+1
		starts, from = append(starts, from), to
	}
	return request, slices.Concat(starts, []int{len(zones)})
}
