package pgtime

import (
	"fmt"
	"os"
	"path/filepath"
)

// DatabaseVersion changes when the system's time zones are updated, in any of the places where Go looks for them.
func DatabaseVersion() (version string) {
	for _, place := range []string{os.Getenv("ZONEINFO"), "/usr/share/zoneinfo", "/usr/share/lib/zoneinfo", "/usr/lib/locale/TZ", "/etc/zoneinfo"} {
		// A package replaces every zone's file, and with that changes the folder. Most also have a file that holds all rules.
		for _, path := range []string{place, filepath.Join(place, "tzdata.zi")} {
			if info, err := os.Stat(path); err == nil && place != "" {
				version += fmt.Sprint(path, " ", info.Size(), " ", info.ModTime().UnixNano(), ";")
			}
		}
	}
	return version
}
