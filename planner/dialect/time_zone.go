package dialect

import (
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/vector"
)

// utcOption makes a function of timestamptz work on timestamp.
var utcOption = vector.Quote(functions.SettingMark)

func (s Settings) zoneOption() string { return vector.Quote(functions.SettingMark + s.TimeZone) }

func zoneArgument(mark, placeholder string) string { return vector.Quote(mark) + " || " + placeholder }

// inZones translates by templates in which {zone} is the session's zone, {utc} is none,
// and {$n} is the zone that an argument names.
func inZones(templates map[string]string) map[string]func(Call) (Translation, error) {
	entries := map[string]func(Call) (Translation, error){}
	for pattern, sql := range templates {
		entries[pattern] = func(c Call) (Translation, error) { return c.yields(fillZones(sql, c.Settings)) }
	}
	return entries
}

func fillZones(template string, s Settings) string {
	return strings.NewReplacer("{zone}", s.zoneOption(), "{utc}", utcOption,
		"{$1}", zoneArgument(functions.ArgumentMark, "$1"), "{$3}", zoneArgument(functions.RegionMark, "$3"), "{$4}", zoneArgument(functions.RegionMark, "$4")).Replace(template)
}
