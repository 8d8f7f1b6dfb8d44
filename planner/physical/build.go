package physical

import (
	"math"
	"math/bits"
	"slices"

	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
)

// Summaries form a tree over a table's pieces. A run of level n has about 4ⁿ neighbouring pieces, and
// starts where a piece's ID happens to end in 2n zero bits. Its bounds so depend on no other piece: adding,
// rewriting or leaving out one changes a single run of each level, and any window is a few runs.
const bitsPerLevel = 2

// Runs cuts neighbouring pieces into the runs of a level. The top level has just one.
func Runs(pieces []prune.Candidate, level int) [][]prune.Candidate {
	if level >= TopLevel(pieces) {
		return [][]prune.Candidate{pieces}
	}
	var runs [][]prune.Candidate
	start := 0
	for i := 1; i <= len(pieces); i++ {
		if i == len(pieces) || bits.TrailingZeros64(pieces[i].Piece.ID) >= bitsPerLevel*level {
			runs, start = append(runs, pieces[start:i:i]), i
		}
	}
	return runs
}

// TopLevel is the level whose one run has all of the pieces.
func TopLevel(pieces []prune.Candidate) int {
	return (bits.Len(uint(max(1, len(pieces))-1)) + bitsPerLevel - 1) / bitsPerLevel
}

// Build plans the summaries of a stage's missing pieces, which must all need the same conjuncts.
type Build struct {
	costs *costs
	// Level is that of the shortest runs whose partials are worth having. Those above are merged from them.
	Level int
}

// Probe returns a small task whose groups must be counted before a build can be planned, or false if that has been done.
func (p *Planner) Probe(s *Stage) (Task, bool) {
	last := s.Missing[len(s.Missing)-1]
	if s.Kind == split.TopK || !s.Feedback.IsEmpty() && s.Feedback.Small.Rows <= 2*float64(last.Piece.Rows) {
		return Task{}, false
	}
	if len(last.Piece.RowGroups) > 1 && last.Piece.RowGroups[0] > 0 {
		last = last.RowGroups(0, 1)
	}
	return Task{Parts: []prune.Candidate{last}}, true
}

// Build returns nil if no summary is worth having.
func (p *Planner) Build(s *Stage) *Build {
	c := p.costsOf(s)
	level, pays := p.leafLevel(s, c)
	if !pays {
		return nil
	}
	return &Build{c, level}
}

func (p *Planner) leafLevel(s *Stage, c *costs) (level int, pays bool) {
	all, top := float64(len(c.pieces)), TopLevel(c.pieces)
	for level := range top + 1 {
		pieces := min(all, math.Pow(1<<bitsPerLevel, float64(level)))
		groups := c.groups(pieces * c.rowsPerPiece()).Count
		work := c.scanning(pieces)
		if level < top {
			work -= c.scan.fixed // Reading the other tables is spared only if every piece is cached.
		}
		fits := all/pieces*groups*c.width <= float64(p.SummaryBudget)*p.SummaryShare
		// One statement can keep an aggregate's groups apart by piece. Any other run needs a statement of its own.
		amortized := level == top || level == 0 && s.Kind == split.Partials || work >= p.Statement*p.Threads+p.SummaryGain*c.scan.fixed
		reading := c.reducing(groups)
		if s.General {
			reading = groups * float64(len(s.Rel.Outputs())) * p.DerivedValue
		}
		if fits && amortized && reading*p.SummaryGain <= work {
			return level, true
		}
	}
	return 0, false
}

// Next returns the next statements to run, given what each run of the build's level still lacks, and how many runs they complete.
// The newest pieces come first, since most windows want those. It is one short statement, unless enough is left for workers.
func (b *Build) Next(lacking [][]prune.Candidate) (tasks []Task, done int) {
	c := b.costs
	count, work := 1, max(c.BuildTime*c.Threads, (1+c.SummaryGain)*c.scan.fixed)
	var rows int64
	if c.Sends(c.stage, slices.Concat(lacking...)) {
		count, work, rows = c.Workers, max(work, c.scan.over(1, float64(c.MinSentRows))), c.WorkerRows
	}
	runs := 1
	if b.Level == 0 && c.stage.Kind == split.Partials {
		runs = int(max(1, min(float64(len(lacking)/count), (work-c.scan.fixed)/(c.scanning(1)-c.scan.fixed))))
	}
	for end := len(lacking); end > 0 && (len(tasks) < count || rows > 0); end -= runs {
		own := lacking[max(0, end-runs):end]
		task := Task{Parts: slices.Concat(own...), PerPiece: len(own) > 1}
		tasks, done, rows = append(tasks, task), done+len(own), rows-prune.Rows(task.Parts)
	}
	return tasks, done
}

// Merges reports whether a run is worth one partial of its own, beside several that have so many rows in all.
func (b *Build) Merges(run []prune.Candidate, rows int64) bool {
	merged := b.costs.groups(float64(prune.Rows(run))).Count
	return merged*2 <= float64(rows) || b.costs.reducing(float64(rows)) <= b.costs.Statement
}

// MergedAtOnce is how many partial rows one statement merges.
func (b *Build) MergedAtOnce() int64 {
	return int64(min(b.costs.BuildTime/b.costs.reducing(1), math.MaxInt32))
}
