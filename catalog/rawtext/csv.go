package rawtext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"

	"splitql-proxy/catalog"
)

// ErrQuote is about the record at the window's Offset.
var ErrQuote = errors.New("a quote is out of place, or is never closed")

// errIncomplete says that a record may go on past the window.
var errIncomplete = errors.New("incomplete")

// WidthError is about the last record.
type WidthError struct{ Got, Want int }

func (e *WidthError) Error() string {
	return fmt.Sprintf("its number of fields is %d, and should be %d", e.Got, e.Want)
}

// maxRecord is DuckDB's limit.
const maxRecord = 2_000_000

// LineEnds is a set of the ways to end a line.
type LineEnds uint8

// The ways.
const (
	LF LineEnds = 1 << iota
	CRLF
	CR
)

// Field is a place in the window's buffer, without any quotes around it.
type Field struct {
	Start, End int32
	Quoted     bool
}

// CSV splits a window into records.
type CSV struct {
	*Window
	catalog.Dialect
	// Fields are those of the last record, which began at RecordOffset.
	Fields       []Field
	RecordOffset int64
	LineEnds     LineEnds
	// Irregular is set once there has been something that RFC 4180 does not have, or that is passed over.
	Irregular bool
}

// Bytes returns a field as it is written.
func (c *CSV) Bytes(f Field) []byte { return c.Buffer[f.Start:f.End] }

var unescapeBackslashes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// Value returns what a field stands for.
func (c *CSV) Value(f Field) string {
	switch text := string(c.Bytes(f)); {
	case f.Quoted && c.Backslash:
		return unescapeBackslashes.Replace(text)
	case f.Quoted:
		return strings.ReplaceAll(text, `""`, `"`)
	case c.Padded:
		return strings.TrimLeft(text, " ")
	default:
		return text
	}
}

// Record reads the next record, whatever it holds. After the last it returns io.EOF.
func (c *CSV) Record() error {
	c.RecordOffset = c.Offset()
	for {
		if c.Next == c.End && c.AtEnd {
			return io.EOF
		}
		if err := c.split(); err != errIncomplete { //nolint:errorlint // It is never wrapped, and this runs for each row.
			return err
		}
		if err := c.More(maxRecord); errors.Is(err, ErrTooLong) {
			return fmt.Errorf("it is longer than %d bytes, or %w", maxRecord, ErrQuote)
		} else if err != nil {
			return err
		}
	}
}

// Row reads the next record that is a row of the table.
func (c *CSV) Row() error {
	for {
		if err := c.Record(); err != nil {
			return err
		}
		first, fits := c.Fields[0], len(c.Fields) == c.Width
		isEmpty := (first.Start == first.End || c.Buffer[first.Start] <= ' ') && c.isEmpty()
		switch {
		case fits && (!isEmpty || c.KeepEmpty || c.Width == 1 && first.Quoted):
			c.Irregular = c.Irregular || isEmpty
			return nil
		case !isEmpty:
			return &WidthError{len(c.Fields), c.Width}
		}
		// DuckDB itself passes over an empty line, unless a row has one field.
		isEmptyLine := len(c.Fields) == 1 && first.Start == first.End && !first.Quoted
		c.Irregular = c.Irregular || !isEmptyLine || c.Width == 1
	}
}

func (c *CSV) isEmpty() bool {
	for _, f := range c.Fields {
		if len(bytes.Trim(c.Bytes(f), " \t")) > 0 {
			return false
		}
	}
	return true
}

func (c *CSV) split() error {
	buffer, at, fields, delimiter := c.Buffer, c.Next, c.Fields[:0], c.Delimiter[0]
	for {
		if first := buffer[at]; first == '"' || first == ' ' {
			field, end, err := c.unusualField(at)
			if err != nil {
				return err
			}
			fields, at = append(fields, field), end
		} else {
			start := at
			at = findSpecial(buffer, at, delimiter)
			if b := buffer[at]; b != '\n' && (b != delimiter || len(c.Delimiter) > 1) {
				at = c.fieldEnd(at)
			}
			fields = append(fields, Field{Start: int32(start), End: int32(at)})
		}
		if buffer[at] != delimiter {
			c.Fields = fields
			return c.endLine(at)
		}
		at += len(c.Delimiter)
	}
}

// findSpecial returns the place of the next delimiter, quote or control character up to a carriage return.
func findSpecial(buffer []byte, at int, delimiter byte) int {
	for ; ; at += 8 {
		word := Word(buffer, at)
		if found := Equal(word, delimiter) | Equal(word, '"') | Below(word, '\r'+1); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
}

func (c *CSV) endsField(at int) bool {
	b := c.Buffer[at]
	return b == '\r' || b == '\n' || at >= c.End || string(c.Buffer[at:at+len(c.Delimiter)]) == c.Delimiter
}

// fieldEnd finds the end of a field that is not quoted.
func (c *CSV) fieldEnd(at int) int {
	for ; ; at++ {
		if at = findSpecial(c.Buffer, at, c.Delimiter[0]); c.endsField(at) {
			return at
		}
		c.Irregular = c.Irregular || c.Buffer[at] == '"'
	}
}

func (c *CSV) skipSpaces(at int) int {
	for c.Buffer[at] == ' ' && c.Delimiter != " " {
		at++
	}
	return at
}

// unusualField reads one that starts with a quote or a space, and returns where it ends.
func (c *CSV) unusualField(start int) (_ Field, end int, err error) {
	if opening := c.skipSpaces(start); c.Buffer[opening] == '"' {
		closing := c.closingQuote(opening + 1)
		if closing < 0 && c.AtEnd {
			return Field{}, 0, ErrQuote
		} else if closing < 0 {
			return Field{}, 0, errIncomplete
		}
		if end = c.skipSpaces(closing + 1); c.endsField(end) {
			c.Irregular = c.Irregular || opening > start || end > closing+1
			return Field{Start: int32(opening + 1), End: int32(closing), Quoted: true}, end, nil
		}
		// Many writers of tab-separated files quote nothing, so there a field may just start with a quotation.
		if c.Delimiter != "\t" || c.Buffer[closing-1] == '\\' || bytes.ContainsAny(c.Buffer[opening:closing], "\t\r\n") {
			return Field{}, 0, ErrQuote
		}
	}
	end = c.fieldEnd(start)
	return Field{Start: int32(start), End: int32(end)}, end, nil
}

// closingQuote returns -1 if the window has none.
func (c *CSV) closingQuote(at int) int {
	for ; at < c.End; at++ {
		if !c.Backslash {
			at = findSpecial(c.Buffer, at, '"')
		}
		switch b := c.Buffer[at]; {
		case c.Backslash && b == '\\', !c.Backslash && b == '"' && c.Buffer[at+1] == '"':
			at++
		case b == '"':
			return at
		}
	}
	return -1
}

func (c *CSV) endLine(at int) error {
	switch b := c.Buffer[at]; {
	case b == '\n':
		c.Next, c.LineEnds = at+1, c.LineEnds|LF
	case b == '\r' && c.Buffer[at+1] == '\n':
		c.Next, c.LineEnds = at+2, c.LineEnds|CRLF
	case at+1 >= c.End && !c.AtEnd:
		return errIncomplete
	case b == '\r':
		c.Next, c.LineEnds = at+1, c.LineEnds|CR
	default:
		c.Next = c.End
	}
	return nil
}
