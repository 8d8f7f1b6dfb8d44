package jsonpath

import (
	"bytes"
	"cmp"
	"strings"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/regex"
)

var arithmetic = map[string]func(a, b numeric.Number) (numeric.Number, error){
	"+": func(a, b numeric.Number) (numeric.Number, error) { return a.Add(b).Checked() },
	"-": func(a, b numeric.Number) (numeric.Number, error) { return a.Sub(b).Checked() },
	"*": func(a, b numeric.Number) (numeric.Number, error) { return a.Mul(b).Checked() },
	"/": numeric.Number.Div,
	"%": numeric.Number.Mod,
}

func calculation(operator string, left, right producer) producer {
	what := "operand of jsonpath operator " + operator
	return func(e *environment, emit sink) error {
		a, leftErr := e.number(left, true, pgerr.SingletonSQLJSONItemRequired, what)
		b, err := e.number(right, true, pgerr.SingletonSQLJSONItemRequired, what)
		if err = cmp.Or(leftErr, err); err != nil {
			return err
		}
		result, err := arithmetic[operator](a, b)
		if err != nil {
			return err
		}
		return emit(result.String())
	}
}

// unknownUnlessFatal is what an error makes of a predicate.
func unknownUnlessFatal(err error) (truth, error) {
	if IsSuppressible(err) {
		return unknown, nil
	}
	return unknown, err
}

type pairTest func(e *environment, a, b string) (truth, error)

// anyPair tests every pair of items. Lax mode stops at one that holds, strict mode at one that is unknown.
func anyPair(left, right producer, unwrapRight bool, holds pairTest) test {
	return func(e *environment) (truth, error) {
		lefts, leftErr := e.collect(left, true)
		rights, err := e.collect(right, unwrapRight)
		if err = cmp.Or(leftErr, err); err != nil {
			return unknownUnlessFatal(err)
		}
		result, decisive := no, yes
		if e.strict {
			decisive = unknown
		}
		for i := range len(lefts) * len(rights) {
			pair, err := holds(e, lefts[i/len(rights)], rights[i%len(rights)])
			if err = cmp.Or(err, e.step()); err != nil || pair == decisive {
				return pair, err
			}
			if pair != no {
				result = pair
			}
		}
		return result, nil
	}
}

func comparison(operator string) pairTest {
	return func(e *environment, a, b string) (truth, error) {
		kind, other := jsonb.KindOf(a), jsonb.KindOf(b)
		switch {
		case kind != other && (kind == jsonb.Null || other == jsonb.Null):
			return truthOf(operator == "!="), nil
		case kind != other || kind >= jsonb.Array || isMoment(a) != isMoment(b):
			return unknown, nil
		}
		order, ordered, err := e.compare(a, b)
		if !ordered || err != nil {
			return unknown, err
		}
		if operator == "!=" {
			return truthOf(order != 0), nil
		}
		return truthOf(strings.IndexByte(operator, "<=>"[order+1]) >= 0), nil
	}
}

// compare orders two scalars of one kind.
func (e *environment) compare(a, b string) (order int, ordered bool, err error) {
	if x, ok := MomentOf(a); ok {
		y, _ := MomentOf(b)
		return e.compareMoments(x, y)
	}
	return bytes.Compare(jsonb.AppendSortKey(nil, a), jsonb.AppendSortKey(nil, b)), true, nil
}

func startsWith(_ *environment, a, b string) (truth, error) {
	if !isString(a) || !isString(b) {
		return unknown, nil
	}
	return truthOf(strings.HasPrefix(a, b[:len(b)-1])), nil
}

func likeRegex(pattern, flags string) (pairTest, error) {
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	newlines := map[[2]bool]string{{false, false}: "p", {false, true}: "n", {true, false}: "s", {true, true}: "w"}[[2]bool{has("s"), has("m")}]
	switch {
	case strings.Trim(flags, "ismxq") != "":
		return nil, pgerr.New(pgerr.SyntaxError, "invalid input syntax for type jsonpath")
	case has("q"):
		newlines = "q"
	case has("x"):
		return nil, pgerr.Unsupported(`the like_regex flag "x"`)
	}
	options, _ := regex.ParseFlags(newlines)
	options.IgnoreCase = has("i")
	re, err := regex.Compile(pattern, options)
	return func(_ *environment, item, _ string) (truth, error) {
		if !isString(item) {
			return unknown, nil
		}
		text, _ := jsonb.Unquote(item)
		found, err := re.Matches(text)
		return truthOf(found), err
	}, err
}

// junction is && if no decides it, and || if yes does.
func junction(decisive truth, left, right test) test {
	return func(e *environment) (truth, error) {
		a, err := left(e)
		if err != nil || a == decisive {
			return a, err
		}
		b, err := right(e)
		if b == decisive || b == unknown {
			return b, err
		}
		return a, err
	}
}

// mapped replaces a test's result.
func mapped(inner test, results map[truth]truth) test {
	return func(e *environment) (truth, error) {
		result, err := inner(e)
		return results[result], err
	}
}

func existence(x expression) test {
	return func(e *environment) (truth, error) {
		found, err := e.exists(x)
		if err != nil {
			return unknownUnlessFatal(err)
		}
		return truthOf(found), nil
	}
}
