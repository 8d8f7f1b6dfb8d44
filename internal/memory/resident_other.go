//go:build !linux || race

package memory

// Resident returns 0: there is no cheap measure here, or the race detector's own memory would swamp it.
func Resident() int64 { return 0 }
