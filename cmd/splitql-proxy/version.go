package main

import "runtime/debug"

// version is set by `make dist`.
var version string

// buildVersion falls back on what the go command recorded of the commit.
func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
