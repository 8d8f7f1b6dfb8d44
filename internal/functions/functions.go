// Package functions holds the functions that run in Go inside DuckDB, wherever DuckDB's own would
// not give PostgreSQL's answer. The templates of planner/dialect call them by name.
//
// Apart from All and the settings of the process, what it exports are the names and options on
// which a template and its function must agree.
package functions

import (
	"fmt"
	"maps"
	"slices"

	"splitql-proxy/internal/vector"
)

// provided holds each overload under its name and argument types.
var provided = map[string]vector.Function{}

func provide(functions ...vector.Function) {
	for _, f := range functions {
		provided[fmt.Sprint(f.Name, f.Args)] = f
	}
}

// All lists the functions, for a DuckDB to register.
func All() []vector.Function {
	var all []vector.Function
	for _, key := range slices.Sorted(maps.Keys(provided)) {
		all = append(all, provided[key])
	}
	return all
}
