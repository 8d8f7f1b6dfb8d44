package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// Unbounded numerics are computed by Go functions that take a numeric.Formula and its operands, and
// differ in what they make of the result. Operands may be in either storage, or integers or floats.

var (
	toUnbounded        = formula("_")
	numericKeyTemplate = formulaCall("pg_numeric_key", "_")
)

// formula returns the template of an unbounded result, whose operands are $1, $2 and so on.
func formula(text string) string { return formulaCall(functions.StoredFormula, text) }

func formulaCall(function, text string) string {
	return function + "(" + strings.Join(slices.Insert(placeholders(strings.Count(text, numeric.Operand)), 0, "'"+text+"'"), ", ") + ")"
}

// formulaInTemplate matches a call of a formula on plain arguments. It matches other quoted text too, to step over it.
var formulaInTemplate = regexp.MustCompile(`(pg_numeric\w*)\('([^']*)'((?:, \$\d+)*)\)|'[^']*'`)

// Fuse draws into a call's formulas the constants and the formulas that are their operands, so
// that a / b * 100 > 5 is one function, which stores neither the quotient nor the product. It also applies truncatedDate.
func Fuse(call *tree.Call) *tree.Call {
	if strings.HasPrefix(call.SQL, "pg_date(") {
		return cmp.Or(truncatedDate(call), call)
	}
	if !strings.Contains(call.SQL, functions.StoredFormula) {
		return call
	}
	if choice := intoBranches(call); choice != nil {
		return choice
	}
	fused := *call
	fused.Args = slices.Clone(call.Args)
	fused.SQL = formulaInTemplate.ReplaceAllStringFunc(call.SQL, func(match string) string {
		parts := formulaInTemplate.FindStringSubmatch(match)
		if parts[1] == "" {
			return match
		}
		words, operands := inlineOperands(call, parts[2], parts[3], nil, nil)
		arguments := []string{"'" + strings.Join(words, " ") + "'"}
		for _, operand := range operands {
			if !slices.Contains(fused.Args, operand) {
				fused.Args = append(fused.Args, operand)
			}
			arguments = append(arguments, "$"+strconv.Itoa(slices.Index(fused.Args, operand)+1))
		}
		return parts[1] + "(" + strings.Join(arguments, ", ") + ")"
	})
	return &fused
}

// intoBranches applies a formula to each branch of a CASE that is its only varying operand, so that
// round(CASE WHEN b <> 0 THEN a / b END, 2) stores no quotient. It returns nil for any other call.
func intoBranches(call *tree.Call) *tree.Call {
	_, varying := tree.Partition(call.Args, tree.Uniform)
	if len(varying) != 1 || !takesAnyDecimal.MatchString(call.SQL) || IsPartOfSum(call) {
		return nil
	}
	choice, ok := varying[0].(*tree.Call)
	if !ok || choice.Name != tree.OpCase || choice.Of.OID != pgtypes.Numeric || choice.Of.Precision > 0 {
		return nil
	}
	applied := *choice
	applied.Args = slices.Clone(choice.Args)
	for i := range len(choice.Args)/2 + 1 {
		branch := *call
		branch.Args = slices.Clone(call.Args)
		branch.Args[slices.Index(call.Args, varying[0])] = choice.Args[i]
		applied.Args[i] = &branch
	}
	return &applied
}

// inlineOperands appends a formula's words and operands. slots is its list of arguments in call's template.
func inlineOperands(call *tree.Call, text, slots string, words []string, operands []tree.Expr) ([]string, []tree.Expr) {
	uses := make([]int, len(call.Args))
	tree.Expand(call.SQL, func(slot int) string { uses[slot]++; return "" })
	remaining := strings.Split(slots, ", $")[1:]
	for word := range strings.FieldsSeq(text) {
		if word != numeric.Operand {
			words = append(words, word)
			continue
		}
		slot, _ := strconv.Atoi(remaining[0])
		remaining = remaining[1:]
		operand := bareOperand(call.Args[slot-1])
		if c, ok := operand.(*tree.Const); ok && !c.IsNull() && exactType(c.Type()).Precision > 0 {
			words = append(words, c.String())
		} else if inner, parts := wholeFormula(operand); inner != nil && uses[slot-1] == 1 {
			words, operands = inlineOperands(inner, parts[2], parts[3], words, operands)
		} else {
			words, operands = append(words, word), append(operands, operand)
		}
	}
	return words, operands
}

// bareOperand leaves out the casts that a formula does not need.
func bareOperand(e tree.Expr) tree.Expr {
	call, ok := e.(*tree.Call)
	if !ok || len(call.Args) != 1 {
		return e
	}
	_, fromInteger := integerDigits[call.Args[0].Type().OID]
	if call.SQL == identity || call.Name == tree.OpCast && fromInteger && call.Of.Precision > 0 && call.Of.Scale == 0 && call.Of.Mod == pgtypes.NoMod {
		return bareOperand(call.Args[0])
	}
	return e
}

// wholeFormula returns e and the parts of its template, if that is just a formula with an unbounded result.
func wholeFormula(e tree.Expr) (*tree.Call, []string) {
	if call, ok := e.(*tree.Call); ok && strings.HasPrefix(call.SQL, functions.StoredFormula+"(") {
		if parts := formulaInTemplate.FindStringSubmatch(call.SQL); parts != nil && parts[0] == call.SQL {
			return call, parts
		}
	}
	return nil, nil
}
