package dialect

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

type aggregateRule = func(AggregateCall) (AggregateTranslation, error)

func init() {
	register(family{
		name: "Aggregates",
		aggregates: map[string]aggregateRule{
			"count()":                     nativeAggregate("count_star", "$1"),
			"count(*)":                    translateCount,
			"approx_count_distinct(*)":    translateCount,
			"sum(int2|int4)":              nativeAggregate("sum", "$1::BIGINT"),
			"sum(float4)":                 floatTotal("pg_real($1)"),
			"sum(float8)":                 floatTotal("$1"),
			"sum(int8|numeric)":           translateExactSum,
			"avg(float4|float8)":          floatTotal("$1"),
			"avg(int2|int4|int8|numeric)": translateExactAverage,
			"min max(*)":                  translateExtreme,
			"any_value(*)":                translateAnyValue,
			"bool_and every(bool)":        nativeAggregate("bool_and", "$1"),
			"bool_or(bool)":               nativeAggregate("bool_or", "$1"),
			"bit_and(int2|int4|int8)":     nativeAggregate("bit_and", "$1"),
			"bit_or(int2|int4|int8)":      nativeAggregate("bit_or", "$1"),
			"bit_xor(int2|int4|int8)":     nativeAggregate("bit_xor", "$1"),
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

// nativeAggregate passes the arguments to one of DuckDB's aggregates or window functions.
func nativeAggregate(name, final string) aggregateRule {
	return func(c AggregateCall) (AggregateTranslation, error) {
		part := Part{Name: name, Args: placeholders(len(c.Args)), Distinct: c.Distinct}
		return AggregateTranslation{[]Part{part}, final, c.Result}, nil
	}
}

// floatTotal is sum or avg of floats, which is infinite only if a term is.
func floatTotal(final string) aggregateRule {
	return func(c AggregateCall) (AggregateTranslation, error) {
		t := AggregateTranslation{Type: c.Result}
		total, infinite := t.part("sum", c.Distinct, identity), t.part("bool_or", false, IsInfinite)
		t.Final = expand(final, "CASE WHEN isinf("+total+") AND NOT "+infinite+" THEN "+raise(pgerr.NumericValueOutOfRange, "value out of range: overflow")+" ELSE "+total+" END")
		if c.Name == "avg" {
			t.Final = "(" + t.Final + ") / nullif(" + t.part("count", c.Distinct, identity) + ", 0)"
		}
		return t, nil
	}
}

// IsInfinite is the template by which a float total looks for infinite terms.
const IsInfinite = "isinf($1)"

// part adds a part, and returns its placeholder in Final.
func (t *AggregateTranslation) part(name string, distinct bool, args ...string) string {
	t.Parts = append(t.Parts, Part{Name: name, Args: args, Distinct: distinct})
	return "$" + strconv.Itoa(len(t.Parts))
}

// count adds a part that counts the values of the first argument.
func (t *AggregateTranslation) count(c AggregateCall) string {
	term := exactType(c.Args[0].Type)
	if term.Precision == 0 && !c.Distinct {
		// The sum has cut the value already, which need then not be computed again.
		return t.part("count", false, cutField(identity, "scale"))
	}
	key, _ := numericKey(term)
	return t.part("count", c.Distinct, key)
}

func translateCount(c AggregateCall) (t AggregateTranslation, err error) {
	key := identity
	if c.Distinct || c.Name != "count" {
		key, err = GroupKey(c.Args[0].Type)
	}
	t.Final, t.Type = t.part(c.Name, c.Distinct, key), c.Result
	return t, err
}

func translateExtreme(c AggregateCall) (AggregateTranslation, error) {
	arg := c.Args[0].Type
	t := AggregateTranslation{Type: storedAs(c.Result, arg)}
	key, err := SortKey(arg, c.Settings)
	// A stored numeric starts with its key.
	if key == identity || arg.OID == pgtypes.Numeric {
		t.Final = t.part(c.Name, false, identity)
	} else {
		t.Final = t.part("arg_"+c.Name, false, identity, key)
	}
	return t, err
}

// translateAnyValue takes the least stored value, so that splitting cannot change the choice.
func translateAnyValue(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: storedAs(c.Result, c.Args[0].Type)}
	t.Final = t.part("min", false, identity)
	return t, nil
}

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
		return "pg_numeric_list_sum(" + t.part("list", true, expand(numericKeyTemplate, term)) + ")"
	}
	field := func(name string) string { return cutField(term, name) }
	parts := []string{t.part("max", false, field("scale")), "coalesce(" + t.part("string_agg", false, field("rest"), "' '") + ", '')"}
	t.Parts[len(t.Parts)-1].AnyOrder = true
	for _, limb := range cutType().Names[firstLimbField:] {
		parts = append(parts, t.part("sum", false, field(limb)))
	}
	return "pg_numeric_join(" + strings.Join(parts, ", ") + ")"
}

// Cut is the template that divides an unbounded numeric into what DuckDB can add.
const Cut = "pg_numeric_cut('_', $1)"

func cutField(term, name string) string {
	return "struct_extract(" + expand(Cut, term) + ", '" + name + "')"
}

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
