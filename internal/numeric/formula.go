package numeric

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/vector"
)

// A Formula computes several operations over columns, without storing what lies between them.
//
// Its text is in postfix: "_ _ / 100 * round:2" is round(a / b * 100, 2). Each _ takes the next column.
type Formula struct {
	// Stop, if set, ends a run early.
	Stop *interrupt.Flag
	root term
	// depth is the most values that are held at once.
	depth int
	nulls *vector.Vector
}

// Operand is the word of a formula that stands for a column.
const Operand = "_"

// A term computes some rows into the first block of a stack, and may use the others.
type term struct {
	exact func(stack []block, from, rows int) error
	// rough is nil if the term cannot be estimated.
	rough func(stack []block, from, rows int)
	// stored is set for an operand of stored numbers, which are no faster to estimate than to round or compare.
	stored bool
	// words is set for an operand of integers or DECIMALs, and the others for a quotient of two of those.
	words, dividend, divisor *words
}

// blockRows is small enough for a formula's values to stay in the processor's nearest cache.
const blockRows = 128

type block struct {
	exact [blockRows]Number
	rough [blockRows]estimate
}

var stacks = sync.Pool{New: func() any { return new([]block) }}

// An operation takes one or two values. Those that take one ignore the second.
type operation struct {
	takes   int
	general func(n, m Number) (Number, error)
	// quick and rough are optional, and leave their results in the place of the first value.
	quick func(n, m *Number) bool
	rough func(a, b []estimate)
	// settle, if set, replaces estimates by results where it can, and by NaN elsewhere. Its results have this scale.
	settle func(a, b []estimate)
	scale  int
}

var operations = map[string]operation{
	"+":       {takes: 2, general: total(Number.Add), quick: (*Number).addSmall, rough: addEstimates},
	"-":       {takes: 2, general: total(Number.Sub), quick: (*Number).subtractSmall, rough: subtractEstimates},
	"*":       {takes: 2, general: total(Number.Mul), quick: (*Number).multiplySmall, rough: multiplyEstimates},
	"/":       {takes: 2, general: Number.Div, quick: (*Number).divideWords, rough: divideEstimates},
	"log":     {takes: 2, general: Number.Log, rough: eachEstimate(estimate.log)},
	"power":   {takes: 2, general: Number.Pow, rough: eachEstimate(estimate.power)},
	"mod":     {takes: 2, general: Number.Mod},
	"div":     {takes: 2, general: Number.Quo},
	"gcd":     {takes: 2, general: total(Number.GCD)},
	"lcm":     {takes: 2, general: total(Number.LCM)},
	"clamp":   {takes: 2, general: total(Number.clamp)},
	"compare": {takes: 2, general: total(func(n, m Number) Number { return New(int64(n.Cmp(m)), 0) }), settle: compareEstimates},
	"square":  {takes: 1, general: monadic(Number.exactSquare), quick: func(n, _ *Number) bool { return n.multiplySmall(new(*n)) }},
	"negate":  {takes: 1, general: total(func(n, _ Number) Number { return n.Neg() }), rough: eachEstimate(estimate.negate)},
	"abs":     {takes: 1, general: total(func(n, _ Number) Number { return n.Abs() }), rough: eachEstimate(estimate.abs)},
	"trim":    {takes: 1, general: total(func(n, _ Number) Number { return n.Trim() })},
	"sign":    {takes: 1, general: total(func(n, _ Number) Number { return n.signum() })},
	"sqrt":    {takes: 1, general: monadic(Number.Sqrt), rough: eachEstimate(estimate.sqrt)},
	"exp":     {takes: 1, general: monadic(Number.Exp), rough: eachEstimate(estimate.exp)},
	"ln":      {takes: 1, general: monadic(Number.Ln), rough: eachEstimate(estimate.ln)},
}

func total(f func(n, m Number) Number) func(n, m Number) (Number, error) {
	return func(n, m Number) (Number, error) { return f(n, m), nil }
}

func monadic(f func(Number) (Number, error)) func(n, m Number) (Number, error) {
	return func(n, _ Number) (Number, error) { return f(n) }
}

var roundingNames = []string{HalfAway: "round", TowardZero: "trunc", Down: "floor", Up: "ceil"}

// Word returns the word of a formula that rounds to so many digits after the point.
func (mode Rounding) Word(scale int) string { return roundingNames[mode] + ":" + strconv.Itoa(scale) }

func operationNamed(word string) (operation, bool) {
	name, digits, _ := strings.Cut(word, ":")
	mode := Rounding(slices.Index(roundingNames, name))
	if mode < 0 {
		op, ok := operations[word]
		return op, ok
	}
	scale, err := strconv.Atoi(digits)
	op := operation{takes: 1, general: func(n, _ Number) (Number, error) { return n.RoundBy(scale, mode), nil }, scale: scale}
	if scale >= 0 && scale < significantDigits {
		op.settle = func(a, _ []estimate) { roundEstimates(a, scale, mode) }
	}
	return op, err == nil
}

// NewFormula reads a formula over columns of any type that At reads. It skips the rows that are NULL in nulls.
func NewFormula(text string, columns []vector.Vector, nulls *vector.Vector) (*Formula, error) {
	f := &Formula{nulls: nulls}
	var held []term
	for word := range strings.FieldsSeq(text) {
		if op, ok := operationNamed(word); ok && len(held) >= op.takes {
			first := len(held) - op.takes
			result := f.apply(op, slices.Clone(held[first:]))
			if word == "/" {
				result.dividend, result.divisor = held[first].words, held[first+1].words
			}
			held = append(held[:first], result)
		} else if word == Operand && len(columns) > 0 {
			held, columns = append(held, f.operand(&columns[0])), columns[1:]
		} else if n, err := Parse(word); err == nil {
			held = append(held, constant(n))
		} else {
			return nil, fmt.Errorf("the formula %q is malformed at %q", text, word)
		}
		f.depth = max(f.depth, len(held))
	}
	if len(held) != 1 {
		return nil, fmt.Errorf("the formula %q leaves %d values", text, len(held))
	}
	f.root = held[0]
	return f, nil
}

// Run passes on the results for the first rows, a few at a time. Those for NULLs are arbitrary.
func (f *Formula) Run(rows int, use func(from int, results []Number) error) error {
	stack := stacks.Get().(*[]block)
	defer stacks.Put(stack)
	// There is one block for a second value that is ignored, and one for settling.
	if len(*stack) < f.depth+2 {
		*stack = make([]block, f.depth+2)
	}
	for from := 0; from < rows; from += blockRows {
		n := min(blockRows, rows-from)
		if err := f.root.exact(*stack, from, n); err != nil {
			return err
		}
		if err := use(from, (*stack)[0].exact[:n]); err != nil {
			return err
		}
	}
	return nil
}

func constant(n Number) term {
	rough := estimateOf(n)
	return term{
		exact: func(stack []block, _, rows int) error {
			fill(stack[0].exact[:rows], n)
			return nil
		},
		rough: func(stack []block, _, rows int) { fill(stack[0].rough[:rows], rough) },
		words: constantWords(n),
	}
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

func (f *Formula) operand(v *vector.Vector) term {
	t := term{words: columnWords(v), exact: func(stack []block, from, rows int) error {
		load(stack[0].exact[:rows], v, from)
		f.skipNulls(stack[0].exact[:rows], from)
		return nil
	}}
	t.stored = v.Type.Kind == vector.Blob
	if v.Type.Kind != vector.Float32 {
		t.rough = func(stack []block, from, rows int) { loadEstimates(stack[0].rough[:rows], v, from) }
	}
	return t
}

// skipNulls puts NaN, on which no operation fails, in the rows that are NULL.
func (f *Formula) skipNulls(values []Number, from int) {
	for row := range f.nulls.Nulls(from, from+len(values)) {
		values[row-from] = NaN()
	}
}

func (f *Formula) apply(op operation, args []term) term {
	t := term{exact: func(stack []block, from, rows int) error {
		for i, arg := range args {
			if err := arg.exact(stack[i:], from, rows); err != nil {
				return err
			}
		}
		return op.compute(stack[0].exact[:rows], stack[1].exact[:rows], f.Stop)
	}}
	if slices.ContainsFunc(args, func(arg term) bool { return arg.rough == nil || arg.stored && op.settle != nil }) {
		return t
	}
	roughly := func(last func(a, b []estimate)) func([]block, int, int) {
		return func(stack []block, from, rows int) {
			for i, arg := range args {
				arg.rough(stack[i:], from, rows)
			}
			last(stack[0].rough[:rows], stack[1].rough[:rows])
		}
	}
	if op.settle != nil {
		t.rough = roughly(op.settle)
		return term{exact: func(stack []block, from, rows int) error { return f.settle(t, int32(op.scale), stack, from, rows) }}
	}
	if op.rough != nil {
		t.rough = roughly(op.rough)
	}
	return t
}

func (op *operation) compute(left, right []Number, stop *interrupt.Flag) (err error) {
	for i := range left {
		if op.quick != nil && op.quick(&left[i], &right[i]) {
			continue
		}
		if stop.Raised() {
			return interrupt.ErrStopped
		}
		if left[i], err = op.general(left[i], right[i]); err == nil && left[i].large != nil {
			_, err = left[i].Checked()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settle takes results from estimates, and computes exactly only the rows that are too close to call.
func (f *Formula) settle(t term, scale int32, stack []block, from, rows int) error {
	t.rough(stack, from, rows)
	results, open := stack[0].exact[:rows], 0
	for i, e := range stack[0].rough[:rows] {
		results[i].setWord(int64(e.value), scale)
		if !math.IsNaN(e.value) || f.nulls.IsNull(from+i) {
			continue
		}
		if open++; open > rows/4 {
			return t.exact(stack, from, rows)
		}
		if err := t.exact(stack[1:], from+i, 1); err != nil {
			return err
		}
		results[i] = stack[1].exact[0]
	}
	f.skipNulls(results, from)
	return nil
}
