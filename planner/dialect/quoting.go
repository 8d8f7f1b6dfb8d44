package dialect

import "strings"

func init() {
	register(family{
		name: "Strings",
		calls: map[string]string{
			"quote_ident(text)":       "pg_quote_ident",
			"parse_ident(text, bool)": "pg_parse_ident",
		},
		computed: map[string]func(Call) (Translation, error){
			"quote_literal(*)":  onText("pg_quote_literal($1)"),
			"quote_nullable(*)": onText("coalesce(pg_quote_literal($1), 'NULL')"),
			"format(text, ...)": func(c Call) (Translation, error) {
				args, err := c.eachArg(outputText)
				if err != nil {
					return Translation{}, err
				}
				return c.yields("pg_format($1, " + textList(args[1:]) + ")")
			},
		},
	})
}

// onText applies a template to the arguments cast to text.
func onText(template string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		args, err := c.eachArg(castToText)
		return Translation{expand(template, args...), c.Result}, err
	}
}

func textList(elements []string) string { return "[" + strings.Join(elements, ", ") + "]::VARCHAR[]" }
