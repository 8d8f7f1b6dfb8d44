package dialect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

func init() {
	register(family{
		name: "Aggregates",
		aggregates: map[string]aggregateRule{
			"sum(int8|numeric)":           translateExactSum,
			"avg(int2|int4|int8|numeric)": translateExactAverage,
		},
		runtime: []vector.Function{
			formulaFunction("pg_numeric_cut", cutType(), cutNumerics),
			rowFunction("pg_numeric_join", joinParams(), joinNumerics),
			rowFunction("pg_numeric_list_sum", []vector.Type{vector.Of(vector.Any)}, sumLists),
		},
	})
}

// sumDigits is what a sum adds to its terms' precision: room for 10^12 rows.
const sumDigits = 12

// exactType describes an integer as the numeric that holds it.
func exactType(t pgtypes.Type) pgtypes.Type {
	if digits, ok := integerDigits[t.OID]; ok {
		return decimalOf(digits, 0)
	}
	return t
}

func translateExactSum(c AggregateCall) (AggregateTranslation, error) {
	term := exactType(c.Args[0].Type)
	t := AggregateTranslation{Type: pgtypes.Of(pgtypes.Numeric)}
	t.Final = t.sum(identity, term, c.Distinct)
	if term.Precision > 0 {
		t.Type = pgtypes.Decimal(min(term.Precision+sumDigits, maxDigits), term.Scale)
		t.Final += "::" + t.Type.Storage().String()
	}
	return t, nil
}

func translateExactAverage(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: pgtypes.Of(pgtypes.Numeric)}
	t.Final = expand(quotientTemplate, t.sum(identity, exactType(c.Args[0].Type), c.Distinct), t.count(c))
	return t, nil
}

// sum adds the parts that total a term exactly, and returns the expression for the total.
//
// DuckDB cannot add unbounded numerics, but it can add their limbs. The rare values that limbs
// do not hold are gathered as text.
func (t *AggregateTranslation) sum(term string, termType pgtypes.Type, distinct bool) string {
	switch {
	case termType.Precision > 0:
		return t.part("sum", distinct, term)
	case distinct:
		return t.sumOfKeys(t.part("list", true, expand(numericKeyTemplate, term)), term)
	}
	field := func(name string) string { return cutField(term, name) }
	parts := []string{t.part("max", false, field("scale")), "coalesce(" + t.part("string_agg", false, field("rest"), "' '") + ", '')"}
	t.Parts[len(t.Parts)-1].AnyOrder = true
	for _, limb := range cutType().Names[firstLimbField:] {
		parts = append(parts, t.part("sum", false, field(limb)))
	}
	return "pg_numeric_join(" + strings.Join(parts, ", ") + ")"
}

// sumOfKeys totals a list of a term's values that have lost their scales, as keys do.
func (t *AggregateTranslation) sumOfKeys(list, term string) string {
	return "pg_numeric_round(pg_numeric_list_sum(" + list + "), coalesce(" + t.part("max", false, "pg_scale("+term+")") + ", 0), 0)"
}

func cutField(term, name string) string {
	return "struct_extract(" + expand(formulaCall("pg_numeric_cut", "_"), term) + ", '" + name + "')"
}

// These name the calls by which the aggregates that total an unbounded numeric each take a part of it.
// UnitsPart may be given a whole DECIMAL instead, if the other limbs are then 0.
const (
	ScalePart = "SCALE OF TERM"
	RestPart  = "REST OF TERM"
	UnitsPart = "UNITS OF TERM"
	LimbPart  = "LIMB OF TERM"
)

// sumParts gives those names by template.
var sumParts = func() map[string]string {
	named := map[int]string{scaleField: ScalePart, restField: RestPart, firstLimbField + numeric.UnitsLimb: UnitsPart}
	parts := map[string]string{}
	for i, field := range cutType().Names {
		parts[cutField(identity, field)] = cmp.Or(named[i], LimbPart)
	}
	return parts
}()

// IsPartOfSum reports whether a call takes one of those parts of its argument.
func IsPartOfSum(call *tree.Call) bool {
	return slices.Contains([]string{ScalePart, RestPart, UnitsPart, LimbPart}, call.Name)
}

// ScaleOfQuotient is the template of scale($1 / $2).
var ScaleOfQuotient = "pg_scale(" + quotientTemplate + ")"

// The fields of a cut numeric, and the arguments that join their totals.
const (
	scaleField = iota
	restField
	firstLimbField
)

func cutType() vector.Type {
	t := vector.StructOf([]string{"scale", "rest"}, []vector.Type{vector.Of(vector.Int32), vector.Of(vector.Text)})
	for i := range numeric.SumLimbs {
		t.Names, t.Children = append(t.Names, "limb"+strconv.Itoa(i)), append(t.Children, vector.Of(vector.Int64))
	}
	return t
}

func joinParams() []vector.Type {
	return append(cutType().Children[:firstLimbField], slices.Repeat([]vector.Type{vector.Of(vector.Any)}, numeric.SumLimbs)...)
}

func cutNumerics(f *numeric.Formula, rows int, nulls, out *vector.Vector) error {
	rest, scales := &out.Children[restField], vector.Extend[int32](&out.Children[scaleField], rows)
	out.Children[scaleField].Valid = append(out.Children[scaleField].Valid, nulls.Valid...)
	var limbs [numeric.SumLimbs][]int64
	for i := range limbs {
		limbs[i] = vector.Extend[int64](&out.Children[firstLimbField+i], rows)
	}
	err := f.Run(rows, func(from int, values []numeric.Number) error {
		for i := range values {
			n, row := &values[i], from+i
			if scales[row] = int32(n.Scale()); !nulls.IsNull(row) && !n.Cut(&limbs, row) {
				padWithNulls(rest, row)
				rest.AppendText(n.String())
			}
		}
		return nil
	})
	padWithNulls(rest, rows)
	out.Len = rows
	return err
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
			limbs[i] = numeric.At(&args[firstLimbField+i], row)
		}
		total := numeric.Join(limbs)
		for text := range strings.FieldsSeq(args[restField].Text(row)) {
			n, err := numeric.Parse(text)
			if err != nil {
				return n, err
			}
			total = total.Add(n)
		}
		return total.Round(int(vector.Values[int32](&args[scaleField])[row])).Checked()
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
