package functions

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"time"

	"splitql-proxy/internal/vector"
)

// DuckDB computes its own functions once for each entry of a Parquet dictionary, but calls ours for every row.
// A memo makes up for that: it holds one function's results for the strings that it has met beside some constants.
type memo struct {
	constants []byte
	// slots is a hash table of rows of texts and results. Each holds 1 more than its row, or 0.
	slots          []uint16
	texts, results vector.Vector
	// vacancy is the slot at which the last search gave up.
	vacancy uint16
	// batches counts those that it was offered. without and with are the best times for a row in this round's trial.
	batches       int
	without, with float64
}

const (
	// minMemoRows is the least batch that is worth a memo.
	minMemoRows = 64
	// A memo starts afresh once it has maxMemoRows, which fill half its slots, or maxMemoBytes.
	maxMemoRows, maxMemoBytes = 1 << 15, 4 << 20
	// maxMemos is for how many different constants a thread remembers one function.
	maxMemos = 8
	// Whether a memo pays depends on the function and on the strings, so each round of batches starts
	// with a trial: one batch without it, and then a few with it. The rest go the faster way.
	trialBatches, roundBatches = 8, 256
)

// memos lends each thread the memos of one function. Those that are not in use go with the next collections of garbage.
type memos struct {
	result vector.Type
	pool   sync.Pool
}

// take returns the memo for a batch, or nil. There is none unless the first argument is a string and the others are constants.
func (m *memos) take(args *vector.Batch) (_ *memo, done func()) {
	constants, ok := constantsOf(args)
	if !ok {
		return nil, func() {}
	}
	own, _ := m.pool.Get().(*[]*memo)
	if own == nil {
		own = new([]*memo)
	}
	place := slices.IndexFunc(*own, func(known *memo) bool { return bytes.Equal(known.constants, constants) })
	if place < 0 {
		fresh := &memo{constants: constants, slots: make([]uint16, 2*maxMemoRows), texts: vector.New(sqlBlob), results: vector.New(m.result)}
		place, *own = 0, append([]*memo{fresh}, (*own)[:min(len(*own), maxMemos-1)]...)
	}
	found, started := (*own)[place], time.Now()
	done = func() {
		found.record(float64(time.Since(started)) / float64(args.Len))
		m.pool.Put(own)
	}
	if !found.isOn() {
		return nil, done
	}
	found.makeRoom(args.Len)
	return found, done
}

// constantsOf spells out the arguments after the first.
func constantsOf(args *vector.Batch) (constants []byte, ok bool) {
	if args.Len < minMemoRows || args.Len > maxMemoRows || !isString(args.Columns[0].Type) {
		return nil, false
	}
	for i := range args.Columns[1:] {
		column := &args.Columns[1+i]
		size := column.Type.Size()
		if len(column.Children) > 0 || column.IsNull(0) || !bytes.HasPrefix(column.Data, column.Data[size:]) {
			return nil, false
		}
		value := column.Data[:size]
		if isString(column.Type) {
			value = column.Bytes(0)
		}
		constants = append(binary.AppendUvarint(constants, uint64(len(value))), value...)
	}
	return constants, len(constants) < maxMemoBytes/maxMemos
}

func isString(t vector.Type) bool { return t.Kind == vector.Text || t.Kind == vector.Blob }

func (m *memo) isOn() bool {
	turn := m.batches % roundBatches
	return turn > 0 && (turn < trialBatches || m.with < m.without)
}

// record takes the time for each row of a batch.
func (m *memo) record(perRow float64) {
	switch turn := m.batches % roundBatches; {
	case turn == 0:
		m.without, m.with = perRow, math.Inf(1)
	case turn < trialBatches:
		m.with = min(m.with, perRow)
	case m.isOn():
		// The trial's best is too hopeful if the memo keeps filling up. One batch that was held up must not decide.
		m.with += (min(perRow, 2*m.without) - m.with) / trialBatches
	}
	m.batches++
}

func (m *memo) makeRoom(rows int) {
	if m.texts.Len+rows > maxMemoRows || m.isFull() {
		clear(m.slots)
		m.texts, m.results = vector.New(sqlBlob), vector.New(m.results.Type)
	}
}

func (m *memo) isFull() bool {
	size := len(m.texts.Heap) + len(m.results.Heap)
	if len(m.results.Children) > 0 {
		size += m.results.Children[0].Size()
	}
	return size > maxMemoBytes
}

var memoSeed = maphash.MakeSeed()

// recall appends the result for a string, if it is known.
func (m *memo) recall(text string, out *vector.Vector) bool {
	slot := uint16(maphash.String(memoSeed, text))
	for m.slots[slot] != 0 && m.texts.Text(int(m.slots[slot]-1)) != text {
		slot++
	}
	if m.slots[slot] == 0 {
		m.vacancy = slot
		return false
	}
	out.AppendRow(&m.results, int(m.slots[slot]-1))
	return true
}

// remember takes the last row of out as the result for the string that recall has just missed.
func (m *memo) remember(text string, out *vector.Vector) {
	if !m.isFull() {
		m.texts.AppendText(text)
		m.results.AppendRow(out, out.Len-1)
		m.slots[m.vacancy] = uint16(m.texts.Len)
	}
}
