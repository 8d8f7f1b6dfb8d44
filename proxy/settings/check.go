package settings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgvalue"
)

func (d *definition) invalid(value string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, d.name, value)
}

func (d *definition) unsupported(value string, supported ...string) error {
	return pgerr.Unsupported(`%s "%s"`, d.name, value).WithHint("Supported values: %s.", strings.Join(supported, ", "))
}

func anyText(_ *definition, value string, _ *Values) (string, error) { return value, nil }

func oneOf(values ...string) checker {
	return func(d *definition, value string, _ *Values) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(values, lower) {
			return lower, nil
		}
		return "", d.invalid(value).WithHint("Available values: %s.", strings.Join(values, ", "))
	}
}

// only refuses those of PostgreSQL's values that would not be honoured.
func only(check checker, supported ...string) checker {
	return func(d *definition, value string, in *Values) (string, error) {
		value, err := check(d, value, in)
		if err == nil && !slices.Contains(supported, value) {
			return "", d.unsupported(value, supported...)
		}
		return value, err
	}
}

func boolean(d *definition, value string, _ *Values) (string, error) {
	on, err := pgvalue.ParseBool(value)
	switch {
	case err != nil:
		return "", pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" requires a Boolean value`, d.name)
	case on:
		return "on", nil
	}
	return "off", nil
}

// units lists a quantity's units, largest first, as multiples of the one that a bare number has.
type units []struct {
	name string
	size float64
}

var (
	milliseconds = units{{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}, {"ms", 1}, {"us", 0.001}}
	kilobytes    = units{{"TB", 1 << 30}, {"GB", 1 << 20}, {"MB", 1 << 10}, {"kB", 1}, {"B", 1.0 / 1024}}
)

func (u units) parse(value string) (float64, bool) {
	value = strings.TrimSpace(value)
	digits := strings.TrimRightFunc(value, unicode.IsLetter)
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if whole, wholeErr := strconv.ParseInt(strings.TrimSpace(digits), 0, 64); wholeErr == nil {
		n, err = float64(whole), nil // 010 is octal
	}
	if digits == value {
		return math.RoundToEven(n), err == nil
	}
	for _, unit := range u {
		if unit.name == value[len(digits):] {
			return math.RoundToEven(n * unit.size), err == nil
		}
	}
	return 0, false
}

func (u units) format(n float64) string {
	for _, unit := range u {
		if n > 0 && math.Mod(n, unit.size) == 0 {
			return strconv.Itoa(int(n/unit.size)) + unit.name
		}
	}
	return strconv.Itoa(int(n))
}

func integer(least, most float64, u units) checker {
	return func(d *definition, value string, _ *Values) (string, error) {
		n, ok := u.parse(value)
		if !ok {
			return "", d.invalid(value)
		}
		if n < least || n > most {
			return "", pgerr.New(pgerr.InvalidParameterValue, `%s is outside the valid range for parameter "%s" (%.0f .. %.0f)`, value, d.name, least, most)
		}
		return u.format(n), nil
	}
}

var dateOrders = map[string]string{
	"ymd": "YMD", "dmy": "DMY", "euro": "DMY", "european": "DMY", "mdy": "MDY", "us": "MDY", "noneuro": "MDY", "noneuropean": "MDY",
}

func dateStyle(d *definition, value string, in *Values) (string, error) {
	words, ok := splitNames(value)
	if !ok {
		return "", d.invalid(value)
	}
	order := ""
	for _, word := range words {
		switch named := dateOrders[word]; {
		case word == "iso":
		case word == "sql" || word == "postgres" || word == "german":
			return "", d.unsupported(value, "ISO with MDY, DMY or YMD")
		case word == "default":
			order = cmp.Or(order, "MDY")
		case named == "" || order != "" && order != named:
			return "", d.invalid(value)
		default:
			order = named
		}
	}
	return "ISO, " + cmp.Or(order, in.Style.DateOrder, "MDY"), nil
}

func timeZone(_ *definition, value string, _ *Values) (string, error) {
	return pgtime.CanonicalZone(value)
}

func clientEncoding(d *definition, value string, _ *Values) (string, error) {
	if name, ok := Encoding(value); ok {
		return name, nil
	}
	return "", d.unsupported(value, "UTF8", "SQL_ASCII")
}

// Encoding returns the proper name of a character set that needs no conversion from UTF-8.
func Encoding(name string) (string, bool) {
	switch strings.NewReplacer("-", "", "_", "", "'", "").Replace(strings.ToLower(name)) {
	case "utf8", "unicode":
		return "UTF8", true
	case "sqlascii":
		return "SQL_ASCII", true
	}
	return "", false
}

func searchPath(d *definition, value string, _ *Values) (string, error) {
	if _, ok := splitNames(value); !ok {
		return "", d.invalid(value)
	}
	return value, nil
}

// applicationName keeps the name short and printable, since it goes into logs.
func applicationName(_ *definition, value string, _ *Values) (string, error) {
	var name []byte
	for _, b := range []byte(value[:min(len(value), 63)]) {
		if b < ' ' || b > '~' {
			name = fmt.Appendf(name, `\x%02x`, b)
		} else {
			name = append(name, b)
		}
	}
	return string(name), nil
}

func ownRole(d *definition, value string, in *Values) (string, error) {
	if value != in.SessionUser() && (d.name != "role" || value != "none") {
		return "", pgerr.New(pgerr.InsufficientPrivilege, `permission denied to set %s "%s"`, strings.ReplaceAll(d.name, "_", " "), value)
	}
	return value, nil
}
