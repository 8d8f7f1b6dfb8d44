package engine

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestOverrunStartsOverInALongerLane(t *testing.T) {
	a := newAdmission(1)
	medium := a.light.longer
	enter := func(l *lane) (*turn, context.Context) {
		ctx, abort := context.WithCancelCause(t.Context())
		deadline, stop := context.WithTimeout(ctx, time.Minute)
		t.Cleanup(stop)
		turn, err := a.enter(deadline, l, abort)
		if err != nil {
			t.Fatal(err)
		}
		return turn, deadline
	}
	endless, _ := enter(medium)
	second, _ := enter(medium)
	third, ctx := enter(a.light)
	<-ctx.Done()
	if cause, needs := context.Cause(ctx), third.end(); !errors.Is(cause, errOverran) || needs == a.light {
		t.Errorf("a long call in the light lane ended with %v", cause)
	}
	if second.end() == a.heavy || endless.end() != a.heavy {
		t.Error("the first long call should have the heavy turn, and the second a limited one")
	}
	if !a.noneHeavy() || !medium.TryAcquire(1) || !a.light.TryAcquire(lightPerHeavy) || a.running.Load() != 0 {
		t.Error("a turn was not given back")
	}
}
