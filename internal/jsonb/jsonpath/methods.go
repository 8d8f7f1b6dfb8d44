package jsonpath

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

// methods are those that take no arguments and read no dates.
var methods = map[string]accessor{
	"type":     func(_ *environment, item string, emit sink) error { return emit(quote(typeOf(item))) },
	"size":     onArray(func(_ *environment, elements []string, emit sink) error { return emit(strconv.Itoa(len(elements))) }),
	"abs":      onNumber(numeric.Number.Abs, pgerr.NonNumericSQLJSONItem),
	"floor":    onNumber(numeric.Number.Floor, pgerr.NonNumericSQLJSONItem),
	"ceiling":  onNumber(numeric.Number.Ceil, pgerr.NonNumericSQLJSONItem),
	"keyvalue": unwrapping(keysAndValues),
	"string":   unwrapping(toString),
	"double":   converting("double", toDouble),
	"integer":  converting("integer", toInteger(32)),
	"bigint":   converting("bigint", toInteger(64)),
	"boolean":  converting("boolean", toBoolean),
	"number":   converting("number", toNumber),
}

func typeOf(item string) string {
	if m, ok := MomentOf(item); ok {
		return pgtypes.Of(m.Type).String()
	}
	return jsonb.KindOf(item).String()
}

// errInvalid says that a conversion does not take its argument.
var errInvalid = errors.New("invalid argument")

// converting makes a method of a conversion, which is given the text of a scalar and whether that was a string.
func converting(method string, convert func(text string, quoted bool) (string, error)) accessor {
	return unwrapping(func(_ *environment, item string, emit sink) error {
		kind := jsonb.KindOf(item)
		if kind != jsonb.Number && !isString(item) && (kind != jsonb.Boolean || method != "boolean") {
			return pgerr.New(pgerr.NonNumericSQLJSONItem, "jsonpath item method .%s() cannot be applied to a value of type %s", method, typeOf(item))
		}
		text, _ := jsonb.Text(item)
		result, err := convert(text, kind == jsonb.String)
		if errors.Is(err, errInvalid) {
			return pgerr.New(pgerr.NonNumericSQLJSONItem, `argument "%s" of jsonpath item method .%s() is invalid`, text, method)
		} else if err != nil {
			return err
		}
		return emit(result)
	})
}

func finiteNumber(text string) (numeric.Number, error) {
	n, err := numeric.Parse(text)
	if err != nil || !n.IsFinite() {
		return n, errInvalid
	}
	return n, nil
}

func toNumber(text string, _ bool) (string, error) {
	n, err := finiteNumber(text)
	return n.String(), err
}

func toDouble(text string, quoted bool) (string, error) {
	spelled := strings.ToLower(strings.TrimSpace(text))
	if strings.Contains(spelled, "0x") && !strings.Contains(spelled, "p") {
		spelled += "p0" // Go wants an exponent of a hexadecimal number, where C does not.
	}
	f, err := strconv.ParseFloat(spelled, 64)
	n, _ := numeric.Parse(text)
	switch underflows := f == 0 && n.Sign() != 0; {
	case err != nil || math.IsInf(f, 0) || math.IsNaN(f) || underflows || strings.Contains(text, "_"):
		return "", errInvalid
	case !quoted:
		return text, nil
	}
	return numeric.FromFloat(f, 15).String(), nil
}

var integerPattern = regexp.MustCompile(`^\s*[-+]?(?:0[xXoObB]\w+|[\d_]+)\s*$`)

// toInteger rounds a number, but takes a string only if it spells an integer.
func toInteger(bits int) func(string, bool) (string, error) {
	return func(text string, quoted bool) (string, error) {
		n, err := finiteNumber(text)
		if err != nil || quoted && !integerPattern.MatchString(text) {
			return "", errInvalid
		}
		text = n.Round(0).String()
		if _, err := strconv.ParseInt(text, 10, bits); err != nil {
			return "", errInvalid
		}
		return text, nil
	}
}

var (
	truePattern  = regexp.MustCompile(`^(?i:t(r(ue?)?)?|y(es?)?|on|1)$`)
	falsePattern = regexp.MustCompile(`^(?i:f(a(l(se?)?)?)?|no?|off?|0)$`)
)

func toBoolean(text string, quoted bool) (string, error) {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil && !quoted {
		return strconv.FormatBool(n != 0), nil
	}
	isTrue := truePattern.MatchString(text)
	if !isTrue && !falsePattern.MatchString(text) {
		return "", errInvalid
	}
	return strconv.FormatBool(isTrue), nil
}

func toString(_ *environment, item string, emit sink) error {
	switch jsonb.KindOf(item) {
	case jsonb.String:
		return emit(JSON(item))
	case jsonb.Number, jsonb.Boolean:
		return emit(quote(item))
	}
	return pgerr.New(pgerr.NonNumericSQLJSONItem, "jsonpath item method .string() can only be applied to a boolean, string, numeric, or datetime value")
}

// toDecimal takes a precision, and perhaps a scale.
func toDecimal(arguments []string) accessor {
	const most = 1000
	return converting("decimal", func(text string, _ bool) (string, error) {
		n, err := finiteNumber(text)
		if err != nil || len(arguments) == 0 {
			return n.String(), err
		}
		digits, err := integerArguments(arguments, pgerr.NonNumericSQLJSONItem, "decimal")
		if err != nil {
			return "", err
		}
		precision, scale := digits[0], append(digits, 0)[1]
		if precision < 1 || precision > most || max(scale, -scale) > most {
			return "", pgerr.New(pgerr.InvalidParameterValue, "NUMERIC precision must be between 1 and %d, and its scale between -%[1]d and %[1]d", most)
		}
		if n, err = n.Fit(precision, scale); err != nil {
			return "", errInvalid
		}
		return n.String(), nil
	})
}

// integerArguments reads a method's arguments, which as in PostgreSQL can fail only when it runs.
func integerArguments(arguments []string, code, method string) (values []int, err error) {
	for _, argument := range arguments {
		n, err := strconv.ParseInt(argument, 10, 32)
		if err != nil {
			return nil, pgerr.New(code, "argument of jsonpath item method .%s() is out of range for type integer", method)
		}
		values = append(values, int(n))
	}
	return values, nil
}

// method reads the arguments of a method after its opening parenthesis, and returns them as they print.
func (p *parser) method(name string) (arguments []string, access accessor) {
	_, readsDates := momentMethods[name]
	switch {
	case name == "datetime" && p.peek() != ")":
		template := p.quoted()
		return []string{quote(template)}, momentByTemplate(template)
	case name == "decimal":
		for more := p.peek() != ")"; more; more = p.accept(",") {
			arguments = append(arguments, p.signedInteger())
		}
		p.check(len(arguments) <= 2)
		return arguments, toDecimal(arguments)
	case readsDates:
		if name != "date" && p.peek() != ")" {
			arguments = []string{p.integer()}
		}
		return arguments, momentByMethod(name, arguments)
	}
	p.check(methods[name] != nil)
	return nil, methods[name]
}

func (p *parser) signedInteger() string {
	if p.accept("+") || !p.accept("-") {
		return p.integer()
	}
	n, _ := numeric.Parse(p.integer())
	return n.Neg().String()
}

func (p *parser) integer() string {
	p.check(numberPattern.MatchString(p.peek()) && integerPattern.MatchString(p.peek()))
	n, _ := numeric.Parse(p.next())
	return n.String()
}
