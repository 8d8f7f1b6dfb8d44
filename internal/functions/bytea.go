package functions

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"math/bits"
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		go3("pg_substr_bytes", substringBytes),
		go4("pg_overlay_bytes", overlayBytes),
		go2("pg_position_bytes", positionBytes),
		go2("pg_ltrim_bytes", trimBytesLeft),
		go2("pg_rtrim_bytes", trimBytesRight),
		go2("pg_get_byte", getByte),
		go2("pg_get_bit", getBit),
		go3("pg_set_byte", setByte),
		go3("pg_set_bit", setBit),
		go1("pg_count_bits", countBits),
		digestFunction("pg_sha224", sha256.New224),
		digestFunction("pg_sha256", sha256.New),
		digestFunction("pg_sha384", sha512.New384),
		digestFunction("pg_sha512", sha512.New),
	)
}

func digestFunction(name string, newHash func() hash.Hash) vector.Function {
	return goWrite(name, sqlTypes(sqlBlob), sqlBlob, func() (rowWriter, func()) {
		h := newHash()
		return buffered(func(dst []byte, r argRow) ([]byte, error) {
			h.Reset()
			h.Write(r.args[0].Bytes(r.row))
			return h.Sum(dst), nil
		}), func() {}
	})
}

// byteOffset clamps a position that counts from 1.
func byteOffset(data []byte, position int) int { return min(max(position-1, 0), len(data)) }

func substringBytes(data []byte, start, count int32) ([]byte, error) {
	if count < 0 {
		return nil, errNegativeLength
	}
	return data[byteOffset(data, int(start)):byteOffset(data, int(start)+int(count))], nil
}

func overlayBytes(data, placed []byte, start, count int32) ([]byte, error) {
	head, tail := data[:byteOffset(data, int(start))], data[byteOffset(data, int(start)+int(count)):]
	return slices.Concat(head, placed, tail), checkOverlay(start, count)
}

func positionBytes(data, sought []byte) (int32, error) {
	return int32(bytes.Index(data, sought) + 1), nil
}

func trimBytesLeft(data, set []byte) ([]byte, error) {
	for len(data) > 0 && bytes.IndexByte(set, data[0]) >= 0 {
		data = data[1:]
	}
	return data, nil
}

func trimBytesRight(data, set []byte) ([]byte, error) {
	for len(data) > 0 && bytes.IndexByte(set, data[len(data)-1]) >= 0 {
		data = data[:len(data)-1]
	}
	return data, nil
}

func checkIndex(index int64, size int) error {
	if index < 0 || index >= int64(size) {
		return pgerr.New(pgerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, size-1)
	}
	return nil
}

func getByte(data []byte, index int32) (int32, error) {
	if err := checkIndex(int64(index), len(data)); err != nil {
		return 0, err
	}
	return int32(data[index]), nil
}

func getBit(data []byte, index int64) (int32, error) {
	if err := checkIndex(index, 8*len(data)); err != nil {
		return 0, err
	}
	return int32(data[index/8] >> (index % 8) & 1), nil
}

func setByte(data []byte, index, value int32) ([]byte, error) {
	if err := checkIndex(int64(index), len(data)); err != nil {
		return nil, err
	}
	data = slices.Clone(data)
	data[index] = byte(value)
	return data, nil
}

func setBit(data []byte, index int64, value int32) ([]byte, error) {
	if err := checkIndex(index, 8*len(data)); err != nil {
		return nil, err
	}
	if value != 0 && value != 1 {
		return nil, invalidParameter("new bit must be 0 or 1")
	}
	return setByte(data, int32(index/8), int32(data[index/8])&^(1<<(index%8))|value<<(index%8))
}

func countBits(data []byte) (count int64, _ error) {
	for _, b := range data {
		count += int64(bits.OnesCount8(b))
	}
	return count, nil
}
