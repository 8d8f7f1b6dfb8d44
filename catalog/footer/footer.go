// Package footer reads a Parquet file's footer into column types, row counts and statistics
// that can be trusted.
package footer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
)

// ErrMissing says that a file does not end in a footer, as is so while it is being written.
var ErrMissing = errors.New("it does not end in a Parquet footer")

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length, then the magic
	firstRead      = 4 << 10
	maxFooterSize  = 256 << 20
)

// Footer describes one file.
type Footer struct {
	// Columns are the file's top-level columns.
	Columns []Column
	// RowGroups holds the number of rows in each row group.
	RowGroups []int64
	Rows      int64
	Stats     PackedStats
	// CreatedBy names the writer.
	CreatedBy string
	// NeedsMending is set if DuckDB must read a copy of the file that ends in Layout.Mended.
	NeedsMending bool
}

// HasMagic reports whether a file starts as Parquet files do.
func HasMagic(file io.ReaderAt) (bool, error) {
	var head [len(magic)]byte
	if _, err := file.ReadAt(head[:], 0); err != nil && err != io.EOF { //nolint:errorlint // A lost connection may wrap it.
		return false, err
	}
	return string(head[:]) == magic || string(head[:]) == encryptedMagic, nil
}

// HasOtherMagic reports whether a file starts as those of ORC, Avro, Arrow or Hadoop's own formats do.
func HasOtherMagic(file io.ReaderAt) bool {
	var head [len("ARROW1")]byte
	_, _ = file.ReadAt(head[:], 0) // What is not read matches nothing.
	return otherMagic.Match(head[:])
}

var otherMagic = regexp.MustCompile(`^(ORC[^[:print:]]|Obj\x01|ARROW1|SEQ\x06|RCF\x01)`)

// Read reads the footer of a file of the given size.
func Read(file io.ReaderAt, size int64) (*Footer, error) {
	meta, _, err := readMetadata(file, size)
	if err != nil {
		return nil, err
	}
	footer, err := describe(meta)
	if err != nil {
		return nil, fmt.Errorf("its footer is damaged: %w", err)
	}
	return footer, nil
}

// readMetadata also returns the footer's bytes, without its trailer.
func readMetadata(file io.ReaderAt, size int64) (*fileMetadata, []byte, error) {
	data, err := readBytes(file, size)
	if err != nil {
		return nil, nil, err
	}
	meta, err := decode(data)
	if err != nil {
		return nil, nil, fmt.Errorf("its footer is damaged: %w", err)
	}
	if meta.Encryption != nil {
		return nil, nil, errEncrypted
	}
	return meta, data, nil
}

var errEncrypted = errors.New("it is encrypted")

func readBytes(file io.ReaderAt, size int64) ([]byte, error) {
	if size < int64(len(magic))+trailerSize {
		return nil, ErrMissing
	}
	tail, err := readTail(file, size, min(size, firstRead))
	if err != nil {
		return nil, err
	}
	trailer := tail[len(tail)-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(trailer[4:]) != magic || length > size-trailerSize-int64(len(magic)):
		return nil, ErrMissing
	case length > maxFooterSize:
		return nil, fmt.Errorf("its footer is larger than %d MiB", maxFooterSize>>20)
	case length+trailerSize > int64(len(tail)):
		if tail, err = readTail(file, size, length+trailerSize); err != nil {
			return nil, err
		}
	}
	end := len(tail) - trailerSize
	return tail[end-int(length) : end], nil
}

func readTail(file io.ReaderAt, size, length int64) ([]byte, error) {
	tail := make([]byte, length)
	n, err := file.ReadAt(tail, size-length)
	switch {
	case n == len(tail):
		return tail, nil
	case err == io.EOF: //nolint:errorlint // A lost connection may wrap it.
		return nil, ErrMissing
	}
	return nil, err
}

func describe(meta *fileMetadata) (*Footer, error) {
	root, w, err := schemaOf(meta)
	if err != nil {
		return nil, err
	}
	footer := &Footer{RowGroups: make([]int64, len(meta.RowGroups)), NeedsMending: root.holds((*field).needsMending)}
	// Some writers leave the file's own row count at zero, so the row groups are added up.
	for i, group := range meta.RowGroups {
		footer.RowGroups[i] = group.Rows
		footer.Rows += group.Rows
	}
	if meta.Rows != 0 && meta.Rows != footer.Rows {
		return nil, fmt.Errorf("it counts %d rows, but its row groups hold %d", meta.Rows, footer.Rows)
	}
	columns, stats := w.describeColumns(root)
	footer.Columns, footer.CreatedBy = columns, meta.CreatedBy
	for _, s := range stats {
		footer.Stats = footer.Stats.append(s)
	}
	return footer, nil
}

// schemaOf returns the tree of a file's columns, having checked that its row groups fit them.
func schemaOf(meta *fileMetadata) (*field, *writer, error) {
	root, leaves, err := schemaTree(meta.Schema)
	if err != nil {
		return nil, nil, err
	}
	for i, group := range meta.RowGroups {
		if group.Rows < 0 || group.Rows > math.MaxInt64>>20 || len(group.Columns) != len(leaves) {
			return nil, nil, fmt.Errorf("row group %d does not fit the schema", i)
		}
	}
	w := writerOf(meta, len(leaves))
	for _, leaf := range leaves {
		leaf.duration = w.durationUnit(leaf)
	}
	return root, w, nil
}
