package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// Trace lists the passes that have changed a query. A nil one records nothing, and costs nothing.
type Trace struct {
	// Fingerprint gives equal text for equal trees.
	Fingerprint func(tree.Rel) string
	Fired       []string
}

func (t *Trace) run(name string, r tree.Rel, pass func(tree.Rel) tree.Rel) tree.Rel {
	if t == nil || slices.Contains(t.Fired, name) {
		return pass(r)
	}
	before := t.Fingerprint(r)
	r = pass(r)
	if t.Fingerprint(r) != before {
		t.Fired = append(t.Fired, name)
	}
	return r
}
