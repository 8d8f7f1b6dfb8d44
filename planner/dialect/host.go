package dialect

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// hostCall starts a template's call until WithHost replaces it.
const hostCall = "host("

// HostTemplate is the template for a function's Key and its n arguments. It needs WithHost.
func HostTemplate(n int, result pgtypes.Type) (string, error) {
	sql := hostCall + strings.Join(placeholders(n+1), "::VARCHAR, ") + "::VARCHAR)"
	if result.Storage().Kind == vector.Text {
		return sql, nil
	}
	typed, err := castByInput(conversion{From: Arg{Type: pgtypes.Of(pgtypes.Text)}, To: result})
	return expand(typed.SQL, sql), err
}

// WithHost directs a HostTemplate to a lent Host. With acts, the call is made in its turn for each row.
func WithHost(template string, handle int64, acts bool) string {
	name := functions.HostAsks
	if acts {
		name = functions.HostActs
	}
	return strings.Replace(template, hostCall, name+"("+strconv.FormatInt(handle, 10)+"::BIGINT, ", 1)
}
