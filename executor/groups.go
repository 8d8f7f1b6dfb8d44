package executor

import (
	"math"
	"math/bits"
	"slices"

	"splitql-proxy/executor/divide"
	"splitql-proxy/executor/gather"
	"splitql-proxy/executor/partials"
	"splitql-proxy/executor/skip"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// profile is what a trial found out about the number of a stage's groups. It steers and never answers.
type profile struct {
	declined bool
	// runRows is the least input that one partial should cover, if a piece has many groups.
	runRows int64
	// crowded is set if a single piece's partial is too near its input in size to be kept.
	crowded bool
	// untried is set if the stage has only been scanned at once, with no trial.
	untried bool
}

// ends returns how many of a large input's first and last pieces stay out of its runs. A window can
// slide by the first before it breaks a run, and the last are those that get rewritten.
func (p profile) ends(slides bool) (oldest, newest int) {
	if !p.crowded {
		newest = 4
	}
	switch {
	case !slides:
		return 0, newest
	case p.runRows > 0:
		return 8, newest
	}
	return 32, newest
}

type profileKey struct {
	fragment partials.Key
	// size is the magnitude of the input, so that a table that has grown is tried again.
	size int
}

// declinedError has a query planned again without a stage.
type declinedError struct{ origin []*tree.Column }

func (*declinedError) Error() string { return string(split.ManyGroups) }

const (
	// minTrialRows is the input below which the number of groups cannot matter.
	minTrialRows = 20_000
	// maxTrialRows is the most that a trial reads of a piece that has several row groups.
	maxTrialRows = 250_000
	// sparseGroups is the rows per group above which a partial per piece costs little.
	sparseGroups = 32
	// denseGroups is the rows per group below which partials are not worth having.
	denseGroups = 8
	// denseRanks is that for partials which the reduce sorts.
	denseRanks = 40
	// minKnownKeyRows is the input from which asking for constant keys pays.
	minKnownKeyRows = 150_000
)

// scanGroups scans the missing pieces of a stage that groups.
func (s *stageRun) scanGroups(askKeys bool) error {
	if len(s.missing) == 0 {
		return nil
	}
	if s.joinsHeavily() && !s.profiles.Contains(s.profileKey()) {
		return s.scanAtOnce()
	}
	p, err := s.profile()
	if err != nil {
		return err
	}
	if p.declined && s.mode == split.Auto {
		return &declinedError{s.stage.Origin}
	}
	if len(s.missing) == 0 {
		return nil
	}
	if agg, ok := s.rel.(*tree.Aggregate); ok && askKeys && (skip.Rows(s.missing) >= minKnownKeyRows || s.mode == split.Always) {
		if err := s.know(agg, false); err != nil {
			return err
		}
	}
	// A few pieces that straddle two values of a key must not make the others read it.
	bulk, rest := tree.Partition(s.missing, s.knows)
	if len(bulk) < len(rest) || len(bulk) < divide.MinCommon || s.session.Fragments > 0 {
		bulk, rest = s.missing, nil
	}
	tasks := s.keptTasks(bulk, p)
	if len(rest) > 0 {
		tasks = append(tasks, s.keptTasks(rest, p)...)
	}
	if s.fuses(tasks) && !s.out.Spilled() {
		s.fuse(tasks)
		return nil
	}
	return s.scan(tasks)
}

func (s *stageRun) profileKey() profileKey {
	wanted := s.snap.Rows * int64(s.report.Files.Total-s.report.Files.Pruned) / int64(max(1, s.report.Files.Total))
	if s.memo != nil {
		return profileKey{s.memo.keys[s.memo.common], bits.Len64(uint64(wanted)) / 2}
	}
	var needs skip.Needs
	if len(s.missing) > 0 {
		needs = skip.ByNeeds(s.missing)[0][0].Needs
	}
	key, _ := s.fragmentKey(needs)
	return profileKey{key, bits.Len64(uint64(wanted)) / 2}
}

func (s *stageRun) profile() (profile, error) {
	total := skip.Rows(s.missing)
	if agg, ok := s.rel.(*tree.Aggregate); ok && len(agg.Keys) == 0 || len(s.stage.Origin) == 0 {
		return profile{}, nil
	}
	key := s.profileKey()
	p, known := s.profiles.Get(key)
	// With most pieces remembered, the stage has proved itself.
	if known && !p.untried || total < minTrialRows || len(s.missing) < s.report.Files.Cached {
		return p, nil
	}
	p, err := s.trial(float64(total))
	if err == nil {
		s.profiles.Add(key, p)
	}
	return p, err
}

// trial groups two samples far apart. How many groups they share tells how many there are in all,
// as when marked animals are caught again.
func (s *stageRun) trial(total float64) (profile, error) {
	inner := skip.ByNeeds(s.missing)[0]
	samples := []skip.Candidate{sample(inner[0], false), sample(inner[len(inner)-1], true)}
	if samples[0].Piece == samples[1].Piece {
		samples = samples[:1]
	}
	// Whole pieces count towards the answer, unless the user has fixed the fragments.
	t := &task{parts: samples, keeps: true, perPiece: len(samples) > 1}
	t.trial = s.mode == split.Always || s.session.Fragments > 0 || slices.ContainsFunc(samples, func(c skip.Candidate) bool { return c.Piece.Partial })
	if !t.trial {
		s.missing = slices.DeleteFunc(slices.Clone(s.missing), func(c skip.Candidate) bool { return slices.Contains(samples, c) })
	}
	if err := s.scan([]*task{t}); err != nil || t.kept == nil {
		return profile{declined: true}, err
	}
	sampled, found := float64(skip.Rows(samples)), 0.0
	for _, rows := range t.kept {
		found += float64(rows.Len)
	}
	if found*sparseGroups <= sampled {
		return profile{}, nil
	}
	// If no group occurs twice, they grow with the input.
	perPiece := total * found / sampled
	groups := perPiece
	if len(samples) > 1 {
		merged, err := gather.Merge(s.ctx, s.instance, s.stage, t.kept, false)
		if err != nil {
			return profile{}, err
		}
		if shared := found - float64(merged.Len); shared > 0 {
			groups = math.Min(groups, float64(t.kept[0].Len)*float64(t.kept[1].Len)/shared)
		}
	}
	switch {
	case s.tooMany(groups, total):
		return profile{declined: true}, nil
	case groups*2 > perPiece:
		return profile{}, nil
	}
	return profile{runRows: int64(groups * sparseGroups), crowded: 2*found > sampled}, nil
}

// tooMany reports whether so many groups of so many rows are not worth gathering.
func (s *stageRun) tooMany(groups, rows float64) bool {
	dense := float64(denseGroups)
	if s.stage.Ranked {
		dense = denseRanks
	}
	return groups*dense > rows && groups > minTrialRows/2
}

// sample returns a piece, or its first or last row group if it is large.
func sample(c skip.Candidate, last bool) skip.Candidate {
	switch groups := len(c.Piece.RowGroups); {
	case c.Piece.Rows <= maxTrialRows || groups < 2:
		return c
	case last:
		return c.RowGroups(groups-1, groups)
	}
	return c.RowGroups(0, 1)
}
