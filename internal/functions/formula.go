package functions

import (
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/vector"
)

// Each of these takes a numeric.Formula and its operands. They differ in what they make of the result.

func init() {
	provide(
		formulaFunction(StoredFormula, sqlBlob, writeStored(false)),
		formulaFunction("pg_numeric_key", sqlBlob, writeStored(true)),
		formulaFunction("pg_numeric_order", sqlInteger, writeOrders),
	)
}

// StoredFormula names the function that computes a formula into an unbounded numeric.
const StoredFormula = "pg_numeric"

// A formulaWriter runs a formula into an empty vector. nulls is NULL wherever an operand is.
type formulaWriter func(f *numeric.Formula, rows int, nulls, out *vector.Vector) error

func formulaFunction(name string, result vector.Type, write formulaWriter) vector.Function {
	run := func(args *vector.Batch, out *vector.Vector) error {
		if args.Len == 0 {
			return nil
		}
		nulls := nullRows(args)
		f, err := numeric.NewFormula(args.Columns[0].Text(0), args.Columns[1:], nulls)
		if err != nil {
			return err
		}
		f.Stop = args.Stop
		return write(f, args.Len, nulls, out)
	}
	return vector.Function{Name: name, Args: sqlTypes(sqlText, vector.Of(vector.Any)), Variadic: true, Result: result, Run: run}
}

// mappedFormula converts each result to a value of fixed size.
func mappedFormula[R any](name string, convert func(*numeric.Number) (R, error)) vector.Function {
	return formulaFunction(name, codecOf[R]().storage, func(f *numeric.Formula, rows int, nulls, out *vector.Vector) error {
		results := vector.Extend[R](out, rows)
		out.Valid = append(out.Valid, nulls.Valid...)
		return f.Run(rows, func(from int, values []numeric.Number) (err error) {
			for i := range values {
				if nulls.IsNull(from + i) {
					continue
				}
				if results[from+i], err = convert(&values[i]); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func writeStored(keysOnly bool) formulaWriter {
	return func(f *numeric.Formula, rows int, nulls, out *vector.Vector) error {
		write := numeric.Writer(out, rows, keysOnly)
		out.Valid = append(out.Valid, nulls.Valid...)
		return f.Run(rows, func(from int, values []numeric.Number) error {
			for i := range values {
				if !nulls.IsNull(from + i) {
					write(from+i, &values[i])
				}
			}
			return nil
		})
	}
}

func writeOrders(f *numeric.Formula, rows int, nulls, out *vector.Vector) error {
	orders := vector.Extend[int32](out, rows)
	out.Valid = append(out.Valid, nulls.Valid...)
	return f.Run(rows, func(from int, values []numeric.Number) error {
		for i := range values {
			orders[from+i] = int32(values[i].Unscaled().Lo)
		}
		return nil
	})
}
