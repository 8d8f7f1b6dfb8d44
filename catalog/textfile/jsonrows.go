package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"splitql-proxy/catalog/rawtext"
)

// maxObject is DuckDB's limit.
const maxObject = 16 << 20

// jsonRows reads a window's objects, which follow one another or lie in one array.
type jsonRows struct {
	*rawtext.Window
	jsonScanner
	inArray bool
	// hasRow is set once a row has been read, and inLine until a line feed has followed it.
	hasRow, inLine bool
	// unstructured is set once the objects are not one to a line.
	unstructured bool
}

// begin reads up to the first row of a text, and reports whether that has a byte-order mark.
func (r *jsonRows) begin() (hasMark bool, err error) {
	if hasMark, err = r.SkipMark(); err == nil {
		_, err = r.skipSpace()
	}
	r.inArray = r.Buffer[r.Next] == '['
	return hasMark, err
}

// skipSpace moves to the next other character or the end, and reports whether it has passed a line feed.
func (r *jsonRows) skipSpace() (newLine bool, err error) {
	for {
		switch b := r.Buffer[r.Next]; {
		case b == ' ', b == '\t', b == '\r', b == '\n':
			r.Next, newLine = r.Next+1, newLine || b == '\n'
		case r.Next < r.End, r.AtEnd:
			return newLine, nil
		default:
			if err := r.More(maxObject); err != nil {
				return newLine, err
			}
		}
	}
}

// next fills members, which hold until it is called again. After the last row it returns io.EOF.
func (r *jsonRows) next() error {
	newLine, err := r.skipSpace()
	if err == nil && r.inArray {
		err = r.passSeparator()
	}
	switch {
	case err != nil:
		return err
	case r.Next == r.End && r.inArray:
		return errors.New("its array is never closed")
	case r.Next == r.End:
		return io.EOF
	case r.Buffer[r.Next] != '{':
		return fmt.Errorf("it is not an object: %.40q", r.lineFrom(r.Next))
	}
	r.unstructured = r.unstructured || !newLine && r.inLine
	return r.readObject()
}

func (r *jsonRows) passSeparator() error {
	separator := r.Buffer[r.Next]
	switch isFirst := !r.hasRow; {
	case r.Next == r.End:
		return nil
	case separator == ',' && !isFirst, separator == '[' && isFirst:
		r.Next++
	case separator != ']':
		return fmt.Errorf("a comma is missing before %.40q", r.lineFrom(r.Next))
	}
	if _, err := r.skipSpace(); err != nil || r.Buffer[r.Next] != ']' {
		return err
	}
	if separator == ',' {
		return errors.New("a comma follows the last object of its array")
	}
	r.Next++
	if _, err := r.skipSpace(); err != nil {
		return err
	}
	if r.Next < r.End {
		return fmt.Errorf("there is more after the array: %.40q", r.lineFrom(r.Next))
	}
	return io.EOF
}

func (r *jsonRows) readObject() error {
	for {
		r.buffer, r.members, r.hasBreak = r.Buffer, r.members[:0], false
		end, _ := r.object(r.Next, 0)
		if end >= 0 {
			r.Next, r.hasRow, r.unstructured = end, true, r.unstructured || r.hasBreak
			r.passLineEnd()
			return nil
		}
		const longestToken = len("-Infinity")
		if fault := ^end; r.AtEnd && fault == r.End {
			return errors.New("its object is cut short")
		} else if r.AtEnd || fault+longestToken < r.End {
			r.Next = fault
			return fmt.Errorf("it is not valid JSON at %.40q", r.lineFrom(fault))
		}
		if err := r.More(maxObject); err != nil {
			return err
		}
	}
}

// passLineEnd takes that with its row, so that a segment ends where the next one starts.
func (r *jsonRows) passLineEnd() {
	at := r.Next
	if r.Buffer[at] == '\r' {
		at++
	}
	if r.inLine = r.Buffer[at] != '\n'; !r.inLine {
		r.Next = at + 1
	}
}

func (r *jsonRows) lineFrom(at int) []byte {
	line, _, _ := bytes.Cut(r.Buffer[at:r.End], []byte("\n"))
	return line
}
