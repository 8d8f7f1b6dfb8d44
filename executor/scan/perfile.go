package scan

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

// A pieceFilter says whether a piece's minimum is the value of its rows that read as NULL, or are not read.
type pieceFilter func(bounds *catalog.Bounds, row int) bool

func everyPiece(*catalog.Bounds, int) bool { return true }

func withoutNulls(bounds *catalog.Bounds, row int) bool { return bounds.Nulls[row] == 0 }

// perFile returns an expression for the minimum of a column in the current file.
//
// The values are cut out of one BLOB of equal-sized records, because DuckDB would rebuild a list
// constant for every chunk. Each step keeps file_index a constant vector, so runs once per chunk.
func perFile(snapshot *catalog.Snapshot, column int, pieces []*catalog.Piece, known pieceFilter) string {
	bounds := snapshot.Bounds(column)
	records := make([]string, len(pieces)) // empty for NULL
	width, row := 0, 0
	for i, piece := range pieces {
		if row = position(snapshot, piece, row+1); known(bounds, row) && !bounds.Min.IsNull(row) {
			records[i] = "#" + recordText(&bounds.Min, row)
		}
		width = max(width, len(records[i]))
	}
	t := bounds.Min.Type
	switch {
	case width == 0:
		return "NULL::" + t.String()
	case !slices.ContainsFunc(records, func(record string) bool { return record != records[0] }):
		return bounds.Min.Literal(row)
	}
	var packed strings.Builder
	for _, record := range records {
		packed.WriteString(record)
		packed.WriteString(strings.Repeat(" ", width-len(record)))
	}
	text := fmt.Sprintf("string_split(rtrim(decode(('%s'::BLOB)[file_index::BIGINT * %[2]d + 1 : file_index::BIGINT * %[2]d + %[2]d])), '#')[2]",
		packed.String(), width)
	switch t.Kind {
	case vector.Text:
		return "decode(from_hex(" + text + "))"
	case vector.Blob:
		return "from_hex(" + text + ")"
	default:
		return "CAST(" + text + " AS " + t.String() + ")"
	}
}

// position finds a piece in its snapshot, trying the likely place first.
func position(snapshot *catalog.Snapshot, piece *catalog.Piece, likely int) int {
	if likely < len(snapshot.Pieces) && snapshot.Pieces[likely] == piece {
		return likely
	}
	at, _ := slices.BinarySearchFunc(snapshot.Pieces, piece, func(a, b *catalog.Piece) int { return strings.Compare(a.Path, b.Path) })
	return at
}

// recordText spells a scalar in ASCII, without quotes, backslashes or '#'.
func recordText(v *vector.Vector, row int) string {
	if v.Type.Kind == vector.Text || v.Type.Kind == vector.Blob {
		return hex.EncodeToString(v.Bytes(row))
	}
	text, _, _ := strings.Cut(strings.TrimPrefix(v.Literal(row), "'"), "'")
	return text
}
