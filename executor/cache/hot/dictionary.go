package hot

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"splitql-proxy/internal/vector"
)

// dictionary gives each different text of a column a code, which never changes. DuckDB's own
// dictionaries hold for one row group each, so it cannot group by their codes.
type dictionary struct {
	handle int64

	mu    sync.Mutex
	words []string
	// codes is nil once the words were too many. Rows then get no more codes, and new queries use none.
	codes map[string]int16
	bytes int64
}

var codeType = vector.Of(vector.Int16)

// These keep a dictionary, which is in Go's memory, under a megabyte.
const maxWords, maxWordBytes = 1 << 13, 1 << 18

func newDictionary() *dictionary {
	d := &dictionary{codes: map[string]int16{}}
	d.handle = register(d)
	return d
}

// close does nothing for nil.
func (d *dictionary) close() {
	if d != nil {
		handles.Delete(d.handle)
	}
}

// size returns the bytes of the words, and whether those are all that the column has. Nil has none.
func (d *dictionary) size() (bytes int64, complete bool) {
	if d == nil {
		return 0, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.bytes, d.codes != nil
}

// encoder stops with its context, which DuckDB does not heed while it alters a table.
type encoder struct {
	*dictionary
	ctx context.Context
}

// encoding returns SQL for the code of a text, which works until done is called.
func (d *dictionary) encoding(ctx context.Context, text string) (sql string, done func()) {
	handle := register(encoder{d, ctx})
	return fmt.Sprintf("splitql_code(%d, %s)", handle, text), func() { handles.Delete(handle) }
}

func runEncoding(args *vector.Batch, out *vector.Vector) error {
	e, err := registered[encoder](args)
	if err != nil {
		return err
	}
	texts, codes := &args.Columns[1], vector.Extend[int16](out, args.Len)
	e.mu.Lock()
	defer e.mu.Unlock()
	for row := range codes {
		if texts.IsNull(row) {
			out.SetNull(row)
		} else if e.codes != nil {
			codes[row] = e.codeOf(texts.Text(row))
		}
	}
	return context.Cause(e.ctx)
}

func (d *dictionary) codeOf(word string) int16 {
	code, known := d.codes[word]
	if known {
		return code
	}
	if len(d.words) == maxWords || d.bytes+int64(len(word)) > maxWordBytes {
		d.codes = nil
		return 0
	}
	word, code = strings.Clone(word), int16(len(d.words))
	d.codes[word], d.words, d.bytes = code, append(d.words, word), d.bytes+int64(len(word))
	return code
}

// decoding returns a template for the text of a code.
func (d *dictionary) decoding() string { return fmt.Sprintf("splitql_word(%d, $1)", d.handle) }

func runDecoding(args *vector.Batch, out *vector.Vector) error {
	d, err := registered[*dictionary](args)
	if err != nil {
		return err
	}
	d.mu.Lock()
	words := d.words
	d.mu.Unlock()
	codes := vector.Values[int16](&args.Columns[1])
	return vector.EachRow(args, out, func(row int) error {
		out.AppendText(words[codes[row]])
		return nil
	})
}
