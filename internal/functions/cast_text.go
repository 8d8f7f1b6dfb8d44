package functions

import (
	"encoding/json"
	"strings"
	"time"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		textFormKernel(writeRows).function("pg_output", vector.Text, vector.Any),
		textFormKernel(checkRows).function("pg_is_input", vector.Bool, vector.Text),
	)
	for _, info := range pgtypes.All {
		if t := pgtypes.Of(info.OID); t.Supported() {
			input := textFormKernel(parseRows).function(InputName(t), vector.Any, vector.Text)
			input.Result = t.Storage()
			provide(input)
		}
	}
}

// TextForm is the option of pg_output and the input functions, in JSON.
type TextForm struct {
	Type  pgtypes.Type
	Style pgvalue.Style
}

func textFormKernel(f func(TextForm) kernel) kernelMaker {
	return kernelMaker{1, func(options []string) (kernel, error) {
		var form TextForm
		if err := json.Unmarshal([]byte(options[0]), &form); err != nil {
			return nil, err
		}
		return f(form), nil
	}}
}

// InputName names the function that reads a type from text.
func InputName(t pgtypes.Type) string {
	return "pg_input_" + strings.ToLower(strings.ReplaceAll(t.Storage().String(), "[]", "_list"))
}

func writeRows(form TextForm) kernel {
	encode := pgvalue.TextEncoder(form.Type, form.Style)
	var buffer []byte
	return appendRows(func(args []vector.Vector, row int, out *vector.Vector) error {
		buffer = encode(buffer[:0], &args[0], row)
		out.AppendBytes(buffer)
		return nil
	})
}

// parseRows refuses 'now' and its kin: a row's value must not depend on when it is read.
func parseRows(form TextForm) kernel {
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

func checkRows(form TextForm) kernel {
	check := pgvalue.Checker(form.Type, form.Style)
	return mapRows(func(args []vector.Vector, row int) (bool, error) {
		err := check(args[0].Text(row))
		if err != nil && pgerr.From(err).Code == pgerr.FeatureNotSupported {
			return false, err
		}
		return err == nil, nil
	})
}
