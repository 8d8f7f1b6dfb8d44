package hot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/scan"
)

// batch is a job that appends rows. Its pieces are in successive slots.
type batch struct {
	target
	// sources are pieces of the snapshot, and parts what is loaded of each.
	sources []*catalog.Piece
	parts   []part
	count   int64
	// sizes holds the bytes of each column, once they are known.
	sizes map[int]int64
}

// batchFor returns nil if the table has all that is wanted, or no more room. A large piece takes several batches.
func (s *Store) batchFor(to target, wanted []*catalog.Piece) job {
	b := &batch{target: to}
	add := func(piece *catalog.Piece, slot int, from int64) (isComplete bool) {
		sections := to.snapshot.Sections(piece, batchRows, 2*batchRows)
		rows := sections[slices.IndexFunc(sections, func(r catalog.RowRange) bool { return r.First == from })]
		if b.count >= batchRows || !s.makeRoom(to, (b.count+rows.Len())*to.rowBytes()) {
			return false
		}
		b.sources, b.parts, b.count = append(b.sources, piece), append(b.parts, part{piece.ID, slot, rows}), b.count+rows.Len()
		return rows.End == piece.Range().End
	}
	more, slot := true, to.filled
	for _, piece := range wanted {
		if h, found := to.pieces[piece.ID]; to.open && found && h.slot == to.filled-1 {
			more = add(piece, h.slot, h.rows.End)
		}
	}
	for _, piece := range wanted {
		if _, found := to.pieces[piece.ID]; more && !found {
			more, slot = add(piece, slot, piece.FirstRow), slot+1
		}
	}
	if b.count == 0 {
		return nil
	}
	return b
}

// errLeftRows means that a table has rows which no batch accounts for.
var errLeftRows = errors.New("the rows of an interrupted statement remain")

func (b *batch) run(ctx context.Context) (read []*catalog.Piece, err error) {
	request := scan.Request{Snapshot: b.snapshot, Ordinal: true, Numbered: b.snapshot.NumbersRows()}
	for i, piece := range b.sources {
		request.Pieces = append(request.Pieces, piece.Within(b.parts[i].rows))
	}
	first := b.parts[0]
	definitions := []string{"slot INTEGER", "number BIGINT"}
	values := []string{fmt.Sprintf("piece + %d AS slot", first.slot), "0 AS number"}
	if request.Numbered {
		values[1] = "r.number"
	}
	for i, c := range b.columns {
		value := fmt.Sprint("r.c", len(request.Columns))
		request.Columns = append(request.Columns, i)
		definitions, values = append(definitions, valuesName(i)+" "+b.storage(i).String()), append(values, value+" AS "+valuesName(i))
		if c.words != nil {
			code, done := c.words.encoding(ctx, value)
			defer done()
			definitions, values = append(definitions, codesName(i)+" "+codeType.String()), append(values, code+" AS "+codesName(i))
		}
	}
	release, err := request.Fetch(ctx)
	if err != nil {
		return b.sources, err
	}
	defer release()
	lasting := context.WithoutCancel(ctx)
	if err := b.instance.Exec(lasting, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", b.name, strings.Join(definitions, ", "))); err != nil {
		return b.sources, err
	}
	own := fmt.Sprintf("slot >= %d AND (slot > %[1]d OR number >= %d)", first.slot, first.rows.First)
	insert := fmt.Sprintf("INSERT INTO %s BY NAME SELECT %s FROM (%s) AS r", b.name, strings.Join(values, ", "), scan.Relation(request))
	if err := b.instance.ExecOnFiles(ctx, insert, request.Footers); err != nil {
		// An interrupt can come too late to roll the rows back.
		if failure := b.instance.Exec(lasting, "DELETE FROM "+b.name+" WHERE "+own); failure != nil {
			err = errors.Join(errLeftRows, err, failure)
		}
		return b.sources, err
	}
	if b.sizes, err = b.measure(ctx, b.columns, own, b.count); err != nil {
		return b.sources, errors.Join(errLeftRows, err)
	}
	if b.rows/rowGroup != (b.rows+b.count)/rowGroup {
		b.compress(ctx)
	}
	return b.sources, nil
}

// finish uses up the slots of a batch that has failed too, as some of its rows may be there.
func (b *batch) finish(s *Store, err error) error {
	if err == context.Canceled { //nolint:errorlint // One that wraps it has left rows.
		return nil
	}
	last := len(b.parts) - 1
	b.batches, b.filled, b.rows = append(b.batches, b.parts), b.parts[last].slot+1, b.rows+b.count
	b.open = err == nil && b.parts[last].rows.End < b.sources[last].Range().End
	s.grow(b.decoded, b.count*placeBytes)
	for i, bytes := range b.sizes {
		b.columns[i].bytes += bytes
		s.grow(b.decoded, bytes)
	}
	if err != nil {
		delete(b.pieces, b.parts[0].id) // It may be the rest of a piece, which can then start anew.
		return err
	}
	for i, p := range b.parts {
		whole := b.sources[i].Range()
		b.pieces[p.id] = held{slot: p.slot, rows: catalog.RowRange{First: whole.First, End: p.rows.End}, whole: whole}
	}
	return nil
}
