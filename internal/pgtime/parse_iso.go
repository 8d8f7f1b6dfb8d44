package pgtime

// isoReading is a text in the form that columns of text nearly always have. Reading that alone is
// several times faster than reading any form.
type isoReading struct {
	days, clock int64
	// east is the offset in seconds, if zoned is set.
	east  int64
	zoned bool
}

// readISO takes 2024-02-29, then optionally 13:45:10.123456 after a space or T, and then Z, +01 or +01:00.
// It leaves anything else, and every error, to the general reader.
func readISO(text string) (r isoReading, ok bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return r, false
	}
	year, month, day := decimal(text[:4]), decimal(text[5:7]), decimal(text[8:10])
	if year < 1 || month < 1 || month > 12 || day < 1 || day > daysInMonth(year, month) {
		return r, false
	}
	if r.days = daysOf(year, month, day); len(text) == 10 {
		return r, true
	}
	if len(text) < 19 || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return r, false
	}
	hour, minute, second, rest := decimal(text[11:13]), decimal(text[14:16]), decimal(text[17:19]), text[19:]
	r.clock = hour*Hour + minute*Minute + second*Second
	if peek(rest, 0) == '.' && isDigit(peek(rest, 1)) {
		rest = rest[1:]
		for unit := Second / 10; unit > 0 && isDigit(peek(rest, 0)); unit, rest = unit/10, rest[1:] {
			r.clock += int64(rest[0]-'0') * unit
		}
	}
	r.east, ok = isoOffset(rest)
	r.zoned = rest != ""
	return r, ok && uint64(hour) < 24 && uint64(minute) < 60 && uint64(second) < 60
}

// ReadPlain is a fast way to read text that has exactly the commonest formats of to_date and to_timestamp.
func ReadPlain(format, text string) (local int64, ok bool) {
	if plain := format == "YYYY-MM-DD" && len(text) == 10 || format == "YYYY-MM-DD HH24:MI:SS" && len(text) == 19 && text[10] == ' '; !plain {
		return 0, false
	}
	r, ok := readISO(text)
	return r.days*Day + r.clock, ok
}

func isoOffset(text string) (east int64, ok bool) {
	if text == "" || text == "Z" {
		return 0, true
	}
	if len(text) != 3 && (len(text) != 6 || text[3] != ':') || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	hours, minutes := decimal(text[1:3]), decimal(text[min(4, len(text)):])
	if east = hours*3600 + minutes*60; text[0] == '-' {
		east = -east
	}
	return east, uint64(hours) < 16 && uint64(minutes) < 60
}

// decimal reads a few digits. It returns -1 for anything else.
func decimal(text string) (n int64) {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return -1
		}
		n = 10*n + int64(text[i]-'0')
	}
	return n
}
