package engine

import (
	"context"
	"errors"
	"testing"
)

func TestQueriesThatCanStartOverAreStoppedFirst(t *testing.T) {
	e := &Engine{turns: newAdmission(1), working: jobs{since: map[*Job]int64{}}}
	work := func(resident int64) (context.Context, *Job, func()) {
		e.resident.Store(resident)
		ctx, job := e.NewJob(t.Context())
		return ctx, job, job.Work()
	}
	starting, _, done := work(0)
	answering, job, _ := work(0)
	job.Answer()
	late, _, _ := work(suspectGrowth)

	e.stopSuspects(suspectGrowth)
	if !errors.Is(context.Cause(starting), ErrNoRoom) || answering.Err() != nil {
		t.Fatal("only the query that can start over should be stopped")
	}
	done()
	e.stopSuspects(suspectGrowth)
	if !errors.Is(context.Cause(answering), ErrNoRoom) || late.Err() != nil {
		t.Error("the other should be stopped next, but not one during which the process did not grow")
	}
}
