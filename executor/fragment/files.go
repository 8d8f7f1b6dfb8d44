package fragment

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/vector"
)

// Files is a scan.Request that stands alone, so that a worker lists no folder and reads no footer twice.
type Files struct {
	// Snapshot has only the pieces that are read, and none of its functions.
	Snapshot catalog.Snapshot
	// Bounds is parallel to Columns, and has a row for each of the snapshot's pieces.
	Bounds  []catalog.Bounds
	Parts   []Part
	Columns []int
	Ordinal bool
}

// Part is one of the snapshot's pieces, or if Partial some of its rows.
type Part struct {
	Piece          int
	Partial        bool
	FirstRow, Rows int64
}

// FilesOf cuts what a request reads out of its snapshot.
func FilesOf(request scan.Request) *Files {
	whole := request.Snapshot
	f := &Files{Snapshot: *whole, Columns: request.Columns, Ordinal: request.Ordinal, Parts: make([]Part, len(request.Pieces))}
	f.Snapshot.Pieces, f.Snapshot.Roots, f.Snapshot.Rows, f.Snapshot.Bytes = nil, nil, 0, 0
	places := make([]int, len(request.Pieces))
	for i, piece := range request.Pieces {
		places[i] = whole.Index(piece)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(places)))
	for _, place := range distinct {
		piece := whole.Pieces[place]
		f.Snapshot.Pieces = append(f.Snapshot.Pieces, piece)
		f.Snapshot.Rows, f.Snapshot.Bytes = f.Snapshot.Rows+piece.Rows, f.Snapshot.Bytes+piece.Bytes
	}
	for i, piece := range request.Pieces {
		place, _ := slices.BinarySearch(distinct, places[i])
		f.Parts[i] = Part{Piece: place, Partial: piece.Partial, FirstRow: piece.FirstRow, Rows: piece.Rows}
	}
	for _, column := range request.Columns {
		f.Bounds = append(f.Bounds, boundsAt(whole.Bounds(column), distinct))
	}
	return f
}

func boundsAt(all *catalog.Bounds, places []int) catalog.Bounds {
	some := catalog.Bounds{Min: vector.New(all.Min.Type), Max: vector.New(all.Max.Type)}
	for _, place := range places {
		some.Min.AppendRows(&all.Min, place, place+1)
		some.Max.AppendRows(&all.Max, place, place+1)
		some.Nulls, some.Exact = append(some.Nulls, all.Nulls[place]), append(some.Exact, all.Exact[place])
	}
	return some
}

// Request is the inverse of FilesOf, given the worker's own version of f.Snapshot.
func (f *Files) Request(snapshot *catalog.Snapshot) scan.Request {
	request := scan.Request{Snapshot: snapshot, Columns: f.Columns, Ordinal: f.Ordinal}
	for _, part := range f.Parts {
		piece := snapshot.Pieces[part.Piece]
		if part.Partial {
			piece = new(*piece)
			piece.Partial, piece.FirstRow, piece.Rows = true, part.FirstRow, part.Rows
		}
		request.Pieces = append(request.Pieces, piece)
	}
	return request
}
