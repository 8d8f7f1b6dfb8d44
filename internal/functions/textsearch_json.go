package functions

import (
	"cmp"
	"slices"
	"strings"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/textsearch"
)

// Text search in the strings of a JSON value.

func init() {
	provide(
		analyzing("pg_json_to_tsvector", sqlTypes(sqlText, sqlText), sqlBlob, appendVectorOfJSON),
		analyzing("pg_json_ts_headline", sqlTypes(sqlText, sqlBlob, sqlText), sqlText, appendHeadlinesOfJSON),
	)
}

// searchedKinds reads the jsonb that says which of a value's tokens to search.
func searchedKinds(filter string) (map[string]bool, error) {
	flags, kinds := []string{filter}, map[string]bool{}
	if jsonb.KindOf(filter) == jsonb.Array {
		flags = slices.Collect(jsonb.Elements(filter))
	}
	for _, flag := range flags {
		name := strings.ToLower(strings.Trim(flag, `"`))
		if !slices.Contains([]string{"all", "key", "string", "numeric", "boolean"}, name) {
			return nil, invalidParameter("wrong flag in flag array: %s", flag)
		}
		kinds[name] = true
	}
	return kinds, nil
}

// eachJSONToken passes on the tokens of valid JSON, without white space, and says of each whether it is a
// key, string, numeric or boolean. Any other has no kind.
func eachJSONToken(value string, visit func(token, kind string) error) error {
	const spaces = " \t\r\n"
	for rest := strings.Trim(value, spaces); rest != ""; {
		end, kind := strings.IndexAny(rest, spaces+"[]{},:"), ""
		switch {
		case rest[0] == '"':
			for end, kind = 1, "string"; rest[end] != '"'; end++ {
				if rest[end] == '\\' {
					end++
				}
			}
			end++
		case end == 0:
			end = 1
		case rest[0] == 't' || rest[0] == 'f':
			kind = "boolean"
		case rest[0] != 'n':
			kind = "numeric"
		}
		if end < 0 {
			end = len(rest)
		}
		token := rest[:end]
		if rest = strings.TrimLeft(rest[end:], spaces); strings.HasPrefix(rest, ":") {
			kind = "key"
		}
		if err := visit(token, kind); err != nil {
			return err
		}
	}
	return nil
}

func appendVectorOfJSON(dst []byte, a *textsearch.Analyzer, r argRow) ([]byte, error) {
	kinds, err := searchedKinds(r.text(1))
	if err != nil {
		return nil, err
	}
	var texts []string
	err = eachJSONToken(r.text(0), func(token, kind string) error {
		if kind == "" || !kinds[kind] && !kinds["all"] {
			return nil
		}
		text, err := jsonb.Text(token)
		texts = append(texts, text)
		return err
	})
	if err != nil {
		return nil, err
	}
	return a.Vector(texts...).AppendBinary(dst)
}

func appendHeadlinesOfJSON(dst []byte, a *textsearch.Analyzer, r argRow) ([]byte, error) {
	options, err := textsearch.ParseHeadlineOptions(r.text(2))
	if err != nil {
		return nil, err
	}
	q := textsearch.StoredQuery(r.text(1))
	err = eachJSONToken(r.text(0), func(token, kind string) error {
		if kind != "string" && kind != "key" {
			dst = append(dst, token...)
			return nil
		}
		text, err := jsonb.Unquote(token)
		if err == nil && kind == "string" {
			var headline []byte
			headline, err = a.AppendHeadline(nil, text, q, options, r.stop)
			text = viewText(headline)
		}
		dst = jsonb.AppendQuoted(dst, text)
		return cmp.Or(err, checkSize(len(dst)))
	})
	return dst, err
}
