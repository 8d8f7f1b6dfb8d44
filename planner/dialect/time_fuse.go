package dialect

import (
	"regexp"

	"splitql-proxy/internal/pgtime"
	"splitql-proxy/planner/tree"
)

var zonedDate = regexp.MustCompile(`^pg_date\(\$1, ('=([^']*)')\)$`)

// truncatedDate rewrites date_trunc('month', day)::date, and returns nil for any other call. PostgreSQL
// goes by way of timestamptz. In a zone of one offset, DuckDB can truncate the date itself.
func truncatedDate(cast *tree.Call) *tree.Call {
	zone := zonedDate.FindStringSubmatch(cast.SQL)
	if zone == nil || !pgtime.SessionZone(zone[2]).IsFixed() {
		return nil
	}
	truncation, ok := cast.Args[0].(*tree.Call)
	if !ok || truncation.SQL != "pg_date_trunc($2, $1, "+zone[1]+")" {
		return nil
	}
	name, isConstant := truncation.Args[0].(*tree.Const)
	midnight, isCall := truncation.Args[1].(*tree.Call)
	if !isConstant || !isCall || midnight.SQL != "pg_midnight($1, "+zone[1]+")" {
		return nil
	}
	if unit := nativeTruncations[pgtime.UnitNamed(name.String())]; unit != "" {
		return &tree.Call{SQL: "date_trunc('" + unit + "', $1)::DATE", Args: midnight.Args}
	}
	return nil
}
