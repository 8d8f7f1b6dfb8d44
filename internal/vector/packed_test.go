package vector

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPackedRowsComeBackAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	batch := NewBatch([]Type{Of(Int32), Of(Text), Of(Text), Of(Int64), Of(Int16), Of(HugeInt)})
	batch.Len = 3000
	for row := range batch.Len {
		n := random.IntN(30)
		Append(&batch.Columns[0], int32(n))
		batch.Columns[1].AppendText(strings.Repeat("a", n%5))
		batch.Columns[2].AppendText(strings.Repeat("b", n))
		Append(&batch.Columns[3], int64(row))
		Append(&batch.Columns[4], int16(n))
		Append(&batch.Columns[5], Int128{Lo: uint64(row), Hi: -1})
		if column := random.IntN(20); column < len(batch.Columns) {
			batch.Columns[column].SetNull(row)
		}
	}
	packed := Pack(batch)
	if packed.Size() >= batch.Size()/2 {
		t.Errorf("packing leaves %d of %d bytes", packed.Size(), batch.Size())
	}
	isEven := func(v *Vector, row int) bool { return !v.IsNull(row) && v.Integer(row).Lo%2 == 0 }
	for _, tested := range [][]int{nil, {0}, {3}, {0, 3}} {
		var verdicts []Verdict
		for _, column := range tested {
			verdict, values := Verdict{Column: column}, &packed.Columns[column].Values
			for row := range values.Len {
				verdict.Passes = append(verdict.Passes, isEven(values, row))
			}
			verdicts = append(verdicts, verdict)
		}
		want := NewBatch(batch.Types())
		for row := range batch.Len {
			if !slices.ContainsFunc(tested, func(column int) bool { return !isEven(&batch.Columns[column], row) }) {
				want.AppendRows(batch, row, row+1)
			}
		}
		if got := packed.Where(verdicts).Unpack(); !slices.Equal(identityOf(got), identityOf(want)) {
			t.Errorf("with columns %v tested, its %d rows are not the %d that passed", tested, got.Len, want.Len)
		}
	}
}

func identityOf(batch *Batch) (identity []byte) {
	for row := range batch.Len {
		for i := range batch.Columns {
			identity = batch.Columns[i].AppendIdentity(identity, row)
		}
	}
	return identity
}
