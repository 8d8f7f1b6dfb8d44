// Package rawtext reads text files as they were saved: compressed, encoded, and as CSV with all that
// spreadsheets and editors leave in it. Where DuckDB would not read a file alike, it writes a clean copy.
package rawtext

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Source is a text file.
type Source struct {
	// Path tells the compression.
	Path    string
	Content io.ReaderAt
	Size    int64
	// Encoding is empty for UTF-8. A byte-order mark beats it.
	Encoding string
}

var compressions = map[string]string{".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".deflate": "zlib"}

// Compression returns the one that a file's name gives away, or "".
func Compression(name string) string { return compressions[strings.ToLower(path.Ext(name))] }

// Encoding finds an encoding by its name in the WHATWG's standard.
func Encoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return unicode.UTF8, nil
	}
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, fmt.Errorf("%q is not an encoding, such as windows-1252, shift_jis or utf-16le", name)
	}
	return found, nil
}

// Text is a file's content in UTF-8.
type Text struct {
	io.Reader
	// Decoded is set if it had another encoding.
	Decoded bool
	release func()
}

// Close frees what decompressing takes.
func (t *Text) Close() { t.release() }

// Open returns the text from an offset on.
func (s *Source) Open(offset int64) (*Text, error) {
	declared, err := Encoding(s.Encoding)
	if err != nil {
		return nil, err
	}
	text := &Text{release: func() {}}
	if text.Reader, err = s.decompress(text); err != nil {
		return nil, err
	}
	const markLength, leastBuffer = 2, 16
	buffered := bufio.NewReaderSize(text.Reader, leastBuffer)
	mark, _ := buffered.Peek(markLength) // The next read meets any error again.
	text.Reader, text.Decoded = buffered, declared != unicode.UTF8 || string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff"
	if text.Decoded {
		text.Reader = transform.NewReader(buffered, unicode.BOMOverride(declared.NewDecoder()))
	} else if Compression(s.Path) == "" {
		text.Reader = io.NewSectionReader(s.Content, offset, s.Size-offset)
		return text, nil
	}
	if _, err := io.CopyN(io.Discard, text, offset); err != nil {
		text.Close()
		return nil, err
	}
	return text, nil
}

func (s *Source) decompress(text *Text) (io.Reader, error) {
	stored := io.NewSectionReader(s.Content, 0, s.Size)
	switch Compression(s.Path) {
	case "gzip":
		return gzip.NewReader(stored)
	case "zlib":
		return zlib.NewReader(stored)
	case "bzip2":
		return bzip2.NewReader(stored), nil
	case "zstd":
		decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1))
		if err == nil {
			text.release = decoder.Close
		}
		return decoder, err
	}
	return stored, nil
}

// LineAt returns the number of the line that holds an offset, as far as the text can be read.
func (s *Source) LineAt(offset int64) (line int64) {
	text, err := s.Open(0)
	if err != nil {
		return 1
	}
	defer text.Close()
	buffered, last := bufio.NewReader(io.LimitReader(text, offset)), byte(0)
	for line = 1; ; {
		b, err := buffered.ReadByte()
		if err != nil {
			return line
		}
		if b == '\r' || b == '\n' && last != '\r' {
			line++
		}
		last = b
	}
}
