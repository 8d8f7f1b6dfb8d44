package functions

import (
	"cmp"
	"strings"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
)

// Building JSON. A jsonb is built as json, and then normalised.

func init() {
	provide(
		rewriteFunction("pg_json_quote", sqlText, infallible(jsonb.AppendQuoted)),
		rewriteFunction("pg_json_number", sqlText, infallible(appendJSONNumber)),
		rewriteFunction("pg_json_instant", sqlText, infallible(appendJSONInstant)),
		goAppend("pg_json_array", sqlTypes(sqlTextList, sqlText), appendJSONArray),
		goAppend("pg_json_object", sqlTypes(sqlTextList, sqlTextList, sqlText), appendJSONObject),
	)
}

func appendJSONNumber(dst []byte, text string) []byte {
	if text[len(text)-1] > '9' {
		return jsonb.AppendQuoted(dst, text)
	}
	return append(dst, text...)
}

// appendJSONInstant respells a timestamp's text with a T, and with the minutes of its offset.
func appendJSONInstant(dst []byte, text string) []byte {
	date, clock, finite := strings.Cut(text, " ")
	dst = append(append(dst, '"'), date...)
	if finite {
		clock, bc := strings.CutSuffix(clock, " BC")
		dst = append(append(dst, 'T'), clock...)
		if strings.IndexAny(clock, "+-") == len(clock)-len("+00") {
			dst = append(dst, ":00"...)
		}
		if bc {
			dst = append(dst, " BC"...)
		}
	}
	return append(dst, '"')
}

// appendJSONArray takes JSON values and their separator. Only json_agg's ends with a line break,
// which it leaves out before a NULL.
func appendJSONArray(dst []byte, r argRow) ([]byte, error) {
	dst = append(dst, '[')
	for i := range r.count(0) {
		value, valid := r.element(0, i)
		separator := r.text(1)
		if !valid && separator == AggregateBreak {
			separator = ", "
		}
		if i > 0 {
			dst = append(dst, separator...)
		}
		dst = append(dst, cmp.Or(value, "null")...)
	}
	return append(dst, ']'), nil
}

// AggregateBreak separates the arrays or records in json_agg.
const AggregateBreak = ", \n "

// appendJSONObject takes JSON keys, JSON values, and the name of the function whose rules apply.
func appendJSONObject(dst []byte, r argRow) ([]byte, error) {
	function := r.text(2)
	if r.count(0) != r.count(1) {
		return nil, pgerr.New(pgerr.ArraySubscriptError, "%s needs as many values as keys", function)
	}
	margin, strict := "", strings.HasSuffix(function, "_strict")
	if strings.Contains(function, "_agg") {
		margin = " "
	}
	if err := checkKeys(r, function); err != nil {
		return nil, err
	}
	dst = append(append(dst, '{'), margin...)
	for i, separator := 0, ""; i < r.count(0); i++ {
		key, _ := r.element(0, i)
		value, valid := r.element(1, i)
		if !valid && strict {
			continue
		}
		if dst, separator = append(dst, separator...), ", "; key[0] == '"' {
			dst = append(dst, key...)
		} else {
			dst = jsonb.AppendQuoted(dst, key)
		}
		dst = append(append(dst, " : "...), cmp.Or(value, "null")...)
	}
	return append(append(dst, margin...), '}'), nil
}

func checkKeys(r argRow, function string) error {
	seen, unique := map[string]bool{}, strings.Contains(function, "_unique")
	for key, valid := range r.texts(0) {
		// A number is the same key as the string of its digits.
		key = strings.TrimSuffix(strings.TrimPrefix(key, `"`), `"`)
		switch {
		case !valid && strings.HasPrefix(function, "jsonb_") && function != "jsonb_object":
			return invalidParameter("key must not be null")
		case !valid:
			return pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
		case unique && seen[key]:
			return pgerr.New(pgerr.DuplicateJSONObjectKeyValue, "duplicate JSON object key value: %s", key)
		case unique:
			seen[key] = true
		}
	}
	return nil
}
