package functions

import (
	"cmp"
	"errors"
	"iter"
	"sync/atomic"
	"unsafe"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// Go functions that build strings and lists, which go1 to go4 would have to allocate for each row.

// maxValueBytes is the size of PostgreSQL's largest value. It also bounds the values of one batch together.
const maxValueBytes = 1<<30 - 5

var (
	sqlText     = vector.Of(vector.Text)
	sqlBlob     = vector.Of(vector.Blob)
	sqlInteger  = vector.Of(vector.Int32)
	sqlBoolean  = vector.Of(vector.Bool)
	sqlTextList = vector.ListOf(sqlText)
)

func sqlTypes(types ...vector.Type) []vector.Type { return types }

// argRow is one row of a function's arguments.
type argRow struct {
	args []vector.Vector
	row  int
	// stop is set by goWrite, for a function that can take long over one row.
	stop *interrupt.Flag
}

func (r argRow) text(arg int) string { return r.args[arg].Text(r.row) }
func (r argRow) flag(arg int) bool   { return vector.Values[bool](&r.args[arg])[r.row] }
func (r argRow) integer(arg int) int { return int(vector.Values[int32](&r.args[arg])[r.row]) }

// stopped gives the error for work that was cut short, whose result must not be used.
func (r argRow) stopped() error {
	if r.stop.Raised() {
		return interrupt.ErrStopped
	}
	return nil
}

// texts yields the elements of a list of strings, and whether each is not NULL.
func (r argRow) texts(arg int) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for i := range r.count(arg) {
			if !yield(r.element(arg, i)) {
				return
			}
		}
	}
}

func (r argRow) count(arg int) int {
	from, to := r.args[arg].Span(r.row)
	return to - from
}

func (r argRow) element(arg, i int) (string, bool) {
	from, _ := r.args[arg].Span(r.row)
	if elements := &r.args[arg].Children[0]; !elements.IsNull(from + i) {
		return elements.Text(from + i), true
	}
	return "", false
}

// goRow is go1 for any arguments.
func goRow[R any](name string, params []vector.Type, f func(argRow) (R, error)) vector.Function {
	return rowFunction(name, params, func(args []vector.Vector) func(int) (R, error) {
		return func(row int) (R, error) { return f(argRow{args: args, row: row}) }
	})
}

// goTest is for a test of two strings that can take the product of their lengths, and so must be able to stop.
func goTest(name string, param vector.Type, test func(a, b string, stop *interrupt.Flag) (bool, error)) vector.Function {
	return goWrite(name, sqlTypes(param, param), sqlBoolean, func() (rowWriter, func()) {
		return func(r argRow, out *vector.Vector) error {
			holds, err := test(r.text(0), r.text(1), r.stop)
			vector.Append(out, holds)
			return err
		}, func() {}
	})
}

// goAppend makes a function of one that appends its text to a buffer.
func goAppend(name string, params []vector.Type, f func(dst []byte, r argRow) ([]byte, error)) vector.Function {
	return goWrite(name, params, sqlText, func() (rowWriter, func()) { return buffered(f), func() {} })
}

// A rowWriter appends one row to out. If it returns errNull it has appended nothing.
type rowWriter func(r argRow, out *vector.Vector) error

func buffered(f func(dst []byte, r argRow) ([]byte, error)) rowWriter {
	var buffer []byte
	return func(r argRow, out *vector.Vector) (err error) {
		if buffer, err = f(buffer[:0], r); err == nil {
			out.AppendBytes(buffer)
		}
		return err
	}
}

// goList makes a function of one that appends the elements of its list.
func goList(name string, params []vector.Type, element vector.Type, f rowWriter) vector.Function {
	return goWrite(name, params, vector.ListOf(element), func() (rowWriter, func()) {
		return func(r argRow, out *vector.Vector) error {
			before := out.Children[0].Len
			err := f(r, &out.Children[0])
			if err == nil {
				out.EndList(out.Children[0].Len - before)
			}
			return err
		}, func() {}
	})
}

// goWrite is the general form. Its first argument is a string or a list. start runs before each batch, and done after it.
// Results are remembered, so they must depend on nothing but the arguments.
func goWrite(name string, params []vector.Type, result vector.Type, start func() (write rowWriter, done func())) vector.Function {
	remembered := &memos{result: result}
	return vector.Function{Name: name, Args: params, Result: result, Run: func(args *vector.Batch, out *vector.Vector) error {
		write, done := start()
		defer done()
		memo, release := remembered.take(args)
		defer release()
		skipped, limit := nullRows(args), maxBatchBytes()
		for row := range args.Len {
			if args.Stop.Raised() {
				return interrupt.ErrStopped
			}
			if skipped.IsNull(row) {
				out.AppendNull()
			} else if err := writeRow(write, argRow{args.Columns, row, args.Stop}, out, memo); err != nil {
				return err
			}
			if len(out.Heap) > limit || len(out.Children) > 0 && out.Size() > 2*limit {
				return errBatchTooLarge
			}
		}
		return nil
	}}
}

// writeRow may be given no memo.
func writeRow(write rowWriter, r argRow, out *vector.Vector, memo *memo) error {
	if memo != nil && memo.recall(r.text(0), out) {
		return nil
	}
	if err := write(r, out); errors.Is(err, errNull) {
		out.AppendNull()
	} else if err != nil {
		return err
	}
	if memo != nil {
		memo.remember(r.text(0), out)
	}
	return nil
}

var batchLimit atomic.Int64

// LimitBatches bounds what any function in this process may build for one batch of rows. That is
// Go's memory, which DuckDB's limit does not cover.
func LimitBatches(bytes int64) { batchLimit.Store(min(bytes, maxValueBytes)) }

func maxBatchBytes() int { return int(cmp.Or(batchLimit.Load(), maxValueBytes)) }

var errBatchTooLarge = pgerr.New(pgerr.OutOfMemory, "out of memory: the results of a function for one batch of rows are too large")

// sized makes a function refuse results that are too large before it builds any.
func sized(f vector.Function, size func(argRow) int) vector.Function {
	run := f.Run
	f.Run = func(args *vector.Batch, out *vector.Vector) error {
		skipped, total := nullRows(args), 0
		for row := range args.Len {
			if skipped.IsNull(row) {
				continue
			}
			n := max(0, size(argRow{args: args.Columns, row: row}))
			if err := checkSize(n); err != nil {
				return err
			}
			total += n
		}
		if total > maxBatchBytes() {
			return errBatchTooLarge
		}
		return run(args, out)
	}
	return f
}

func checkSize(bytes int) error {
	if bytes > maxValueBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")
	}
	return nil
}

func appendNullable(out *vector.Vector, text string, valid bool) {
	if valid {
		out.AppendText(text)
	} else {
		out.AppendNull()
	}
}

// viewText reads bytes as a string without copying them.
func viewText(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func invalidParameter(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}
