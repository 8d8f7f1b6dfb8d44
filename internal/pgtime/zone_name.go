package pgtime

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"splitql-proxy/internal/pgerr"
)

// The names of the IANA database, and PostgreSQL's default abbreviations with their seconds east
// of Greenwich or, if the meaning has changed, their zone.
var (
	//go:embed zones.txt
	zoneList string
	//go:embed abbreviations.tsv
	abbreviationTable string
)

var ianaNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for name := range strings.FieldsSeq(zoneList) {
		names[strings.ToLower(name)] = name
	}
	return names
})

type abbreviation struct {
	load     func() *Zone
	daylight bool
}

var abbreviations = sync.OnceValue(func() map[string]abbreviation {
	all := map[string]abbreviation{}
	for line := range strings.Lines(abbreviationTable) {
		f := strings.Fields(line)
		load := func() *Zone { return abbreviatedZone(strings.ToUpper(f[0]), f[1]) }
		all[f[0]] = abbreviation{sync.OnceValue(load), f[2] == "daylight"}
	}
	return all
})

// abbreviatedZone gives a label the offset it last had in its zone, or at first the one it would get.
func abbreviatedZone(label, meaning string) *Zone {
	if offset, err := strconv.ParseInt(meaning, 10, 64); err == nil {
		return fixedZone(label, label, offset)
	}
	z := *namedZone(meaning)
	z.region, z.periods = namedZone(meaning), slices.Clone(z.periods)
	last := slices.IndexFunc(z.periods, func(p period) bool { return p.label == label })
	z.followsLabel = last >= 0
	for i := 0; z.followsLabel && i < len(z.periods); i++ {
		if z.periods[i].label == label {
			last = i
		}
		z.periods[i].offset = z.periods[last].offset
	}
	return &z
}

// Clients can invent POSIX zones without end, so the cache starts afresh when it is full.
const maxCachedZones = 1024

var (
	zoneCache   sync.Map
	cachedZones atomic.Int32
)

// namedZone returns an IANA or POSIX zone, or nil.
func namedZone(name string) *Zone {
	if z, ok := zoneCache.Load(name); ok {
		return z.(*Zone)
	}
	var z *Zone
	if canonical, ok := ianaNames()[strings.ToLower(name)]; !ok {
		z = posixZone(strings.ToUpper(name))
	} else if location, err := time.LoadLocation(canonical); err == nil {
		z = tabulate(canonical, location)
	}
	if z != nil {
		if cachedZones.Add(1)%maxCachedZones == 0 {
			zoneCache.Clear()
		}
		zoneCache.Store(strings.Clone(name), z)
	}
	return z
}

const (
	posixLabel  = `(<[^>]*>|[^-+,\d<][^-+,\d]*)`
	posixOffset = `([-+]?\d{1,3}(?::\d\d?){0,2})`
	posixRule   = `,(?:J?\d+|M\d+\.\d\.\d)(?:/[-+]?[\d:]+)?`
	maxZoneName = 255
)

var posixForm = regexp.MustCompile(`^` + posixLabel + `?` + posixOffset + `(?:` + posixLabel + posixOffset + `?(` + posixRule + posixRule + `)?)?$`)

// posixZone reads forms such as UTC+3 and CET-1CEST,M3.5.0,M10.5.0/3, whose offsets count westward.
func posixZone(name string) *Zone {
	m := posixForm.FindStringSubmatch(name)
	if m == nil || len(name) > maxZoneName {
		return nil
	}
	west, ok := posixSeconds(m[2])
	if !ok {
		return nil
	}
	if m[3] == "" {
		return fixedZone(name, strings.Trim(m[1], "<>"), -west)
	}
	// A zone file with one unused period and a closing rule hands the rule to Go.
	header := "TZif2" + strings.Repeat("\x00", 34) + "\x01\x00\x00\x00\x01" + strings.Repeat("\x00", 7)
	rule := "STD" + m[2] + "DST" + m[4] + m[5]
	location, err := time.LoadLocationFromTZData(name, []byte(header+header+"\n"+rule+"\n"))
	if err != nil {
		return nil
	}
	z := tabulate(name, location)
	if z.IsFixed() {
		return nil
	}
	z.timeless = true
	labels := map[string]string{"STD": m[1], "DST": m[3]}
	for i := range z.periods {
		z.periods[i].label = strings.Trim(labels[z.periods[i].label], "<>")
	}
	return z
}

func posixSeconds(text string) (seconds int64, ok bool) {
	limits, units := []int64{167, 59, 60}, []int64{3600, 60, 1}
	for i, part := range strings.Split(strings.TrimLeft(text, "+-"), ":") {
		n, _ := strconv.ParseInt(part, 10, 64)
		if n > limits[i] {
			return 0, false
		}
		seconds += n * units[i]
	}
	if text[0] == '-' {
		return -seconds, true
	}
	return seconds, true
}

func errUnknownZone(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// LookupZone reads the zone of AT TIME ZONE and its kin, where an abbreviation comes before a name.
func LookupZone(name string) (*Zone, error) {
	if a, ok := abbreviations()[strings.ToLower(name)]; ok {
		return a.load(), nil
	}
	if z := namedZone(name); z != nil {
		return z, nil
	}
	return nil, errUnknownZone(name)
}

// SessionZone returns the zone of a setting that CanonicalZone gave. Empty means UTC.
func SessionZone(setting string) *Zone {
	if setting != "" {
		if z := namedZone(setting); z != nil {
			return z
		}
	}
	return UTC
}

// CanonicalZone checks a value for the TimeZone setting, and returns it as PostgreSQL shows it.
// The value is a zone's name, a POSIX form, a number of hours east, or INTERVAL '...'.
func CanonicalZone(value string) (string, error) {
	name := value
	if hours, err := strconv.ParseFloat(value, 64); err == nil && math.Abs(hours) < 168 {
		name = offsetName(int64(hours * 3600))
	} else if rest, ok := strings.CutPrefix(strings.ToLower(value), "interval"); ok {
		span, err := ParseInterval(strings.Trim(rest, " '"), -1)
		if err == nil && span.Months == 0 && span.Days == 0 {
			name = offsetName(span.Micros / Second)
		}
	}
	if z := namedZone(name); z != nil {
		return z.name, nil
	}
	return "", pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, value)
}

func offsetName(east int64) string {
	text := appendOffset(nil, east)
	if east > 0 {
		return fmt.Sprintf("<%s>-%s", text, text[1:])
	}
	return fmt.Sprintf("<%s>+%s", text, text[1:])
}
