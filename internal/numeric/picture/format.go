package picture

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
)

// AppendNumber appends n as to_char writes it.
func (p *Picture) AppendNumber(dst []byte, n numeric.Number) ([]byte, error) {
	switch {
	case p.roman:
		value, err := n.Int(32)
		return p.appendRoman(dst, float64(value)), err
	case p.scientific && !n.IsFinite():
		return p.appendScientific(dst, ""), nil
	case p.scientific:
		exponent := 0
		if n.Sign() != 0 {
			exponent = n.WholeDigits() - 1
		}
		return p.appendScientific(dst, fmt.Sprintf("%se%+03d", n.Shift(-exponent).Round(p.fraction), exponent)), nil
	}
	var buffer [48]byte
	return p.appendDigits(dst, n.Shift(p.shift).Round(p.fraction).AppendText(buffer[:0]), p.fraction)
}

// AppendFloat is AppendNumber for a float of 32 or 64 bits. It shows only the digits that such a float keeps.
func (p *Picture) AppendFloat(dst []byte, f float64, size int) ([]byte, error) {
	finite := !math.IsNaN(f) && !math.IsInf(f, 0)
	switch {
	case p.roman:
		return p.appendRoman(dst, math.RoundToEven(f)), nil
	case p.scientific && !finite:
		return p.appendScientific(dst, ""), nil
	case p.scientific:
		return p.appendScientific(dst, strconv.FormatFloat(f, 'e', p.fraction, 64)), nil
	}
	var buffer [48]byte
	if f *= math.Pow10(p.shift); size == 32 {
		f = float64(float32(f))
	}
	text := numeric.FromFloat(math.RoundToEven(f), 17).AppendText(buffer[:0])
	fraction := max(0, min(p.fraction, numeric.FloatDigits(size)-len(bytes.TrimPrefix(text, []byte("-")))))
	if finite {
		text = strconv.AppendFloat(buffer[:0], f, 'f', fraction, 64)
	}
	return p.appendDigits(dst, text, fraction)
}

// appendScientific fills the space with # if there is no text.
func (p *Picture) appendScientific(dst []byte, text string) []byte {
	if text == "" {
		text = strings.Repeat("#", p.whole) + "." + strings.Repeat("#", p.fraction+len("e+00"))
	}
	if text[0] != '-' {
		dst = append(dst, ' ')
	}
	return append(dst, text...)
}

var romanNumerals = [...][10]string{
	{"", "M", "MM", "MMM"},
	{"", "C", "CC", "CCC", "CD", "D", "DC", "DCC", "DCCC", "CM"},
	{"", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX", "XC"},
	{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"},
}

func (p *Picture) appendRoman(dst []byte, value float64) []byte {
	const width = len("MMMDCCCLXXXVIII")
	numeral := strings.Repeat("#", width)
	if n := int(value); value >= 1 && value < 4000 {
		numeral = romanNumerals[0][n/1000] + romanNumerals[1][n/100%10] + romanNumerals[2][n/10%10] + romanNumerals[3][n%10]
	}
	if !p.trim {
		numeral = fmt.Sprintf("%*s", width, numeral)
	}
	for _, it := range p.items {
		switch {
		case it.literal:
			dst = append(dst, it.text...)
		case it.text == "RN":
			dst = append(dst, it.inCase(numeral)...)
		case it.text == "L" || !p.trim && (it.text == "," || it.text == "G" || it.text == "MI" || it.text == "PL"):
			dst = append(dst, ' ')
		}
	}
	return dst
}

func (it item) inCase(text string) string {
	if it.lower {
		return strings.ToLower(text)
	}
	return text
}

// A writer lays a number's characters over a picture's positions.
type writer struct {
	*Picture
	out []byte
	// number has no sign, and next indexes it. With FM, its characters after lastShown are optional.
	number          []byte
	next, lastShown int
	sign            byte
	// position counts the digit and point positions passed. The first spare ones have no digit of the number.
	position, spare int
	// closing is the position after which a trailing sign stands.
	closing int

	hasFraction, signPending, inNumber bool
}

func (p *Picture) appendDigits(dst, text []byte, fraction int) ([]byte, error) {
	w := p.newWriter(dst, text, fraction)
	for _, it := range p.items {
		if it.literal {
			w.out = append(w.out, it.text...)
		} else if err := w.keyword(it); err != nil {
			return nil, err
		}
	}
	// A position that the number does not reach ends the text.
	if end := bytes.IndexByte(w.out[len(dst):], 0); end >= 0 {
		return w.out[:len(dst)+end], nil
	}
	return w.out, nil
}

func (p *Picture) newWriter(dst, text []byte, fraction int) writer {
	w := writer{Picture: p, out: dst, number: text, sign: '+', lastShown: -1, hasFraction: fraction > 0}
	if text[0] == '-' {
		w.sign, w.number = '-', text[1:]
	}
	whole := p.whole + p.shift
	before, _, _ := bytes.Cut(w.number, []byte("."))
	if w.spare = whole - len(before); w.spare < 0 {
		w.spare, w.number = 0, bytes.Repeat([]byte("#"), whole+fraction+1)
		w.number[whole] = '.'
	}
	w.signPending = !p.minus && (p.plus || p.anchoredSign || w.sign == '-' || !p.trim)
	if p.trim && p.point && bytes.IndexByte(w.number, '.') >= 0 {
		w.lastShown = max(len(bytes.TrimRight(w.number, "0"))-1, min(len(w.number)-1, p.lastZero-w.spare))
	}
	w.closing = whole + fraction - 2
	if w.signPending || w.spare > 0 {
		w.closing++
	}
	if p.point {
		w.closing++
	}
	return w
}

func (w *writer) keyword(it item) error {
	switch it.text {
	case "9", "0", ".", "D":
		w.fill(it.text == "0")
	case ",", "G":
		w.putIf(w.inNumber, ',')
	case "L":
		w.out = append(w.out, ' ')
	case "MI":
		w.putIf(w.sign == '-', '-')
	case "PL":
		w.putIf(w.sign == '+', '+')
	case "SG":
		w.out = append(w.out, w.sign)
	case "TH":
		if w.number[0] == '#' || w.sign == '-' || w.point {
			return nil
		}
		if w.number[len(w.number)-1]-'0' > 9 {
			return pgerr.New(pgerr.InvalidTextRepresentation, `"%s" is not a number`, string(w.number))
		}
		w.out = append(w.out, it.inCase(ordinalSuffix(w.number))...)
	}
	return nil
}

func ordinalSuffix(digits []byte) string {
	last := digits[len(digits)-1] - '0'
	if last > 3 || len(digits) > 1 && digits[len(digits)-2] == '1' {
		return "TH"
	}
	return [...]string{"TH", "ST", "ND", "RD"}[last]
}

// putIf writes a character, or else the padding that FM leaves out.
func (w *writer) putIf(shown bool, c byte) {
	if shown {
		w.out = append(w.out, c)
	} else if !w.trim {
		w.out = append(w.out, ' ')
	}
}

// fill writes one digit or point position, with the sign that is anchored to it.
func (w *writer) fill(forced bool) {
	// The 0 of 0.5 is left out, unless no other digit would show.
	loneZero := !w.padded && w.next == 0 && w.number[0] == '0' && w.hasFraction
	onlyWhole := w.lastShown >= 0 && w.number[w.lastShown] == '.'
	leadingZero := w.padded && w.position >= w.firstZero
	if w.signPending && (w.position >= w.spare || leadingZero) && (!loneZero || onlyWhole) {
		w.openSign()
	}
	w.inNumber = false
	switch {
	case w.position < w.spare:
		w.inNumber = leadingZero
		w.putIf(leadingZero, '0')
	case w.lastShown >= 0 && w.next > w.lastShown && !forced:
	case w.next == len(w.number):
		w.out = append(w.out, 0)
	case loneZero:
		w.putIf(onlyWhole, '0')
	default:
		w.out, w.inNumber = append(w.out, w.number[w.next]), w.number[w.next] != '.'
	}
	if w.position >= w.spare {
		w.next = min(w.next+1, len(w.number))
	}
	if w.position == w.closing && w.next != w.lastShown {
		w.closeSign()
	}
	w.position++
}

func (w *writer) openSign() {
	switch {
	case w.anchoredSign && !w.signBefore:
		return
	case w.anchoredSign:
		w.out = append(w.out, w.sign)
	case w.brackets:
		w.putIf(w.sign == '-', '<')
	default:
		w.putIf(w.sign == '-', '-')
	}
	w.signPending = false
}

func (w *writer) closeSign() {
	if w.brackets && !w.signPending {
		w.putIf(w.sign == '-', '>')
	} else if w.anchoredSign && !w.signBefore {
		w.out = append(w.out, w.sign)
	}
}
