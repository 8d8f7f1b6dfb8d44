package pgtime

import "time"

// Reader reads dates and times under a session's settings.
type Reader struct {
	Zone *Zone
	// DateOrder is "DMY" or "YMD". Anything else means MDY.
	DateOrder string
	// Now is called only for input that depends on the present, such as 'today'.
	Now func() time.Time
}

func (r Reader) read(text string, clockOnly bool) (reading, error) {
	var buffer [8]token
	tokens, err := tokenize(buffer[:0], text)
	p := reading{Reader: r, clockOnly: clockOnly}
	for i := 0; err == nil && i < len(tokens); i++ {
		err = p.token(tokens, i)
	}
	if err == nil {
		err = p.finish()
	}
	return p, err
}

// Date reads a date. A time of day and a zone are checked and dropped.
func (r Reader) Date(text string) (int32, error) {
	if iso, ok := readISO(text); ok {
		return int32(iso.days), nil
	}
	p, err := r.read(text, false)
	if err != nil || p.infinite != 0 {
		return int32(p.infinite) * InfiniteDate, explain(err, "date", text)
	}
	d, err := CheckDate(p.days())
	return d, explain(err, "date", text)
}

// Timestamp reads a timestamp. A zone is checked and dropped.
func (r Reader) Timestamp(text string) (int64, error) {
	if iso, ok := readISO(text); ok {
		return Join(iso.days, iso.clock)
	}
	p, err := r.read(text, false)
	if err != nil || p.infinite != 0 {
		return p.infinite * InfiniteTimestamp, explain(err, "timestamp", text)
	}
	t, err := Join(p.days(), p.total())
	return t, explain(err, "timestamp", text)
}

// TimestampTZ reads an instant.
func (r Reader) TimestampTZ(text string) (int64, error) {
	const name = "timestamp with time zone"
	if iso, ok := readISO(text); ok {
		if !iso.zoned {
			iso.east = r.Zone.localOffset(iso.days, iso.clock)
		}
		return Join(iso.days, iso.clock-iso.east*Second)
	}
	p, err := r.read(text, false)
	if err != nil || p.infinite != 0 {
		return p.infinite * InfiniteTimestamp, explain(err, name, text)
	}
	t, err := Join(p.days(), p.total()-p.offsetOn(p.days())*Second)
	return t, explain(err, name, text)
}

// Time reads a time of day.
func (r Reader) Time(text string) (int64, error) {
	p, err := r.read(text, true)
	return p.total(), explain(err, "time", text)
}

// TimeTZ reads a time of day with an offset, by default the one that the session's zone has today.
func (r Reader) TimeTZ(text string) (int64, error) {
	p, err := r.read(text, true)
	if err != nil {
		return 0, explain(err, "time with time zone", text)
	}
	days := p.days()
	if !p.has(dateParts) && (p.zone != nil || !p.has(zonePart) && !r.Zone.IsFixed()) {
		days, _ = r.Zone.local(r.Now().UnixMicro())
	}
	return CheckTimeTZ(p.total(), p.offsetOn(days))
}

func (p *reading) days() int64 { return daysOf(p.year, max(p.month, 1), p.day) }

func (p *reading) offsetOn(days int64) int64 {
	switch {
	case p.zone != nil:
		return p.zone.localOffset(days, p.total())
	case p.has(zonePart):
		return p.offset
	}
	return p.Zone.localOffset(days, p.total())
}

// finish checks the parts against each other.
func (p *reading) finish() error {
	if p.label != noLabel {
		return errSyntax
	}
	if p.infinite != 0 {
		return nil
	}
	if err := p.settleDate(); err != nil {
		return err
	}
	if p.has(meridiemPart) {
		if p.hour > 12 {
			return errField
		}
		if p.hour %= 12; p.afternoon {
			p.hour += 12
		}
	}
	needed := dateParts
	if p.clockOnly {
		if p.hour > 24 || p.minute > 59 || p.second > 60 || p.total() > Day {
			return errField
		}
		if needed = clockPart; p.needsDate {
			needed |= dateParts
		}
	}
	if !p.has(needed) || p.has(daylightPart) && (p.zone != nil || !p.has(zonePart)) {
		return errSyntax
	}
	return nil
}

func (p *reading) settleDate() error {
	switch {
	case !p.has(yearPart) || p.computed:
	case p.shortYear && !p.bc:
		if p.year < 70 {
			p.year += 100
		}
		p.year += 1900
	case p.year <= 0:
		return errField
	case p.bc:
		p.year = 1 - p.year
	}
	if p.has(yearDayPart) {
		p.year, p.month, p.day = civil(daysOf(p.year, 1, p.day))
	}
	if p.has(monthPart) && (p.month < 1 || p.month > 12) || p.has(dayPart) && (p.day < 1 || p.day > 31) ||
		p.has(dateParts) && p.day > daysInMonth(p.year, p.month) {
		return errField
	}
	return nil
}
