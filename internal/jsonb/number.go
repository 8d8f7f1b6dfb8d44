package jsonb

import (
	"cmp"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// The limits of PostgreSQL's numeric.
const (
	maxWholeDigits    = 131072
	maxFractionDigits = 16383
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (p *parser) accept(a, b byte) bool {
	if p.at < len(p.text) && (p.text[p.at] == a || p.text[p.at] == b) {
		p.at++
		return true
	}
	return false
}

func (p *parser) digits() string {
	start := p.at
	for p.at < len(p.text) && isDigit(p.text[p.at]) {
		p.at++
	}
	return p.text[start:p.at]
}

func (p *parser) number() error {
	start := p.at
	negative := p.accept('-', '-')
	whole, fraction, exponent := p.digits(), "", ""
	valid := whole != "" && (whole[0] != '0' || len(whole) == 1)
	if p.accept('.', '.') {
		fraction = p.digits()
		valid = valid && fraction != ""
	}
	if p.accept('e', 'E') {
		from := p.at
		p.accept('+', '-')
		valid = p.digits() != "" && valid
		exponent, p.hasExponent = p.text[from:p.at], true
	}
	switch {
	case !valid:
		p.at = start
		return p.unexpected()
	case !p.write:
		return nil
	case exponent == "" && (!negative || whole != "0") && p.at-start < maxFractionDigits:
		p.emit(p.text[start:p.at])
		return nil
	}
	return p.plainNumber(negative, whole, fraction, cmp.Or(exponent, "0"))
}

// plainNumber writes a number without its exponent, keeping the scale that it implies.
func (p *parser) plainNumber(negative bool, whole, fraction, exponent string) error {
	shift, err := strconv.ParseInt(exponent, 10, 31)
	digits := strings.TrimLeft(whole+fraction, "0")
	scale := len(fraction) - int(shift)
	if err != nil || scale > maxFractionDigits || digits != "" && len(digits)-scale > maxWholeDigits {
		return pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	}
	if negative && digits != "" {
		p.emit("-")
	}
	switch {
	case scale > 0:
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		p.emit(digits[:len(digits)-scale] + "." + digits[len(digits)-scale:])
	case digits == "":
		p.emit("0")
	default:
		p.emit(digits + strings.Repeat("0", -scale))
	}
	if len(p.out) > maxSize {
		return pgerr.New(pgerr.ProgramLimitExceeded, "total size of jsonb elements exceeds the maximum of %d bytes", maxSize)
	}
	return nil
}

// trimNumber drops the zeros that end a normal number's fraction.
func trimNumber(number string) string {
	if strings.IndexByte(number, '.') < 0 {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}
