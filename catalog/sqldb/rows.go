package sqldb

import (
	"encoding/binary"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

const (
	batchRows  = 4096
	batchBytes = 1 << 20
)

// decoder appends a value that is not NULL.
type decoder = func(data []byte, out *vector.Vector) error

// Batcher gathers rows into batches.
type Batcher struct {
	types    []vector.Type
	decoders []decoder
	emit     func(*vector.Batch) error
	batch    *vector.Batch
	bytes    int
}

// NewBatcher returns a batcher of rows in PostgreSQL's binary form.
func NewBatcher(types []pgtypes.Type, emit func(*vector.Batch) error) *Batcher {
	return newBatcher(types, pgvalue.Decoder, emit)
}

func newBatcher(types []pgtypes.Type, decoderOf func(pgtypes.Type) decoder, emit func(*vector.Batch) error) *Batcher {
	b := &Batcher{emit: emit}
	for _, t := range types {
		b.types, b.decoders = append(b.types, t.Storage()), append(b.decoders, decoderOf(t))
	}
	b.batch = vector.NewBatch(b.types)
	return b
}

// add copies a row, in which nil is NULL.
func (b *Batcher) add(row [][]byte) error {
	for i, data := range row {
		if data == nil {
			b.batch.Columns[i].AppendNull()
		} else if err := b.decoders[i](data, &b.batch.Columns[i]); err != nil {
			return err
		}
		b.bytes += len(data)
	}
	return b.endRow()
}

// AddBinary copies a row from the values of a DataRow, each after its length.
func (b *Batcher) AddBinary(values []byte) error {
	columns := b.batch.Columns
	b.bytes += len(values)
	for i, decode := range b.decoders {
		if len(values) < 4 {
			return errChanged()
		}
		size := int(int32(binary.BigEndian.Uint32(values)))
		switch values = values[4:]; {
		case size < 0:
			columns[i].AppendNull()
			continue
		case size > len(values):
			return errChanged()
		}
		if err := decode(values[:size], &columns[i]); err != nil {
			return err
		}
		values = values[size:]
	}
	return b.endRow()
}

func (b *Batcher) endRow() error {
	if b.batch.Len++; b.batch.Len < batchRows && b.bytes < batchBytes {
		return nil
	}
	return b.Flush()
}

// Flush hands over the rows so far.
func (b *Batcher) Flush() error {
	full := b.batch
	if full.Len == 0 {
		return nil
	}
	b.batch, b.bytes = vector.NewBatch(b.types), 0
	if full.Len == batchRows { // more like it will follow
		for i := range full.Columns {
			b.batch.Columns[i].Data = make([]byte, 0, len(full.Columns[i].Data))
			b.batch.Columns[i].Heap = make([]byte, 0, len(full.Columns[i].Heap)*9/8)
		}
	}
	return b.emit(full)
}

func errChanged() error {
	return pgerr.New(pgerr.SerializationFailure, "a table's columns changed while the query was starting").WithHint("Run the query again.")
}
