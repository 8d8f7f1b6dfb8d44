package executor

import (
	"cmp"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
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
	// minCommonNeeds is the fewest pieces for which dropping a conjunct is worth a statement.
	minCommonNeeds = 4
)

func bytesOf(candidates []candidate) (bytes int64) {
	for _, c := range candidates {
		bytes += c.piece.Bytes
	}
	return bytes
}

func (s *stageRun) fragmentCount(candidates []candidate) int {
	count := s.session.Fragments
	if count == 0 {
		count = int(1 + bytesOf(candidates)*memoryPerByte/cmp.Or(s.grouping.WorkerMemory, s.options.MemoryLimit))
		if s.snap.FetchBytes > 0 {
			// Some fragments then fetch while others scan, and a table may be larger than the disk cache.
			count = max(count, int(1+bytesOf(candidates)/s.snap.FetchBytes))
		}
		if s.mode == split.Always {
			count = max(count, alwaysFragments)
		}
		count = max(count, s.remoteCount(candidates))
	}
	return min(count, cmp.Or(s.grouping.MaxFragments, count))
}

// tasks puts candidates into fragments of about equal bytes.
func (s *stageRun) tasks(candidates []candidate) []*task {
	var groups [][]candidate
	count := s.fragmentCount(candidates)
	switch {
	case len(candidates) == 0 && s.dry:
		groups = [][]candidate{nil}
	case len(candidates) == 0:
	case s.stage.Whole != nil:
		groups = balance(s.clusters(candidates), count)
	case len(s.grouping.Groups) > 0:
		groups = namedGroups(candidates, s.grouping.Groups)
	case count == 1 && s.session.Fragments == 0 && s.grouping.MaxFragments == 0 && s.stage.Kind == split.Partials:
		groups = commonAndRest(candidates)
	default:
		groups = balance(singly(cutLarge(candidates, count)), count)
	}
	return tree.Each(groups, func(parts []candidate) *task { return &task{parts: parts} })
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
func (s *stageRun) keptTasks(candidates []candidate, p profile) []*task {
	if s.memo == nil || p.declined {
		return s.tasks(candidates)
	}
	// A refresh reads a new piece and an edge. Apart, they are planned side by side and need no grouping by piece.
	if len(candidates) <= s.options.Threads && s.fragmentCount(candidates) == 1 && s.session.Fragments == 0 {
		return tree.Each(singly(candidates), func(parts []candidate) *task { return &task{parts: parts, keeps: true} })
	}
	single, inner := candidates, byNeeds(candidates)[0]
	var runs [][]candidate
	if rows := rowsOf(piecesIn(candidates)); s.session.Fragments == 0 && (rows > perPieceRows || p.runRows > 0) {
		oldest, newest := p.ends(len(s.driver.Where) > 0)
		if len(inner) > oldest+newest+1 {
			// A run has one key, so its pieces must need the same conjuncts.
			inner = inner[oldest : len(inner)-newest]
			count := max(int(min(maxRuns, rows/max(p.runRows, perPieceRows))), 1)
			runs = balance(singly(inner), max(count, s.fragmentCount(inner)))
			single = slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
				return c.needs == inner[0].needs && c.index >= inner[0].index && c.index <= inner[len(inner)-1].index
			})
		}
	}
	tasks := tree.Each(runs, func(parts []candidate) *task { return &task{parts: parts, keeps: true} })
	for _, t := range s.tasks(single) {
		t.keeps, t.perPiece = !p.crowded, !p.crowded && len(t.parts) > 1
		tasks = append(tasks, t)
	}
	return tasks
}

func singly(candidates []candidate) [][]candidate { return slices.Collect(slices.Chunk(candidates, 1)) }

// balance joins neighbouring units into count groups, or as many as there are units.
func balance(units [][]candidate, count int) [][]candidate {
	left := int64(0)
	for _, unit := range units {
		left += bytesOf(unit)
	}
	var groups [][]candidate
	for count = min(count, len(units)); count > 0; count-- {
		n, bytes := 0, int64(0)
		// A unit goes where most of it fits, and each later group gets at least one.
		for n == 0 || len(units)-n >= count && (count == 1 || bytes+bytesOf(units[n])/2 < left/int64(count)) {
			bytes += bytesOf(units[n])
			n++
		}
		groups, units, left = append(groups, slices.Concat(units[:n]...)), units[n:], left-bytes
	}
	return groups
}

// cutLarge cuts the pieces that are larger than a fragment's share along their row groups.
func cutLarge(candidates []candidate, count int) []candidate {
	share := max(1, bytesOf(candidates)/int64(count))
	var parts []candidate
	for _, c := range candidates {
		groups := c.piece.RowGroups
		cuts := min(len(groups), int((c.piece.Bytes+share/2)/share))
		if cuts < 2 {
			parts = append(parts, c)
			continue
		}
		for i := range cuts {
			if part := c.rowGroups(i*len(groups)/cuts, (i+1)*len(groups)/cuts); part.piece.Rows > 0 {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// rowGroups returns the part of a piece that lies in the row groups [from, to).
func (c candidate) rowGroups(from, to int) candidate {
	part := *c.piece
	part.Partial, part.Rows = true, 0
	for i, rows := range c.piece.RowGroups[:to] {
		if i < from {
			part.FirstRow += rows
		} else {
			part.Rows += rows
		}
	}
	part.Bytes = int64(float64(part.Bytes) * float64(part.Rows) / float64(c.piece.Rows))
	c.piece = &part
	return c
}

// byNeeds groups candidates that need the same conjuncts, the largest group first.
func byNeeds(candidates []candidate) [][]candidate {
	var groups [][]candidate
	for _, run := range runsOfNeeds(candidates) {
		if i := slices.IndexFunc(groups, func(group []candidate) bool { return group[0].needs == run[0].needs }); i >= 0 {
			groups[i] = append(groups[i], run...)
		} else {
			groups = append(groups, slices.Clip(run))
		}
	}
	slices.SortStableFunc(groups, func(a, b []candidate) int { return len(b) - len(a) })
	return groups
}

// commonAndRest lets the bulk of the pieces do without the conjuncts that only the edges need.
func commonAndRest(candidates []candidate) [][]candidate {
	groups := byNeeds(candidates)
	if len(groups) == 1 || len(groups[0]) < minCommonNeeds {
		return [][]candidate{candidates}
	}
	return [][]candidate{groups[0], slices.Concat(groups[1:]...)}
}

func namedGroups(candidates []candidate, named [][]string) [][]candidate {
	place := map[string]int{}
	for i, paths := range named {
		for _, path := range paths {
			place[path] = i + 1
		}
	}
	groups := make([][]candidate, len(named)+1)
	for _, c := range candidates {
		groups[place[c.piece.Path]] = append(groups[place[c.piece.Path]], c)
	}
	return slices.DeleteFunc(append(groups[1:], groups[0]), func(group []candidate) bool { return len(group) == 0 })
}

// clusters groups the pieces that may share a value of the stage's whole column, NULL included.
func (s *stageRun) clusters(candidates []candidate) [][]candidate {
	b := s.bounds(split.Driver(s.stage.Rel), s.stage.Whole)
	withNulls, _ := tree.Partition(candidates, func(c candidate) bool { return b.Nulls[c.index] != 0 })
	if len(withNulls) > 1 || slices.ContainsFunc(candidates, func(c candidate) bool { return !b.Known(c.index) }) {
		return [][]candidate{candidates}
	}
	var clusters [][]candidate
	highest := 0
	for _, c := range slices.SortedFunc(slices.Values(candidates), func(x, y candidate) int { return vector.Compare(&b.Min, x.index, &b.Min, y.index) }) {
		if clusters == nil || vector.Compare(&b.Min, c.index, &b.Max, highest) > 0 {
			clusters, highest = append(clusters, nil), c.index
		}
		if vector.Compare(&b.Max, c.index, &b.Max, highest) > 0 {
			highest = c.index
		}
		clusters[len(clusters)-1] = append(clusters[len(clusters)-1], c)
	}
	return clusters
}

// align leaves each table that is joined to the driver only the pieces that overlap the fragment's range of the key.
func (s *stageRun) align(fragment tree.Rel, parts []candidate) tree.Rel {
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
				aligned.Pieces = overlapping(s.snapshot(scan.Table), aligned.Pieces, s.bounds(scan, link.Column), s.bounds(driver, link.Other), parts)
			}
		}
		return &aligned
	}
	return restrict(fragment)
}

// overlapping keeps the pieces whose bounds meet those that another column has in parts.
func overlapping(snapshot *catalog.Snapshot, pieces []*catalog.Piece, own, other *catalog.Bounds, parts []candidate) []*catalog.Piece {
	if len(parts) == 0 || !own.Ordered() || !vector.Comparable(own.Min.Type, other.Min.Type) ||
		slices.ContainsFunc(parts, func(c candidate) bool { return !other.Known(c.index) }) {
		return pieces
	}
	low := slices.MinFunc(parts, func(x, y candidate) int { return vector.Compare(&other.Min, x.index, &other.Min, y.index) }).index
	high := slices.MaxFunc(parts, func(x, y candidate) int { return vector.Compare(&other.Max, x.index, &other.Max, y.index) }).index
	return slices.DeleteFunc(slices.Clone(pieces), func(piece *catalog.Piece) bool {
		i := snapshot.Index(piece)
		return own.Known(i) && (vector.Compare(&own.Max, i, &other.Min, low) < 0 || vector.Compare(&own.Min, i, &other.Max, high) > 0)
	})
}
