package jsonpath

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
)

// While a path runs, a date or time is an item of its own kind: the JSON string that it will be shown as,
// followed by its type, offset and value, and a zero byte.
const momentSize = 4 + 4 + 8 + 1

// MomentItem returns the item of a date or time.
func MomentItem(m pgtime.Moment) string {
	item := append(appendISO([]byte{'"'}, m), '"')
	item = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(item, m.Type), uint32(m.Offset))
	return string(append(binary.BigEndian.AppendUint64(item, uint64(m.Value)), 0))
}

// MomentOf returns the date or time that an item is, if it is one.
func MomentOf(item string) (m pgtime.Moment, ok bool) {
	if !isMoment(item) {
		return m, false
	}
	data := []byte(item[len(item)-momentSize:])
	m.Type, m.Offset = binary.BigEndian.Uint32(data), int64(int32(binary.BigEndian.Uint32(data[4:])))
	m.Value = int64(binary.BigEndian.Uint64(data[8:]))
	return m, true
}

func isMoment(item string) bool { return item[len(item)-1] == 0 }

func isString(item string) bool { return item[0] == '"' && !isMoment(item) }

// JSON returns an item as a jsonb.
func JSON(item string) string {
	if isMoment(item) {
		return item[:len(item)-momentSize]
	}
	return item
}

func appendISO(dst []byte, m pgtime.Moment) []byte {
	switch {
	case m.Type == pgtypes.Date:
		return pgtime.AppendDate(dst, int32(m.Value))
	case isClock(m):
		return appendOffset(pgtime.AppendTime(dst, m.Value), m)
	case !pgtime.Finite(m.Value):
		return pgtime.AppendTimestamp(dst, m.Value, nil)
	}
	local, isBC := bytes.CutSuffix(pgtime.AppendTimestamp(nil, m.Value+m.Offset*pgtime.Second, nil), []byte(" BC"))
	dst = appendOffset(append(dst, bytes.Replace(local, []byte(" "), []byte("T"), 1)...), m)
	if isBC {
		dst = append(dst, " BC"...)
	}
	return dst
}

func appendOffset(dst []byte, m pgtime.Moment) []byte {
	if !hasZone(m.Type) {
		return dst
	}
	sign, seconds := '+', m.Offset
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	if dst = fmt.Appendf(dst, "%c%02d:%02d", sign, seconds/3600, seconds/60%60); seconds%60 != 0 {
		dst = fmt.Appendf(dst, ":%02d", seconds%60)
	}
	return dst
}

func isClock(m pgtime.Moment) bool { return m.Type == pgtypes.Time || m.Type == pgtypes.TimeTZ }
func hasZone(t pgtypes.OID) bool   { return t == pgtypes.TimeTZ || t == pgtypes.TimestampTZ }

// momentMethods gives the type that each method converts to. That of datetime is the text's own.
var momentMethods = map[string]pgtypes.OID{
	"datetime": 0, "date": pgtypes.Date, "time": pgtypes.Time, "time_tz": pgtypes.TimeTZ,
	"timestamp": pgtypes.Timestamp, "timestamp_tz": pgtypes.TimestampTZ,
}

// isoPictures are tried in turn where a path gives no template.
var isoPictures = sync.OnceValue(func() (pictures []pgtime.StrictPicture) {
	formats := []string{"YYYY-MM-DD"}
	for _, date := range []string{"", "YYYY-MM-DD ", `YYYY-MM-DD"T"`} {
		for _, ending := range []string{".USTZ", "TZ", ".US", ""} {
			formats = append(formats, date+"HH24:MI:SS"+ending)
		}
	}
	for _, format := range formats {
		picture, _ := pgtime.NewStrictPicture(format)
		pictures = append(pictures, picture)
	}
	return pictures
})

// onDateText makes the accessor of a method that reads a date or time.
func onDateText(method string, read func(e *environment, text string) (pgtime.Moment, error)) accessor {
	return unwrapping(func(e *environment, item string, emit sink) error {
		if !isString(item) {
			return pgerr.New(pgerr.InvalidArgumentForSQLJSONDatetime, "jsonpath item method .%s() can only be applied to a string", method)
		}
		text, _ := jsonb.Unquote(item)
		m, err := read(e, text)
		if err != nil {
			return err
		}
		return emit(MomentItem(m))
	})
}

func momentByTemplate(template string) accessor {
	picture, err := pgtime.NewStrictPicture(template)
	return onDateText("datetime", func(_ *environment, text string) (pgtime.Moment, error) {
		if err != nil {
			return pgtime.Moment{}, fatal{err}
		}
		return picture.Read(text)
	})
}

// momentByMethod reads an ISO form. Its argument, if it has one, is the digits of the seconds.
func momentByMethod(method string, arguments []string) accessor {
	return onDateText(method, func(e *environment, text string) (pgtime.Moment, error) {
		digits, err := integerArguments(arguments, pgerr.InvalidArgumentForSQLJSONDatetime, method)
		if err != nil {
			return pgtime.Moment{}, err
		}
		for _, picture := range isoPictures() {
			m, err := picture.Read(text)
			if to := cmp.Or(momentMethods[method], m.Type); err == nil && converts(m.Type, to) {
				m, err = e.convert(m, to)
				return rounded(m, digits), err
			}
		}
		return pgtime.Moment{}, pgerr.New(pgerr.InvalidArgumentForSQLJSONDatetime, `%s format is not recognized: "%s"`, method, text)
	})
}

func rounded(m pgtime.Moment, digits []int) pgtime.Moment {
	switch {
	case len(digits) == 0:
	case isClock(m):
		m.Value = pgtime.RoundTime(m.Value, int32(min(digits[0], 6)))
	default:
		m.Value = pgtime.RoundTimestamp(m.Value, int32(min(digits[0], 6)))
	}
	return m
}

func converts(from, to pgtypes.OID) bool {
	switch from {
	case pgtypes.Date:
		return to != pgtypes.Time && to != pgtypes.TimeTZ
	case pgtypes.Time, pgtypes.TimeTZ:
		return to == pgtypes.Time || to == pgtypes.TimeTZ
	}
	return from == pgtypes.TimestampTZ || to != pgtypes.TimeTZ
}

// convert casts a value to a type that it converts to.
func (e *environment) convert(m pgtime.Moment, to pgtypes.OID) (_ pgtime.Moment, err error) {
	if m.Type == to {
		return m, nil
	}
	if hasZone(m.Type) != hasZone(to) && !e.UsesZone {
		return m, pgerr.New(pgerr.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage", pgtypes.ByOID(m.Type).Name, pgtypes.ByOID(to).Name).
			WithHint("Use *_tz() function for time zone support.")
	}
	from, value, zone := m.Type, m.Value, pgtime.UTC
	if hasZone(from) || hasZone(to) {
		zone = pgtime.SessionZone(e.Zone)
	}
	switch m = (pgtime.Moment{Type: to, Value: value}); {
	case from == pgtypes.Time && !zone.IsFixed():
		err = pgerr.Unsupported("placing a time without a date in the zone %s, whose offset varies,", zone.Name())
	case from == pgtypes.Time || from == pgtypes.TimeTZ:
	case from == pgtypes.Date:
		m.Value, err = zone.Midnight(int32(value))
	case to == pgtypes.Date:
		m.Value = int64(zone.DateOf(value))
	case to == pgtypes.Timestamp:
		m.Value, err = zone.ToLocal(value)
	case to == pgtypes.TimestampTZ:
		m.Value, err = zone.FromLocal(value)
	default:
		m.Value = zone.ClockOf(value)
	}
	switch {
	case !hasZone(to) || err != nil || !pgtime.Finite(m.Value):
	case to == pgtypes.TimeTZ:
		m.Offset = zone.Offset(value)
	case from == pgtypes.Date:
		m.Offset = (value*pgtime.Day - m.Value) / pgtime.Second
	default:
		// A local time that a change of clocks skipped is still shown as it was written.
		m.Offset = (value - m.Value) / pgtime.Second
	}
	return m, err
}

// compareMoments returns false for a time of day and a value with a date.
func (e *environment) compareMoments(a, b pgtime.Moment) (order int, ordered bool, err error) {
	if isClock(a) != isClock(b) {
		return 0, false, nil
	}
	if hasZone(a.Type) && !hasZone(b.Type) || a.Type == pgtypes.Timestamp && b.Type == pgtypes.Date {
		order, ordered, err = e.compareMoments(b, a)
		return -order, ordered, err
	}
	converted, err := e.convert(a, b.Type)
	switch {
	case err != nil && strings.HasPrefix(pgerr.From(err).Code, "22"):
		// It lies beyond every finite timestamp.
		return cmp.Or(-infiniteSign(b.Value), cmp.Compare(a.Value, 0)), true, nil
	case b.Type == pgtypes.TimeTZ:
		return cmp.Or(cmp.Compare(converted.Value-converted.Offset*pgtime.Second, b.Value-b.Offset*pgtime.Second), cmp.Compare(b.Offset, converted.Offset)), true, err
	}
	return cmp.Compare(converted.Value, b.Value), true, err
}

func infiniteSign(t int64) int {
	if pgtime.Finite(t) {
		return 0
	}
	return cmp.Compare(t, 0)
}
