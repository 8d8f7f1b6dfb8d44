package executor

import (
	"splitql-proxy/catalog"
	"splitql-proxy/executor/divide"
	"splitql-proxy/executor/skip"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// Every fragment reads the stage's other tables again. If that is much of the work, a trial and fragments
// for the ends would double the time of a query that may never come again. So its first run is one
// fragment, remembered whole. New pieces add to that; if an old one changes, the stage is cut finer.

const (
	// minJoinedRows is the size of the other tables from which reading them again matters.
	minJoinedRows = 50_000
	// joinedShare is how many times larger the driver must be for it not to.
	joinedShare = 64
)

// joinsHeavily leaves out a window on the driver, which would break the one partial each time that it slides.
func (s *stageRun) joinsHeavily() bool {
	if s.memo == nil || s.mode != split.Auto || s.session.Fragments > 0 || s.report.Files.Cached > 0 {
		return false
	}
	var joined int64
	for _, scan := range tree.Find[*tree.Scan](s.rel) {
		if !scan.Driver {
			joined += catalog.RowsOf(scan.Pieces)
		}
	}
	return joined >= max(minJoinedRows, skip.Rows(s.missing)/joinedShare) &&
		len(skip.ByNeeds(s.missing)) == 1 && !s.pruner.AnyClustered(s.driver, s.driver.Where...)
}

func (s *stageRun) scanAtOnce() error {
	if err := s.scan(keptRuns(divide.Balance(divide.Singly(s.missing), s.fragmentCount(s.missing)))); err != nil {
		return err
	}
	declined := len(s.stage.Origin) > 0 && s.tooMany(float64(s.out.Rows()), float64(skip.Rows(s.missing)))
	s.profiles.Add(s.profileKey(), profile{declined: declined, untried: !declined})
	return nil
}
