package dialect

import "strings"

func init() {
	register(family{
		name: "Strings",
		templates: map[string]string{
			"|| textcat(text, text)":                    "$1 || $2",
			"length char_length character_length(text)": "length($1)::INTEGER",
			"octet_length(text|bpchar)":                 "strlen($1)::INTEGER",
			"bit_length(text)":                          "(strlen($1) * 8)::INTEGER",
			"ascii(text)":                               "ascii($1)",
			"left(text, int4)":                          "left($1, $2)",
			"right(text, int4)":                         "right($1, $2)",
			"strpos position(text, text)":               "strpos($1, $2)::INTEGER",
			"starts_with ^@(text, text)":                "starts_with($1, $2)",
			"translate(text, text, text)":               "translate($1, $2, $3)",
			"md5(text|bytea)":                           "md5($1)",
			"btrim(text, text)":                         "trim($1, $2)",
			"ltrim(text, text)":                         "ltrim($1, $2)",
			"rtrim(text, text)":                         "rtrim($1, $2)",
			"lpad(text, int4)":                          "pg_lpad($1, $2, ' ')",
			"rpad(text, int4)":                          "pg_rpad($1, $2, ' ')",
			"overlay(text, text, int4)":                 "pg_overlay($1, $2, $3, length($2)::INTEGER)",
			"to_hex(int4)":                              "pg_to_base($1::BIGINT & 4294967295, 16)",
			"to_oct(int4)":                              "pg_to_base($1::BIGINT & 4294967295, 8)",
			"to_bin(int4)":                              "pg_to_base($1::BIGINT & 4294967295, 2)",
			"to_hex(int8)":                              "pg_to_base($1, 16)",
			"to_oct(int8)":                              "pg_to_base($1, 8)",
			"to_bin(int8)":                              "pg_to_base($1, 2)",
			"~<~(text, text)":                           "$1 < $2",
			"~<=~(text, text)":                          "$1 <= $2",
			"~>~(text, text)":                           "$1 > $2",
			"~>=~(text, text)":                          "$1 >= $2",
		},
		calls: map[string]string{
			"btrim(text)":                     "pg_btrim",
			"ltrim(text)":                     "pg_ltrim",
			"rtrim(text)":                     "pg_rtrim",
			"lpad(text, int4, text)":          "pg_lpad",
			"rpad(text, int4, text)":          "pg_rpad",
			"repeat(text, int4)":              "pg_repeat",
			"reverse(text)":                   "pg_reverse",
			"chr(int4)":                       "pg_chr",
			"overlay(text, text, int4, int4)": "pg_overlay",
		},
		computed: map[string]func(Call) (Translation, error){
			"substr substring(text, int4)":       substring,
			"substr substring(text, int4, int4)": substring,
			"||(text, anynonarray)":              onText("$1 || $2"),
			"||(anynonarray, text)":              onText("$1 || $2"),
			"split_part(text, text, int4)": func(c Call) (Translation, error) {
				if n, ok := c.Args[2].constant(); ok && n.Int() > 0 && isPlainDelimiter(c.Args[1]) {
					return c.yields("split_part($1, $2, $3)")
				}
				return c.yields("pg_split_part($1, $2, $3)")
			},
			"replace(text, text, text)": replaceText,
			"concat concat_ws(...)":     concatenateOutputs,
		},
	})
}

func concatenateOutputs(c Call) (Translation, error) {
	args, err := c.eachArg(outputText)
	return Translation{c.Name + "(" + strings.Join(args, ", ") + ")", c.Result}, err
}

// substring is DuckDB's own for positive constants. That one reads others from the end.
func substring(c Call) (Translation, error) {
	for _, arg := range c.Args[1:] {
		if n, ok := arg.constant(); !ok || n.Int() < 1 {
			return c.yields(callTemplate("pg_substr", len(c.Args)))
		}
	}
	return c.yields(callTemplate("substr", len(c.Args)))
}

// replaceText is DuckDB's own if the text cannot grow much. That one does not check a result's size.
func replaceText(c Call) (Translation, error) {
	const maxGrowth = 4
	if to, ok := c.Args[2].constant(); ok {
		from, ok := c.Args[1].constant()
		if len(to.Text()) <= maxGrowth || ok && len(to.Text()) <= maxGrowth*len(from.Text()) {
			return c.yields("replace($1, $2, $3)")
		}
	}
	return c.yields("pg_replace($1, $2, $3)")
}

// isPlainDelimiter reports whether DuckDB is sure to split at an argument as PostgreSQL does.
func isPlainDelimiter(arg Arg) bool {
	delimiter, ok := arg.constant()
	return ok && delimiter.Text() != ""
}
