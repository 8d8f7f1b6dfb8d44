package functions

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		formulaFunction("pg_numeric_cut", CutType(), cutNumerics),
		rowFunction("pg_numeric_join", joinParams(), joinNumerics),
		rowFunction("pg_numeric_list_sum", []vector.Type{vector.Of(vector.Any)}, sumLists),
	)
}

// The fields of a cut numeric, and the arguments that join their totals.
const (
	ScaleField = iota
	RestField
	FirstLimbField
)

// CutType is the struct of the parts that a numeric is cut into, for DuckDB to add.
func CutType() vector.Type {
	t := vector.StructOf([]string{"scale", "rest"}, []vector.Type{vector.Of(vector.Int32), vector.Of(vector.Text)})
	for i := range numeric.SumLimbs {
		t.Names, t.Children = append(t.Names, "limb"+strconv.Itoa(i)), append(t.Children, vector.Of(vector.Int64))
	}
	return t
}

func joinParams() []vector.Type {
	return append(CutType().Children[:FirstLimbField], slices.Repeat([]vector.Type{vector.Of(vector.Any)}, numeric.SumLimbs)...)
}

func cutNumerics(f *numeric.Formula, rows int, nulls, out *vector.Vector) error {
	rest, scales := &out.Children[RestField], vector.Extend[int32](&out.Children[ScaleField], rows)
	out.Children[ScaleField].Valid = append(out.Children[ScaleField].Valid, nulls.Valid...)
	var limbs [numeric.SumLimbs][]int64
	for i := range limbs {
		limbs[i] = vector.Extend[int64](&out.Children[FirstLimbField+i], rows)
	}
	out.Len = rows
	defer padWithNulls(rest, rows)
	if f.CutQuotients(scales, &limbs) {
		return nil
	}
	return f.Run(rows, func(from int, values []numeric.Number) error {
		for i := range values {
			n, row := &values[i], from+i
			if scales[row] = int32(n.Scale()); !nulls.IsNull(row) && !n.Cut(&limbs, row) {
				padWithNulls(rest, row)
				rest.AppendText(n.String())
			}
		}
		return nil
	})
}

// padWithNulls lengthens a vector of text to n rows.
func padWithNulls(v *vector.Vector, n int) {
	from := v.Len
	vector.Extend[[2]uint64](v, n-from)
	for row := from; row < n; row++ {
		v.SetNull(row)
		if row%64 == 0 && row+64 <= n {
			v.Valid[row/64], row = 0, row+63
		}
	}
}

func joinNumerics(args []vector.Vector) func(int) (numeric.Number, error) {
	return func(row int) (numeric.Number, error) {
		var limbs [numeric.SumLimbs]numeric.Number
		for i := range limbs {
			limbs[i] = numeric.At(&args[FirstLimbField+i], row)
		}
		total := numeric.Join(limbs)
		for text := range strings.FieldsSeq(args[RestField].Text(row)) {
			n, err := numeric.Parse(text)
			if err != nil {
				return n, err
			}
			total = total.Add(n)
		}
		return total.Round(int(vector.Values[int32](&args[ScaleField])[row])).Checked()
	}
}

func sumLists(args []vector.Vector) func(int) (numeric.Number, error) {
	terms := &args[0].Children[0]
	return func(row int) (total numeric.Number, err error) {
		err = errNull
		for i, end := args[0].Span(row); i < end; i++ {
			if !terms.IsNull(i) {
				total, err = total.Add(numeric.At(terms, i)), nil
			}
		}
		return total, err
	}
}
