package executor

import (
	"cmp"
	"slices"

	"splitql-proxy/executor/divide"
	"splitql-proxy/executor/skip"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// Grouping overrides how pieces are put into fragments. The zero value leaves it to the executor.
type Grouping struct {
	// MaxFragments bounds the fragments of a stage.
	MaxFragments int
	// WorkerMemory sizes fragments in place of the memory limit.
	WorkerMemory int64
	// Groups lists paths that form a fragment each. Pieces in none of them form one more.
	Groups [][]string
}

const (
	// memoryPerByte is the memory that a fragment is given for each byte of its compressed files.
	memoryPerByte = 8
	// alwaysFragments is the fewest fragments under splitql.split = always.
	alwaysFragments = 4
)

func (s *stageRun) fragmentCount(candidates []skip.Candidate) int {
	count := s.session.Fragments
	if count == 0 {
		count = int(1 + divide.Bytes(candidates)*memoryPerByte/cmp.Or(s.grouping.WorkerMemory, s.options.MemoryLimit))
		if s.snap.FetchBytes > 0 {
			// Some fragments then fetch while others scan, and a table may be larger than the disk cache.
			count = max(count, int(1+divide.Bytes(candidates)/s.snap.FetchBytes))
		}
		if s.mode == split.Always {
			count = max(count, alwaysFragments)
		}
		count = max(count, s.remoteCount(candidates))
	}
	return min(count, cmp.Or(s.grouping.MaxFragments, count))
}

// tasks puts candidates into fragments of about equal bytes.
func (s *stageRun) tasks(candidates []skip.Candidate) []*task {
	var groups [][]skip.Candidate
	count := s.fragmentCount(candidates)
	switch {
	case len(candidates) == 0 && s.dry:
		groups = [][]skip.Candidate{nil}
	case len(candidates) == 0:
	case s.stage.Whole != nil:
		groups = divide.Balance(divide.Clusters(candidates, s.pruner.Bounds(split.Driver(s.stage.Rel), s.stage.Whole)), count)
	case len(s.grouping.Groups) > 0:
		groups = divide.ByPath(candidates, s.grouping.Groups)
	case count == 1 && s.session.Fragments == 0 && s.grouping.MaxFragments == 0 && s.stage.Kind == split.Partials:
		groups = divide.CommonAndRest(candidates)
	default:
		groups = divide.Balance(divide.Singly(divide.CutLarge(candidates, count)), count)
	}
	return tree.Each(groups, func(parts []skip.Candidate) *task { return &task{parts: parts} })
}

const (
	// perPieceRows is the input up to which every piece gets a partial of its own.
	perPieceRows = 2_000_000
	// maxRuns is how many runs the middle of a larger input is remembered in.
	maxRuns = 4
)

// keptTasks is tasks with results to be remembered. A partial per piece makes a scan a quarter to
// several times slower, so a large scan keeps those only at its two ends, and runs in between.
// A run that is needed only in part is scanned again, and then comes back in smaller parts.
func (s *stageRun) keptTasks(candidates []skip.Candidate, p profile) []*task {
	if s.memo == nil || p.declined {
		return s.tasks(candidates)
	}
	// A refresh reads a new piece and an edge. Apart, they are planned side by side and need no grouping by piece.
	if len(candidates) <= s.options.Threads && s.fragmentCount(candidates) == 1 && s.session.Fragments == 0 {
		return keptRuns(divide.Singly(candidates))
	}
	single, inner := candidates, skip.ByNeeds(candidates)[0]
	var runs [][]skip.Candidate
	if rows := skip.Rows(candidates); s.session.Fragments == 0 && (rows > perPieceRows || p.runRows > 0) {
		oldest, newest := p.ends(len(s.driver.Where) > 0)
		if len(inner) > oldest+newest+1 {
			// A run has one key, so its pieces must need the same conjuncts.
			inner = inner[oldest : len(inner)-newest]
			count := max(int(min(maxRuns, rows/max(p.runRows, perPieceRows))), 1)
			runs = divide.Balance(divide.Singly(inner), max(count, s.fragmentCount(inner)))
			single = slices.DeleteFunc(slices.Clone(candidates), func(c skip.Candidate) bool {
				return c.Needs == inner[0].Needs && c.Index >= inner[0].Index && c.Index <= inner[len(inner)-1].Index
			})
		}
	}
	tasks := keptRuns(runs)
	for _, t := range s.tasks(single) {
		t.keeps, t.perPiece = !p.crowded, !p.crowded && len(t.parts) > 1
		tasks = append(tasks, t)
	}
	return tasks
}

// keptRuns makes tasks that are each remembered as one partial.
func keptRuns(runs [][]skip.Candidate) []*task {
	return tree.Each(runs, func(parts []skip.Candidate) *task { return &task{parts: parts, keeps: true} })
}

// align leaves each table that is joined to the driver only the pieces that overlap the fragment's range of the key.
func (s *stageRun) align(fragment tree.Rel, parts []skip.Candidate) tree.Rel {
	links := prune.Links(fragment)
	if len(links) == 0 {
		return fragment
	}
	var restrict func(tree.Rel) tree.Rel
	restrict = func(rel tree.Rel) tree.Rel {
		scan, ok := rel.(*tree.Scan)
		if !ok || scan.Driver || s.memory[scan.Table] != nil {
			return tree.MapChildren(rel, restrict)
		}
		aligned := *scan
		for _, link := range links[scan] {
			if driver, ok := link.Source.(*tree.Scan); ok && driver.Driver {
				aligned.Pieces = divide.Overlapping(s.snapshot(scan.Table), aligned.Pieces, s.pruner.Bounds(scan, link.Column), s.pruner.Bounds(driver, link.Other), parts)
			}
		}
		return &aligned
	}
	return restrict(fragment)
}
