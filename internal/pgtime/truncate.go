package pgtime

import (
	"strings"

	"splitql-proxy/internal/pgerr"
)

// errUnit is PostgreSQL's error for a unit that it does not know, or that does not suit a type.
func errUnit(name string, known bool, typeName string) error {
	if known {
		return pgerr.New(pgerr.FeatureNotSupported, `unit "%s" not supported for type %s`, strings.ToLower(name), typeName)
	}
	return pgerr.New(pgerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, strings.ToLower(name), typeName)
}

// TruncationUnit reads the unit of date_trunc on the named type.
func TruncationUnit(name, typeName string) (Unit, error) {
	unit := UnitNamed(name)
	if unit == NoUnit || unit > Millennia || unit == Weeks && typeName == "interval" {
		return NoUnit, errUnit(name, unit != NoUnit && unit < Epoch, typeName)
	}
	return unit, nil
}

// Truncator returns date_trunc for one unit. Units under a day keep the timestamp's offset.
func (z *Zone) Truncator(unit Unit) func(int64) (int64, error) {
	if unit < Days {
		length := unitLengths[unit].Micros
		return func(t int64) (int64, error) {
			if !Finite(t) {
				return t, nil
			}
			return t - floorMod(t+z.Offset(t)*Second, length), nil
		}
	}
	// Neighbouring rows mostly share a day.
	lastDay, lastResult := int64(InfiniteDate), int64(0)
	return func(t int64) (int64, error) {
		if !Finite(t) {
			return t, nil
		}
		if days, _ := z.local(t); days != lastDay {
			result, err := z.instant(firstDayOf(unit, days), 0)
			if err != nil {
				return 0, err
			}
			lastDay, lastResult = days, result
		}
		return lastResult, nil
	}
}

func firstDayOf(unit Unit, days int64) int64 {
	switch unit {
	case Days:
		return days
	case Weeks:
		return days + 1 - isoWeekday(days)
	}
	year, month, day := civil(days)
	switch unit {
	case Months:
		return days + 1 - day
	case Quarters:
		return daysOf(year, month-(month-1)%3, 1)
	case Decades:
		year -= floorMod(year, 10)
	case Centuries:
		year -= floorMod(year-1, 100)
	case Millennia:
		year -= floorMod(year-1, 1000)
	}
	return daysOf(year, 1, 1)
}
