package jsonpath

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
)

// How tightly operators bind.
const (
	disjunction = iota
	conjunction
	comparing
	adding
	multiplying
	signing
	primary
)

var priorities = map[string]int{
	"||": disjunction, "&&": conjunction, "+": adding, "-": adding, "*": multiplying, "/": multiplying, "%": multiplying,
	"==": comparing, "!=": comparing, "<>": comparing, "<": comparing, "<=": comparing, ">": comparing, ">=": comparing,
	"starts": comparing, "like_regex": comparing,
}

// maxTokens bounds the depth of recursion too.
const maxTokens = 10000

const wordPattern = `[^\s?%$.\[\]{}()|&!=<>@#,*:\-+/\\"]`

var tokenPattern = regexp.MustCompile(`^\s*(\$?"(?:[^"\\]|\\.)*"|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?` + wordPattern + `*|\$?` + wordPattern + `+|\*\*|&&|\|\||[=!<>]=|<>|\S)`)

// numberPattern follows ECMAScript, which is stricter than SQL about leading zeros and underscores.
var numberPattern = regexp.MustCompile(`^(?:((0|[1-9](_?\d)*)(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)(e[-+]?\d(_?\d)*)?` +
	`|0x[\da-f](_?[\da-f])*|0o[0-7](_?[0-7])*|0b[01](_?[01])*)$`)

// expression is a parsed piece of a path, and how it prints.
type expression struct {
	text      string
	priority  int
	bracketed bool // when it is the whole path, although it binds as a primary does
	items     producer
	probe     producer // replaces items, if set, when lax mode asks only whether there are any
	holds     test     // nil unless it is a predicate
}

func predicate(text string, priority int, holds test) expression {
	return expression{text: text, priority: priority, holds: holds, items: func(e *environment, emit sink) error {
		result, err := holds(e)
		if err != nil {
			return err
		}
		return emit(string(result))
	}}
}

func single(text string, item func(*environment) string) expression {
	return expression{text: text, priority: primary, items: func(e *environment, emit sink) error { return emit(item(e)) }}
}

func constant(value string) expression {
	return single(value, func(*environment) string { return value })
}

func (x expression) isNumber() bool { return strings.Trim(x.text, "-.0123456789") == "" }

// within prints x as an operand.
func (x expression) within(priority int) string {
	if x.priority <= priority {
		return "(" + x.text + ")"
	}
	return x.text
}

// parser keeps its first error, and from then on sees no more tokens.
type parser struct {
	tokens              []string
	err                 error
	filters, subscripts int // how many enclose the present token
}

// Parse reads a path.
func Parse(text string) (*Path, error) {
	var p parser
	for rest := text; strings.TrimSpace(rest) != ""; {
		m := tokenPattern.FindStringSubmatch(rest)
		if p.tokens, rest = append(p.tokens, m[1]), rest[len(m[0]):]; len(p.tokens) > maxTokens {
			return nil, pgerr.New(pgerr.StatementTooComplex, "jsonpath has more than %d tokens", maxTokens)
		}
	}
	if len(p.tokens) == 0 {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath: \"%s\"", text)
	}
	path := &Path{strict: !p.accept("lax") && p.accept("strict")}
	path.root = p.expression(disjunction)
	p.check(len(p.tokens) == 0)
	return path, p.err
}

func (p *parser) fail(err error) {
	if p.err == nil && err != nil {
		p.err, p.tokens = err, nil
	}
}

func (p *parser) check(valid bool) {
	switch {
	case valid:
	case p.peek() == "":
		p.fail(pgerr.New(pgerr.SyntaxError, "syntax error at end of jsonpath input"))
	case p.peek() == `\` || strings.HasPrefix(strings.Join(p.tokens, ""), "/*"):
		p.fail(pgerr.Unsupported("a comment or an unquoted escape in a jsonpath"))
	default:
		p.fail(pgerr.New(pgerr.SyntaxError, "syntax error at or near \"%s\" of jsonpath input", p.tokens[0]))
	}
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToLower(p.tokens[0])
}

func (p *parser) next() (token string) {
	if p.check(len(p.tokens) > 0); len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) accept(token string) bool { return p.peek() == token && p.next() != "" }

func (p *parser) expect(token string) { p.check(p.accept(token)) }

// content reads a string, or a word as it is.
func (p *parser) content(token string) string {
	if !strings.HasPrefix(token, `"`) {
		return token
	}
	p.check(len(token) > 1)
	if token = escapePattern.ReplaceAllStringFunc(token, asJSONEscape); jsonb.Validate(token) != nil {
		p.fail(pgerr.New(pgerr.SyntaxError, "invalid escape sequence in %s of jsonpath input", token))
		return ""
	}
	text, err := jsonb.Unquote(token)
	p.fail(err)
	return text
}

// escapePattern matches an escape, or a control character that JSON would want escaped.
var escapePattern = regexp.MustCompile(`(?s)\\(?:x[[:xdigit:]]{2}|u\{[[:xdigit:]]{1,6}\}|.)|[\x01-\x1f]`)

// asJSONEscape respells the escapes that JSON lacks. One that is malformed stays so.
func asJSONEscape(escape string) string {
	r, _ := utf8.DecodeLastRuneInString(escape)
	switch {
	case len(escape) > 2 && (escape[1] == 'x' || escape[1] == 'u'):
		code, _ := strconv.ParseInt(strings.Trim(escape[2:], "{}"), 16, 32)
		r = rune(code)
	case escape == `\v`:
		r = '\v'
	case strings.ContainsRune("bfnrtux", r):
		return escape
	}
	if r > unicode.MaxRune {
		return escape
	} else if high, low := utf16.EncodeRune(r); r > 0xffff {
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

func (p *parser) quoted() string {
	p.check(strings.HasPrefix(p.peek(), `"`))
	return p.content(p.next())
}

func quote(text string) string { return string(jsonb.AppendQuoted(nil, text)) }

func (p *parser) expression(least int) expression {
	left := p.unary()
	for {
		priority, isOperator := priorities[p.peek()]
		if !isOperator || priority < least {
			return left
		}
		p.check((left.holds != nil) == (priority < comparing))
		left = p.operation(left, strings.Replace(strings.ToLower(p.next()), "<>", "!=", 1), priority)
	}
}

func (p *parser) operation(left expression, operator string, priority int) expression {
	switch operator {
	case "like_regex":
		return p.likeRegex(left)
	case "starts":
		p.expect("with")
		operator = "starts with"
	}
	right := p.expression(priority + 1)
	p.check((right.holds != nil) == (priority < comparing))
	text := left.within(priority) + " " + operator + " " + right.within(priority)
	switch {
	case priority < comparing:
		return predicate(text, priority, junction(truthOf(operator == "||"), left.holds, right.holds))
	case operator == "starts with":
		return predicate(text, priority, anyPair(left.items, right.items, false, startsWith))
	case priority == comparing:
		return predicate(text, priority, anyPair(left.items, right.items, true, comparison(operator)))
	}
	return expression{text: text, priority: priority, items: calculation(operator, left.items, right.items)}
}

func (p *parser) likeRegex(left expression) expression {
	pattern, flags, shown := p.quoted(), "", ""
	if p.accept("flag") {
		flags = p.quoted()
	}
	matches, err := likeRegex(pattern, flags)
	p.fail(err)
	text := left.within(signing) + " like_regex " + quote(pattern)
	for _, flag := range "ismxq" {
		if strings.ContainsRune(flags, flag) {
			shown += string(flag)
		}
	}
	if shown != "" {
		text += " flag " + quote(shown)
	}
	x := predicate(text, primary, anyPair(left.items, constant("null").items, false, matches))
	x.bracketed = true
	return x
}

func (p *parser) unary() expression {
	switch sign := p.peek(); {
	case p.accept("!"):
		p.check(p.peek() == "(" || p.peek() == "exists")
		x := p.primary()
		p.check(x.holds != nil)
		return predicate("!("+x.text+")", primary, mapped(x.holds, map[truth]truth{yes: no, no: yes, unknown: unknown}))
	case p.accept("+") || p.accept("-"):
		x, apply := p.unary(), numeric.Number.Neg
		if p.check(x.holds == nil); sign == "+" {
			apply = func(n numeric.Number) numeric.Number { return n }
		}
		if n, err := numeric.Parse(x.text); err == nil {
			return constant(apply(n).String())
		}
		return expression{
			text: sign + x.within(signing), priority: signing,
			items: chain(x.items, onNumber(apply, pgerr.SQLJSONNumberNotFound)), probe: chain(x.items, unwrapping(onlyNumbers)),
		}
	}
	x := p.primary()
	for slices.Contains([]string{".", "[", "?"}, p.peek()) {
		if x.priority < primary || x.bracketed || x.isNumber() {
			x.text = "(" + x.text + ")"
		}
		text, access := p.accessor()
		x = expression{text: x.text + text, priority: primary, items: chain(x.items, access)}
	}
	return x
}

func (p *parser) enclosed() expression {
	p.expect("(")
	x := p.expression(disjunction)
	p.expect(")")
	return x
}

func (p *parser) primary() expression {
	switch token := p.peek(); {
	case token == "":
	case token == "(":
		x := p.enclosed()
		if x.holds == nil || !p.accept("is") {
			return x
		}
		p.expect("unknown")
		return predicate("("+x.text+") is unknown", primary, mapped(x.holds, map[truth]truth{yes: no, no: no, unknown: yes}))
	case p.accept("exists"):
		x := p.enclosed()
		p.check(x.holds == nil)
		return predicate("exists ("+x.text+")", primary, existence(x))
	case p.accept("$"):
		return single("$", func(e *environment) string { return e.root })
	case p.filters > 0 && p.accept("@"):
		return single("@", func(e *environment) string { return e.current })
	case p.subscripts > 0 && p.accept("last"):
		return single("last", func(e *environment) string { return strconv.Itoa(e.last) })
	case slices.Contains([]string{"true", "false", "null"}, p.tokens[0]):
		return constant(p.next())
	case token[0] == '$':
		return variable(p.content(p.next()[1:]))
	case token[0] == '"':
		return constant(quote(p.quoted()))
	case numberPattern.MatchString(token):
		n, err := numeric.Parse(p.next())
		p.fail(err)
		return constant(n.String())
	}
	p.check(false)
	return constant("null")
}

func variable(name string) expression {
	return expression{text: "$" + quote(name), priority: primary, items: func(e *environment, emit sink) error {
		if value := jsonb.Field(cmp.Or(e.Variables, "{}"), name); value != "" {
			return emit(value)
		}
		if i := slices.IndexFunc(e.Passed, func(v Variable) bool { return v.Name == name }); i >= 0 {
			return emit(e.Passed[i].Item)
		}
		return pgerr.New(pgerr.UndefinedObject, "could not find jsonpath variable \"%s\"", name)
	}}
}

var keyPattern = regexp.MustCompile(`^(?:"|` + wordPattern + `)`)

func (p *parser) accessor() (string, accessor) {
	switch {
	case p.accept("?"):
		p.filters++
		x := p.enclosed()
		p.filters--
		p.check(x.holds != nil)
		return "?(" + x.text + ")", filter(x.holds)
	case p.accept("["):
		return p.subscript()
	}
	switch p.expect("."); {
	case p.accept("*"):
		return ".*", unwrapping(everyMember)
	case p.accept("**"):
		return p.levels()
	}
	p.check(keyPattern.MatchString(p.peek()))
	name, token := p.peek(), p.next()
	if !p.accept("(") {
		key := p.content(token)
		return "." + quote(key), member(key)
	}
	arguments, access := p.method(name)
	p.expect(")")
	return "." + name + "(" + strings.Join(arguments, ",") + ")", access
}

func (p *parser) subscript() (string, accessor) {
	if p.accept("*") {
		p.expect("]")
		return "[*]", onArray(emitAll)
	}
	var texts []string
	var ranges [][2]producer
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		from := p.expression(adding)
		to, text := from, from.text
		if p.accept("to") {
			to = p.expression(adding)
			text += " to " + to.text
		}
		texts, ranges = append(texts, text), append(ranges, [2]producer{from.items, to.items})
	}
	p.subscripts--
	p.expect("]")
	return "[" + strings.Join(texts, ",") + "]", elementRanges(ranges)
}

func (p *parser) levels() (string, accessor) {
	if !p.accept("{") {
		return ".**", descendants(0, lastLevel)
	}
	firstText, first := p.level()
	lastText, last := firstText, first
	if p.accept("to") {
		lastText, last = p.level()
	}
	switch p.expect("}"); {
	case first == 0 && last == lastLevel:
		return ".**", descendants(first, last)
	case first == last:
		return ".**{" + firstText + "}", descendants(first, last)
	}
	return ".**{" + firstText + " to " + lastText + "}", descendants(first, last)
}

func (p *parser) level() (string, int) {
	if p.accept("last") {
		return "last", lastLevel
	}
	level, err := strconv.ParseInt(p.peek(), 0, 32)
	p.check(err == nil && numberPattern.MatchString(p.peek()))
	p.next()
	return strconv.FormatInt(level, 10), int(level)
}
