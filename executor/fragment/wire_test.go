package fragment

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"splitql-proxy/internal/vector"
)

func nested() *vector.Batch {
	record := vector.New(vector.StructOf([]string{"n", "words"}, []vector.Type{vector.Of(vector.HugeInt), vector.ListOf(vector.Of(vector.Text))}))
	for i := range 5 {
		words := &record.Children[1]
		record.Children[0].AppendInteger(vector.Int128{Lo: uint64(i), Hi: 1 << 62})
		words.Children[0].AppendText(strings.Repeat("word", 2*i))
		words.Children[0].AppendNull()
		words.EndList(2)
		record.EndStruct()
	}
	record.AppendNull()
	return &vector.Batch{Len: record.Len, Columns: []vector.Vector{record}}
}

func spell(batch *vector.Batch) (text string) {
	for _, column := range batch.Columns {
		for row := range batch.Len {
			text += column.Literal(row)
		}
	}
	return text
}

type echo struct{}

func (echo) Run(_ context.Context, f *Fragment, use func(*vector.Batch) error) (Outcome, error) {
	return Outcome{Types: f.Inputs[0].Rows.Types}, use(f.Inputs[0].Rows.Batches[0])
}

func reply(t *testing.T) []byte {
	var request, reply bytes.Buffer
	if err := Write(&request, New(Hole(0), []Input{{Rows: &Rows{Types: nested().Types(), Batches: []*vector.Batch{nested()}}}})); err != nil {
		t.Fatal(err)
	}
	f, err := Read(&request)
	if err == nil {
		err = Answer(t.Context(), &reply, echo{}, f)
	}
	if err != nil {
		t.Fatal(err)
	}
	return reply.Bytes()
}

func TestOnlyAWholeReplyIsAnAnswer(t *testing.T) {
	whole := reply(t)
	for length := range len(whole) + 1 {
		got := ""
		_, err := ReadAnswer(bytes.NewReader(whole[:length]), func(batch *vector.Batch) error { got += spell(batch); return nil })
		if (err == nil) != (length == len(whole)) || err == nil && got != spell(nested()) {
			t.Fatalf("%d of %d bytes gave %q and %v", length, len(whole), got, err)
		}
	}
}

func TestDamagedBatchesAreRefusedOrSafeToRead(t *testing.T) {
	whole, random, malformed := reply(t), rand.New(rand.NewPCG(1, 1)), 0
	for range 3000 {
		damaged := bytes.Clone(whole)
		damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
		if _, err := ReadAnswer(bytes.NewReader(damaged), func(batch *vector.Batch) error { batch.Clone(); return nil }); errors.Is(err, errMalformed) {
			malformed++
		}
	}
	if malformed == 0 {
		t.Error("no damage reached the check")
	}
}
