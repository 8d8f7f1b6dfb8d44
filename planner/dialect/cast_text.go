package dialect

import (
	"encoding/json"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// Any type converts to text by its output function and from text by its input function, the same
// ones that serve results and literals.

func init() {
	const texts = "text|varchar|bpchar|name"
	register(family{
		name: "Casts",
		computedCasts: map[string]func(conversion) (Translation, error){
			"* -> " + texts:         castByOutput,
			texts + "|unknown -> *": castByInput,
			"unknown -> " + texts:   castByInput,
		},
	})
}

// callWithForm is the template of a function that reads or writes a type's text.
func callWithForm(name string, t pgtypes.Type, style pgvalue.Style) (string, error) {
	option, err := json.Marshal(functions.TextForm{Type: t, Style: style})
	return name + "($1, " + vector.Quote(string(option)) + ")", err
}

func castByOutput(c conversion) (Translation, error) {
	var sql string
	var err error
	switch from := c.From.Type; {
	case from.Storage().Kind == vector.Text:
		sql = identity
	case from.OID == pgtypes.Bool && c.To.OID == pgtypes.Name:
		sql, err = outputText(from, c.Settings)
	case from.OID == pgtypes.Bool, from.OID == pgtypes.Int2, from.OID == pgtypes.Int4, from.OID == pgtypes.Int8, from.OID == pgtypes.UUID:
		sql = "$1::VARCHAR"
	default:
		sql, err = callWithForm("pg_output", from, c.Settings.Style)
	}
	if err != nil {
		return Translation{}, err
	}
	fitted, err := Cast(Arg{Type: pgtypes.Of(pgtypes.Text)}, c.To, c.Explicit, c.Settings)
	return Translation{expand(fitted.SQL, sql), c.To}, err
}

func castByInput(c conversion) (Translation, error) {
	if scalarOf(c.To).OID == pgtypes.Record {
		return Translation{}, pgerr.Unsupported("cast from %s to %s", c.From.Type, c.To)
	}
	sql, err := callWithForm(functions.InputName(c.To), c.To, c.Settings.Style)
	return Translation{sql, c.To}, err
}

// IsInput returns the template that tests whether text can be read as a type.
func IsInput(t pgtypes.Type, s Settings) (string, error) {
	return callWithForm("pg_is_input", t, s.Style)
}

// OutputText is outputText for other packages.
func OutputText(t pgtypes.Type, s Settings) (string, error) { return outputText(t, s) }

// outputText is the template of a type's output function, which for a few types is not its cast to text.
func outputText(t pgtypes.Type, s Settings) (string, error) {
	switch t.OID {
	case pgtypes.Bool:
		return "CASE $1 WHEN true THEN 't' WHEN false THEN 'f' END", nil
	case pgtypes.Inet:
		return callWithForm("pg_output", t, s.Style)
	case pgtypes.Bpchar, pgtypes.Unknown:
		return identity, nil
	}
	return castToText(t, s)
}

func castToText(t pgtypes.Type, s Settings) (string, error) {
	text, err := Cast(Arg{Type: t}, pgtypes.Of(pgtypes.Text), true, s)
	return text.SQL, err
}

// eachArg applies to every argument the template that is made for its type.
func (c Call) eachArg(template func(pgtypes.Type, Settings) (string, error)) ([]string, error) {
	args := placeholders(len(c.Args))
	for i, arg := range c.Args {
		sql, err := template(arg.Type, c.Settings)
		if err != nil {
			return nil, err
		}
		args[i] = expand(sql, args[i])
	}
	return args, nil
}
