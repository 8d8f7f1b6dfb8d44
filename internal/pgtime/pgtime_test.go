package pgtime

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"splitql-proxy/internal/pgerr"
)

func TestCalendarAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		days := firstDate + random.Int64N(lastDate-firstDate)>>random.IntN(10)
		want := time.Unix(days*secondsPerDay, 0).UTC()
		year, month, day := civil(days)
		_, week := isoWeek(days)
		_, wantWeek := want.ISOWeek()
		if int(year) != want.Year() || time.Month(month) != want.Month() || int(day) != want.Day() || int(week) != wantWeek || daysOf(year, month, day) != days {
			t.Fatalf("day %d: got %d-%d-%d in week %d, want %s", days, year, month, day, week, want)
		}
	}
}

func TestEveryZoneAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for lower, name := range ianaNames() {
		location, err := time.LoadLocation(name)
		z := namedZone(lower)
		if err != nil || z == nil || z.Name() != name {
			t.Fatalf("%s: %v, %v", name, z, err)
		}
		for range 200 {
			seconds := tableStart + random.Int64N(3*(tableEnd-tableStart))>>random.IntN(4)
			if _, want := time.Unix(seconds, 0).In(location).Zone(); z.Offset(seconds*Second) != int64(want) {
				t.Fatalf("%s at %d: got %d, want %d", name, seconds, z.Offset(seconds*Second), want)
			}
		}
	}
}

func TestCanonicalZone(t *testing.T) {
	for value, want := range map[string]string{
		"europe/PARIS": "Europe/Paris", "utc": "UTC", "utc+3": "UTC+3", "+05:30": "+05:30", "-7": "<-07>+07", "5.5": "<+05:30>-05:30",
		"INTERVAL '-08:00'": "<-08>+08", "PST": "", "Mars/Base": "", "../etc": "", "": "",
	} {
		got, err := CanonicalZone(value)
		if got != want || (err != nil) != (want == "") || err == nil && SessionZone(got).Name() != got {
			t.Errorf("%q: got %q, %v, want %q", value, got, err, want)
		}
	}
}

func FuzzPicture(f *testing.F) {
	f.Add(`FMDay, DDth "of" Month Y,YYY`, "Friday, 3rd of May 2,024")
	f.Add("IYYY-IW-ID HH:MI:SS.US am OF TZ RM J CC", "2024-09-4 11:59:59.5 pm -05:30 msk")
	f.Fuzz(func(t *testing.T, format, text string) {
		p := NewPicture(format)
		if p.CheckForInterval() == nil {
			p.AppendInterval(nil, Interval{Months: -14, Days: 3, Micros: -40 * Hour})
		}
		instant, err := p.ReadTimestamp(text, UTC)
		if err == nil {
			p.TimestampWriter(UTC)(nil, instant)
		} else if pgerr.From(err).Code == pgerr.InternalError {
			t.Errorf("no SQLSTATE: %v", err)
		}
	})
}

// A trailing space sends text the general way.
func TestISOTextReadsAsAnyOther(t *testing.T) {
	r := Reader{Zone: SessionZone("America/New_York"), DateOrder: "DMY"}
	for _, day := range []string{"2024-02-29", "2023-02-29", "0001-01-01", "0000-01-01", "2024-03-10", "2024-11-03", "2024-13-01", "2024-1x-01"} {
		for _, clock := range []string{"", " 02:30:00", "T01:30:59.5", " 23:59:59.9999999", " 24:00:00", " 10:60:00", " 10:00:60", " 10:00:00."} {
			for _, zone := range []string{"", "Z", "+01", "-09:30", "+16", "+0100", "-01:60"} {
				read := func(text string) string {
					date, dateErr := r.Date(text)
					local, _ := r.Timestamp(text)
					instant, err := r.TimestampTZ(text)
					return fmt.Sprint(date, local, instant, dateErr == nil, err == nil)
				}
				if text := day + clock + zone; read(text) != read(text+" ") {
					t.Errorf("%q reads as %s, want %s", text, read(text), read(text+" "))
				}
			}
		}
	}
}
