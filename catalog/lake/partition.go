package lake

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"splitql-proxy/catalog/footer"
)

// partitionKey is the key in a folder name such as day=2026-01-01, and what its value looks like.
type partitionKey struct {
	name string
	t    footer.Type
	// nullWord is set for a word that means NULL, unless the column is text.
	nullWord bool
	// notDouble is set for a number that no double prints, such as 1.10.
	notDouble bool
	// notFinite is set for a word such as nan, which is a double only beside other numbers.
	notFinite bool
}

const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// partitionsOf reads the key=value folders of a path. Where a key repeats, the deepest counts.
func partitionsOf(path, createdBy string) (keys []partitionKey, values []string) {
	folders := strings.Split(path, "/")
	for _, folder := range folders[:len(folders)-1] {
		name, text, ok := strings.Cut(folder, "=")
		if !ok || name == "" {
			continue
		}
		name, text = unescape(name), unescape(text)
		if i := slices.IndexFunc(keys, func(k partitionKey) bool { return footer.FoldName(k.name) == footer.FoldName(name) }); i >= 0 {
			keys, values = slices.Delete(keys, i, i+1), slices.Delete(values, i, i+1)
		}
		key := inferPartition(text)
		key.name = name
		key.nullWord = key.nullWord && (text != "NULL" || !spellsNullOut.MatchString(createdBy))
		keys, values = append(keys, key), append(values, text)
	}
	return keys, values
}

// spellsNullOut matches the versions of DuckDB that write NULL for a NULL of any type.
var spellsNullOut = regexp.MustCompile(`^DuckDB($| version v(0|1\.[0-4])\.)`)

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) && !strings.Contains(plain, "\x00") {
		return plain
	}
	return text
}

var (
	decimalValue = regexp.MustCompile(`^-?(0|[1-9]\d*)(?:\.(\d+))?$`)
	// doubleValue leaves out 12e3, which may as well be hexadecimal.
	doubleValue    = regexp.MustCompile(`^-?[1-9](\.\d{1,16}[eE][-+]?|[eE][-+])\d{1,2}$`)
	notFiniteValue = regexp.MustCompile(`^(NaN|nan|-?(inf|Infinity))$`)
	timestampValue = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.\d{1,6}0{0,3})?(Z|[-+](?:0\d|1[0-5])(?::?[0-5]\d)?)?$`)
)

const maxDigits = 38

// inferPartition picks a type only if the value loses nothing in it: 01234 is text.
func inferPartition(text string) partitionKey {
	if text == nullPartition || text == "NULL" || text == "null" {
		return partitionKey{nullWord: text != nullPartition}
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return partitionKey{t: footer.Type{Kind: footer.Integer, Bits: 64}, notDouble: !printsAsDouble(text)}
	}
	if isDay(time.DateOnly, text) {
		return partitionKey{t: footer.Type{Kind: footer.Date}}
	}
	if m := timestampValue.FindStringSubmatch(text); m != nil && isDay(time.DateTime, m[1]+" "+m[2]) {
		return partitionKey{t: footer.Type{Kind: footer.Timestamp, Unit: time.Microsecond, Zoned: m[3] != ""}}
	}
	if m := decimalValue.FindStringSubmatch(text); m != nil && text != "-0" && len(m[1])+len(m[2]) <= maxDigits {
		whole, scale := uint8(len(m[1])), uint8(len(m[2]))
		// All values up to a bigint's length get one type, so that a new folder seldom changes it.
		t := footer.Type{Kind: footer.Decimal, Precision: min(max(whole, 19)+scale, maxDigits), Scale: scale}
		return partitionKey{t: t, notDouble: !printsAsDouble(text)}
	}
	if notFinite := notFiniteValue.MatchString(text); notFinite || doubleValue.MatchString(text) {
		return partitionKey{t: footer.Type{Kind: footer.Float, Bits: 64}, notFinite: notFinite}
	}
	return partitionKey{t: footer.Type{Kind: footer.Text}}
}

func printsAsDouble(text string) bool {
	number, _ := strconv.ParseFloat(text, 64)
	return strconv.FormatFloat(number, 'f', -1, 64) == strings.TrimSuffix(text, ".0")
}

func isDay(layout, text string) bool {
	t, err := time.Parse(layout, text)
	return err == nil && t.Year() > 0
}
