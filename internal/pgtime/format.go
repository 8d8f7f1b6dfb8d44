package pgtime

import (
	"strconv"
)

func append2(dst []byte, n uint64) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// appendPadded writes a magnitude with at least width digits.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if width == 2 && n < 100 {
		return append2(dst, n)
	}
	if width == 4 && n < 10000 {
		return append2(append2(dst, n/100), n%100)
	}
	for limit := uint64(10); width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendUint(dst, n, 10)
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendDay(dst []byte, days int64) (out []byte, bc bool) {
	year, month, day := civil(days)
	if bc = year <= 0; bc {
		year = 1 - year
	}
	dst = appendPadded(dst, uint64(year), 4)
	m, d := byte(month), byte(day)
	return append(dst, '-', '0'+m/10, '0'+m%10, '-', '0'+d/10, '0'+d%10), bc
}

func appendEra(dst []byte, bc bool) []byte {
	if bc {
		return append(dst, " BC"...)
	}
	return dst
}

func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	dst = append2(append2(append2(append(dst, '.'), micros/1e4), micros/100%100), micros%100)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendClock(dst []byte, micros uint64) []byte {
	seconds := micros / 1e6
	m, s := byte(seconds/60%60), byte(seconds%60)
	dst = append(appendPadded(dst, seconds/3600, 2), ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10)
	return appendFraction(dst, micros%1e6)
}

func appendOffset(dst []byte, east int64) []byte {
	sign, n := byte('+'), magnitude(east)
	if east < 0 {
		sign = '-'
	}
	dst = appendPadded(append(dst, sign), n/3600, 2)
	if n%3600 != 0 {
		dst = append2(append(dst, ':'), n/60%60)
	}
	if n%60 != 0 {
		dst = append2(append(dst, ':'), n%60)
	}
	return dst
}

// AppendDate writes a date in the ISO style, as do its siblings.
func AppendDate(dst []byte, d int32) []byte {
	if !FiniteDate(d) {
		return appendInfinity(dst, d < 0)
	}
	return appendEra(appendDay(dst, int64(d)))
}

// AppendTime writes a time of day.
func AppendTime(dst []byte, clock int64) []byte { return appendClock(dst, uint64(clock)) }

// AppendTimeTZ writes a time of day with its offset.
func AppendTimeTZ(dst []byte, packed int64) []byte {
	clock, offset := SplitTimeTZ(packed)
	return appendOffset(AppendTime(dst, clock), offset)
}

// AppendTimestamp writes a timestamptz as the zone shows it or, if zone is nil, a timestamp.
func AppendTimestamp(dst []byte, t int64, zone *Zone) []byte {
	if !Finite(t) {
		return appendInfinity(dst, t < 0)
	}
	var offset int64
	if zone != nil {
		offset = zone.Offset(t)
	}
	days, clock := split(t + offset*Second)
	dst, bc := appendDay(dst, days)
	dst = AppendTime(append(dst, ' '), clock)
	if zone != nil {
		dst = appendOffset(dst, offset)
	}
	return appendEra(dst, bc)
}

// AppendInterval writes an interval in the postgres style.
func AppendInterval(dst []byte, v Interval) []byte {
	if sign := infiniteSign(v); sign != 0 {
		return appendInfinity(dst, sign < 0)
	}
	start, afterNegative := len(dst), false
	open := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for i, n := range [...]int32{v.Months / 12, v.Months % 12, v.Days} {
		if n == 0 {
			continue
		}
		open(int64(n))
		dst = append(strconv.AppendUint(dst, magnitude(int64(n)), 10), [...]string{" year", " mon", " day"}[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if v.Micros != 0 || len(dst) == start {
		open(v.Micros)
		dst = appendClock(dst, magnitude(v.Micros))
	}
	return dst
}

// AppendISOInterval writes an interval in the iso_8601 style.
func AppendISOInterval(dst []byte, v Interval) []byte {
	if sign := infiniteSign(v); sign != 0 {
		return appendInfinity(dst, sign < 0)
	}
	if v == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for i, n := range [...]int64{int64(v.Months / 12), int64(v.Months % 12), int64(v.Days), v.Micros / Hour, v.Micros / Minute % 60} {
		if i == 3 && v.Micros != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), "YMDHM"[i])
		}
	}
	rest := v.Micros % Minute
	if rest == 0 {
		return dst
	}
	if rest < 0 {
		dst = append(dst, '-')
	}
	dst = strconv.AppendUint(dst, magnitude(rest)/1e6, 10)
	return append(appendFraction(dst, magnitude(rest)%1e6), 'S')
}
