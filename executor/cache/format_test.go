package cache

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"splitql-proxy/internal/vector"
)

func TestAFileComesBackWholeOrNotAtAll(t *testing.T) {
	rows := vector.NewBatch([]vector.Type{vector.Of(vector.Text), {Kind: vector.List, Children: []vector.Type{vector.Of(vector.Int64)}}})
	for rows.Len = 0; rows.Len < 9; rows.Len++ {
		rows.Columns[0].AppendText("a text that is too long for its slot")
		vector.Append(&rows.Columns[1].Children[0], int64(rows.Len))
		rows.Columns[1].EndList(1)
	}
	rows.Columns[1].SetNull(3)
	want := &Entry{Pieces: []uint64{7}, Rows: vector.Pack(rows), Cost: 9}
	parts, err := encode(contents{Entries: []*Entry{new(*want)}}, "1")
	if err != nil {
		t.Fatal(err)
	}
	file := slices.Concat(parts...)
	read := func(file []byte, version string) (contents, error) {
		return decode(bytes.NewReader(file), int64(len(file)), version)
	}
	if got, err := read(file, "1"); err != nil || !reflect.DeepEqual(got.Entries, []*Entry{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := read(file, "2"); err == nil {
		t.Error("another version reads it")
	}
	for i := range file {
		damaged := slices.Clone(file)
		damaged[i] ^= 0x10
		if _, err := read(damaged, "1"); err == nil {
			t.Errorf("damage to byte %d goes unseen", i)
		}
		if _, err := read(file[:i], "1"); err == nil {
			t.Errorf("it is read when cut to %d bytes", i)
		}
	}
}
