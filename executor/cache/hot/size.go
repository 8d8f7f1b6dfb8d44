package hot

import (
	"context"
	"fmt"
	"strings"

	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/vector"
)

// rowBytes estimates the memory of one more row.
func (to target) rowBytes() int64 {
	if to.rows > 0 {
		return to.bytes/to.rows + 1
	}
	bytes := int64(placeBytes)
	for column := range to.columns {
		bytes += guessedSize(to.storage(column))
	}
	return bytes
}

func guessedSize(t vector.Type) int64 {
	size, fixed := storedSize(t)
	if !fixed {
		size += guessedLength
	}
	return size
}

// storedSize is what a value takes in a table, apart from the bytes of a string or list.
func storedSize(t vector.Type) (bytes int64, fixed bool) {
	if t.Kind == vector.Text || t.Kind == vector.Blob || t.Kind == vector.List {
		return 4, false
	}
	return int64(t.Size()), true
}

// measure returns the bytes that the given columns take in the rows that meet a condition, of which there are up to
// so many. It counts on no compression but that of text with few values, which each row group holds once.
func (to target) measure(ctx context.Context, columns map[int]*column, where string, rows int64) (map[int]int64, error) {
	bytes := map[int]int64{}
	var variable []int
	var sums []string
	for i := range columns {
		size, fixed := storedSize(to.storage(i))
		if bytes[i] = size * rows; !fixed {
			variable, sums = append(variable, i), append(sums, fmt.Sprintf("coalesce(sum(strlen(%s::VARCHAR)), 0)::BIGINT", valuesName(i)))
		}
	}
	if len(variable) == 0 {
		return bytes, nil
	}
	statement := engine.Statement{SQL: fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(sums, ", "), to.name, where), Small: true}
	lengths, err := to.instance.Collect(context.WithoutCancel(ctx), statement)
	if err != nil {
		return nil, err
	}
	for n, i := range variable {
		length := vector.Values[int64](&lengths.Columns[n])[0]
		if size, complete := columns[i].words.size(); complete && rows >= rowGroup {
			length = min(length, size*(1+rows/rowGroup))
		}
		bytes[i] += length
	}
	return bytes, nil
}
