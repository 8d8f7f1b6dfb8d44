package clients

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestSuperset(t *testing.T) {
	harness.OnlyInFull(t)
	newPair(t).compare(t, harness.Install(t, "superset", "python"), "with_superset.py")
}
