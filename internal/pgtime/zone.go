package pgtime

import (
	"cmp"
	"math"
	"time"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// Zone is a time zone. It is immutable, and finds an offset in constant time.
type Zone struct {
	name    string
	periods []period
	// index holds the period in force at the start of each slot of time since tableStart.
	index []uint16
	// timeless is set if the zone's yearly rule has always held.
	timeless bool
	// region is the zone from which an abbreviation takes its changing meaning.
	region *Zone
	// followsLabel is set if the region has used the abbreviation, whose offsets then replace the region's.
	followsLabel bool
}

type period struct {
	end    int64 // seconds since 1970, exclusive
	offset int64 // seconds east of Greenwich
	label  string
}

// A zone's table runs from 1800 to 2500. Its last 400 years follow one rule, and so repeat for ever.
const (
	tableStart   = -5364662400
	tableEnd     = 16725225600
	cycleSeconds = daysPerCycle * secondsPerDay
	slotBits     = 22
)

// UTC is the zone of local time without a zone.
var UTC = fixedZone("UTC", "UTC", 0)

func fixedZone(name, label string, offset int64) *Zone {
	return &Zone{name: name, periods: []period{{math.MaxInt64, offset, label}}}
}

func tabulate(name string, location *time.Location) *Zone {
	z := &Zone{name: name}
	for at := int64(tableStart); at < tableEnd; {
		t := time.Unix(at, 0).In(location)
		label, offset := t.Zone()
		switch _, end := t.ZoneBounds(); {
		case end.IsZero():
			at = math.MaxInt64
		case end.Unix() <= at:
			// Go ends a leap year's last period a day early.
			at += secondsPerDay
		default:
			at = end.Unix()
		}
		if n := len(z.periods) - 1; n >= 0 && z.periods[n].offset == int64(offset) && z.periods[n].label == label {
			z.periods = z.periods[:n]
		}
		z.periods = append(z.periods, period{at, int64(offset), label})
	}
	for at, i := int64(tableStart), 0; at < tableEnd && len(z.periods) > 1; at += 1 << slotBits {
		for z.periods[i].end <= at {
			i++
		}
		z.index = append(z.index, uint16(i))
	}
	return z
}

// Name is the zone's name as PostgreSQL shows it.
func (z *Zone) Name() string { return z.name }

// Region returns the zone that an abbreviation such as MSK belongs to, and any other zone itself.
func (z *Zone) Region() *Zone { return cmp.Or(z.region, z) }

// IsFixed reports whether the zone has had only one offset.
func (z *Zone) IsFixed() bool { return z.index == nil }

// find returns the index of the period that holds an instant, and by how much it lies past that period's dates.
func (z *Zone) find(seconds int64) (i int, shift int64) {
	switch {
	case z.index == nil, seconds < tableStart && !z.timeless:
		return 0, 0
	case seconds >= tableEnd, z.timeless:
		shift = floorDiv(seconds-(tableEnd-cycleSeconds), cycleSeconds) * cycleSeconds
		seconds -= shift
	}
	i = int(z.index[(seconds-tableStart)>>slotBits])
	for z.periods[i].end <= seconds {
		i++
	}
	return i, shift
}

func (z *Zone) at(t int64) *period {
	i, _ := z.find(floorDiv(t, Second))
	return &z.periods[i]
}

// Offset returns the seconds east of Greenwich at an instant.
func (z *Zone) Offset(t int64) int64 {
	if z.index == nil {
		return z.periods[0].offset
	}
	return z.at(t).offset
}

// localOffset returns the offset of a local time. A skipped time takes the offset before the
// change and a repeated one the offset after it: in both cases the smaller.
func (z *Zone) localOffset(days, micros int64) int64 {
	local := days*secondsPerDay + floorDiv(micros, Second)
	if z.followsLabel {
		// An abbreviation means what it did at the instant that its region gives the local time.
		i, _ := z.find(local - z.region.localOffset(days, micros))
		return z.periods[i].offset
	}
	i, shift := z.find(local - secondsPerDay)
	before := &z.periods[i]
	if i+1 == len(z.periods) {
		return before.offset
	}
	if after := z.periods[i+1].offset; local-shift-after >= before.end {
		return after
	}
	return before.offset
}

// local returns the date and the time of day of a finite instant.
func (z *Zone) local(t int64) (days, clock int64) { return split(t + z.Offset(t)*Second) }

// instant is the inverse of local.
func (z *Zone) instant(days, micros int64) (int64, error) {
	if z.index == nil {
		return Join(days, micros-z.periods[0].offset*Second)
	}
	return Join(days, micros-z.localOffset(days, micros)*Second)
}

// ToLocal converts a timestamptz to a timestamp.
func (z *Zone) ToLocal(t int64) (int64, error) {
	if !Finite(t) {
		return t, nil
	}
	return shift(t, z.Offset(t)*Second)
}

// FromLocal converts a timestamp to a timestamptz.
func (z *Zone) FromLocal(t int64) (int64, error) {
	if !Finite(t) {
		return t, nil
	}
	return z.instant(split(t))
}

// FromLocalToCompare is FromLocal for a comparison, where an instant before the first one is no error.
func (z *Zone) FromLocalToCompare(t int64) (int64, error) {
	instant, err := z.FromLocal(t)
	if err != nil && t < 0 {
		return firstDate*Day - 1, nil
	}
	return instant, err
}

// TimeTZ packs a time of day and its seconds east of Greenwich.
func TimeTZ(clock, offset int64) int64 {
	return clock<<24 | (vector.MaxZoneOffset - offset)
}

// SplitTimeTZ is the inverse of TimeTZ.
func SplitTimeTZ(packed int64) (clock, offset int64) {
	return packed >> 24, vector.MaxZoneOffset - packed&(1<<24-1)
}

// CheckTimeTZ is TimeTZ for an offset that may be too large to store.
func CheckTimeTZ(clock, offset int64) (int64, error) {
	if magnitude(offset) > vector.MaxZoneOffset {
		return 0, pgerr.Unsupported("a time of day 16 hours or more from UTC")
	}
	return TimeTZ(clock, offset), nil
}
