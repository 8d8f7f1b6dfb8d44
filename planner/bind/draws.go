package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/planner/tree"
)

// draws holds the volatile arguments of aggregates and window functions, as columns to compute first.
// Otherwise avg would sum other rows than it counts, and DuckDB would make one call of two that are written alike.
type draws []draw

type draw struct {
	tree.Item
	drawSite
}

// drawSite says where an argument is written.
type drawSite struct {
	// call is nil for a call that stands for any that is written alike, as ORDER BY's does for the select list's.
	call *pg.FuncCall
	// place keeps apart the arguments of corr(random(), random()).
	place int
}

// filterPlace is the place of a call's FILTER.
const filterPlace = -1

// once returns what to use for a call's argument. A volatile one is computed only for the rows that pass the filter, if any.
func (d *draws) once(site drawSite, e, filter tree.Expr) tree.Expr {
	if !tree.IsVolatile(e) {
		return e
	}
	// A part may want the value from before its cast.
	if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast {
		return cast.WithArgs(d.once(site, cast.Args[0], filter))
	}
	if filter != nil {
		e = tree.When(filter, e)
	}
	i := slices.IndexFunc(*d, func(other draw) bool {
		return other.place == site.place && (site.call == nil || site.call == other.call) && tree.Equal(other.Expr, e)
	})
	if i < 0 {
		i = len(*d)
		*d = append(*d, draw{tree.Define("", e), site})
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
