package clients

import (
	"os"
	"testing"
)

func TestSuperset(t *testing.T) {
	if os.Getenv("SPLITQL_TEST_FULL") == "" {
		t.Skip("runs in make test-full")
	}
	newPair(t).compare(t, tool(t, "superset/bin/python"), "with_superset.py")
}
