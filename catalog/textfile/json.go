package textfile

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/vector"
)

const jsonReader = "read_ndjson_objects"

// jsonSpellings are narrowest first, and the last fits every value.
var jsonSpellings = []*spelling{
	text, {t: tableformat.Boolean}, {t: tableformat.BigInt}, {t: tableformat.Double}, {t: footer.Type{Kind: footer.JSON}},
}

const (
	jsonText spellingSet = 1 << iota
	jsonBoolean
	jsonBigInt
	jsonDouble
	jsonAny
)

func (s *survey) readJSON(ctx context.Context) error {
	s.format.Function = jsonReader
	places := map[string]int{}
	var lastRows []int64 // for each key
	const members = "starts_with(ltrim(json), '{'), json_keys(json), json_extract(json, '$.*')"
	return s.each(ctx, members, &s.format, func(rows *vector.Batch) error {
		keys, values := &rows.Columns[1], &rows.Columns[2]
		for row, isObject := range vector.Values[bool](&rows.Columns[0]) {
			number := s.piece.Rows + int64(row) + 1
			if !isObject {
				return fmt.Errorf("its row %d is not an object: JSON Lines has one on each line", number)
			}
			firstKey, end := keys.Span(row)
			firstValue, _ := values.Span(row)
			for i := range end - firstKey {
				key := keys.Children[0].Text(firstKey + i)
				place := s.placeOf(key, i, places)
				if place == len(lastRows) {
					lastRows = append(lastRows, 0)
				}
				if lastRows[place] == number {
					return fmt.Errorf("its row %d has the key %q twice", number, key)
				}
				lastRows[place] = number
				s.tallies[place].unfit |= ^fitsJSON(cell(&values.Children[0], firstValue+i))
			}
			if len(s.names) > maxColumns {
				return fmt.Errorf("its objects have more than %d different keys", maxColumns)
			}
		}
		return nil
	})
}

// placeOf adds a key that is new. Mostly, each has the place that it has in its object.
func (s *survey) placeOf(key string, likely int, places map[string]int) int {
	if likely < len(s.names) && s.names[likely] == key {
		return likely
	}
	place, known := places[key]
	if !known {
		place, s.names, s.tallies = len(s.names), append(s.names, strings.Clone(key)), append(s.tallies, tally{})
		places[s.names[place]] = place
	}
	return place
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
		return jsonDouble | jsonAny
	}
	switch n, err := strconv.ParseInt(value, 10, 64); {
	case err != nil:
		return jsonAny
	case n > maxExactInteger || n < -maxExactInteger:
		return jsonBigInt | jsonAny
	}
	return jsonBigInt | jsonDouble | jsonAny
}

func (t *tally) settleJSON() *spelling { return jsonSpellings[(^t.unfit).first()] }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func jsonValue(c column) string {
	pointer := vector.Quote("/" + pointerEscapes.Replace(c.name))
	if c.spelling.t.Kind == footer.JSON {
		return "nullif(json_extract(files.json, " + pointer + "), 'null')"
	}
	return fmt.Sprintf("CAST(json_extract_string(files.json, %s) AS %s)", pointer, c.spelling.duckType())
}
