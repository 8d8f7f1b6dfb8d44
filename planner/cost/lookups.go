package cost

import "splitql-proxy/catalog"

// Reading is the work of reading one column of so many pieces and rows.
func (m *Model) Reading(snapshot *catalog.Snapshot, column int, pieces, rows float64) float64 {
	return pieces*(m.ListedFile+m.OpenedFile) + rows*m.decoding(snapshot, column)
}

// Spread estimates the share of a table's row groups that have a value of a column which the table has. It errs on
// the low side. It is 1 if the pieces hold different ranges, since statistics then leave only those that may have it.
func (m *Model) Spread(snapshot *catalog.Snapshot, column int, groupRows float64) float64 {
	stored, rows := m.storedColumn(snapshot, column), float64(snapshot.Rows)
	if stored.Clustered {
		return 1
	}
	inGroup := groupRows
	if stored.Distinct > 0 {
		inGroup = catalog.Extrapolate(stored.Distinct, rows, groupRows)
	}
	return min(1, inGroup/stored.within(rows, rows).Count.Count)
}

// MostlyDiffers reports whether footers say that the values of a column seldom repeat within a row group.
func (m *Model) MostlyDiffers(snapshot *catalog.Snapshot, column int, groupRows float64) bool {
	stored, rows := m.storedColumn(snapshot, column), float64(snapshot.Rows)
	inGroup := m.Spread(snapshot, column, groupRows) * stored.within(rows, rows).Count.Count
	return stored.Distinct > 0 && inGroup*m.DenseShare > groupRows
}

// SkipsEnough reports whether filters that rule out such a share of the zones are worth having.
func (p *Params) SkipsEnough(share float64) bool { return share >= (1-share)*p.IndexGain }
