package picture

import (
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
)

// A reader collects a number's characters from the text at a picture's positions.
type reader struct {
	*Picture
	text string
	// number starts with its sign, which is a space until one is read.
	number               []byte
	digits, fractionRead int
	sawPoint             bool
}

// Scan reads text as to_number does. It skips what does not fit the picture.
func (p *Picture) Scan(text string) (numeric.Number, error) {
	if p.scientific || p.roman {
		return numeric.Number{}, pgerr.Unsupported(`"EEEE" or "RN" for input`)
	}
	r := reader{Picture: p, text: text, number: []byte{' '}}
	for _, it := range p.items {
		if r.text == "" {
			break
		}
		r.item(it)
	}
	n, err := numeric.Parse(strings.TrimSuffix(string(r.number), "."))
	if err == nil {
		n, err = n.Fit(p.whole+p.shift+r.fractionRead, r.fractionRead)
	}
	if err != nil || !p.shifted {
		return n, err
	}
	factor, err := numeric.New(10, 0).Pow(numeric.New(int64(-p.shift), 0))
	return n.Mul(factor), err
}

func (r *reader) item(it item) {
	if it.literal {
		r.skip()
		return
	}
	switch it.text {
	case "9", "0", ".", "D":
		r.position(it.text == "9" || it.text == "0")
	case ",", "G":
		if !r.trim {
			r.text = strings.TrimPrefix(r.text, ",")
		}
	case "L":
		r.skipFiller()
	case "TH":
		if !r.point {
			r.skipFiller()
			r.skipFiller()
		}
	case "MI", "PL", "SG":
		if !r.takeSign(map[string]string{"MI": "-", "PL": "+", "SG": "+-"}[it.text]) {
			r.skipFiller()
		}
	}
}

func (r *reader) at(set string) bool { return r.text != "" && strings.IndexByte(set, r.text[0]) >= 0 }

func (r *reader) skip() {
	_, size := utf8.DecodeRuneInString(r.text)
	r.text = r.text[size:]
}

func (r *reader) skipFiller() {
	if !r.at("0123456789.,+-") {
		r.skip()
	}
}

func (r *reader) takeSign(signs string) bool {
	if !r.at(signs) {
		return false
	}
	r.number[0] = '-'
	if r.text[0] == '+' {
		r.number[0] = '+'
	}
	r.skip()
	return true
}

// position consumes one character, with a space and a sign before it or an anchored sign after it.
func (r *reader) position(isDigit bool) {
	r.text = strings.TrimPrefix(r.text, " ")
	if isDigit && r.number[0] == ' ' && r.digits == 0 && !r.takeSign("+-") && r.brackets {
		r.takeSign("<")
	}
	switch {
	case r.at("0123456789"):
		if r.sawPoint && r.fractionRead == r.fraction {
			r.skip()
			return
		}
		if r.digits++; r.sawPoint {
			r.fractionRead++
		}
	case r.at(".") && r.point && !r.sawPoint:
		r.sawPoint = true
	default:
		if r.number[0] != ' ' || r.digits == 0 || !r.plus && !r.minus || !r.takeSign("+-") {
			r.skip()
		}
		return
	}
	r.number, r.text = append(r.number, r.text[0]), r.text[1:]
	if r.anchoredSign && r.number[0] == ' ' && r.digits > 0 {
		r.takeSign("+-")
	}
}
