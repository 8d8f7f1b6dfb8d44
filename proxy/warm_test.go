package proxy

import "testing"

func TestTheTypicalQueryBinds(t *testing.T) {
	if err := Warm(t.Context()); err != nil {
		t.Error(err)
	}
}
