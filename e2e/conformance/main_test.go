// Package conformance checks that queries get the answers that a real PostgreSQL gives.
package conformance

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
