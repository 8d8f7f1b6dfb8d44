// Package e2e tests the real binary through a socket.
package e2e

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
