package dialect

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

func init() {
	register(family{
		name: "Comparison",
		computed: map[string]func(Call) (Translation, error){
			"= <> < <= > >=(*, *)": translateComparison,
			"num_nulls(...)":       countArguments("IS NULL"),
			"num_nonnulls(...)":    countArguments("IS NOT NULL"),
		},
	})
}

func translateComparison(c Call) (Translation, error) {
	left, right := c.Args[0].Type, c.Args[1].Type
	if !left.Supported() || !right.Supported() {
		return Translation{}, c.unsupported()
	}
	if left.OID == pgtypes.Numeric && min(left.Precision, right.Precision) == 0 {
		if sql := compareUnbounded(c.Name, c.Args[0], c.Args[1]); sql != "" {
			return c.yields(sql)
		}
	}
	ordered := c.Name != "=" && c.Name != "<>"
	keys, err := comparisonKeys(left, right, ordered, c.Settings)
	if err != nil {
		return Translation{}, err
	}
	sql := expand("$1 "+c.Name+" $2", keys[0], expand(keys[1], "$2"))
	if nested := left.IsArray() || left.Fields != nil; nested && ordered {
		// DuckDB would make a BETWEEN of two bare comparisons with constants, and has none for lists or structs.
		// A column may yet become a constant, as one of a CTE does.
		sql = "coalesce(" + sql + ", NULL)"
	}
	return c.yields(sql)
}

// compareUnbounded does without keys, which are slow to make, unless a join may need them.
func compareUnbounded(operator string, left, right Arg) string {
	if left.Type.Precision == 0 && right.Type.Precision > 0 {
		return expand(compareUnbounded(mirroredOperators[operator], right, left), "$2", "$1")
	}
	t := left.Type
	if mode, ordered := boundRoundings[operator]; ordered && t.Precision > 0 && t.Precision < maxDigits && !left.Uniform {
		// amount > 1 / 3.0 is amount > 0.33, which a scan can test.
		limit := "1" + strings.Repeat("0", wholeDigits(t))
		return "$1 " + operator + " " + expand(decimalFormula(int(t.Precision)+1, int(t.Scale), "_ "+limit+" clamp "+mode.Word(int(t.Scale))), "$2")
	}
	if left.Uniform || right.Uniform {
		return formulaCall("pg_numeric_order", "_ _ compare") + " " + operator + " 0"
	}
	return ""
}

var boundRoundings = map[string]numeric.Rounding{">": numeric.Down, "<=": numeric.Down, "<": numeric.Up, ">=": numeric.Up}

// comparisonKeys returns a template for each side, such that DuckDB compares them as PostgreSQL compares the values.
func comparisonKeys(left, right pgtypes.Type, ordered bool, s Settings) (keys [2]string, err error) {
	if err := checkComparable(left, right); err != nil {
		return keys, err
	}
	if left.Nesting != right.Nesting {
		keys, err = comparisonKeys(left.WithDimensions(1), right.WithDimensions(1), ordered, s)
		for i, side := range []pgtypes.Type{left, right} {
			keys[i] = byElementsThenShape(side, expand(keys[i], Flatten(side)))
		}
		return keys, err
	}
	common := Unify([]pgtypes.Type{left, right})
	if right.OID == pgtypes.Name {
		common.OID = right.OID // whose collation beats the default one
	}
	key, err := GroupKey(common)
	if ordered {
		key, err = SortKey(common, s)
	}
	for i, side := range []pgtypes.Type{left, right} {
		// DuckDB widens DECIMALs by itself, and keeps a plain comparison fit for pushing into scans.
		keys[i] = key
		if common.OID != pgtypes.Numeric {
			keys[i] = expand(key, Store(side, common))
		}
	}
	return keys, err
}

func checkComparable(left, right pgtypes.Type) error {
	if left.Fields == nil || right.Fields == nil {
		if left.Storage().Kind != right.Storage().Kind && left.Info().Category == 'D' {
			return pgerr.Unsupported("comparing %s with %s", left, right)
		}
		return nil
	}
	if len(left.Fields.Types) != len(right.Fields.Types) {
		return pgerr.New(pgerr.DatatypeMismatch, "cannot compare record types with different numbers of columns")
	}
	for i, field := range left.Fields.Types {
		other := right.Fields.Types[i]
		if field.OID != other.OID {
			return pgerr.New(pgerr.DatatypeMismatch, "cannot compare dissimilar column types %s and %s at record column %d", field, other, i+1)
		}
		if field.Nesting != other.Nesting {
			return pgerr.Unsupported("comparing records whose arrays have different dimensions")
		}
		if err := checkComparable(field, other); err != nil {
			return err
		}
	}
	return nil
}

func countArguments(test string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		terms := make([]string, len(c.Args))
		for i := range terms {
			terms[i] = "($" + strconv.Itoa(i+1) + " " + test + ")::INTEGER"
		}
		return c.yields(strings.Join(terms, " + "))
	}
}
