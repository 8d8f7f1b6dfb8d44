package vector

import (
	"fmt"
	"math"
	"time"
)

// MaxZoneOffset is the number of seconds from which a TimeTZ's low 24 bits count its offset down.
// The bits above them are the microseconds.
const MaxZoneOffset = 16*3600 - 1

func instantText(n int64, kind Kind) string {
	infinity, t := int64(math.MaxInt64), time.UnixMicro(n).UTC()
	if kind == Date {
		infinity, t = math.MaxInt32, time.Unix(n*86400, 0).UTC()
	}
	switch n {
	case infinity:
		return "infinity"
	case -infinity:
		return "-infinity"
	}
	year, era := t.Year(), ""
	if year <= 0 {
		year, era = 1-year, " (BC)"
	}
	text := fmt.Sprintf("%04d-%02d-%02d%s", year, t.Month(), t.Day(), era)
	if kind != Date {
		text += t.Format(" 15:04:05.999999")
	}
	if kind == TimestampTZ {
		text += "+00"
	}
	return text
}

func clockText(micros int64) string {
	seconds := micros / 1e6
	return fmt.Sprintf("%02d:%02d:%02d.%06d", seconds/3600, seconds/60%60, seconds%60, micros%1e6)
}

func zonedClockText(bits uint64) string {
	offset, sign := MaxZoneOffset-int64(bits&(1<<24-1)), "+"
	if offset < 0 {
		offset, sign = -offset, "-"
	}
	return clockText(int64(bits>>24)) + sign + clockText(offset * 1e6)[:8]
}
