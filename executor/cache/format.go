package cache

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"splitql-proxy/internal/vector"
)

// A file is the length of its head, the head, and the bytes of its entries' vectors, which are so read straight into place. The head and
// the rest are each followed by a checksum. That covers the version too, which so needs no check of its own.

// contents is what a file holds.
type contents struct {
	Entries []*Entry
	// The file of notes has these two instead.
	Definitions []Defined
	Lessons     []Lesson
}

// head is the contents without the bytes of vectors, and with the lengths of those.
type head struct {
	Contents contents
	Lengths  []int
}

var (
	errDamaged = errors.New("it is damaged, or of another version")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// buffersOf lists where entries keep their bulk, having given each a Rows of its own.
func buffersOf(entries []*Entry) (buffers []*[]byte) {
	var add func(v *vector.Vector)
	add = func(v *vector.Vector) {
		buffers, v.Children = append(buffers, &v.Data, &v.Heap), slices.Clone(v.Children)
		for i := range v.Children {
			add(&v.Children[i])
		}
	}
	for _, e := range entries {
		e.Rows = &vector.Packed{Stored: e.Rows.Stored, Columns: slices.Clone(e.Rows.Columns)}
		for i := range e.Rows.Columns {
			add(&e.Rows.Columns[i].Values)
			add(&e.Rows.Columns[i].Codes)
		}
	}
	return buffers
}

// encode returns the parts of a file. It empties the entries, which must be copies.
func encode(c contents, version string) (parts [][]byte, err error) {
	h, bulk := head{Contents: c}, [][]byte{}
	for _, buffer := range buffersOf(c.Entries) {
		h.Lengths, bulk = append(h.Lengths, len(*buffer)), append(bulk, *buffer)
		*buffer = nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(h); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.AppendUint64(nil, uint64(encoded.Len()))
	return slices.Concat([][]byte{length, encoded.Bytes(), checksum(version, encoded.Bytes())}, bulk, [][]byte{checksum(version, bulk...)}), nil
}

func checksum(version string, parts ...[]byte) []byte {
	sum := crc32.Checksum([]byte(version), castagnoli)
	for _, part := range parts {
		sum = crc32.Update(sum, castagnoli, part)
	}
	return binary.LittleEndian.AppendUint32(nil, sum)
}

// decode reads a file of the given size.
func decode(file io.Reader, size int64, version string) (contents, error) {
	in := bufio.NewReaderSize(file, 32<<10)
	var length uint64
	if err := binary.Read(in, binary.LittleEndian, &length); err != nil || length > uint64(size) {
		return contents{}, errDamaged
	}
	encoded := make([]byte, length)
	if err := readChecked(in, version, encoded); err != nil {
		return contents{}, err
	}
	var h head
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&h); err != nil {
		return contents{}, err
	}
	var bulk [][]byte
	for i, buffer := range buffersOf(h.Contents.Entries) {
		if h.Lengths[i] > 0 {
			*buffer = make([]byte, h.Lengths[i])
		}
		bulk = append(bulk, *buffer)
	}
	if err := readChecked(in, version, bulk...); err != nil {
		return contents{}, err
	}
	return h.Contents, nil
}

// readChecked fills the parts, and compares the checksum that follows them.
func readChecked(in io.Reader, version string, parts ...[]byte) error {
	sum := make([]byte, crc32.Size)
	for _, part := range append(slices.Clip(parts), sum) {
		if _, err := io.ReadFull(in, part); err != nil {
			return err
		}
	}
	if !bytes.Equal(sum, checksum(version, parts...)) {
		return errDamaged
	}
	return nil
}
