package interval

import (
	"math"
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

var integerLimits = map[pgtypes.OID]float64{pgtypes.Int2: 1 << 15, pgtypes.Int4: 1 << 31, pgtypes.Int8: 1 << 63}

// IsInteger reports whether t is one of the three types of integer.
func IsInteger(t pgtypes.Type) bool { return integerLimits[t.OID] > 0 }

// isExact reports whether t is an integer, or a numeric that is stored as a DECIMAL.
func isExact(t pgtypes.Type) bool { return IsInteger(t) || t.OID == pgtypes.Numeric && t.Precision > 0 }

func isNumber(t pgtypes.Type) bool {
	return IsInteger(t) || t.OID == pgtypes.Numeric || t.OID == pgtypes.Float8
}

func isLocalTime(t pgtypes.Type) bool { return t.OID == pgtypes.Date || t.OID == pgtypes.Timestamp }

// OfType encloses the values of a type. Whatever is Inside it fits the type.
func OfType(t pgtypes.Type) Interval {
	switch {
	case IsInteger(t):
		return Interval{-integerLimits[t.OID], integerLimits[t.OID], 1}
	case isExact(t):
		limit := math.Pow10(int(t.Precision) - int(t.Scale))
		return between(-limit, limit, math.Pow10(-int(t.Scale)))
	}
	return Unknown
}

// Fits reports whether a call of exact numbers never has a result that its type cannot hold.
func (s *Scope) Fits(call *tree.Call) bool {
	const roomForRounding = 1 - 1e-9
	return isExact(call.Of) && s.call(call).Magnitude() < OfType(call.Of).Magnitude()*roomForRounding
}

// Choices lists the places of the arguments among which a call picks its value, or nil if it computes one.
func Choices(call *tree.Call) []int {
	switch call.Name {
	case tree.OpCase:
		return tree.Indexes(len(call.Args)/2 + 1)
	case tree.OpCoalesce, tree.OpExtreme:
		return tree.Indexes(len(call.Args))
	case tree.OpWhen, tree.OpNullIf:
		return []int{1}
	}
	return nil
}

func (s *Scope) call(call *tree.Call) Interval {
	if places := Choices(call); places != nil {
		return s.choice(call, places)
	}
	switch {
	case len(call.Args) == 0:
		return Unknown
	case call.Form == tree.Identity && (call.Of.OID == call.Args[0].Type().OID || call.Of.OID == 0):
		return s.Of(call.Args[0])
	case call.Name == tree.OpUnlessNull:
		return s.Of(call.Args[0])
	case isLocalTime(call.Of):
		return s.localTime(call)
	case !isNumber(call.Of):
		return Unknown
	case call.Name == tree.OpCast:
		return s.cast(call.Args[0], call.Of)
	case call.Name == "-" && len(call.Args) == 2 && call.Args[0].Type().OID == pgtypes.Date:
		return s.Of(call.Args[0]).plus(s.Of(call.Args[1]).negated())
	case slices.ContainsFunc(call.Args, func(arg tree.Expr) bool { return !isNumber(arg.Type()) && arg.Type().OID != pgtypes.Float4 }):
		return Unknown
	case len(call.Args) == 1:
		return unary(call, s.Of(call.Args[0]))
	case len(call.Args) == 2:
		return binary(call, s.Of(call.Args[0]), s.Of(call.Args[1]))
	}
	return Unknown
}

func (s *Scope) choice(call *tree.Call, places []int) Interval {
	places = slices.DeleteFunc(places, func(i int) bool { c, ok := call.Args[i].(*tree.Const); return ok && c.IsNull() })
	if len(places) == 0 {
		return Unknown
	}
	all := s.Of(call.Args[places[0]])
	for _, i := range places[1:] {
		all = all.union(s.Of(call.Args[i]))
	}
	return all
}

func (s *Scope) cast(arg tree.Expr, to pgtypes.Type) Interval {
	from, values := arg.Type(), s.Of(arg)
	switch {
	case from.OID == pgtypes.Bool:
		return Interval{0, 1, 1}
	case to.OID == pgtypes.Float8 && (isNumber(from) || from.OID == pgtypes.Float4), isExact(from) && isExact(to) && from.Scale <= to.Scale:
		return between(values.Low, values.High, values.Least)
	case isNumber(from) && isExact(to):
		return values.rounded()
	case isExact(from) && to.Mod == pgtypes.NoMod:
		return values
	}
	return Unknown
}

func (s *Scope) localTime(call *tree.Call) Interval {
	const longestUnit = 366_000
	first, last := call.Args[0], call.Args[len(call.Args)-1]
	switch {
	case call.Name == tree.OpCast && isLocalTime(first.Type()):
		return s.Of(first).rounded()
	case call.Name == "date_trunc" && isLocalTime(last.Type()):
		return s.Of(last).plus(Interval{Low: -longestUnit})
	case len(call.Args) != 2 || !isLocalTime(first.Type()):
	case call.Name == "+":
		return s.Of(first).plus(s.Of(last))
	case call.Name == "-":
		return s.Of(first).plus(s.Of(last).negated())
	}
	return Unknown
}

func unary(call *tree.Call, a Interval) Interval {
	switch call.Name {
	case "-":
		return a.negated()
	case "abs", "@":
		return a.absolute()
	case "floor", "ceil", "ceiling", "round", "trunc":
		return a.rounded().intersection(Interval{Unknown.Low, Unknown.High, 1})
	}
	// The results of numerics are rounded to a scale, which can take all the digits of a small one.
	if call.Of.OID != pgtypes.Float8 {
		return Unknown
	}
	switch call.Name {
	case "sqrt":
		return a.rising(math.Sqrt)
	case "exp":
		return a.rising(math.Exp)
	case "ln":
		return a.rising(math.Log)
	case "log", "log10":
		return a.rising(math.Log10)
	case "sin", "cos":
		return Interval{Low: -1, High: 1}
	}
	return Unknown
}

func binary(call *tree.Call, a, b Interval) Interval {
	switch call.Name {
	case "+", "-":
		if call.Name == "-" {
			b = b.negated()
		}
		if call.Of.OID == pgtypes.Float8 {
			return a.plusAsDoubles(b)
		}
		return a.plus(b)
	case "*":
		return a.times(b)
	case "/":
		if IsInteger(call.Of) {
			return a.over(b).rounded()
		}
		return a.over(b)
	case "%", "mod":
		return exactly(max(min(a.Low, 0), -b.Magnitude()), min(max(a.High, 0), b.Magnitude()), 0)
	case "^", "pow", "power":
		if call.Of.OID == pgtypes.Float8 {
			return power(a, b)
		}
	}
	return Unknown
}

// power is Unknown unless the exponent is a positive constant, and no base is outside its domain.
func power(base, exponent Interval) Interval {
	p := exponent.Low
	if p != exponent.High || p <= 0 || base.Low < 0 && p != math.Trunc(p) {
		return Unknown
	}
	raise := func(x float64) float64 { return math.Pow(x, p) }
	most, least := raise(base.Magnitude())*2, raise(base.Least)/2
	if most == 0 {
		return Unknown
	}
	if base.Low >= 0 || math.Mod(p, 2) == 0 {
		return exactly(0, most, least)
	}
	return exactly(-most, most, least)
}

// neverFailing lists the constructs that fail only if an argument does.
var neverFailing = []string{
	tree.OpAnd, tree.OpOr, tree.OpNot, tree.OpIsNull, tree.OpIsNotNull, tree.OpIsTrue, tree.OpIsFalse, tree.OpIn,
	tree.OpCase, tree.OpCoalesce, tree.OpWhen, tree.OpNullIf, tree.OpExtreme, tree.OpIsInfinite,
}

// NeverFails reports whether e may be evaluated for rows that the query would not have evaluated it for.
func (s *Scope) NeverFails(e tree.Expr) bool {
	switch e := e.(type) {
	case *tree.Column, *tree.Const:
		return true
	case *tree.Call:
		return s.callNeverFails(e) && !slices.ContainsFunc(e.Args, func(arg tree.Expr) bool { return !s.NeverFails(arg) })
	}
	return false
}

func (s *Scope) callNeverFails(call *tree.Call) bool {
	switch {
	case call.Form == tree.Identity, slices.Contains(neverFailing, call.Name), slices.ContainsFunc(tree.Comparisons, call.IsNative):
		return true
	case slices.ContainsFunc(call.Args, func(arg tree.Expr) bool { return !isExact(arg.Type()) }):
		return false
	case call.Name == tree.OpCast && call.Of.OID == pgtypes.Float8:
		return true
	case call.Name == tree.OpCast && isExact(call.Of):
		return OfType(call.Args[0].Type()).Magnitude() <= OfType(call.Of).Magnitude() && call.Args[0].Type().Scale <= call.Of.Scale || s.Fits(call)
	}
	return slices.Contains([]string{"+", "-", "*"}, call.Name) && s.Fits(call)
}
