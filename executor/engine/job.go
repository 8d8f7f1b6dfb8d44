package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Job is one attempt at a query. Its statements share a place in the queue, and stop together if memory runs out.
type Job struct {
	engine  *Engine
	arrived time.Time
	stop    context.CancelCauseFunc
	// costs is guarded by the admission's lock.
	costs map[shape]*cost
	// answering is set once it has rows for its client, and so cannot start over.
	answering atomic.Bool
}

type jobKey struct{}

// NewJob returns a job, and the context for its statements. End it after use.
func (e *Engine) NewJob(ctx context.Context) (context.Context, *Job) {
	job := &Job{engine: e, arrived: time.Now(), costs: map[shape]*cost{}}
	ctx, job.stop = context.WithCancelCause(context.WithValue(ctx, jobKey{}, job))
	return ctx, job
}

// Work notes that the query is computing until done is called, and not waiting for its client.
func (j *Job) Work() (done func()) {
	j.engine.working.add(j, j.engine.resident.Load())
	return func() { j.engine.working.remove(j) }
}

// Answer notes that the query has its first rows.
func (j *Job) Answer() {
	j.answering.Store(true)
	j.engine.turns.learn(j)
}

// End stops whatever is left of the job.
func (j *Job) End() { j.stop(nil) }

// jobs holds those that are working, each with the bytes that were resident when it set to work.
type jobs struct {
	mu    sync.Mutex
	since map[*Job]int64
}

func (w *jobs) add(job *Job, resident int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since[job] = resident
}

func (w *jobs) remove(job *Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.since, job)
}

// matching lists those that pass a test.
func (w *jobs) matching(test func(job *Job, resident int64) bool) (found []*Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for job, resident := range w.since {
		if test(job, resident) {
			found = append(found, job)
		}
	}
	return found
}

const (
	// retryWait bounds how long a query that ran out of memory waits for others that did, which may be endless.
	retryWait = 30 * time.Second
	// roomWait bounds how long it waits for those that it ran beside.
	roomWait = 5 * time.Second
)

// AwaitRoom is for a query that ran out of memory. Such queries try again one at a time, until done is called,
// and each first gives those that were working beside it a while to finish.
func (e *Engine) AwaitRoom(ctx context.Context) (done func()) {
	failed := time.Now()
	waiting, stop := context.WithTimeout(ctx, retryWait)
	defer stop()
	if e.retries.Acquire(waiting, 1) != nil {
		return func() {}
	}
	older := func(job *Job, _ int64) bool { return job.arrived.Before(failed) }
	for ctx.Err() == nil && time.Since(failed) < roomWait && len(e.working.matching(older)) > 0 {
		time.Sleep(checkEvery)
	}
	e.balance()
	return func() { e.retries.Release(1) }
}
