package harness

import "testing"

// Allowance counts the generated queries that a test cannot judge, such as those that are refused.
type Allowance struct{ asked, excused int }

// Allow fails the test at its end if more than a percentage of its queries were excused.
func Allow(t testing.TB, percent int, reason string) *Allowance {
	a := &Allowance{}
	t.Cleanup(func() {
		if a.excused*100 > a.asked*percent {
			t.Errorf("%d of %d queries %s, which is over %d%%", a.excused, a.asked, reason, percent)
		}
	})
	return a
}

// Excuses counts a query, and returns whether it is excused.
func (a *Allowance) Excuses(excused bool) bool {
	a.asked++
	if excused {
		a.excused++
	}
	return excused
}
