package functions

import (
	"bytes"
	"strings"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

// Date and time functions are cheap for each row, but first look up a zone, a unit or a format.
// Such options are their last arguments, all text, and are read once for each run of equal ones.

// A kernel appends the results for a run of rows.
type kernel func(r *rowRun) error

type rowRun struct {
	args     []vector.Vector
	nulls    *vector.Vector // NULL wherever an argument is
	stop     *interrupt.Flag
	out      *vector.Vector
	from, to int
}

// A kernelMaker reads so many options.
type kernelMaker struct {
	options int
	prepare func(options []string) (kernel, error)
}

func (k kernel) plain() kernelMaker {
	return kernelMaker{0, func([]string) (kernel, error) { return k, nil }}
}

// function declares a kernel to DuckDB, with the kinds of its result and of its arguments other than options.
func (m kernelMaker) function(name string, result vector.Kind, args ...vector.Kind) vector.Function {
	f := vector.Function{Name: name, Result: vector.Of(result), Run: m.run}
	for _, kind := range args {
		f.Args = append(f.Args, vector.Of(kind))
	}
	for range m.options {
		f.Args = append(f.Args, vector.Of(vector.Text))
	}
	return f
}

func (m kernelMaker) run(args *vector.Batch, out *vector.Vector) error {
	r := rowRun{args: args.Columns, nulls: nullRows(args), stop: args.Stop, out: out}
	columns, options := args.Columns[len(args.Columns)-m.options:], make([]string, m.options)
	for ; r.from < args.Len; r.from = r.to {
		if r.to = r.from + 1; r.nulls.IsNull(r.from) {
			out.AppendNull()
			continue
		}
		r.to = args.Len
		for i := range columns {
			options[i], r.to = strings.Clone(columns[i].Text(r.from)), endOfRun(&columns[i], r.from, r.to)
		}
		k, err := m.prepare(options)
		if err == nil {
			err = k(&r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// endOfRun returns the first row before limit whose text differs from that of row from.
func endOfRun(v *vector.Vector, from, limit int) int {
	size := v.Type.Size()
	if slots := v.Data[from*size : limit*size]; bytes.Equal(slots[size:], slots[:len(slots)-size]) {
		return limit
	}
	end := from + 1
	for end < limit && (v.IsNull(end) || v.Text(end) == v.Text(from)) {
		end++
	}
	return end
}

// fail makes a row NULL if err asks for that, and otherwise returns err.
func (r *rowRun) fail(row int, err error) error {
	if err != errNull { //nolint:errorlint // It is never wrapped.
		return err
	}
	r.out.SetNull(row)
	return nil
}

// map1 and map2 apply a function of stored, fixed-size values. Their loops stand apart because
// the compiler inlines nothing into a closure that it has itself inlined.
func map1[A, R any](f func(A) (R, error)) kernel {
	return func(r *rowRun) error { return run1(r, f) }
}

func map2[A, B, R any](f func(A, B) (R, error)) kernel {
	return func(r *rowRun) error { return run2(r, f) }
}

func run1[A, R any](r *rowRun, f func(A) (R, error)) (err error) {
	results, a, dense := vector.Extend[R](r.out, r.to-r.from), vector.Values[A](&r.args[0])[r.from:r.to], r.passNulls()
	for i := range a {
		if !dense && r.nulls.IsNull(r.from+i) {
			continue
		}
		if results[i], err = f(a[i]); err != nil && r.fail(r.from+i, err) != nil {
			return err
		}
	}
	return nil
}

func run2[A, B, R any](r *rowRun, f func(A, B) (R, error)) (err error) {
	results, dense := vector.Extend[R](r.out, r.to-r.from), r.passNulls()
	a, b := vector.Values[A](&r.args[0])[r.from:r.to], vector.Values[B](&r.args[1])[r.from:r.to]
	for i := range a {
		if !dense && r.nulls.IsNull(r.from+i) {
			continue
		}
		if results[i], err = f(a[i], b[i]); err != nil {
			return err
		}
	}
	return nil
}

// passNulls makes the results of NULLs NULL, and reports whether there were none.
func (r *rowRun) passNulls() (none bool) {
	none = true
	for row := range r.nulls.Nulls(r.from, r.to) {
		r.out.SetNull(row)
		none = false
	}
	return none
}

// appendRows is the general kernel: f appends one row's result.
func appendRows(f func(args []vector.Vector, row int, out *vector.Vector) error) kernel {
	return func(r *rowRun) error {
		for row := r.from; row < r.to; row++ {
			if r.stop.Raised() {
				return interrupt.ErrStopped
			}
			if r.nulls.IsNull(row) {
				r.out.AppendNull()
			} else if err := f(r.args, row, r.out); err != nil {
				return err
			}
		}
		return nil
	}
}

// mapRows is for a fixed-size result of any arguments.
func mapRows[R any](f func(args []vector.Vector, row int) (R, error)) kernel {
	return appendRows(func(args []vector.Vector, row int, out *vector.Vector) error {
		result, err := f(args, row)
		vector.Append(out, result)
		return err
	})
}

// sparingInfinity lets an infinite value through unchanged if the options are bad: PostgreSQL never reads them for it.
func sparingInfinity[T any](m kernelMaker, finite func(T) bool) kernelMaker {
	return kernelMaker{m.options, func(options []string) (kernel, error) {
		k, err := m.prepare(options)
		if err == nil {
			return k, nil
		}
		return map1(func(value T) (T, error) {
			if finite(value) {
				return value, err
			}
			return value, nil
		}), nil
	}}
}

func storedAt[T any](args []vector.Vector, column, row int) T {
	return vector.Values[T](&args[column])[row]
}

// A zone option starts with a mark that says how to read it, since CET is a region as a setting and
// a fixed offset as an argument, and MSK is an offset to AT TIME ZONE and a region to date_trunc.
const (
	SettingMark  = "="
	ArgumentMark = "@"
	RegionMark   = "~"
)

func zoneOfOption(option string) (*pgtime.Zone, error) {
	if setting, ok := strings.CutPrefix(option, SettingMark); ok {
		return pgtime.SessionZone(setting), nil
	}
	z, err := pgtime.LookupZone(option[1:])
	if err == nil && option[:1] == RegionMark {
		z = z.Region()
	}
	return z, err
}

// zoned is for a kernel whose only option is a zone.
func zoned(f func(*pgtime.Zone) kernel) kernelMaker {
	return zonedWith(0, func(z *pgtime.Zone, _ []string) (kernel, error) { return f(z), nil })
}

// zonedWith is for a kernel with so many options before a zone.
func zonedWith(others int, f func(*pgtime.Zone, []string) (kernel, error)) kernelMaker {
	return kernelMaker{others + 1, func(options []string) (kernel, error) {
		z, err := zoneOfOption(options[others])
		if err != nil {
			return nil, err
		}
		return f(z, options)
	}}
}
