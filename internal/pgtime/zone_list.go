package pgtime

import (
	"strings"
	"sync"
	"time"
)

var locations = sync.OnceValue(func() (all []*time.Location) {
	for name := range strings.FieldsSeq(zoneList) {
		if location, err := time.LoadLocation(name); err == nil {
			all = append(all, location)
		}
	}
	return all
})

// InEveryZone gives one instant in each named zone.
func InEveryZone(instant time.Time) (all []time.Time) {
	for _, location := range locations() {
		all = append(all, instant.In(location))
	}
	return all
}
