package pgvalue

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

// arrayLiteral reads the text of an array.
type arrayLiteral struct {
	whole, rest string
	add         func(element string, null bool) error
}

var arrayBounds = regexp.MustCompile(`^\s*\[(?:([-+]?\d+):)?([-+]?\d+)\]`)

// textDimensions counts the braces that open a literal.
func textDimensions(text string) int {
	_, body, _ := strings.Cut(text, "{")
	opening := body[:len(body)-len(strings.TrimLeft(body, "{"+spaces))]
	return 1 + strings.Count(opening, "{")
}

// splitArray passes each element of a literal to add, and returns the length of each dimension.
func splitArray(text string, add func(element string, null bool) error) (shape []int, err error) {
	l := arrayLiteral{whole: text, rest: text, add: add}
	declared, startsAtOne, err := l.bounds()
	if err != nil {
		return nil, err
	}
	if shape, err = l.level(1); err != nil {
		return nil, err
	}
	if strings.Trim(l.rest, spaces) != "" || declared != nil && !slices.Equal(declared, shape) {
		return nil, l.malformed()
	}
	if !startsAtOne {
		return nil, errLowerBound
	}
	return shape, nil
}

func (l *arrayLiteral) malformed() error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `malformed array literal: "%s"`, l.whole)
}

func (l *arrayLiteral) accept(token string) (found bool) {
	l.rest, found = strings.CutPrefix(strings.TrimLeft(l.rest, spaces), token)
	return found
}

// bounds reads the likes of [1:2][1:3]=, if they are there.
func (l *arrayLiteral) bounds() (lengths []int, startsAtOne bool, err error) {
	startsAtOne = true
	for m := arrayBounds.FindStringSubmatch(l.rest); m != nil; m = arrayBounds.FindStringSubmatch(l.rest) {
		lower, lowerErr := strconv.ParseInt(cmp.Or(m[1], "1"), 10, 32)
		upper, upperErr := strconv.ParseInt(m[2], 10, 32)
		switch {
		case lowerErr != nil || upperErr != nil:
			return nil, false, pgerr.New(pgerr.ProgramLimitExceeded, "array bound is out of integer range")
		case upper < lower:
			return nil, false, pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		case max(upper, upper-lower) >= 1<<31-1:
			return nil, false, errArraySize
		}
		lengths, startsAtOne, l.rest = append(lengths, int(upper-lower+1)), startsAtOne && lower == 1, l.rest[len(m[0]):]
	}
	if lengths != nil && !l.accept("=") {
		return nil, false, l.malformed()
	}
	return lengths, startsAtOne, pgtypes.CheckDimensions(len(lengths))
}

// level reads a list in braces, whose members must have one shape.
func (l *arrayLiteral) level(depth int) (shape []int, err error) {
	if !l.accept("{") {
		return nil, l.malformed()
	}
	if err := pgtypes.CheckDimensions(depth); err != nil || l.accept("}") {
		return []int{0}, err
	}
	for count := 1; ; count++ {
		member, err := l.member(depth)
		if err != nil {
			return nil, err
		}
		if count > 1 && !slices.Equal(member, shape) {
			return nil, l.malformed()
		}
		if shape = member; l.accept("}") {
			return slices.Insert(shape, 0, count), nil
		}
		if !l.accept(",") {
			return nil, l.malformed()
		}
	}
}

// member reads an inner list, or an element, which has no shape.
func (l *arrayLiteral) member(depth int) (shape []int, err error) {
	if l.rest = strings.TrimLeft(l.rest, spaces); strings.HasPrefix(l.rest, "{") {
		return l.level(depth + 1)
	}
	element, literal, rest := nextElement(l.rest)
	if l.rest = rest; !literal && element == "" || !strings.HasPrefix(rest, ",") && !strings.HasPrefix(rest, "}") {
		return nil, l.malformed()
	}
	return nil, l.add(element, !literal && strings.EqualFold(element, "null"))
}

// nextElement reads up to the first character that cannot be part of an element, and past white
// space. literal says that the element has quotes or escapes.
func nextElement(text string) (element string, literal bool, rest string) {
	text, quoted := strings.CutPrefix(strings.TrimLeft(text, spaces), `"`)
	var b []byte
	kept := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			b, literal = append(b, text[i]), true
			kept = len(b)
		case quoted && c == '"':
			return string(b), true, strings.TrimLeft(text[i+1:], spaces)
		case !quoted && strings.IndexByte(`,{}"`, c) >= 0:
			return string(b[:kept]), literal, text[i:]
		default:
			if b = append(b, c); strings.IndexByte(spaces, c) < 0 {
				kept = len(b)
			}
		}
	}
	return "", false, ""
}
