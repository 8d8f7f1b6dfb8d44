package dialect

import (
	"encoding/json"
	"strings"
	"time"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// Any type converts to text by its output function and from text by its input function, the same
// ones that serve results and literals.

func init() {
	const texts = "text|varchar|bpchar|name"
	f := family{
		name: "Casts",
		computedCasts: map[string]func(conversion) (Translation, error){
			"* -> " + texts:         castByOutput,
			texts + "|unknown -> *": castByInput,
			"unknown -> " + texts:   castByInput,
		},
		runtime: []vector.Function{
			textFormKernel(writeRows).function("pg_output", vector.Text, vector.Any),
			textFormKernel(checkRows).function("pg_is_input", vector.Bool, vector.Text),
		},
	}
	for _, info := range pgtypes.All {
		if t := pgtypes.Of(info.OID); t.Supported() {
			input := textFormKernel(parseRows).function(inputName(t), vector.Any, vector.Text)
			input.Result = t.Storage()
			f.runtime = append(f.runtime, input)
		}
	}
	register(f)
}

// textForm is the option of pg_output and the input functions, in JSON.
type textForm struct {
	Type  pgtypes.Type
	Style pgvalue.Style
}

func (f textForm) call(name string) (string, error) {
	option, err := json.Marshal(f)
	return name + "($1, " + vector.Quote(string(option)) + ")", err
}

func textFormKernel(f func(textForm) kernel) kernelMaker {
	return kernelMaker{1, func(options []string) (kernel, error) {
		var form textForm
		if err := json.Unmarshal([]byte(options[0]), &form); err != nil {
			return nil, err
		}
		return f(form), nil
	}}
}

func inputName(t pgtypes.Type) string {
	return "pg_input_" + strings.ToLower(strings.ReplaceAll(t.Storage().String(), "[]", "_list"))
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
		sql, err = textForm{from, c.Settings.Style}.call("pg_output")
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
	sql, err := textForm{c.To, c.Settings.Style}.call(inputName(c.To))
	return Translation{sql, c.To}, err
}

func writeRows(form textForm) kernel {
	encode := pgvalue.TextEncoder(form.Type, form.Style)
	var buffer []byte
	return appendRows(func(args []vector.Vector, row int, out *vector.Vector) error {
		buffer = encode(buffer[:0], &args[0], row)
		out.AppendBytes(buffer)
		return nil
	})
}

// parseRows refuses 'now' and its kin: a row's value must not depend on when it is read.
func parseRows(form textForm) kernel {
	askedTime := false
	parse := pgvalue.Parser(form.Type, form.Style, func() time.Time {
		askedTime = true
		return time.Now()
	})
	return appendRows(func(args []vector.Vector, row int, out *vector.Vector) error {
		err := parse(args[0].Text(row), out)
		if err == nil && askedTime {
			return pgerr.Unsupported(`casting the text "%s", whose meaning depends on the present,`, args[0].Text(row))
		}
		return err
	})
}

// IsInput returns the template that tests whether text can be read as a type.
func IsInput(t pgtypes.Type, s Settings) (string, error) {
	return textForm{t, s.Style}.call("pg_is_input")
}

func checkRows(form textForm) kernel {
	parse, scratch := pgvalue.Parser(form.Type, form.Style, nil), vector.New(form.Type.Storage())
	return mapRows(func(args []vector.Vector, row int) (bool, error) {
		scratch.Reset()
		err := parse(args[0].Text(row), &scratch)
		if err != nil && pgerr.From(err).Code == pgerr.FeatureNotSupported {
			return false, err
		}
		return err == nil, nil
	})
}
