package textfile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/vector"
)

const jsonReader = "read_ndjson_objects"

// jsonSpellings are narrowest first, and the last fits every value.
var jsonSpellings = []*spelling{
	text, {t: tableformat.Boolean}, {t: tableformat.BigInt}, {t: tableformat.Double}, {t: footer.Type{Kind: footer.JSON}},
	{t: anyNumber, read: asWritten}, {t: footer.Type{Kind: footer.JSON}, read: asWritten},
}

// asWritten is for values with numbers that DuckDB's parser would round to doubles.
const asWritten = "splitql_json_member"

const (
	jsonText spellingSet = 1 << iota
	jsonBoolean
	jsonBigInt
	jsonDouble
	jsonAny
	jsonLongNumber
	jsonAnyAsWritten
)

// jsonKey is what is known of a key.
type jsonKey struct {
	name string
	// place is the earliest that it has in any object, and lastRow the last that had it.
	place   int
	lastRow int64
	tally
}

// jsonKeys gathers the keys of a file's objects.
type jsonKeys struct {
	byName map[string]*jsonKey
	// last holds those of the last objects, as the next mostly has the same.
	last []*jsonKey
	rows int64
}

func (s *survey) readJSON(ctx context.Context) error {
	s.format.Function = jsonReader
	keys := jsonKeys{byName: map[string]*jsonKey{}}
	const members = "SELECT CASE WHEN NOT starts_with(ltrim(json), '{') THEN json END, json_keys(json), json_extract(json, '$.*'), json FROM "
	err := tableformat.QueryInAnyOrder(ctx, members+s.from(&s.format), keys.add)
	s.piece.Rows = keys.rows
	for _, key := range slices.SortedFunc(maps.Values(keys.byName), func(a, b *jsonKey) int { return cmp.Or(a.place-b.place, strings.Compare(a.name, b.name)) }) {
		s.names, s.tallies = append(s.names, key.name), append(s.tallies, key.tally)
	}
	return err
}

func (k *jsonKeys) add(rows *vector.Batch) error {
	others, names, values := &rows.Columns[0], &rows.Columns[1], &rows.Columns[2]
	for row := range rows.Len {
		if k.rows++; !others.IsNull(row) {
			return fmt.Errorf("one of its lines is not an object: %.60s", others.Text(row))
		}
		firstName, end := names.Span(row)
		firstValue, _ := values.Span(row)
		for place := range end - firstName {
			key := k.find(names.Children[0].Text(firstName+place), place)
			if key.lastRow == k.rows {
				return fmt.Errorf("one of its objects has the key %q twice", key.name)
			}
			key.lastRow, key.unfit = k.rows, key.unfit|^(fitsJSON(cell(&values.Children[0], firstValue+place))|jsonAnyAsWritten)
		}
		k.noteLongNumbers(rows.Columns[3].Text(row))
		if len(k.byName) > maxColumns {
			return fmt.Errorf("its objects have more than %d different keys", maxColumns)
		}
	}
	return nil
}

func (k *jsonKeys) noteLongNumbers(object string) {
	if !hasLongNumeral(object) && !hasLongExponent(object) {
		return
	}
	for name, value := range gjson.Parse(object).ForEach {
		if key := k.byName[name.Str]; key != nil && isRounded(value) {
			key.unfit |= jsonDouble | jsonAny
		}
	}
}

// hasLongNumeral is a quick test for what might be more digits than a double keeps.
func hasLongNumeral(text string) bool {
	run := 0
	for i := range len(text) {
		if run++; !isDigit(text[i]) && text[i] != '.' {
			run = 0
		} else if run > doubleDigits {
			return true
		}
	}
	return false
}

// isRounded reports whether a value is or holds a fraction that a double would change.
func isRounded(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return value.Type == gjson.Number && strings.ContainsAny(value.Raw, ".eE") && !survivesDouble(value.Raw)
	}
	for _, inner := range value.ForEach {
		if isRounded(inner) {
			return true
		}
	}
	return false
}

func (k *jsonKeys) find(name string, place int) *jsonKey {
	if place == len(k.last) {
		k.last = append(k.last, nil)
	} else if k.last[place].name == name {
		return k.last[place]
	}
	key := k.byName[name]
	if key == nil {
		key = &jsonKey{name: strings.Clone(name), place: place}
		k.byName[key.name] = key
	}
	key.place, k.last[place] = min(key.place, place), key
	return key
}

// maxExactInteger is the last that a double tells from its neighbours.
const maxExactInteger = 1 << 53

func fitsJSON(value string) spellingSet {
	switch {
	case value == "", value == "null":
		return everySpelling
	case value[0] == '"':
		return jsonText | jsonAny
	case value == "true", value == "false":
		return jsonBoolean | jsonAny
	case value[0] == '{', value[0] == '[':
		return jsonAny
	case strings.ContainsFunc(value[1:], func(r rune) bool { return r < '0' || r > '9' }): // NaN too, as Python writes it
		return jsonDouble | jsonAny | jsonLongNumber
	}
	switch n, err := strconv.ParseInt(value, 10, 64); {
	case err != nil:
		return jsonAny | jsonLongNumber
	case n > maxExactInteger || n < -maxExactInteger:
		return jsonBigInt | jsonAny | jsonLongNumber
	}
	return jsonBigInt | jsonDouble | jsonAny | jsonLongNumber
}

func (t *tally) settleJSON() *spelling { return jsonSpellings[(^t.unfit).first()] }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func jsonValue(c column) string {
	if c.spelling.read == asWritten {
		return asWritten + "(files.json::VARCHAR, " + vector.Quote(c.name) + ")"
	}
	pointer := vector.Quote("/" + pointerEscapes.Replace(c.name))
	if c.spelling.t.Kind == footer.JSON {
		return "nullif(json_extract(files.json, " + pointer + "), 'null')"
	}
	return fmt.Sprintf("CAST(json_extract_string(files.json, %s) AS %s)", pointer, c.duckType())
}
