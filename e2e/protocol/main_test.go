// Package protocol checks logins, and that messages get the replies that a real PostgreSQL gives, locally and through an upstream.
package protocol

import (
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
