package print

import (
	"slices"
	"strconv"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// seriesBlock is the most values of a series that are put in one list.
const seriesBlock = 512

// checkedLength keeps the list of a series' blocks small.
var checkedLength = "CASE WHEN $1 > 4294967296 THEN error('" + pgerr.Tag(pgerr.ProgramLimitExceeded) +
	"a series that depends on a row may have 4294967296 values') ELSE $1 END"

// inBlocks expands series of integers a block at a time, or returns nil if the lists are not such, or are known to be short.
// DuckDB builds the lists of 2048 rows at once, outside its memory limit.
//
//	unnest(generate_series(a, b))  →  first = unnest(range(0, length, 512)), i = unnest(range(first, first + 512)), a + i
func inBlocks(r *tree.Unnest) tree.Rel {
	if slices.ContainsFunc(r.Lists, func(list tree.Item) bool { return !isIntegerSeries(list) }) || !slices.ContainsFunc(r.Lists, mayBeLong) {
		return nil
	}
	bigint, size := pgtypes.Of(pgtypes.Int8), strconv.Itoa(seriesBlock)
	first, index := &tree.Column{Of: bigint}, &tree.Column{Of: bigint}
	var arguments, lengths, values []tree.Item
	longest := tree.Int(0)
	for _, list := range r.Lists {
		own, length, value := seriesTerms(list, index)
		arguments, lengths = append(arguments, own...), append(lengths, length)
		longest = tree.Raw("greatest($1, $2)", bigint, longest, length.Column)
		if len(r.Lists) > 1 {
			value = tree.Raw("CASE WHEN $1 < $2 THEN $3 END", list.Column.Of, index, length.Column, value)
		}
		values = append(values, tree.Item{Column: list.Column, Expr: value})
	}
	if r.Ordinal != nil {
		values = append(values, tree.Item{Column: r.Ordinal, Expr: tree.Raw("$1 + 1", bigint, index)})
	}
	rel := tree.Extend(tree.Extend(r.In, arguments), lengths)
	rel = &tree.Unnest{In: rel, Lists: []tree.Item{{Column: first, Expr: tree.Raw("range(0, "+checkedLength+", "+size+")", bigint.Array(), longest)}}}
	rel = &tree.Unnest{In: rel, Lists: []tree.Item{{Column: index, Expr: tree.Raw("range($1, least($1 + "+size+", $2))", bigint.Array(), first, longest)}}}
	return tree.Select(tree.Extend(rel, values), r.Outputs())
}

// seriesTerms returns a series' arguments, how many values it has, and the one at an index from 0.
func seriesTerms(list tree.Item, index *tree.Column) (arguments []tree.Item, length tree.Item, value tree.Expr) {
	bigint, result := pgtypes.Of(pgtypes.Int8), list.Column.Of
	arguments = tree.Each(list.Expr.(*tree.Call).Args, func(arg tree.Expr) tree.Item { return tree.Define("", arg) })
	from, to, cast := arguments[0].Column, arguments[1].Column, "::"+result.Storage().String()
	if len(arguments) == 2 {
		length = tree.Define("", tree.Raw("CASE WHEN $2 >= $1 THEN $2::BIGINT - $1 + 1 ELSE 0 END", bigint, from, to))
		return arguments, length, tree.Raw("($1 + $2)"+cast, result, from, index)
	}
	// Two values can lie further apart than a bigint reaches.
	step, wide := arguments[2].Column, "::BIGINT"
	if result.OID == pgtypes.Int8 {
		wide = "::HUGEINT"
	}
	const count = "CASE WHEN ($2::HUGEINT - $1) * sign(pg_series_step(CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN $3 END)) >= 0 " +
		"THEN (($2::HUGEINT - $1) // $3 + 1)::BIGINT ELSE 0 END"
	length = tree.Define("", tree.Raw(count, bigint, from, to, step))
	return arguments, length, tree.Raw("($1 + $2"+wide+" * $3)"+cast, result, from, index, step)
}

func isIntegerSeries(list tree.Item) bool {
	call, ok := list.Expr.(*tree.Call)
	return ok && call.Name == "generate_series" && (list.Column.Of.OID == pgtypes.Int4 || list.Column.Of.OID == pgtypes.Int8)
}

func mayBeLong(list tree.Item) bool {
	return slices.ContainsFunc(list.Expr.(*tree.Call).Args[:2], func(end tree.Expr) bool {
		constant, ok := end.(*tree.Const)
		return !ok || constant.Vector.IsNull(0) || constant.Int() > seriesBlock || constant.Int() < -seriesBlock
	})
}
