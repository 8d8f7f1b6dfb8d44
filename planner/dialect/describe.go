package dialect

import (
	"regexp"
	"slices"
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Describe gives a call that has just been translated the properties that passes go by, so that
// none of them need know how a template is written. It returns the same expression.
func Describe(e tree.Expr) tree.Expr {
	call, ok := e.(*tree.Call)
	if !ok {
		return e
	}
	switch {
	case call.SQL == identity:
		call.Form = tree.Identity
	case call.SQL == "$1 "+call.Name+" $2":
		call.Form = tree.Native
	case call.Name == "" && strings.HasPrefix(call.SQL, weightKey):
		call.Name = tree.OpWeightKey
	case call.SQL == isInfinite:
		call.Name = tree.OpIsInfinite
	case sumParts[call.SQL] != "":
		call.Name = sumParts[call.SQL]
	}
	call.ByWeights = strings.Contains(call.SQL, collate.WeightsMark)
	call.AnyDecimal = takesAnyDecimal.MatchString(call.SQL)
	call.Effort = effortOf(call)
	return call
}

var takesAnyDecimal = regexp.MustCompile(`^(\$1 [<=>]+ \$2|(struct_extract\()?pg_numeric\w*\('[^$]*(, \$\d+)+\)[^$]*)$`)

// heavyWords mark the templates that call a function in Go, a regular expression or a lambda.
var heavyWords = []string{"pg_", "regexp_", "lambda "}

func isFixedSize(e tree.Expr) bool {
	return e.Type().Supported() && e.Type().Storage().Kind < vector.Text
}

func effortOf(call *tree.Call) tree.Effort {
	isText := func(e tree.Expr) bool { return e.Type().Supported() && e.Type().Storage().Kind == vector.Text }
	switch {
	case call.Form != tree.Opaque:
		return tree.Light
	case call.Name == "extract" || call.Name == "date_part" || call.Name == "date_trunc":
		return tree.Moderate
	case slices.ContainsFunc(heavyWords, func(word string) bool { return strings.Contains(call.SQL, word) }):
		if isFixedSize(call) && !slices.ContainsFunc(call.Args, func(arg tree.Expr) bool { return !isFixedSize(arg) }) {
			return tree.Moderate
		}
		return tree.Heavy
	case isText(call), slices.ContainsFunc(call.Args, isText):
		return tree.Moderate
	}
	return tree.Light
}
