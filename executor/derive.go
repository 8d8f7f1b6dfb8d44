package executor

import (
	"cmp"
	"slices"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/tree"
)

// derived is the share of some pieces that comes from the entries of another summary.
type derived struct {
	*reuse.Derivation
	summary cache.Summary
	cover
	// rows is what selection has left of the entries.
	selection *reuse.Selection
	rows      []*vector.Packed
	// rest, if set, is the condition for the rows that the ends of a window leave of their periods, and remainder scans for those.
	rest      tree.Expr
	remainder *task
}

// cover is some entries, and those of the wanted pieces that they have.
type cover struct {
	entries []*cache.Entry
	covered []prune.Candidate
}

func (r *run) newCalendar() *reuse.Calendar {
	return &reuse.Calendar{Operators: bind.OperatorsFor(&r.session.Session), Zone: pgtime.SessionZone(r.session.Settings.TimeZone), Evaluate: r.evaluate}
}

// derive moves to Cached the missing pieces that other summaries cover, taking the coarsest of those first.
func (a *assessment) derive() error {
	f := a.facts
	if a.signature == nil || !a.signature.Derives() {
		return nil
	}
	var patchy []*derived
	for _, summary := range a.run.cache.SummariesOf(a.signature) {
		if len(f.Missing) == 0 {
			return nil
		}
		derivation := a.signature.Derive(summary.Definition, a.run.calendar())
		if derivation == nil {
			continue
		}
		d := &derived{Derivation: derivation, summary: summary}
		if prune.NeedsOf(f.Missing)&d.Unmet != 0 {
			d.rest = d.KeepWholePeriods()
		}
		// One that has few of the pieces comes last, since taking those would break up the long runs of another.
		if a.coverMissing(d); 2*len(d.covered) > len(f.Missing) {
			if err := a.take(d); err != nil {
				return err
			}
		} else if len(d.covered) > 0 {
			patchy = append(patchy, d)
		}
	}
	for _, d := range patchy {
		a.coverMissing(d)
		if err := a.take(d); err != nil {
			return err
		}
	}
	return nil
}

// coverMissing finds d's entries for the missing pieces.
func (a *assessment) coverMissing(d *derived) {
	wanted, _ := tree.Partition(a.facts.Missing, func(c prune.Candidate) bool { return c.Needs&d.Unmet == 0 })
	d.cover = a.coverOf(d, wanted, nil)
	if d.Unmet != 0 || len(d.entries) == 1 && len(d.covered) == len(wanted) {
		return
	}
	// Its filters drop the rows of pruned pieces, so a run may reach into those.
	reaching := a.coverOf(d, wanted, without(a.run.pruner.All(a.driver), a.left))
	if cmp.Or(len(reaching.covered)-len(d.covered), cmp.Compare(a.searchTime(d.entries), a.searchTime(reaching.entries))) > 0 {
		d.cover = reaching
	}
}

func (a *assessment) searchTime(entries []*cache.Entry) (time float64) {
	for _, entry := range entries {
		time += a.run.planner.SearchedEntry + float64(entry.Rows.Len())*a.run.planner.Light
	}
	return time
}

// take has d supply the pieces that it covers.
func (a *assessment) take(d *derived) error {
	f := a.facts
	if len(d.covered) == 0 {
		return nil
	}
	d.rows = a.run.selectRows(d)
	f.SearchTime += a.searchTime(d.entries)
	for _, rows := range d.rows {
		f.DerivedValues += int64(rows.Len() * len(rows.Columns))
	}
	a.derived, f.Derivations = append(a.derived, d), f.Derivations+1
	f.Cached, f.Missing = append(f.Cached, d.covered...), without(f.Missing, d.covered)
	if d.rest == nil {
		return nil
	}
	return a.planRemainder(d)
}

// planRemainder finds those of the covered pieces that may have rows which d leaves out.
func (a *assessment) planRemainder(d *derived) error {
	narrowed := *a.driver
	narrowed.Where = []tree.Expr{d.rest}
	touched, err := a.run.pruner.Candidates(&narrowed, nil)
	parts, _ := tree.Partition(d.covered, func(c prune.Candidate) bool {
		_, found := slices.BinarySearchFunc(touched, c, byIndex)
		return found
	})
	if len(parts) > 0 {
		d.remainder = &task{Task: physical.Task{Parts: parts}, only: d.rest}
		a.facts.Remainders = append(a.facts.Remainders, parts...)
	}
	return err
}

// coverOf finds entries of d's summary for the wanted pieces. They may also have harmless ones.
func (a *assessment) coverOf(d *derived, wanted, harmless []prune.Candidate) (c cover) {
	allowed := wanted
	if harmless != nil {
		allowed = slices.SortedFunc(slices.Values(slices.Concat(wanted, harmless)), byIndex)
	}
	found, isCovered := a.run.cache.Summaries.Recall(d.summary.Key, d.Columns, prune.IDs(allowed))
	needed := make(map[uint64]bool, len(wanted))
	for i, piece := range allowed {
		if len(wanted) > 0 && wanted[0].Index == piece.Index {
			if wanted = wanted[1:]; isCovered[i] {
				c.covered, needed[piece.Piece.ID] = append(c.covered, piece), true
			}
		}
	}
	c.entries, _ = tree.Partition(found, func(e *cache.Entry) bool {
		return slices.ContainsFunc(e.Pieces, func(id uint64) bool { return needed[id] })
	})
	return c
}

func byIndex(x, y prune.Candidate) int { return x.Index - y.Index }

// selectRows returns the rows of d's entries that are left for DuckDB.
func (r *run) selectRows(d *derived) []*vector.Packed {
	all := tree.Each(d.entries, func(e *cache.Entry) *vector.Packed { return e.Select(d.Columns) })
	if d.selection == nil {
		d.selection = d.Selection(all[0].Types(), r.evaluate)
	}
	return tree.Each(all, d.selection.Rows)
}

// derivedStatement computes partials from a summary's rows, which stay lent until the run ends.
func (r *run) derivedStatement(derivation *reuse.Derivation, rows []*vector.Packed, merging reuse.Merging) engine.Statement {
	source, loan := &tree.Shared{Step: true}, duck.LendPacked(rows[0].Types(), rows...)
	r.cleanups = append(r.cleanups, loan.End)
	r.relations[source] = loan.SQL()
	defer delete(r.relations, source)
	statement := r.print(derivation.Over(source, merging))
	statement.Rows += countRows(rows)
	return statement
}

func countRows(batches []*vector.Packed) (rows int64) {
	for _, batch := range batches {
		rows += int64(batch.Len())
	}
	return rows
}
