package dialect

import (
	"fmt"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
)

func init() {
	f := family{name: timeFamily, computed: inZones(map[string]string{
		"date_trunc(text, timestamptz)":       "pg_date_trunc($2, $1, {zone})",
		"date_trunc(text, timestamptz, text)": "pg_date_trunc($2, $1, {$3})",
		"date_trunc(text, interval)":          "pg_date_trunc($2, $1)",
	})}
	f.computed["date_trunc(text, timestamp)"] = translateTruncate
	f.computed["extract(text, *)"] = translateExtract
	f.computed["date_part(text, *)"] = translateDatePart
	register(f)
}

// The units and fields on which DuckDB agrees with PostgreSQL, infinities included.
var (
	nativeTruncations = map[pgtime.Unit]string{
		pgtime.Minutes: "minute", pgtime.Hours: "hour", pgtime.Days: "day", pgtime.Weeks: "week",
		pgtime.Months: "month", pgtime.Quarters: "quarter", pgtime.Years: "year",
	}
	nativeFields = map[pgtime.Unit]string{
		pgtime.Minutes: "minute", pgtime.Hours: "hour", pgtime.Days: "day", pgtime.Weeks: "week", pgtime.Months: "month",
		pgtime.Quarters: "quarter", pgtime.Weekday: "dayofweek", pgtime.ISOWeekday: "isodow", pgtime.YearDay: "dayofyear",
	}
)

// unit returns NoUnit unless the first argument is a constant that names one.
func (c Call) unit() pgtime.Unit {
	if name, ok := c.Args[0].constant(); ok {
		return pgtime.UnitNamed(name.Text())
	}
	return pgtime.NoUnit
}

func translateTruncate(c Call) (Translation, error) {
	if name, ok := nativeTruncations[c.unit()]; ok {
		return c.yields("date_trunc('" + name + "', $2)::TIMESTAMP")
	}
	return c.yields("pg_date_trunc($2, $1, " + utcOption + ")")
}

// fieldTemplate reads a field by DuckDB's function where that is exact, and else by the named Go function.
func (c Call) fieldTemplate(function, value string) string {
	of, unit, zone, local := c.Declared[1], c.unit(), utcOption, "$2"
	if of == pgtypes.TimestampTZ {
		zone = c.Settings.zoneOption()
		local = "pg_at_zone($2, " + zone + ")"
	}
	general := function + "(" + value + ", $1, " + zone + ")"
	plain := of == pgtypes.Timestamp || of == pgtypes.Date && unit >= pgtime.Days
	switch name, ok := nativeFields[unit]; {
	case ok && (plain || of == pgtypes.TimestampTZ):
		return name + "(" + local + ")"
	case plain && unit == pgtime.Years:
		// DuckDB has a year 0, and no infinite year.
		return "CASE WHEN $2 BETWEEN '0001-01-01' AND '9999-01-01' THEN year($2) ELSE " + general + " END"
	}
	return general
}

func translateDatePart(c Call) (Translation, error) {
	value := "$2"
	if c.Declared[1] == pgtypes.Date {
		value = "pg_midnight($2)"
	}
	return c.yields(c.fieldTemplate("pg_date_part", value) + "::DOUBLE")
}

// translateExtract gives a known field the narrowest DECIMAL, which keeps arithmetic on it fast.
func translateExtract(c Call) (Translation, error) {
	result := pgtypes.Decimal(functions.ExtractDigits, 6)
	if name, ok := c.Args[0].constant(); ok {
		// A bad name fails when a row is read, as in PostgreSQL.
		if field, err := pgtime.FieldNamed(name.Text(), c.Declared[1]); err == nil {
			result = pgtypes.Decimal(field.Precision, field.Scale)
		}
	} else if c.Settings.KeepScales {
		return Translation{}, pgerr.Unsupported("extract with a computed field name, in a statement that writes numerics as text,")
	}
	sql := c.fieldTemplate(fmt.Sprint("pg_extract", result.Scale), "$2")
	if c.unit() == pgtime.Julian && result.Scale > 0 {
		// The fraction of the day is a quotient.
		clock, err := Cast(c.Args[1], pgtypes.Of(pgtypes.Time), true, c.Settings)
		return Translation{expand(formula("_ floor:0 _ 86400000000 / +"), sql, "epoch_us("+expand(clock.SQL, "$2")+")"), c.Result}, err
	}
	return Translation{sql + "::" + result.Storage().String(), result}, nil
}
