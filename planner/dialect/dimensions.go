package dialect

import (
	"fmt"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

// An array of several dimensions is a list of lists, none of which is NULL or empty, and all of a level have one length.

// Flatten is the template that lists all of an array's elements.
func Flatten(t pgtypes.Type) string {
	return strings.Repeat("flatten(", t.Dimensions()-1) + identity + strings.Repeat(")", t.Dimensions()-1)
}

// shapeOf is the template that lists the length of each dimension. An empty array has none.
func shapeOf(t pgtypes.Type) string {
	lengths := make([]string, t.Dimensions())
	for i := range lengths {
		lengths[i] = "len(" + strings.Repeat("list_extract(", i) + identity + strings.Repeat(", 1)", i) + ")"
	}
	return "CASE WHEN len($1) = 0 THEN [] WHEN len($1) > 0 THEN [" + strings.Join(lengths, ", ") + "] END::INTEGER[]"
}

// byElementsThenShape is the key by which arrays compare, whatever their dimensions, given that of their elements in one list.
func byElementsThenShape(t pgtypes.Type, elements string) string {
	return "CASE WHEN $1 IS NOT NULL THEN " + packFields([]string{elements, "len(" + shapeOf(t) + ")", shapeOf(t)}) + " END"
}

// Stack is the template that makes an array of a list of arrays of a type, as ARRAY[...] does.
func Stack(member pgtypes.Type) string {
	return "CASE WHEN " + shapesDiffer(member) + " THEN " +
		raise(pgerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions") +
		" WHEN len(list_extract($1, 1)) > 0 THEN $1 WHEN $1 IS NOT NULL THEN [] END"
}

// Accumulate is Stack for array_agg, which takes no NULL or empty array.
func Accumulate(member pgtypes.Type) string {
	return "CASE WHEN list_count($1) < len($1) THEN " + raise(pgerr.NullValueNotAllowed, "cannot accumulate null arrays") +
		" WHEN len(list_extract($1, 1)) = 0 THEN " + raise(pgerr.ArraySubscriptError, "cannot accumulate empty arrays") +
		" WHEN " + shapesDiffer(member) + " THEN " + raise(pgerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality") +
		" ELSE $1 END"
}

func shapesDiffer(member pgtypes.Type) string {
	return "list_unique(" + eachElement("coalesce("+shapeOf(member)+", [])") + ") > 1"
}

func aggregateArrays(c AggregateCall) (AggregateTranslation, error) {
	member := c.Args[0].Type
	c.Result = storedAs(c.Result, member).WithDimensions(member.Dimensions() + 1)
	if err := pgtypes.CheckDimensions(c.Result.Dimensions()); err != nil {
		return AggregateTranslation{}, err
	}
	return collect(c, Accumulate(member))
}

// concatenate joins arrays along their first dimension. One that has a dimension fewer is a single member.
func concatenate(c Call) (Translation, error) {
	args, result := c.unifyPolymorphic()
	const joined = "CASE WHEN $1 IS NULL THEN $2 ELSE list_concat($1, $2) END"
	most := max(c.Args[0].Type.Dimensions(), c.Args[1].Type.Dimensions())
	if most == 1 {
		return Translation{expand(joined, args...), result}, nil
	}
	for i, arg := range c.Args {
		if missing := most - arg.Type.Dimensions(); missing > 1 {
			return Translation{}, pgerr.Unsupported("concatenating arrays whose dimensions differ by more than one")
		} else if missing == 1 {
			// PostgreSQL would give this array as it is, which the result's storage cannot hold.
			alone := raise(pgerr.FeatureNotSupported, "concatenating an array with an empty one of more dimensions is not supported")
			args[i] = expand("CASE WHEN len($1) = 0 THEN [] WHEN len($1) > 0 AND len($2) > 0 THEN [$1] WHEN len($1) > 0 THEN "+alone+" END", args[i], placeholders(2)[1-i])
		}
	}
	result = result.WithDimensions(most)
	firstShape := expand(shapeOf(result.Member()), "list_extract($1, 1)")
	checked := "CASE WHEN " + firstShape + " <> " + expand(firstShape, "$2") + " THEN " +
		raise(pgerr.ArraySubscriptError, "cannot concatenate incompatible arrays") + " ELSE " + joined + " END"
	return Translation{expand(checked, args...), result}, nil
}

// subscript takes an array and its subscripts. Too few or too many give NULL.
func subscript(c Call) (Translation, error) {
	array := c.Args[0].Type
	sql := identity
	for i := 1; i < len(c.Args); i++ {
		sql = "list_extract(" + sql + ", " + atLeast(c, i, 0) + ")"
	}
	if len(c.Args)-1 != array.Dimensions() {
		sql = "CASE WHEN $1 IS NULL THEN NULL END::" + array.Element().Storage().String()
	}
	return Translation{sql, array.Element()}, nil
}

// slice takes an array, and a lower and an upper bound for each of its first dimensions.
func slice(c Call) (Translation, error) {
	array, sliced := c.Args[0].Type, len(c.Args)/2
	level := func(list string, dimension int) string {
		return "list_slice(" + list + ", " + atLeast(c, 2*dimension+1, 1) + ", " + atLeast(c, 2*dimension+2, 0) + ")"
	}
	if sliced == 1 {
		return Translation{level(identity, 0), array}, nil
	}
	anyNull := "CASE WHEN " + strings.Join(placeholders(len(c.Args)), " IS NULL OR ") + " IS NULL THEN NULL"
	if sliced > array.Dimensions() {
		return Translation{anyNull + " ELSE [] END::" + array.Storage().String(), array}, nil
	}
	lists := append([]string{identity}, strings.Fields("level2 level3 level4 level5 level6")...)
	sql := level(lists[sliced-1], sliced-1)
	for i := sliced - 2; i >= 0; i-- {
		sql = "list_transform(" + level(lists[i], i) + ", lambda " + lists[i+1] + ": " + sql + ")"
	}
	return Translation{anyNull + " WHEN len(" + expand(Flatten(array), sql) + ") = 0 THEN [] ELSE " + sql + " END", array}, nil
}

// atLeast raises a subscript, because DuckDB counts a negative one from the end.
func atLeast(c Call, arg int, least int64) string {
	if index, ok := c.Args[arg].constant(); ok && index.Int() >= least {
		return fmt.Sprintf("$%d", arg+1)
	}
	return fmt.Sprintf("CASE WHEN $%[1]d < %[2]d THEN %[2]d ELSE $%[1]d END", arg+1, least)
}

// fill is array_fill. Its result has as many dimensions as are written out, and otherwise one.
func fill(c Call) (Translation, error) {
	dimensions := 1
	if lengths := c.Args[1]; lengths.Operator == "ARRAY" {
		dimensions = len(lengths.Operands)
	} else if value, ok := lengths.constant(); ok {
		from, to := value.Vector.Span(0)
		dimensions = max(1, to-from)
	}
	if err := pgtypes.CheckDimensions(dimensions); err != nil {
		return Translation{}, err
	}
	sql := identity
	for i := dimensions; i > 0; i-- {
		sql = fmt.Sprintf("repeat([%s], list_extract(pg_fill_lengths($2, %d), %d))", sql, dimensions, i)
	}
	return Translation{sql, storedAs(c.Result, c.Args[0].Type).WithDimensions(dimensions)}, nil
}
