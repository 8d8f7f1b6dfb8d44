package engine

import (
	"context"
	"errors"
	"maps"
	"testing"
	"time"
)

// call is a long one that is expected to take some time.
type call struct {
	*turn
	ctx context.Context
}

func ask(t *testing.T, a *admission, takes time.Duration) call {
	ctx, abort := context.WithCancelCause(t.Context())
	c := call{&turn{cost: &cost{usual: new(takes)}, arrived: time.Now(), abort: abort, admitted: make(chan struct{})}, ctx}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.enqueue(c.turn)
	t.Cleanup(func() { a.end(c.turn) })
	return c
}

func (c call) runs() bool {
	select {
	case <-c.admitted:
		return c.ctx.Err() == nil
	default:
		return false
	}
}

func TestShorterCallsGoAhead(t *testing.T) {
	a := newAdmission(1)
	first, second := ask(t, a, 9000*time.Second), ask(t, a, 8000*time.Second)
	if !first.runs() || second.runs() {
		t.Fatal("calls that are alike should run in their order")
	}
	medium := ask(t, a, 1000*time.Second)
	if !medium.runs() {
		t.Fatal("a much shorter call should go ahead")
	}
	short := ask(t, a, 100*time.Second)
	if !short.runs() || !first.runs() || !errors.Is(context.Cause(medium.ctx), errOverran) {
		t.Fatal("a yet shorter call should take the place of the one that went ahead")
	}
	a.end(short.turn)
	late := ask(t, a, 7000*time.Second)
	if a.end(first.turn); !second.runs() || late.runs() {
		t.Error("the oldest call should get the turn that is given back")
	}
}

func TestOverrunStartsOverAsALongCall(t *testing.T) {
	a := newAdmission(1)
	endless := Statement{SQL: "SELECT endless"}
	enter := func(job *Job) (*turn, context.Context) {
		ctx, abort := context.WithCancelCause(t.Context())
		turn := a.turnFor(job, endless)
		turn.abort = abort
		if turn.lane != a.light {
			t.Fatal("a statement that reads no rows should try the light lane")
		}
		if err := a.enter(ctx, turn); err != nil {
			t.Fatal(err)
		}
		return turn, ctx
	}
	first, firstCtx := enter(&Job{costs: map[shape]*cost{}})
	for _, long := a.counts(); long == 0; _, long = a.counts() {
		time.Sleep(checkEvery)
	}
	job := &Job{costs: map[shape]*cost{}}
	second, ctx := enter(job)
	<-ctx.Done()
	a.end(second)
	a.end(first)
	if firstCtx.Err() != nil || !errors.Is(context.Cause(ctx), errOverran) || a.turnFor(job, endless).lane != nil {
		t.Error("the first call should run on, and the second start over with a long turn")
	}
	if running, long := a.counts(); running+long > 0 || !a.light.TryAcquire(lightPerLong) {
		t.Error("a turn was not given back")
	}
}

func TestShapesIgnoreConstantsAndFiles(t *testing.T) {
	of := func(sql string, rows int64) shape { return shapeOf(Statement{SQL: sql, Rows: rows}) }
	base := of("SELECT a FROM read('x') WHERE b = 12", 1000)
	if of("SELECT a FROM read('other') WHERE b = 34", 1001) != base {
		t.Error("constants changed the shape")
	}
	if of("SELECT c FROM read('x') WHERE b = 12", 1000) == base || of("SELECT a FROM read('x') WHERE b = 12", 9000) == base {
		t.Error("another column or size left the shape as it was")
	}
}

func TestFooterCacheKeepsToItsBudget(t *testing.T) {
	c := footerCache{entries: map[string]*cachedFooter{}}
	admit := func(files map[string]int64) bool { return c.admit(Footers(maps.All(files)), 100) }
	if !admit(map[string]int64{"a": 60}) || admit(map[string]int64{"a": 60, "b": 60}) || !admit(map[string]int64{"a": 60, "c": 40}) {
		t.Error("only footers that fit should be admitted")
	}
	if c.clogged(100) {
		t.Error("fresh footers clog the cache")
	}
	c.swept, c.entries["a"].read = time.Time{}, time.Time{}
	if !c.clogged(100) {
		t.Error("stale footers do not clog the cache")
	}
}
