package physical

import (
	"math"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/prune"
)

// indexedBytes is about what an index takes for each different value of a zone.
const indexedBytes = 2.4

// AdviseIndex says what an index of a column would do for a lookup of so many keys in some pieces, whose
// zones have about zoneRows each. It is zero if most zones are expected to have one of the keys.
func (p *Planner) AdviseIndex(snapshot *catalog.Snapshot, column int, pieces []prune.Candidate, zoneRows, keys float64) Advice {
	rows := float64(prune.Rows(pieces))
	skipped := math.Pow(1-p.Spread(snapshot, column, zoneRows), max(1, keys))
	reading := p.Reading(snapshot, column, float64(len(pieces)), rows)
	gain := skipped * reading / p.Threads
	if !p.SkipsEnough(skipped) || gain < p.MinSaving || keys > float64(p.MostKeys(zoneRows)) {
		return Advice{}
	}
	return Advice{Gain: gain, Loss: gain, Time: reading/p.Threads + rows*p.IndexedValue, Bytes: rows * indexedBytes}
}

// MostKeys is how many keys can be put to the filter of a zone in the time that reading it takes.
func (p *Planner) MostKeys(zoneRows float64) int64 {
	return int64(min(max(1, (p.OpenedFile+zoneRows*p.Value)/p.ProbedKey), math.MaxInt32))
}

// WorthReadingKeys reports whether so many rows may be read once more, for the keys to look up in some pieces.
func (p *Planner) WorthReadingKeys(rows int64, pieces []prune.Candidate) bool {
	return rows <= prune.Rows(pieces)/p.SmallShare
}
