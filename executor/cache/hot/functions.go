package hot

import (
	"errors"
	"sync"
	"sync/atomic"

	"splitql-proxy/internal/vector"
)

// Runtime lists the functions that the SQL of hot columns calls. The first argument of each is a handle.
func Runtime() []vector.Function {
	bigint, text := vector.Of(vector.Int64), vector.Of(vector.Text)
	functions := []vector.Function{
		{Name: "splitql_code", Args: []vector.Type{bigint, text}, Result: codeType, Volatile: true, Run: runEncoding},
		{Name: "splitql_word", Args: []vector.Type{bigint, codeType}, Result: text, Run: runDecoding},
	}
	for _, kind := range fedKinds {
		t := vector.Of(kind)
		functions = append(functions, vector.Function{
			Name: feedName(t), Args: []vector.Type{bigint, vector.Of(vector.Int32), bigint}, Result: t, Volatile: true, Run: runFeed,
		})
	}
	return functions
}

// handles lets SQL name a dictionary or a feed by a number.
var (
	handles    sync.Map
	lastHandle atomic.Int64
)

func register(value any) (handle int64) {
	handle = lastHandle.Add(1)
	handles.Store(handle, value)
	return handle
}

var errNoHandle = errors.New("a hot column is no longer there")

func registered[T any](args *vector.Batch) (value T, err error) {
	if args.Len > 0 {
		found, _ := handles.Load(vector.Values[int64](&args.Columns[0])[0])
		if value, ok := found.(T); ok {
			return value, nil
		}
	}
	return value, errNoHandle
}
