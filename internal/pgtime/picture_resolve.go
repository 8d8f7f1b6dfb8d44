package pgtime

import "cmp"

// ReadDate is to_date.
func (p Picture) ReadDate(text string) (int32, error) {
	in := scanner{input: text}
	days, _, err := in.resolve(p)
	if err != nil {
		return 0, explain(err, "timestamp", text)
	}
	d, err := CheckDate(days)
	return d, explain(err, "date", text)
}

// ReadTimestamp is to_timestamp. Text that names no zone is local time in the given one.
func (p Picture) ReadTimestamp(text string, zone *Zone) (int64, error) {
	in := scanner{input: text}
	days, clock, err := in.resolve(p)
	if err != nil {
		return 0, explain(err, "timestamp", text)
	}
	t, err := Join(days, clock-in.offset(zone, days, clock)*Second)
	return RoundTimestamp(t, cmp.Or(in.precision, 6)), err
}

// offset is the one that the text gave, or else the zone's.
func (in *scanner) offset(zone *Zone, days, clock int64) int64 {
	if in.zoneSign == 0 {
		return cmp.Or(in.zone, zone).localOffset(days, clock)
	}
	return in.zoneSign * (in.slots[zoneHourSlot]*3600 + in.slots[zoneMinuteSlot]*60)
}

func (in *scanner) resolve(p Picture) (days, clock int64, err error) {
	if err = in.scan(p); err != nil {
		return 0, 0, err
	}
	if clock, err = in.clock(); err != nil {
		return 0, 0, err
	}
	if days, err = in.date(); err != nil {
		return 0, 0, err
	}
	hours, minutes := in.slots[zoneHourSlot], in.slots[zoneMinuteSlot]
	if minutes != 0 && in.zoneSign == 0 {
		in.zoneSign = 1
	}
	if min(hours, minutes) < 0 || hours > 15 || minutes > 59 {
		return 0, 0, errDisplacement
	}
	return days, clock, nil
}

func (in *scanner) clock() (int64, error) {
	s := &in.slots
	c := clockOf(s[daySecondsSlot] * Second)
	c = clockFields{cmp.Or(s[hourSlot], c.hour), cmp.Or(s[minuteSlot], c.minute), cmp.Or(s[secondSlot], c.second), s[millisSlot]*1000 + s[microsSlot]}
	if in.twelveHour {
		if c.hour < 1 || c.hour > 12 {
			return 0, errFormat(`hour "%d" is invalid for the 12-hour clock`, c.hour)
		}
		c.hour = c.hour%12 + 12*s[afternoonSlot]
	}
	if min(c.hour, c.minute, c.second, c.micros) < 0 || c.hour > 23 || c.minute > 59 || c.second > 59 || c.micros >= Second {
		return 0, errField
	}
	return c.total(), nil
}

// year combines the year, the century and the era into an astronomical year.
func (in *scanner) year() int64 {
	year, century := in.slots[yearSlot], in.slots[centurySlot]
	sign := 1 - 2*in.slots[eraSlot]
	if century != 0 && in.yearDigits <= 2 {
		if century < 0 {
			century, sign = -century, -sign
		}
		within := cmp.Or(year%100, 100)
		if year == 0 && sign > 0 {
			within = 1
		}
		year = (century-1)*100 + within
	}
	if year *= sign; year < 0 {
		return year + 1
	}
	return year
}

func (in *scanner) date() (int64, error) {
	s := &in.slots
	year, month, day, yearDay := in.year(), int64(1), int64(1), s[yearDaySlot]
	hasYear := s[yearSlot] != 0 || s[centurySlot] != 0 || s[julianSlot] != 0
	if s[julianSlot] != 0 {
		year, month, day = civil(s[julianSlot] - julianEpoch)
	}
	if week := s[weekSlot]; week != 0 && in.calendar == isoWeeks {
		year, month, day = civil(isoWeekStart(year, week) + (cmp.Or(s[weekdaySlot], 2)+5)%7)
	} else if week != 0 {
		yearDay = 7*week - 6
	}
	day, month = cmp.Or(s[daySlot], day), cmp.Or(s[monthSlot], month)
	if s[monthWeekSlot] != 0 {
		day = 7*s[monthWeekSlot] - 6
	}
	if yearDay != 0 && (month <= 1 || day <= 1) {
		if year == 0 && s[eraSlot] == 0 {
			return 0, errFormat("cannot calculate day of year without year information")
		}
		if in.calendar == isoWeeks {
			return isoWeekStart(year, 1) + yearDay - 1, nil
		}
		sameYear, m, d := civil(daysOf(year, 1, yearDay))
		if sameYear != year {
			return 0, errField
		}
		if month <= 1 {
			month = m
		}
		if day <= 1 {
			day = d
		}
	}
	if month < 1 || month > 12 || day < 1 || day > 31 || hasYear && day > daysInMonth(year, month) {
		return 0, errField
	}
	return daysOf(year, month, day), nil
}
