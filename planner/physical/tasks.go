package physical

import (
	"cmp"
	"slices"

	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// Tasks puts pieces into as few fragments as the settings allow, of about equal bytes.
func (p *Planner) Tasks(s *Stage, pieces []prune.Candidate) []Task {
	var groups [][]prune.Candidate
	count := p.fragmentCount(s, pieces)
	switch {
	case len(pieces) == 0:
	case s.Whole != nil:
		groups = balance(clusters(pieces, prune.BoundsOf(split.Driver(s.Rel), s.Snapshot, s.Whole)), count)
	case len(p.FileGroups) > 0:
		groups = byPath(pieces, p.FileGroups)
	case count == 1 && p.Fragments == 0 && p.MaxFragments == 0 && s.Kind == split.Partials:
		groups = p.commonAndRest(pieces)
	default:
		groups = balance(singly(cutLarge(pieces, count)), count)
	}
	return tree.Each(groups, func(parts []prune.Candidate) Task { return Task{Parts: parts} })
}

// commonAndRest lets the bulk of the pieces do without the conjuncts that only the edges need.
func (p *Planner) commonAndRest(pieces []prune.Candidate) [][]prune.Candidate {
	common := prune.Commonest(pieces)
	bulk, rest := tree.Partition(pieces, func(c prune.Candidate) bool { return c.Needs == common })
	if int64(len(bulk)) < p.MinUnfiltered || prune.NeedsOf(rest)&^common == 0 {
		return [][]prune.Candidate{pieces}
	}
	return [][]prune.Candidate{bulk, rest}
}

// tasksWithKnownKeys keeps the few pieces that straddle two values of a key from making the others read it.
func (p *Planner) tasksWithKnownKeys(s *Stage) []Task {
	known := func(c prune.Candidate) bool { return c.KeysKnown }
	var tasks []Task
	if bulk, rest := tree.Partition(s.Missing, known); len(bulk) >= len(rest) && p.Fragments == 0 {
		tasks = slices.Concat(p.Tasks(s, bulk), p.Tasks(s, rest))
	} else {
		tasks = p.Tasks(s, s.Missing)
	}
	for i, task := range tasks {
		_, unknown := tree.Partition(task.Parts, known)
		tasks[i].KnownKeys = len(unknown) == 0
	}
	return tasks
}

func (p *Planner) fragmentCount(s *Stage, pieces []prune.Candidate) int {
	count, bytes := int64(p.Fragments), bytesOf(pieces)
	if count == 0 {
		count = 1
		if p.Mode == split.Always {
			count = p.ForcedFragments
		}
		if p.Mode == split.Always || p.WorkerMemory > 0 {
			count = max(count, 1+bytes*p.MemoryPerByte/cmp.Or(p.WorkerMemory, p.Memory))
		}
		if s.Snapshot.FetchBytes > 0 {
			// Some fragments then fetch while others scan, and a table may be larger than the disk cache.
			count = max(count, 1+bytes/s.Snapshot.FetchBytes)
		}
		if p.Sends(s, pieces) {
			count = max(count, min(int64(p.Workers), prune.Rows(pieces)/p.MinSentRows), bytes/p.MaxSentBytes)
		}
	}
	return min(int(count), cmp.Or(p.MaxFragments, int(count)))
}

// Sends reports whether the given pieces are for workers to scan.
func (p *Planner) Sends(s *Stage, pieces []prune.Candidate) bool {
	return p.WorkerRows > 0 && s.Sendable && prune.Rows(pieces) >= p.WorkerRows
}

// rangeCount is into how many ranges a stage is cut, if its table asks to be cut by the values of a column.
func (p *Planner) rangeCount(s *Stage) int {
	if s.Snapshot.Partitioning.On == "" || s.Whole != nil || s.Kind == split.TopK || len(s.Missing) == 0 {
		return 0
	}
	return cmp.Or(p.Fragments, s.Snapshot.Partitioning.Count, p.fragmentCount(s, s.Missing))
}
