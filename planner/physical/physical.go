// Package physical decides who supplies each piece's share of a stage: statistics, the cache, or a
// scan here or on workers. It also decides whether the stage is worth having, and what to build for it.
//
// It is a pure function of the stage, facts about its pieces, feedback from earlier runs and cost.Params.
// A query takes the fastest way that exists when it starts, and keeps its partials only if that is nearly free.
package physical

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
)

// Planner plans the stages of one query.
type Planner struct {
	*cost.Model
	Settings
}

// Settings are what the session and the server ask for.
type Settings struct {
	// Mode and Fragments are splitql.split and splitql.fragments.
	Mode      string
	Fragments int
	Grouping
	// Portable asks for fragments that any DuckDB can run, and that together read every piece.
	Portable bool
	// Memory is the server's limit, and SummaryBudget the part of it that summaries may take.
	Memory, SummaryBudget int64
	// Workers is how many fragments may be out at once, and WorkerRows the input from which they are sent. 0 means never.
	Workers    int
	WorkerRows int64
}

// Grouping overrides how pieces are put into fragments.
type Grouping struct {
	// MaxFragments bounds the fragments of a stage.
	MaxFragments int
	// WorkerMemory sizes fragments in place of the memory limit.
	WorkerMemory int64
	// FileGroups lists paths that form a fragment each. Pieces in none of them form one more.
	FileGroups [][]string
}

// Stage is a stage with what is known of it before it runs.
type Stage struct {
	*split.Stage
	Snapshot *catalog.Snapshot
	// The pieces that pruning has left are Known from statistics, Cached in CachedRows partial rows, or Missing.
	Known, Cached, Missing []prune.Candidate
	CachedRows             int64
	// Derivations counts the other summaries that some of the Cached pieces come from.
	// It took SearchTime to find the DerivedValues that are left to merge.
	Derivations   int
	SearchTime    float64
	DerivedValues int64
	// Remainders holds those of the Cached pieces that are also scanned, for the rows in the periods at the ends of a window.
	Remainders []prune.Candidate
	// General is set for a stage that no query has, whose summary is only for deriving theirs.
	General bool
	// ConstantKeys lists the group keys whose values statistics give for the pieces that are marked KeysKnown.
	ConstantKeys []int
	// Firsts holds, for a top-k, the first value that each missing piece can have, by its Row. It may be nil.
	Firsts *vector.Vector
	// Provisional is set if it reads steps that have not run, so that it will be planned again after them.
	Provisional bool
	// Cacheable is set if the session uses summaries and the stage's partials would be the same next time.
	Cacheable bool
	// Queued is set if an earlier query asked for its summary, and the builder has yet to get to it.
	Queued bool
	// Sendable is set if a fragment needs nothing that only this process has.
	Sendable bool
	Feedback Feedback
}

// Plan says how a stage's missing pieces are scanned. At most one of Tasks, Waves and Ranges is set.
type Plan struct {
	// Reason is set if the query had better do without the stage.
	Reason split.Reason
	Tasks  []Task
	// Waves holds the pieces of a top-k, the most promising first. Those that can no longer matter are dropped before each.
	Waves [][]prune.Candidate
	// Ranges is into how many ranges of its partition column the table is cut.
	Ranges int
	// Inline makes the tasks subqueries of the statement that reads the stage, so that nothing is gathered or kept.
	Inline bool
	// Rows estimates the stage's rows, and Time what it adds to the query's nanoseconds.
	Rows, Time float64
	// Saved estimates by how much that is less than for one scan.
	Saved  float64
	Advice Advice
}

// Task is one fragment: a statement over some of the driver's pieces.
type Task struct {
	Parts []prune.Candidate
	// KnownKeys takes the stage's ConstantKeys from statistics, instead of reading them.
	KnownKeys bool
	// PerPiece keeps the partials of each part apart.
	PerPiece bool
}

// Advice says what summaries would do for a stage, in nanoseconds. It is zero if they would do nothing.
type Advice struct {
	// Gain is what they save a run that has none, and Loss what this run loses for want of them.
	Gain, Loss float64
	// Time and Bytes are what building them takes.
	Time, Bytes float64
}

// The reasons for not splitting that come from costs. The values are stable.
const (
	NotRemembered   split.Reason = "with partials not remembered, one scan is faster"
	NotYetCached    split.Reason = "nothing is cached for it yet, and one scan is faster"
	ManyGroups      split.Reason = "partials would be nearly as large as their input"
	LargeOtherTable split.Reason = "every fragment would read another large table"
)

// Plan plans a stage.
func (p *Planner) Plan(s *Stage) *Plan {
	c := p.costsOf(s)
	plan := p.fastest(s, c)
	if s.Kind != split.Rows && s.Whole == nil {
		p.weigh(plan, s, c)
	}
	return plan
}

// fastest returns the way to scan the missing pieces that takes least time, or that the settings ask for.
func (p *Planner) fastest(s *Stage, c *costs) *Plan {
	if ranges := p.rangeCount(s); ranges > 1 {
		return &Plan{Ranges: ranges, Rows: c.groups(c.rows).Count}
	}
	best := c.price(&Plan{Tasks: p.Tasks(s, s.Missing)})
	if len(s.ConstantKeys) > 0 {
		known := c.price(&Plan{Tasks: p.tasksWithKnownKeys(s)})
		if known.Time < best.Time || p.Mode == split.Always {
			best = known
		}
	}
	if waves := p.bestFirst(s, c); waves != nil && (waves.Time < best.Time || len(s.Cached) > 0 || p.Mode == split.Always) {
		best = waves
	}
	return best
}

// weigh sets a plan against one scan with no stage. It inlines the plan's tasks unless keeping their results is nearly free.
func (p *Planner) weigh(plan *Plan, s *Stage, c *costs) {
	unsplit, gathered := c.unsplit(), plan.Time
	margin := p.IsolatedMargin
	if s.Alone {
		margin = p.Margin
	}
	asked := p.Mode == split.Always || p.isAskedFor(s)
	if s.Alone && !asked && (plan.Tasks != nil || s.Derivations > 0) && !p.Portable {
		plan.Inline = true
		c.price(plan)
	}
	fastest := min(plan.Time, unsplit)
	switch {
	case p.Mode == split.Always, asked && !c.isDense():
	case plan.Tasks != nil && p.keepsNearlyFree(s, c, gathered, fastest):
		plan.Inline, plan.Time = false, gathered
	case plan.Time*margin >= unsplit:
		plan.Reason = p.whyNot(s, c)
	}
	plan.Saved, plan.Advice = max(0, unsplit-plan.Time), p.advise(s, c, fastest)
}

// isAskedFor reports whether something other than time calls for fragments.
func (p *Planner) isAskedFor(s *Stage) bool {
	return p.Fragments > 0 || p.rangeCount(s) > 1 || p.Sends(s, s.Missing) || p.fragmentCount(s, s.Missing) > 1
}

// keepsNearlyFree counts on no step being small, since nothing bounds a wrong estimate of one.
func (p *Planner) keepsNearlyFree(s *Stage, c *costs, gathered, fastest float64) bool {
	allowed := p.KeepShare * fastest
	if len(s.Cached) == 0 || s.Queued {
		allowed = max(allowed, p.KeepTime)
	}
	return s.Cacheable && s.Alone && c.steps() == 0 && fastest-p.Loan >= p.MinSaving && gathered-fastest <= allowed
}

func (p *Planner) whyNot(s *Stage, c *costs) split.Reason {
	switch {
	case c.unsplit()-p.Loan < p.MinSaving:
		return split.TooSmall
	case c.isDense():
		return ManyGroups
	case c.scan.fixed > c.scan.of(c.pieces)/2:
		return LargeOtherTable
	case !s.Cacheable:
		return NotRemembered
	}
	return NotYetCached
}

// AdviseGeneral says what summaries with more keys would do for stages like this one. They cover its whole table.
func (p *Planner) AdviseGeneral(s *Stage) Advice {
	c := p.costsOf(s)
	gain := c.scan.of(slices.Concat(s.Cached, s.Missing))/p.Threads - p.Loan - p.Statement
	if !s.Cacheable || gain < p.MinSaving {
		return Advice{}
	}
	whole := c.scan.over(float64(len(s.Snapshot.Pieces)), float64(s.Snapshot.Rows)) / p.Threads
	// Their size is not known yet. Taking it to be large lets a query's own summary be built first.
	return Advice{Gain: gain, Loss: c.scan.of(s.Missing) / p.Threads, Time: whole * p.SummaryGain, Bytes: float64(s.Snapshot.Rows)}
}

// advise is hopeful until there is feedback, since finding the number of groups costs the builder little.
func (p *Planner) advise(s *Stage, c *costs, fastest float64) Advice {
	if !s.Cacheable || len(s.Cached)+len(s.Missing) == 0 {
		return Advice{}
	}
	groups := c.groups(c.rows).Count
	if s.Feedback.IsEmpty() && s.Kind != split.TopK {
		groups = 1
	} else if _, pays := p.leafLevel(s, c); !pays {
		return Advice{}
	}
	cached, uncached := p.Loan+c.reducing(groups)/p.Threads, fastest
	if len(s.Cached) > 0 && s.Derivations == 0 {
		uncached = c.unsplit()
	}
	if uncached-cached < p.MinSaving {
		return Advice{}
	}
	return Advice{Gain: uncached - cached, Loss: max(0, fastest-cached), Time: c.scan.of(c.pieces) / p.Threads, Bytes: groups * c.width}
}
