package duck

import (
	"encoding/binary"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// chunkRows is the most rows that DuckDB passes at once.
const chunkRows = 2048

// borrowChunk points a batch of the chunk's types at its memory.
func borrowChunk(batch *vector.Batch, chunk api.DataChunk) {
	batch.Len = int(api.DataChunkGetSize(chunk))
	for i := range batch.Columns {
		borrow(&batch.Columns[i], api.DataChunkGetVector(chunk, api.IdxT(i)), batch.Len)
	}
}

func borrow(v *vector.Vector, src api.Vector, rows int) {
	v.Len, v.Valid, v.Data = rows, nil, nil
	if rows == 0 {
		return
	}
	if valid := api.VectorGetValidity(src); valid != nil {
		v.Valid = unsafe.Slice((*uint64)(valid), (rows+63)/64)
	}
	switch v.Type.Kind {
	case vector.Struct:
		for i := range v.Children {
			borrow(&v.Children[i], api.StructVectorGetChild(src, api.IdxT(i)), rows)
		}
		return
	case vector.List:
		borrow(&v.Children[0], api.ListVectorGetChild(src), int(api.ListVectorGetSize(src)))
	}
	v.Data = unsafe.Slice((*byte)(api.VectorGetData(src)), rows*v.Type.Size())
}

var errNoRoomForList = pgerr.New(pgerr.OutOfMemory, "out of memory for the elements of an array")

// store copies an owning vector into one of DuckDB's.
func store(dst api.Vector, v *vector.Vector) error {
	if v.Len == 0 {
		return nil
	}
	if len(v.Valid) > 0 {
		api.VectorEnsureValidityWritable(dst)
		copy(unsafe.Slice((*uint64)(api.VectorGetValidity(dst)), (v.Len+63)/64), v.Valid)
	}
	switch v.Type.Kind {
	case vector.Struct:
		for i := range v.Children {
			if err := store(api.StructVectorGetChild(dst, api.IdxT(i)), &v.Children[i]); err != nil {
				return err
			}
		}
		return nil
	case vector.List:
		elements := &v.Children[0]
		if api.ListVectorReserve(dst, api.IdxT(elements.Len)) == api.StateError {
			return errNoRoomForList
		}
		if err := store(api.ListVectorGetChild(dst), elements); err != nil {
			return err
		}
		if api.ListVectorSetSize(dst, api.IdxT(elements.Len)) == api.StateError {
			return errNoRoomForList
		}
	}
	data := unsafe.Slice((*byte)(api.VectorGetData(dst)), len(v.Data))
	if len(v.Heap) == 0 {
		copy(data, v.Data)
		return nil
	}
	// DuckDB copies the whole heap as if it were one string, and the slots then point into
	// that copy: one C call instead of one per value.
	api.UnsafeVectorAssignStringElementLen(dst, 0, v.Heap)
	heap := binary.NativeEndian.Uint64(data[8:])
	copy(data, v.Data)
	for ; len(data) > 0; data = data[16:] {
		if binary.NativeEndian.Uint32(data) > vector.InlineLen {
			binary.NativeEndian.PutUint64(data[8:], heap+binary.NativeEndian.Uint64(data[8:]))
		}
	}
	return nil
}
