package fragment

import (
	"reflect"
	"testing"
)

func TestANewFieldAtAnyDepthIsANewProtocol(t *testing.T) {
	older := func() reflect.Type {
		type piece struct{ Path string }
		return reflect.TypeFor[struct{ Pieces []*piece }]()
	}
	type piece struct{ Path, Deletes string }
	if shapeOf(older()) == shapeOf(reflect.TypeFor[struct{ Pieces []*piece }]()) {
		t.Error("the shapes agree")
	}
}

func TestAnotherCommitIsRefused(t *testing.T) {
	defer func(built string) { revision = built }(revision)
	for _, test := range []struct {
		own, sent string
		accepted  bool
	}{{"a", "a", true}, {"a", "b", false}, {"a", "", true}, {"", "b", true}} {
		revision = test.sent
		line := greeting()
		revision = test.own
		if err := checkGreeting(line); (err == nil) != test.accepted {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
