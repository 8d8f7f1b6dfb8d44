// Package serving checks the commands, and folders as writers leave and change them.
package serving

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
