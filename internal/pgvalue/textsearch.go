package pgvalue

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/textsearch"
	"splitql-proxy/internal/vector"
)

var (
	tsvectorCodec = searchCodec(textsearch.ParseVector, textsearch.DecodeVector, textsearch.StoredVector)
	tsqueryCodec  = searchCodec(textsearch.ParseQuery, textsearch.DecodeQuery, textsearch.StoredQuery)
)

type searchValue interface {
	AppendText(dst []byte) []byte
	AppendBinary(dst []byte) ([]byte, error)
}

// searchCodec is for a type that is stored in its binary form.
func searchCodec[T searchValue](parse, decode func(string) (T, error), stored func(string) T) codec {
	read := func(from func(string) (T, error), data string, out *vector.Vector) error {
		value, err := from(data)
		if err != nil {
			return err
		}
		encoded, err := value.AppendBinary(nil)
		out.AppendBytes(encoded)
		return err
	}
	return codec{
		parse:  func(_ *input, text string, out *vector.Vector) error { return read(parse, text, out) },
		decode: func(_ *input, data []byte, out *vector.Vector) error { return read(decode, string(data), out) },
		text:   unstyled(func(dst []byte, v *vector.Vector, row int) []byte { return stored(v.Text(row)).AppendText(dst) }),
		binary: appendStored,
	}
}

// stemmedLanguages are in the order in which a new PostgreSQL 17 gives each a dictionary and then a configuration.
var stemmedLanguages = strings.Fields(`arabic armenian basque catalan danish dutch english finnish french german greek hindi hungarian
	indonesian irish italian lithuanian nepali norwegian portuguese romanian russian serbian spanish swedish tamil turkish yiddish`)

// SearchObjects names the built-in configurations or dictionaries. No catalog is needed for them, so they work on any worker.
type SearchObjects struct {
	typeOID              pgtypes.OID
	noun, suffix         string
	simple, firstStemmed int64
}

// The objects of regconfig and regdictionary.
var (
	SearchConfigurations = SearchObjects{pgtypes.Regconfig, "configuration", "", 3748, 13263}
	SearchDictionaries   = SearchObjects{pgtypes.Regdictionary, "dictionary", "_stem", 3765, 13262}
)

// Language returns an object's language, "simple", or "" if there is no such object.
func (s SearchObjects) Language(object int64) string {
	if i := object - s.firstStemmed; i >= 0 && i%2 == 0 && int(i/2) < len(stemmedLanguages) {
		return stemmedLanguages[i/2]
	}
	if object == s.simple {
		return "simple"
	}
	return ""
}

// NameOf implements Names.
func (s SearchObjects) NameOf(_ pgtypes.OID, object int64) string {
	switch language := s.Language(object); language {
	case "":
		return Fixed(pgtypes.Oid, object).String()
	case "simple":
		return language
	default:
		return language + s.suffix
	}
}

// Find implements Names.
func (s SearchObjects) Find(_ pgtypes.OID, written string) (int64, error) {
	parts := strings.Split(written, ".")
	for i, part := range parts {
		if part = strings.Trim(part, spaces); strings.HasPrefix(part, `"`) {
			parts[i] = strings.Trim(part, `"`)
		} else {
			parts[i] = strings.ToLower(part)
		}
	}
	name := strings.TrimPrefix(strings.Join(parts, "."), "pg_catalog.")
	language, stemmed := strings.CutSuffix(name, s.suffix)
	if i := slices.Index(stemmedLanguages, language); stemmed && i >= 0 {
		return s.firstStemmed + 2*int64(i), nil
	}
	if name == "simple" {
		return s.simple, nil
	}
	return 0, pgerr.New(pgerr.UndefinedObject, `text search %s "%s" does not exist`, s.noun, strings.Join(parts, "."))
}

// codec is that of any reference, with these names in place of the session's.
func (s SearchObjects) codec() codec {
	c := referenceCodec(s.typeOID)
	parse, text := c.parse, c.text(Style{Names: s})
	c.parse = func(_ *input, name string, out *vector.Vector) error { return parse(&input{names: s}, name, out) }
	c.text = unstyled(text)
	return c
}
