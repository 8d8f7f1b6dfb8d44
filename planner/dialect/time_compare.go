package dialect

import (
	"fmt"

	"splitql-proxy/internal/pgtypes"
)

func init() {
	const operators = "= <> < <= > >="
	register(family{
		name: timeFamily,
		computed: map[string]func(Call) (Translation, error){
			operators + "(date, timestamp|timestamptz)": compareTimes,
			operators + "(timestamp, date|timestamptz)": compareTimes,
			operators + "(timestamptz, date|timestamp)": compareTimes,
			"overlaps(...)": translateOverlaps,
		},
		sortKeys: map[string]func(pgtypes.Type, Settings) (string, error){
			"timetz": func(pgtypes.Type, Settings) (string, error) { return timeTZKey, nil },
		},
	})
}

// IntervalLength is the template of an integer that orders and adds as an interval does, and has room for infinities.
const IntervalLength = "pg_interval_length($1)"

const timeTZKey = "pg_timetz_key($1)"

var (
	mirroredOperators = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

	// dateBounds compare a date with the dates around a timestamp, which are $2 from above and $3 from below.
	dateBounds = map[string]string{
		"<": "$1 < $2", ">=": "$1 >= $2", "<=": "$1 <= $3", ">": "$1 > $3",
		"=": "$1 >= $2 AND $1 <= $3", "<>": "$1 < $2 OR $1 > $3",
	}
)

// compareTimes converts the narrower type to the wider, as PostgreSQL does. Where that would wrap
// a column and leave a constant bare, it converts the constant instead, so that the scan can filter.
func compareTimes(c Call) (Translation, error) {
	narrow, wide, operator, order := c.Args[0], c.Args[1], c.Name, []string{"$1", "$2"}
	if wide.Type.OID == pgtypes.Date || narrow.Type.OID == pgtypes.TimestampTZ {
		narrow, wide, operator, order = wide, narrow, mirroredOperators[operator], []string{"$2", "$1"}
	}
	widened, err := Cast(narrow, pgtypes.Of(wide.Type.OID), false, c.Settings)
	zone := c.Settings.zoneOption()
	if narrow.Type.OID == pgtypes.Timestamp {
		widened.SQL = "pg_instant_to_compare($1, " + zone + ")"
	}
	sql := widened.SQL + " " + operator + " $2"
	if wide.Type.OID == pgtypes.Timestamp {
		zone = utcOption
	}
	switch {
	case !wide.Uniform:
	case narrow.Type.OID == pgtypes.Date:
		sql = expand(dateBounds[operator], "$1", "pg_first_date($2, "+zone+")", "pg_last_date($2, "+zone+")")
	case !narrow.Uniform:
		// Around a change of offset, local times are not in the order of their instants. DuckDB folds the CASE.
		sql = fmt.Sprintf("CASE WHEN pg_steady($2, %[1]s) THEN $1 %[2]s pg_at_zone($2, %[1]s) ELSE %[3]s END", zone, operator, sql)
	}
	return Translation{expand(sql, order...), c.Result}, err
}

// overlapsTemplate takes the start and end of two periods. An end is NULL if it is unknown.
const overlapsTemplate = "CASE WHEN $1 > $3 THEN $1 < $4 OR $2 IS NULL AND NULL WHEN $1 < $3 THEN $3 < $2 OR $4 IS NULL AND NULL" +
	" WHEN $2 IS NOT NULL AND $4 IS NOT NULL THEN true END"

func translateOverlaps(c Call) (Translation, error) {
	var bounds []string
	for i := 0; i < len(c.Args); i += 2 {
		one, other := fmt.Sprint("$", i+1), fmt.Sprint("$", i+2)
		if c.Declared[i+1] == pgtypes.Interval {
			end, err := Function(Call{Name: "+", Declared: c.Declared[i : i+2], Args: c.Args[i : i+2], Settings: c.Settings})
			if err != nil {
				return Translation{}, err
			}
			other = expand(end.SQL, one, other)
		}
		if c.Declared[i] == pgtypes.TimeTZ {
			one, other = expand(timeTZKey, one), expand(timeTZKey, other)
		}
		// least skips a NULL.
		bounds = append(bounds, expand("least($1, $2)", one, other), expand("CASE WHEN $1 > $2 THEN $1 WHEN $1 <= $2 THEN $2 END", one, other))
	}
	return c.yields(expand(overlapsTemplate, bounds...))
}
