package bind

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// draws holds the volatile arguments of calls that have several parts, as columns to compute first.
// Otherwise each part would draw for itself, and avg would sum other rows than it counts.
type draws []draw

type draw struct {
	tree.Item
	// place keeps apart the arguments of corr(random(), random()).
	place int
}

// filterPlace is the place of a call's FILTER.
const filterPlace = -1

// once returns what to use for a call's argument. A volatile one is computed only for the rows that pass the filter, if any.
func (d *draws) once(place int, e, filter tree.Expr) tree.Expr {
	if !tree.IsVolatile(e) {
		return e
	}
	// A part may want the value from before its cast.
	if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast {
		return cast.WithArgs(d.once(place, cast.Args[0], filter))
	}
	if filter != nil {
		e = tree.When(filter, e)
	}
	// ORDER BY finds its call in the select list by being equal to it.
	i := slices.IndexFunc(*d, func(other draw) bool { return other.place == place && tree.Equal(other.Expr, e) })
	if i < 0 {
		i = len(*d)
		*d = append(*d, draw{tree.Define("", e), place})
	}
	return (*d)[i].Column
}

// over adds the columns to rel. Each may use those before it.
func (d draws) over(rel tree.Rel) tree.Rel {
	for _, draw := range d {
		rel = tree.Extend(rel, []tree.Item{draw.Item})
	}
	return rel
}
