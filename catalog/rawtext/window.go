package rawtext

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"unicode/utf8"
)

// Errors that are about the record at a window's Offset.
var (
	ErrNotUTF8 = errors.New("it is not UTF-8")
	ErrTooLong = errors.New("it is too long")
)

const (
	// firstRead is small, as a header needs no more. Reads then double up to windowSize.
	firstRead, windowSize = 8 << 10, 256 << 10
	// slack follows the text, so that a word can be loaded at any place in it.
	slack = 16
)

var buffers = sync.Pool{New: func() any { return new([windowSize + slack]byte) }}

// Window holds the part of a text that is being parsed. What it shows is valid UTF-8.
type Window struct {
	// Buffer[Next:End] is yet to be parsed. Zeros follow it.
	Buffer    []byte
	Next, End int
	// AtEnd is set once the text ends at End.
	AtEnd bool

	ctx  context.Context
	text io.Reader
	// base is the offset of Buffer[0] in the text.
	base int64
	// cut is the start of a character that the last read ended in.
	cut []byte
	// err is what keeps the window from passing End.
	err      error
	readSize int
	pooled   *[windowSize + slack]byte
}

// NewWindow starts empty, on a text whose next byte has the given offset.
func NewWindow(ctx context.Context, text io.Reader, offset int64) *Window {
	w := &Window{ctx: ctx, text: text, base: offset, readSize: firstRead, pooled: buffers.Get().(*[windowSize + slack]byte)}
	w.Buffer = w.pooled[:]
	clear(w.Buffer[:slack])
	return w
}

// Close gives the buffer back.
func (w *Window) Close() { buffers.Put(w.pooled) }

// Offset is that of Next in the text.
func (w *Window) Offset() int64 { return w.base + int64(w.Next) }

// More moves what is yet to be parsed to the front, and reads on. It fails if that is already longer than limit.
func (w *Window) More(limit int) error {
	kept := w.Buffer[w.Next:w.End]
	switch {
	case w.err != nil:
		return w.err
	case len(kept) > limit:
		return ErrTooLong
	case len(kept) > (len(w.Buffer)-slack)/2:
		w.Buffer = make([]byte, 2*len(w.Buffer))
	}
	w.base, w.Next, w.End = w.Offset(), 0, copy(w.Buffer, kept)
	filled := w.End + copy(w.Buffer[w.End:], w.cut)
	room := w.Buffer[filled:min(filled+w.readSize, len(w.Buffer)-slack)]
	w.readSize = min(2*w.readSize, len(w.Buffer))
	var err error
	for len(room) > 0 && err == nil {
		var n int
		n, err = w.text.Read(room)
		filled, room = filled+n, room[n:]
	}
	if w.AtEnd = errors.Is(err, io.EOF); !w.AtEnd {
		w.err = err
	}
	w.admit(filled)
	return context.Cause(w.ctx)
}

// admit moves End over the characters that are whole and valid.
func (w *Window) admit(filled int) {
	whole := filled
	for at := filled - 1; !w.AtEnd && at >= max(w.End, filled-utf8.UTFMax); at-- {
		if utf8.RuneStart(w.Buffer[at]) && !utf8.FullRune(w.Buffer[at:filled]) {
			whole = at
		}
	}
	w.cut = append(w.cut[:0], w.Buffer[whole:filled]...)
	if utf8.Valid(w.Buffer[w.End:whole]) {
		w.End = whole
	}
	for w.End < whole {
		r, size := utf8.DecodeRune(w.Buffer[w.End:whole])
		if r == utf8.RuneError && size == 1 {
			w.err, w.AtEnd = ErrNotUTF8, false
			break
		}
		w.End += size
	}
	clear(w.Buffer[w.End : w.End+slack])
}

// SkipMark passes a byte-order mark at the start of the text, and reports whether there was one.
func (w *Window) SkipMark() (bool, error) {
	const mark = "\uFEFF"
	err := w.More(0)
	if string(w.Buffer[:len(mark)]) == mark {
		w.Next = len(mark)
	}
	return w.Next > 0, err
}

// Words of eight bytes are searched at once. In the results below, the lowest bit that is set is the
// high bit of the first byte that matches.
const (
	EachByte = 0x0101010101010101
	HighBits = 0x8080808080808080
)

// Word loads eight bytes, which may reach past the length of b.
func Word(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at : at+8]) }

// Below marks a byte under limit, which is at most 128.
func Below(word uint64, limit byte) uint64 { return (word - EachByte*uint64(limit)) &^ word & HighBits }

// Equal marks a byte that is b.
func Equal(word uint64, b byte) uint64 { return Below(word^EachByte*uint64(b), 1) }
