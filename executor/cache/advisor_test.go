package cache

import (
	"context"
	"log/slog"
	"testing"

	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/reuse"
)

func scanned(family byte, advice physical.Advice) Use {
	return Use{
		Family: reuse.Hash{family}, Pieces: reuse.Hash{1}, Conjuncts: reuse.Hash{1}, Lacked: true,
		Advice: advice, Params: &cost.Default, Build: func(context.Context, bool) error { return nil },
	}
}

var worthwhile = physical.Advice{Gain: 1e8, Loss: 1e8, Time: 1e8, Bytes: 1000}

// usesUntilJob records a use until the advisor asks for a build.
func usesUntilJob(a *Advisor, use Use) (uses int) {
	for ; !a.hasJobs() && uses < 1000; uses++ {
		a.Record(use)
	}
	return uses
}

func TestASummaryIsBuiltOnceItIsExpectedToPay(t *testing.T) {
	for want, advice := range map[int]physical.Advice{2: worthwhile, 11: {Gain: 1e5, Time: 1e8}, 1000: {}} {
		if got := usesUntilJob(newAdvisor(func() {}), scanned(1, advice)); got != want {
			t.Errorf("%+v: after %d uses, want %d", advice, got, want)
		}
	}
}

func TestFailedBuildsAreTriedEverMoreSeldom(t *testing.T) {
	a := newAdvisor(func() {})
	for _, want := range []int{2, 2, 4, 8, 16} {
		if got := usesUntilJob(a, scanned(1, worthwhile)); got != want {
			t.Errorf("after %d uses, want %d", got, want)
		}
		a.finish(a.next(true), false)
	}
}

func TestNothingIsBuiltAgainUntilThePiecesChange(t *testing.T) {
	a, use := newAdvisor(func() {}), scanned(1, worthwhile)
	usesUntilJob(a, use)
	a.finish(a.next(true), true)
	use.Recalled, use.Lacked = true, false
	if got := usesUntilJob(a, use); got != 1000 {
		t.Errorf("built again after %d uses", got)
	}
	use.Pieces, use.Lacked = reuse.Hash{2}, true
	if got := usesUntilJob(a, use); got != 1 {
		t.Errorf("a new file waits for %d uses", got)
	}
}

func TestWhatSavesMostForItsBytesComesFirst(t *testing.T) {
	a, bulky := newAdvisor(func() {}), worthwhile
	bulky.Bytes *= 1000
	for range 2 {
		a.Record(scanned(1, bulky))
		a.Record(scanned(2, worthwhile))
	}
	if got := a.next(true).family; got != (reuse.Hash{2}) {
		t.Errorf("family %v comes first", got)
	}
}

func TestWithNoPauseABuildWaitsUntilQueriesHaveLostMoreThanItCosts(t *testing.T) {
	a := newAdvisor(func() {})
	uses := 0
	for ; a.next(false) == nil; uses++ {
		a.Record(scanned(1, worthwhile))
	}
	if want := 3 + int(cost.Default.Patience); uses != want {
		t.Errorf("overdue after %d uses, want %d", uses, want)
	}
}

func TestAQueryInterruptsTheBuilderWhichThenGoesOn(t *testing.T) {
	c := New(1<<20, nil, slog.Default())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go c.Build(ctx)
	turns := make(chan context.Context)
	use := scanned(1, worthwhile)
	use.Build = func(turn context.Context, _ bool) error {
		turns <- turn
		<-turn.Done()
		return turn.Err()
	}
	usesUntilJob(c.Advisor, use)
	first := <-turns
	done := c.Busy()
	if first.Err() == nil {
		t.Error("the builder's turn outlasts the start of a query")
	}
	done()
	if second := <-turns; second.Err() != nil {
		t.Error("the builder has no new turn after the query")
	}
}
