package cache

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/reuse"
)

// Advisor keeps the history of each family of stages, and chooses the summaries to build. A family is a
// stage whatever files it meets and wherever its window of time lies.
type Advisor struct {
	wake func()

	mu        sync.Mutex
	histories *simplelru.LRU[reuse.Hash, *history]
	jobs      map[reuse.Hash]*job
	// learnt is set until the histories have been saved.
	learnt bool
}

// These bound the advisor's memory. A job holds on to its query's tree and snapshots.
const maxHistories, maxJobs = 4096, 64

// History is what earlier queries and builds have shown of a family.
type History struct {
	Uses     int
	Feedback physical.Feedback
	// Summarized is set while its pieces are expected to be in the cache.
	Summarized bool
	// Queued is set while the builder has work for it.
	Queued bool
}

type history struct {
	History
	// conjuncts is those of its last use, and built the state of the last build that finished.
	conjuncts, built reuse.Hash
	// unused is set from a build until a query gains by it.
	unused bool
	// setbacks counts the builds in a row that failed or came to nothing. After each, twice as many uses must pass.
	setbacks, due int
	// topic is set where the family is that of a reuse.Question's Topic.
	topic reuse.Topic
}

// Use is one query's dealings with a family.
type Use struct {
	Family reuse.Hash
	// Conjuncts tells whether all of its conjuncts are the same as last time, and Pieces whether its pieces are.
	Conjuncts, Pieces reuse.Hash
	// Recalled is set if the cache had most of its pieces, and Lacked if it lacked some that need only the family's conjuncts.
	Recalled, Lacked bool
	// Kept is set if the query itself left its partials in the cache.
	Kept bool
	// AtOnce is set if the build need not wait for a second use, since it follows from several.
	AtOnce bool
	Advice physical.Advice
	Params *cost.Params
	// Subject is what users are shown of the build while it is due.
	Subject *reuse.Definition
	// Build makes the summaries that are missing, or is nil if that cannot be done apart from the query. With edges,
	// it also covers the pieces that need more conjuncts. It must be ready to stop at any time and be called again.
	Build func(ctx context.Context, edges bool) error
}

// job is a build that is due.
type job struct {
	family, state reuse.Hash
	subject       *reuse.Definition
	build         func(context.Context) error
	// worth is the time that it saves for each byte.
	worth float64
	// lost is the time that queries have lost while it waited. Past patience it no longer waits for a pause.
	lost, patience float64
}

func newAdvisor(wake func()) *Advisor {
	histories, _ := simplelru.NewLRU[reuse.Hash, *history](maxHistories, nil) // It fails only for a size below 1.
	return &Advisor{wake: wake, histories: histories, jobs: map[reuse.Hash]*job{}}
}

// History returns the zero value for a family that is new.
func (a *Advisor) History(family reuse.Hash) (known History) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if h, ok := a.histories.Peek(family); ok {
		known = h.History
	}
	known.Queued = a.jobs[family] != nil
	return known
}

func (a *Advisor) historyOf(family reuse.Hash) *history {
	h, ok := a.histories.Get(family)
	if !ok {
		h = &history{}
		a.histories.Add(family, h)
	}
	return h
}

// Observe takes in how many groups a run or a build has met, and returns all that is now known of them.
func (a *Advisor) Observe(family reuse.Hash, sample physical.Sample) physical.Feedback {
	a.mu.Lock()
	defer a.mu.Unlock()
	h := a.historyOf(family)
	if feedback := h.Feedback.With(sample); feedback != h.Feedback {
		h.Feedback = feedback
		a.noteLesson()
	}
	return h.Feedback
}

// Ask notes a question, and returns all that have been asked of its topic.
func (a *Advisor) Ask(question *reuse.Question) reuse.Topic {
	a.mu.Lock()
	defer a.mu.Unlock()
	h := a.historyOf(question.Topic)
	if !h.topic.Has(question) {
		a.noteLesson()
	}
	h.topic = h.topic.With(question)
	return h.topic
}

// Record counts a use, and asks for a build if that is expected to pay.
func (a *Advisor) Record(use Use) {
	a.mu.Lock()
	defer a.mu.Unlock()
	h := a.historyOf(use.Family)
	// The edges of a window are worth a summary only if the window stands still.
	edges, state := h.conjuncts == use.Conjuncts, use.Pieces
	if edges {
		state = reuse.Sum("edges", use.Pieces, use.Conjuncts)
	}
	h.Uses++
	h.conjuncts, h.Summarized = use.Conjuncts, use.Recalled || use.Kept
	switch {
	case state == h.built && use.Lacked:
		h.built = reuse.Hash{} // It has been evicted, or is slower than a scan.
		h.setBack()
	case use.Recalled && !use.Lacked:
		h.setbacks = 0
	}
	h.unused = h.unused && !use.Recalled
	gain := float64(h.Uses) * use.Advice.Gain
	if use.Build == nil || state == h.built || h.Uses < h.due || h.Uses < 2 && !use.AtOnce || gain*use.Params.Payback <= use.Advice.Time {
		return
	}
	next := &job{
		family: use.Family, state: state, subject: use.Subject, build: func(ctx context.Context) error { return use.Build(ctx, edges) },
		worth: gain / (entryOverhead + use.Advice.Bytes), patience: use.Params.Patience * use.Advice.Time,
	}
	if waiting := a.jobs[use.Family]; waiting != nil {
		next.lost = waiting.lost + use.Advice.Loss
	}
	a.jobs[use.Family] = next
	if len(a.jobs) > maxJobs {
		delete(a.jobs, slices.MinFunc(slices.Collect(maps.Values(a.jobs)), byWorth).family)
	}
	a.wake()
}

func (h *history) setBack() {
	const maxSetbacks = 20
	h.setbacks = min(h.setbacks+1, maxSetbacks)
	h.due = h.Uses + 1<<h.setbacks
}

func byWorth(a, b *job) int { return cmp.Compare(a.worth, b.worth) }

func (a *Advisor) hasJobs() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.jobs) > 0
}

func (a *Advisor) subjects() (subjects []*reuse.Definition) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, j := range a.jobs {
		if j.subject != nil {
			subjects = append(subjects, j.subject)
		}
	}
	return subjects
}

// next returns the job of most worth, or nil. Unless there is a pause, it must be overdue.
func (a *Advisor) next(pause bool) (best *job) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, j := range a.jobs {
		if (pause || j.lost > j.patience) && (best == nil || byWorth(j, best) > 0) {
			best = j
		}
	}
	return best
}

// finish ends a job that was not interrupted. One that has replaced it meanwhile stays.
func (a *Advisor) finish(j *job, succeeded bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if waiting := a.jobs[j.family]; waiting != nil && (waiting.state == j.state || !succeeded) {
		delete(a.jobs, j.family)
	} else if waiting != nil {
		waiting.lost = 0
	}
	a.noteLesson()
	h := a.historyOf(j.family)
	if !succeeded {
		h.topic = nil // One of its questions may have a measure that fails on other rows.
	}
	if !succeeded || h.unused {
		h.setBack()
	}
	if succeeded {
		h.built, h.Summarized, h.unused = j.state, true, true
	}
}
