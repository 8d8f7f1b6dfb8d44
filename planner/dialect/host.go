package dialect

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Host is the one door from a running query back to its session.
type Host interface {
	// Call takes and returns text forms, with nil for NULL and numbers for regclass and its kin.
	// Many threads may call it at once.
	Call(ctx context.Context, f HostFunction, args []*string) (*string, error)
}

// HostFunction is one overload of a function that a Host answers.
type HostFunction struct {
	Name   string
	Args   []pgtypes.OID
	Result pgtypes.OID
	// Strict functions are never called with NULL.
	Strict bool
}

// Key spells the function for a template's first argument.
func (f HostFunction) Key() string {
	key, _ := json.Marshal(f) // it holds only plain values
	return string(key)
}

// HostFunctionOf reads a Key.
func HostFunctionOf(key string) (f HostFunction) {
	_ = json.Unmarshal([]byte(key), &f) // only Key writes them
	return f
}

const (
	hostAsks = "pg_host"
	// hostActs is volatile, so DuckDB calls it once for each row and never while planning.
	hostActs = "pg_host_acts"
	// hostCall starts a template's call until WithHost replaces it.
	hostCall = "host("
)

func init() {
	asks := vector.Function{
		Name: hostAsks, Args: []vector.Type{vector.Of(vector.Int64), sqlText, sqlText}, Variadic: true,
		Result: sqlText, SeesNulls: true, Run: callHost,
	}
	acts := asks
	acts.Name, acts.Volatile = hostActs, true
	register(family{runtime: []vector.Function{asks, acts}})
}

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
	name := hostAsks
	if acts {
		name = hostActs
	}
	return strings.Replace(template, hostCall, name+"("+strconv.FormatInt(handle, 10)+"::BIGINT, ", 1)
}

type lentHost struct {
	Host
	ctx context.Context
}

var (
	hosts    sync.Map // handle to lentHost
	lastHost atomic.Int64
)

// LendHost lets queries call a Host until release.
func LendHost(ctx context.Context, h Host) (handle int64, release func()) {
	handle = lastHost.Add(1)
	hosts.Store(handle, lentHost{h, ctx})
	return handle, func() { hosts.Delete(handle) }
}

func callHost(batch *vector.Batch, out *vector.Vector) error {
	if batch.Len == 0 {
		return nil
	}
	found, ok := hosts.Load(vector.Values[int64](&batch.Columns[0])[0])
	if !ok {
		return errors.New("the query has ended")
	}
	host, f, columns := found.(lentHost), HostFunctionOf(batch.Columns[1].Text(0)), batch.Columns[2:]
	args := make([]*string, len(columns))
	for row := range batch.Len {
		for i := range columns {
			if args[i] = nil; !columns[i].IsNull(row) {
				args[i] = new(strings.Clone(columns[i].Text(row)))
			}
		}
		var result *string
		if !f.Strict || !slices.Contains(args, nil) {
			var err error
			if result, err = host.Call(host.ctx, f, args); err != nil {
				return err
			}
		}
		if result == nil {
			out.AppendNull()
		} else {
			out.AppendText(*result)
		}
	}
	return nil
}
