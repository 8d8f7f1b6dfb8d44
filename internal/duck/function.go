package duck

import (
	"fmt"
	"sync"

	api "github.com/duckdb/duckdb-go-bindings"

	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

type function struct {
	vector.Function
	outputs sync.Pool
}

func (c *Conn) registerFunctions(functions []vector.Function) error {
	overloads := map[string][]vector.Function{}
	for _, f := range functions {
		overloads[f.Name] = append(overloads[f.Name], f)
	}
	for name, group := range overloads {
		set := api.CreateScalarFunctionSet(name)
		for _, f := range group {
			addOverload(set, f)
		}
		state := api.RegisterScalarFunctionSet(c.handle, set)
		api.DestroyScalarFunctionSet(&set)
		if state == api.StateError {
			return fmt.Errorf("DuckDB refused the function %s", name)
		}
	}
	return nil
}

func addOverload(set api.ScalarFunctionSet, f vector.Function) {
	scalar := api.CreateScalarFunction()
	defer api.DestroyScalarFunction(&scalar)
	api.ScalarFunctionSetName(scalar, f.Name)
	withTypes(append([]vector.Type{f.Result}, f.Args...), func(types []api.LogicalType) {
		api.ScalarFunctionSetReturnType(scalar, types[0])
		for i, arg := range types[1:] {
			if f.Variadic && i == len(f.Args)-1 {
				api.ScalarFunctionSetVarargs(scalar, arg)
			} else {
				api.ScalarFunctionAddParameter(scalar, arg)
			}
		}
	})
	if f.SeesNulls {
		api.ScalarFunctionSetSpecialHandling(scalar)
	}
	if f.Volatile {
		api.ScalarFunctionSetVolatile(scalar)
	}
	registered := &function{Function: f}
	registered.outputs.New = func() any { return new(vector.New(f.Result)) }
	api.ScalarFunctionSetExtraInfo(scalar, hold(registered), releaseCallback)
	api.ScalarFunctionSetFunction(scalar, callCallback)
	api.AddScalarFunctionToSet(set, scalar)
}

// maxReused is the largest output whose memory is kept for the next call.
const maxReused = 4 << 20

func callFunction(info api.FunctionInfo, input api.DataChunk, output api.Vector) {
	f := held[*function](api.ScalarFunctionGetExtraInfo(info))
	if err := guard.Run(func() error { return f.call(input, output) }); err != nil {
		e := pgerr.From(err)
		api.ScalarFunctionSetError(info, pgerr.Tag(e.Code)+e.Message)
	}
}

func (f *function) call(input api.DataChunk, output api.Vector) (err error) {
	types := make([]vector.Type, api.DataChunkGetColumnCount(input))
	for i := range types {
		// A declared type may be Any.
		if types[i], err = consumeType(api.VectorGetColumnType(api.DataChunkGetVector(input, api.IdxT(i)))); err != nil {
			return err
		}
	}
	args := vector.NewBatch(types)
	borrowChunk(args, input)

	out := f.outputs.Get().(*vector.Vector)
	defer func() {
		if out.Size() <= maxReused {
			f.outputs.Put(out)
		}
	}()
	out.Reset()
	if err := f.Run(args, out); err != nil {
		return err
	}
	if out.Len != args.Len {
		return fmt.Errorf("%s gave %d rows for %d", f.Name, out.Len, args.Len)
	}
	return store(output, out)
}
