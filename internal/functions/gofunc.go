package functions

import (
	"errors"
	"fmt"
	"net/netip"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// go1 to go4 turn an ordinary function into one that DuckDB can call. It never sees a NULL, and
// gives one by returning errNull. Strings and bytes are DuckDB's memory, and must not be kept.
// The Go types that it may use are those in codecOf.

// errNull makes a row's result NULL.
var errNull = errors.New("the result is NULL")

// Stored values that their size alone does not tell apart. See vector.Kind.
type (
	storedDate        int32
	storedTime        int64
	storedTimeTZ      uint64
	storedTimestamp   int64
	storedTimestampTZ int64
	storedUUID        vector.Int128
)

func go1[A, R any](name string, f func(A) (R, error)) vector.Function {
	a := codecOf[A]()
	return rowFunction(name, []vector.Type{a.param}, func(args []vector.Vector) func(int) (R, error) {
		x := a.reader(&args[0])
		return func(i int) (R, error) { return f(x(i)) }
	})
}

func go2[A, B, R any](name string, f func(A, B) (R, error)) vector.Function {
	a, b := codecOf[A](), codecOf[B]()
	return rowFunction(name, []vector.Type{a.param, b.param}, func(args []vector.Vector) func(int) (R, error) {
		x, y := a.reader(&args[0]), b.reader(&args[1])
		return func(i int) (R, error) { return f(x(i), y(i)) }
	})
}

func go3[A, B, C, R any](name string, f func(A, B, C) (R, error)) vector.Function {
	a, b, c := codecOf[A](), codecOf[B](), codecOf[C]()
	return rowFunction(name, []vector.Type{a.param, b.param, c.param}, func(args []vector.Vector) func(int) (R, error) {
		x, y, z := a.reader(&args[0]), b.reader(&args[1]), c.reader(&args[2])
		return func(i int) (R, error) { return f(x(i), y(i), z(i)) }
	})
}

func go4[A, B, C, D, R any](name string, f func(A, B, C, D) (R, error)) vector.Function {
	a, b, c, d := codecOf[A](), codecOf[B](), codecOf[C](), codecOf[D]()
	return rowFunction(name, []vector.Type{a.param, b.param, c.param, d.param}, func(args []vector.Vector) func(int) (R, error) {
		w, x, y, z := a.reader(&args[0]), b.reader(&args[1]), c.reader(&args[2]), d.reader(&args[3])
		return func(i int) (R, error) { return f(w(i), x(i), y(i), z(i)) }
	})
}

// rowFunction is the general form: start runs once for each batch, and what it returns for each row.
func rowFunction[R any](name string, params []vector.Type, start func(args []vector.Vector) func(row int) (R, error)) vector.Function {
	result := codecOf[R]()
	run := func(args *vector.Batch, out *vector.Vector) error {
		compute, write, skipped := start(args.Columns), result.writer(out, args.Len), nullRows(args)
		for row := range args.Len {
			if args.Stop.Raised() {
				return interrupt.ErrStopped
			}
			var value R
			err := errNull
			if !skipped.IsNull(row) {
				value, err = compute(row)
			}
			switch {
			case err == nil:
				write(row, value)
			case err != errNull: //nolint:errorlint // It is never wrapped, and this runs for every row.
				return err
			case row < out.Len:
				out.SetNull(row)
			default:
				out.AppendNull()
			}
		}
		return nil
	}
	return vector.Function{Name: name, Args: params, Result: result.storage, Run: run}
}

// nullRows returns a vector without data that is NULL wherever an argument is.
func nullRows(args *vector.Batch) *vector.Vector {
	var rows vector.Vector
	for i := range args.Columns {
		for word, bits := range args.Columns[i].Valid {
			if word == len(rows.Valid) {
				rows.Valid = append(rows.Valid, bits)
			}
			rows.Valid[word] &= bits
		}
	}
	return &rows
}

// A codec moves a Go type's values out of and into vectors.
type codec[T any] struct {
	param, storage vector.Type
	reader         func(v *vector.Vector) func(row int) T
	// writer prepares for n rows, which come in order.
	writer func(v *vector.Vector, n int) func(row int, value T)
}

var codecs = []any{
	fixedCodec[bool](vector.Bool), fixedCodec[int16](vector.Int16), fixedCodec[int32](vector.Int32), fixedCodec[int64](vector.Int64),
	fixedCodec[vector.Int128](vector.HugeInt), fixedCodec[float32](vector.Float32), fixedCodec[float64](vector.Float64),
	fixedCodec[storedDate](vector.Date), fixedCodec[storedTime](vector.Time), fixedCodec[storedTimeTZ](vector.TimeTZ),
	fixedCodec[storedTimestamp](vector.Timestamp), fixedCodec[storedTimestampTZ](vector.TimestampTZ),
	fixedCodec[vector.IntervalValue](vector.Interval), fixedCodec[storedUUID](vector.UUID),
	appendCodec(vector.Of(vector.Text), (*vector.Vector).Text, (*vector.Vector).AppendText),
	appendCodec(vector.Of(vector.Blob), (*vector.Vector).Bytes, (*vector.Vector).AppendBytes),
	appendCodec(vector.Of(vector.Blob),
		func(v *vector.Vector, row int) netip.Prefix { return pgvalue.NetworkOf(v.Bytes(row)) },
		func(v *vector.Vector, p netip.Prefix) { v.AppendBytes(pgvalue.AppendNetwork(nil, p)) }),
	codec[numeric.Number]{
		param: vector.Of(vector.Any), storage: vector.Of(vector.Blob),
		reader: func(v *vector.Vector) func(int) numeric.Number {
			return func(row int) numeric.Number { return numeric.At(v, row) }
		},
		writer: func(v *vector.Vector, n int) func(int, numeric.Number) {
			write := numeric.Writer(v, n, false)
			return func(row int, value numeric.Number) { write(row, &value) }
		},
	},
}

func codecOf[T any]() codec[T] {
	for _, candidate := range codecs {
		if c, ok := candidate.(codec[T]); ok {
			return c
		}
	}
	panic(fmt.Sprintf("functions: no vector holds a %T", *new(T)))
}

func fixedCodec[T any](kind vector.Kind) codec[T] {
	return codec[T]{
		param:   vector.Of(kind),
		storage: vector.Of(kind),
		reader: func(v *vector.Vector) func(int) T {
			values := vector.Values[T](v)
			return func(row int) T { return values[row] }
		},
		writer: func(v *vector.Vector, n int) func(int, T) {
			values := vector.Extend[T](v, n)
			return func(row int, value T) { values[row] = value }
		},
	}
}

func appendCodec[T any](storage vector.Type, read func(*vector.Vector, int) T, write func(*vector.Vector, T)) codec[T] {
	return codec[T]{
		param:   storage,
		storage: storage,
		reader: func(v *vector.Vector) func(int) T {
			return func(row int) T { return read(v, row) }
		},
		writer: func(v *vector.Vector, _ int) func(int, T) {
			return func(_ int, value T) { write(v, value) }
		},
	}
}

// total1 adapts a function that cannot fail.
func total1[A, R any](f func(A) R) func(A) (R, error) {
	return func(a A) (R, error) { return f(a), nil }
}

// total2 is total1 for two arguments.
func total2[A, B, R any](f func(A, B) R) func(A, B) (R, error) {
	return func(a A, b B) (R, error) { return f(a, b), nil }
}
