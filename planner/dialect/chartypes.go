package dialect

import (
	"fmt"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// unpadded drops the spaces that a character(n) is stored with and that do not count.
const unpadded = "rtrim($1, ' ')"

func init() {
	register(family{
		name: "Strings",
		casts: map[string]string{
			"text|varchar|name|char|unknown|pg_node_tree -> text|varchar|bpchar": identity,

			"bpchar -> text|varchar":           unpadded,
			"text|varchar|char -> name":        "pg_name($1)",
			"bpchar -> name":                   "pg_name(" + unpadded + ")",
			"text|varchar|bpchar|name -> char": "pg_char(pg_char_code($1))",
			"char -> int4":                     "pg_char_code($1)",
			"int4 -> char":                     "pg_char($1)",
		},
		templates: map[string]string{
			"text(bpchar)":                                unpadded,
			"text bpchar varchar(name|char)":              identity,
			"name(text|varchar)":                          "pg_name($1)",
			"length char_length character_length(bpchar)": "length(" + unpadded + ")::INTEGER",
		},
		modifiers: map[string]func(conversion) (Translation, error){"varchar|bpchar": limitLength},
		groupKeys: map[string]func(pgtypes.Type) (string, error){
			"bpchar": func(pgtypes.Type) (string, error) { return unpadded, nil },
		},
	})
}

func limitLength(c conversion) (Translation, error) {
	length := c.To.Mod - 4
	sql := fmt.Sprintf("left($1, %d)", length)
	if !c.Explicit {
		sql = fmt.Sprintf("pg_fit_length($1, %d, %s)", length, vector.Quote(c.To.String()))
	}
	if c.To.OID == pgtypes.Bpchar {
		sql = fmt.Sprintf("pg_rpad(%s, %d, ' ')", sql, length)
	}
	return Translation{sql, c.To}, nil
}
