package executor

import (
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
	entries []*cache.Entry
	pieces  int
	// rows is what selection has left of the entries.
	selection *reuse.Selection
	rows      []*vector.Packed
	// remainder scans what the ends of a window leave of their periods. It may be nil.
	remainder *task
}

func (r *run) newCalendar() *reuse.Calendar {
	return &reuse.Calendar{Operators: bind.OperatorsFor(&r.session.Session), Zone: pgtime.SessionZone(r.session.Settings.TimeZone), Evaluate: r.evaluate}
}

// derive moves to Cached the missing pieces that other summaries cover, taking the smallest of those first.
func (a *assessment) derive() error {
	f := a.facts
	if a.signature == nil || !a.signature.Derives() {
		return nil
	}
	for _, summary := range a.run.cache.SummariesOf(a.signature) {
		if len(f.Missing) == 0 {
			return nil
		}
		derivation := a.signature.Derive(summary.Definition, a.run.calendar())
		if derivation == nil {
			continue
		}
		d := &derived{Derivation: derivation, summary: summary}
		var remainder tree.Expr
		if prune.NeedsOf(f.Missing)&d.Unmet != 0 {
			remainder = d.KeepWholePeriods()
		}
		wanted, _ := tree.Partition(f.Missing, func(c prune.Candidate) bool { return c.Needs&d.Unmet == 0 })
		lacking := a.cover(d, wanted, nil)
		if len(lacking) > 0 && d.Unmet == 0 {
			// Its filters drop the rows of pruned pieces, so a run may reach into those.
			lacking = a.cover(d, lacking, without(a.run.pruner.All(a.driver), a.left))
		}
		covered := without(wanted, lacking)
		if len(covered) == 0 {
			continue
		}
		d.rows = a.run.selectRows(d)
		for _, rows := range d.rows {
			f.SearchedRows += int64(rows.Stored)
			f.DerivedValues += int64(rows.Len() * len(rows.Columns))
		}
		d.pieces, a.derived, f.Derivations = len(covered), append(a.derived, d), f.Derivations+1
		f.Cached, f.Missing = append(f.Cached, covered...), without(f.Missing, covered)
		if remainder != nil {
			if err := a.planRemainder(d, remainder, covered); err != nil {
				return err
			}
		}
	}
	return nil
}

// planRemainder finds those of the covered pieces that may have rows which d leaves out.
func (a *assessment) planRemainder(d *derived, condition tree.Expr, covered []prune.Candidate) error {
	narrowed := *a.driver
	narrowed.Where = []tree.Expr{condition}
	touched, err := a.run.pruner.Candidates(&narrowed, nil)
	parts, _ := tree.Partition(covered, func(c prune.Candidate) bool {
		_, found := slices.BinarySearchFunc(touched, c, byIndex)
		return found
	})
	if len(parts) > 0 {
		d.remainder = &task{Task: physical.Task{Parts: parts}, only: condition}
		a.facts.Remainders = append(a.facts.Remainders, parts...)
	}
	return err
}

// cover adds entries for the wanted pieces to d, and returns the pieces that none covers. Entries may also have harmless pieces.
func (a *assessment) cover(d *derived, wanted, harmless []prune.Candidate) (lacking []prune.Candidate) {
	allowed := slices.SortedFunc(slices.Values(slices.Concat(wanted, harmless)), byIndex)
	found, _ := a.run.cache.Summaries.Recall(d.summary.Key, d.Columns, prune.IDs(allowed))
	isLacking := make(map[uint64]bool, len(wanted))
	for _, c := range wanted {
		isLacking[c.Piece.ID] = true
	}
	for _, entry := range found {
		if slices.ContainsFunc(entry.Pieces, func(id uint64) bool { return isLacking[id] }) {
			d.entries = append(d.entries, entry)
			for _, id := range entry.Pieces {
				delete(isLacking, id)
			}
		}
	}
	lacking, _ = tree.Partition(wanted, func(c prune.Candidate) bool { return isLacking[c.Piece.ID] })
	return lacking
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
