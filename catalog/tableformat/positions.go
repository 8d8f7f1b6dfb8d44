package tableformat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"splitql-proxy/internal/pgerr"
)

// vectorMagic starts the deletion vectors of Delta and Iceberg alike.
const vectorMagic = "\xd1\xd3\x39\x64"

var errFarRow = pgerr.Unsupported("a delete past a file's first 2^32 rows")

// DecodeStoredVector reads a deletion vector that lies between its length and its checksum.
func DecodeStoredVector(stored []byte) (*roaring.Bitmap, error) {
	end := len(stored) - 4
	if end < 4 || int(binary.BigEndian.Uint32(stored)) != end-4 || binary.BigEndian.Uint32(stored[end:]) != crc32.ChecksumIEEE(stored[4:end]) {
		return nil, errors.New("a deletion vector's length or checksum is wrong")
	}
	return DecodeVector(stored[4:end])
}

// DecodeVector reads a deletion vector: a count of bitmaps, and each after the high half of its positions.
func DecodeVector(data []byte) (*roaring.Bitmap, error) {
	data, ok := bytes.CutPrefix(data, []byte(vectorMagic))
	if !ok || len(data) < 8 {
		return nil, pgerr.Unsupported("a deletion vector that is not a portable Roaring bitmap")
	}
	deleted := roaring.New()
	switch count := binary.LittleEndian.Uint64(data); {
	case count == 0:
		return deleted, nil
	case count > 1 || len(data) < 12 || binary.LittleEndian.Uint32(data[8:]) != 0:
		return nil, errFarRow
	}
	if err := deleted.UnmarshalBinary(data[12:]); err != nil {
		return nil, fmt.Errorf("a deletion vector is damaged: %w", err)
	}
	return deleted, nil
}

// AddPosition adds a row number to a set of deleted ones.
func AddPosition(deleted *roaring.Bitmap, position int64) error {
	if position < 0 || position > math.MaxUint32 {
		return errFarRow
	}
	deleted.Add(uint32(position))
	return nil
}
