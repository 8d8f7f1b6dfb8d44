package dialect

import (
	"fmt"

	"splitql-proxy/internal/pgtypes"
)

var timeCasts = map[string]string{
	"date -> timestamp":        "pg_midnight($1)",
	"date -> timestamptz":      "pg_midnight($1, {zone})",
	"timestamp -> date":        "$1::DATE",
	"timestamptz -> date":      "pg_date($1, {zone})",
	"timestamp -> timestamptz": "pg_at_zone($1, {zone})",
	"timestamptz -> timestamp": "pg_at_zone($1, {zone})",
	"timestamp -> time":        "pg_time($1, {utc})",
	"timestamptz -> time":      "pg_time($1, {zone})",
	"timestamptz -> timetz":    "pg_timetz($1, {zone})",
	"time -> timetz":           "pg_timetz($1, {zone})",
	"timetz|interval -> time":  "pg_time($1)",
	"time -> interval":         "pg_difference($1, '00:00:00'::TIME)",
}

var zoneConversions = map[string]string{
	"timezone(text, timestamp|timestamptz|timetz)":     "pg_at_zone($2, {$1})",
	"timezone(timestamp|timestamptz|timetz)":           "pg_at_zone($1, {zone})",
	"timezone(interval, timestamp|timestamptz|timetz)": "pg_at_offset($2, $1)",

	"timestamp(date, time)":     "pg_combine($1, $2)",
	"timestamptz(date, timetz)": "pg_combine($1, $2)",
	"timestamptz(date, time)":   "pg_at_zone(pg_combine($1, $2), {zone})",
}

func init() {
	f := family{
		name:          timeFamily,
		computed:      inZones(zoneConversions),
		computedCasts: map[string]func(conversion) (Translation, error){},
		modifiers: map[string]func(conversion) (Translation, error){
			"time|timetz|timestamp|timestamptz|interval": func(c conversion) (Translation, error) {
				return Translation{fmt.Sprintf("pg_restrict($1, %d)", c.To.Mod), c.To}, nil
			},
		},
	}
	for pattern, sql := range timeCasts {
		f.computedCasts[pattern] = func(c conversion) (Translation, error) { return Translation{fillZones(sql, c.Settings), c.To}, nil }
	}
	f.computed["date time timetz timestamp timestamptz interval(*)"] = func(c Call) (Translation, error) {
		return Cast(c.Args[0], pgtypes.Of(c.Result.OID), true, c.Settings)
	}
	register(f)
}
