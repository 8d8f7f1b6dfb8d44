// Package picture writes and reads numbers by the templates of PostgreSQL's to_char and to_number, in the C locale.
package picture

import (
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

// Picture is a parsed template.
type Picture struct {
	items []item
	// whole and fraction count the digit positions around the point, and shift those after V.
	whole, fraction, shift int
	// Leading zeros show from position firstZero on, if padded. Trailing ones show up to lastZero.
	padded              bool
	firstZero, lastZero int
	// signBefore says that S precedes a whole digit.
	signBefore bool

	point, trim, anchoredSign, plus, minus, brackets, roman, shifted, scientific, blank bool
}

// An item is a keyword in upper case, or one literal character.
type item struct {
	text           string
	literal, lower bool
}

// keywords lists longer ones before their prefixes.
var keywords = strings.Fields("9 0 , . B C D EEEE FM G L MI PL PR RN SG SP S TH V")

// Parse reads a template.
func Parse(template string) (*Picture, error) {
	p := &Picture{items: split(template)}
	wholeAtSign := 0
	for _, it := range p.items {
		if it.literal {
			continue
		}
		if problem := p.conflict(it.text); problem != "" {
			return nil, pgerr.New(pgerr.SyntaxError, "%s", problem)
		}
		if p.note(it.text); it.text == "S" {
			wholeAtSign = p.whole
		}
	}
	p.signBefore = p.signBefore && wholeAtSign < p.whole+p.shift
	return p, nil
}

func split(template string) []item {
	var items []item
	quoted := false
next:
	for template != "" {
		switch {
		case template[0] == '"':
			quoted, template = !quoted, template[1:]
			continue
		case template[0] == '\\' && len(template) > 1 && (quoted || template[1] == '"'):
			template = template[1:]
		case !quoted:
			for _, keyword := range keywords {
				if upper := strings.HasPrefix(template, keyword); upper || strings.HasPrefix(template, strings.ToLower(keyword)) {
					items, template = append(items, item{text: keyword, lower: !upper}), template[len(keyword):]
					continue next
				}
			}
		}
		_, size := utf8.DecodeRuneInString(template)
		items, template = append(items, item{text: template[:size], literal: true}), template[size:]
	}
	return items
}

// conflict says why a keyword cannot follow those noted so far.
func (p *Picture) conflict(keyword string) string {
	isPoint, anySign := keyword == "." || keyword == "D", p.anchoredSign || p.plus || p.minus
	switch {
	case p.scientific:
		return `"EEEE" must be the last pattern used`
	case (keyword == "9" || keyword == "0") && p.brackets:
		return `"` + keyword + `" must be ahead of "PR"`
	case isPoint && p.point:
		return "multiple decimal points"
	case isPoint && p.shifted || keyword == "V" && p.point:
		return `cannot use "V" and decimal point together`
	case keyword == "S" && (anySign || p.brackets), keyword == "PR" && anySign,
		(keyword == "MI" || keyword == "PL" || keyword == "SG") && p.anchoredSign:
		return `cannot use "` + keyword + `" together with another sign pattern`
	case keyword == "EEEE" && (anySign || p.brackets || p.blank || p.trim || p.roman || p.shifted):
		return `"EEEE" is incompatible with other formats`
	}
	return ""
}

func (p *Picture) note(keyword string) {
	switch keyword {
	case "9", "0":
		p.noteDigit(keyword == "0")
	case ".", "D":
		p.point = true
	case "B":
		p.blank = p.blank || p.whole+p.fraction == 0
	case "FM":
		p.trim = true
	case "S":
		p.anchoredSign, p.signBefore = true, !p.point
	case "MI", "PL", "SG":
		p.minus, p.plus = p.minus || keyword != "PL", p.plus || keyword != "MI"
	case "PR":
		p.brackets = true
	case "RN":
		p.roman = true
	case "V":
		p.shifted = true
	case "EEEE":
		p.scientific = true
	}
}

func (p *Picture) noteDigit(zero bool) {
	if zero && !p.padded && !p.point {
		p.padded, p.firstZero = true, p.whole
	}
	switch {
	case p.shifted && !zero:
		p.shift++
	case p.point:
		p.fraction++
	default:
		p.whole++
	}
	if zero {
		p.lastZero = p.whole + p.fraction
	}
}
