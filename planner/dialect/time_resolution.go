package dialect

import (
	"regexp"
	"slices"
	"strings"

	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/tree"
)

var fieldsOfClock = map[string]int64{"hour": pgtime.Hour, "minute": pgtime.Minute}

var fieldsOfDate = []string{"day", "dow", "isodow", "doy", "week", "month", "quarter", "year", "isoyear", "decade", "century", "millennium"}

// formatOfDate matches the patterns of to_char that show no time of day and no zone.
var formatOfDate = regexp.MustCompile(`^(FM|YYYY|IYYY|YY|MONTH|Month|month|MON|Mon|mon|MM|DDD|DD|DAY|Day|day|DY|Dy|dy|IW|WW|Q|"[^"\\]*"|[-/., ])*$`)

// Resolution returns the longest of a day, an hour and a minute within which a function of a time cannot change, or 0.
func Resolution(call *tree.Call) int64 {
	text := func(e tree.Expr) string {
		if c, ok := e.(*tree.Const); ok && !c.IsNull() && c.Type().OID == pgtypes.Text {
			return c.Text()
		}
		return "?"
	}
	switch {
	case len(call.Args) == 1 && (call.Name == tree.OpCast || call.Name == "date") && call.Of.OID == pgtypes.Date:
		return pgtime.Day
	case len(call.Args) != 2:
	case call.Name == "to_char" && formatOfDate.MatchString(text(call.Args[1])):
		return pgtime.Day
	case call.Name == "date_trunc" || call.Name == "extract" || call.Name == "date_part":
		field := strings.ToLower(text(call.Args[0]))
		if slices.Contains(fieldsOfDate, field) {
			return pgtime.Day
		}
		return fieldsOfClock[field]
	}
	return 0
}

// DayOf returns the date of a timestamp. Like the next two it never fails, given what another of them returns.
func DayOf(timestamp tree.Expr) tree.Expr {
	return &tree.Call{Name: tree.OpCast, SQL: "$1::DATE", Args: []tree.Expr{timestamp}, Of: pgtypes.Of(pgtypes.Date), Strict: true}
}

// Midnight returns the timestamp at which such a date starts.
func Midnight(day tree.Expr) tree.Expr {
	return &tree.Call{Name: tree.OpCast, SQL: "$1::TIMESTAMP", Args: []tree.Expr{day}, Of: pgtypes.Of(pgtypes.Timestamp), Strict: true}
}

// HourOf returns the start of a timestamp's hour.
func HourOf(timestamp tree.Expr) tree.Expr {
	unit := &tree.Const{Value: pgvalue.OfText(pgtypes.Text, "hour")}
	return Describe(&tree.Call{Name: "date_trunc", SQL: "date_trunc('hour', $2)::TIMESTAMP", Args: []tree.Expr{unit, timestamp}, Of: timestamp.Type(), Strict: true})
}
