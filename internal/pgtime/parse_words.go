package pgtime

import "strings"

type wordKind uint8

const (
	unknownWord wordKind = iota
	noiseWord
	labelWord
	meridiemWord
	eraWord
	daylightWord
	nowWord
	midnightWord
	// The rest cannot be part of a time of day.
	monthWord
	weekdayWord
	relativeDayWord
	epochWord
	infinityWord
)

type keyword struct {
	kind  wordKind
	value int64
}

var keywords = func() map[string]keyword {
	all := map[string]keyword{
		"at": {noiseWord, 0}, "on": {noiseWord, 0}, "dst": {daylightWord, 0},
		"am": {meridiemWord, 0}, "pm": {meridiemWord, 1}, "ad": {eraWord, 0}, "bc": {eraWord, 1},
		"now": {nowWord, 0}, "allballs": {midnightWord, 0}, "epoch": {epochWord, 0},
		"yesterday": {relativeDayWord, -1}, "today": {relativeDayWord, 0}, "tomorrow": {relativeDayWord, 1},
		"infinity": {infinityWord, 1}, "+infinity": {infinityWord, 1}, "-infinity": {infinityWord, -1},
		"sept": {monthWord, 9},
	}
	add := func(k keyword, words string) {
		for word := range strings.FieldsSeq(strings.ToLower(words)) {
			all[word] = k
		}
	}
	add(keyword{labelWord, int64(clockLabel)}, "t")
	add(keyword{labelWord, int64(julianLabel)}, "j jd julian")
	add(keyword{labelWord, int64(unusableLabel)}, "y m d h mm s dow doy isodow isoyear")
	add(keyword{kind: weekdayWord}, "tues weds thur thurs")
	for _, name := range dayNames {
		add(keyword{kind: weekdayWord}, name+" "+name[:3])
	}
	for i, name := range monthNames {
		add(keyword{monthWord, int64(i + 1)}, name+" "+name[:3])
	}
	return all
}()

func (p *reading) word(text string) error {
	if a, ok := abbreviations()[text]; ok {
		return p.setAbbreviation(a)
	}
	k := keywords[text]
	if p.clockOnly && k.kind >= monthWord {
		return errSyntax
	}
	switch k.kind {
	case noiseWord:
		return nil
	case labelWord:
		if p.label != noLabel || label(k.value) == clockLabel && !p.clockOnly && !p.has(dateParts) {
			return errSyntax
		}
		p.label = label(k.value)
		return nil
	case meridiemWord:
		p.afternoon = k.value == 1
		return p.claim(meridiemPart)
	case eraWord:
		p.bc = k.value == 1
		return p.claim(eraPart)
	case daylightWord:
		p.offset += 3600
		return p.claim(daylightPart)
	case weekdayWord:
		return p.claim(weekdayPart)
	case monthWord:
		return p.setNamedMonth(k.value)
	case unknownWord:
		return p.setZone(text, errSyntax)
	}
	return p.setMoment(k)
}

func (p *reading) setAbbreviation(a abbreviation) error {
	if zone := a.load(); zone.IsFixed() {
		p.offset = zone.Offset(0)
	} else {
		p.zone = zone
	}
	if a.daylight {
		return p.claim(zonePart | daylightPart)
	}
	return p.claim(zonePart)
}

func (p *reading) setNamedMonth(month int64) error {
	part := monthPart
	if p.has(monthPart) && !p.namedMonth && !p.has(dayPart) && 1 <= p.month && p.month <= 31 {
		// What looked like a month was the day.
		p.day, part = p.month, dayPart
	}
	p.month, p.namedMonth = month, true
	return p.claim(part)
}

// setMoment applies a word that names a day or a time.
func (p *reading) setMoment(k keyword) error {
	var days int64
	switch k.kind {
	case midnightWord:
		return p.claim(clockPart | zonePart)
	case relativeDayWord:
		days, _ = p.Zone.local(p.Now().UnixMicro())
		return p.setDay(days + k.value)
	case infinityWord:
		p.infinite = k.value
	case nowWord:
		now := p.Now().UnixMicro()
		var clock int64
		days, clock = p.Zone.local(now)
		if p.clockFields = clockOf(clock); p.clockOnly {
			return p.claim(clockPart)
		}
		p.offset = p.Zone.Offset(now)
	}
	if err := p.setDay(days); err != nil {
		return err
	}
	return p.claim(clockPart | zonePart)
}
