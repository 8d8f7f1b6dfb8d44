package physical

import (
	"math"

	"splitql-proxy/planner/cost"
)

// Sample says how many partial rows came of so many rows of a stage's driver.
type Sample struct{ Rows, Groups float64 }

// Feedback is what runs and builds have seen of a stage. The zero value knows nothing.
type Feedback struct{ Small, Large Sample }

// IsEmpty reports whether nothing has been seen.
func (f Feedback) IsEmpty() bool { return f.Large.Rows == 0 }

// With returns the feedback after one more sample. A new sample replaces an old one of about its size.
func (f Feedback) With(s Sample) Feedback {
	s.Groups = max(1, s.Groups)
	switch {
	case s.Rows == 0:
	case f.IsEmpty():
		f.Small, f.Large = s, s
	case s.Rows <= f.Small.Rows:
		f.Small = s
	case s.Rows*2 > f.Large.Rows:
		f.Large = s
	}
	return f
}

// Groups estimates the partial rows of so many rows. Groups either run out, as the values of a die do,
// or grow with the rows, as days do. It takes whichever gives more.
func (f Feedback) Groups(rows float64) float64 {
	if rows <= f.Small.Rows {
		return f.Small.drawn(rows)
	}
	growth := 0.0
	if f.Large.Rows >= 2*f.Small.Rows {
		growth = min(1, max(0, math.Log(f.Large.Groups/f.Small.Groups)/math.Log(f.Large.Rows/f.Small.Rows)))
	}
	grown := f.Large.Groups * math.Pow(rows/f.Large.Rows, growth)
	if rows <= f.Large.Rows {
		return min(f.Large.Groups, max(grown, f.Small.drawn(rows)))
	}
	return max(grown, f.Large.drawn(rows))
}

// drawn finds how many equally likely groups would give the sample, and returns how many of them so many rows would meet.
func (s Sample) drawn(rows float64) float64 {
	if s.Groups >= s.Rows {
		return rows * s.Groups / s.Rows
	}
	low, high := s.Groups, s.Rows*s.Rows
	for high > low*1.01 {
		if middle := math.Sqrt(low * high); cost.Drawn(middle, s.Rows) < s.Groups {
			low = middle
		} else {
			high = middle
		}
	}
	return cost.Drawn(low, rows)
}
