package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"splitql-proxy/internal/memory"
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

func TestAFullEngineLooksAgainWithoutPressure(t *testing.T) {
	if memory.Resident() == 0 {
		t.Skip("the process measures itself only on Linux, without the race detector")
	}
	e, err := New(Options{MemoryLimit: 4 << 30, TempDir: t.TempDir(), Threads: 1, Connections: 1}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	// So it is left when statements have too much in use for their limit to be lowered.
	e.full.Store(true)
	for deadline := time.Now().Add(30 * time.Second); e.Full(); time.Sleep(checkEvery) {
		if time.Now().After(deadline) {
			t.Fatal("it would refuse cursors for ever")
		}
	}
}
