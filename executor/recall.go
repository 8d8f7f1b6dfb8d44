package executor

import (
	"fmt"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/reading"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// summaries holds a stage's dealings with the cache.
type summaries struct {
	// family is what the advisor knows the stage by, and conjuncts is that with all of the driver's conjuncts.
	family, conjuncts reuse.Hash
	history           cache.History
	// signature is nil unless the cache can be asked.
	signature *reuse.Signature
	recalled  []*cache.Entry
	derived   []*derived
	// kept is set once the run has left partials in the cache, and defined once others can be derived from those.
	kept, defined bool
	// whyNot says why the stage is not Cacheable.
	whyNot string
}

// identify finds the stage's family and signature. The family of an earlier, provisional assessment stands.
func (a *assessment) identify(earlier *assessment) {
	r, stage := a.run, a.facts.Stage
	sort, _ := stage.Rel.(*tree.Sort)
	switch {
	case !r.session.remembers():
		a.whyNot = "splitql.cache is " + r.session.Cache
		return
	case stage.Kind == split.Rows || stage.Whole != nil || sort != nil && len(sort.Keys) == 0:
		a.whyNot = "its partials are plain rows"
		return
	}
	written := reuse.Of(stage.Written, stage.WrittenDriver, reuse.Inputs{Snapshot: r.snapshot})
	if _, repeatable := written.Key(prune.All); !repeatable {
		a.whyNot = "it is volatile, or reads the system catalog"
		return
	}
	a.family, a.conjuncts = written.Whole(a.common), written.Whole(prune.All)
	if earlier != nil {
		a.family = earlier.family
	}
	a.history = r.cache.Advisor.History(a.family)
	a.facts.Feedback, a.facts.Queued, a.facts.Cacheable = a.history.Feedback, a.history.Queued, true
	if !a.facts.Provisional {
		a.signature = reuse.Of(stage.Rel, a.driver, reuse.Inputs{Snapshot: r.snapshot, Step: r.digest})
	}
}

// digest identifies the rows of a step, unless they are too many.
func (r *run) digest(step *tree.Shared) (reuse.Hash, bool) {
	result := r.results[step]
	if result == nil || result.Spilled() || result.Bytes() > r.planner.MaxStepBytes {
		return reuse.Hash{}, false
	}
	return result.Digest(), true
}

// recall moves the missing pieces that the cache covers to Cached, and reports whether there were any.
func (a *assessment) recall() bool {
	f := a.facts
	if a.facts.Provisional && a.history.Summarized {
		// The key must wait for the steps' rows. They are mostly what they were last time.
		f.Cached, f.Missing = f.Missing, nil
		f.CachedRows = a.run.planner.CachedRows(f)
	}
	if a.signature == nil || len(f.Missing) == 0 {
		return false
	}
	before := len(f.Cached)
	// A fragment applies the conjuncts that any of its pieces needs, and is kept under those.
	tries := tree.Each(prune.ByNeeds(f.Missing), func(alike []prune.Candidate) prune.Needs { return alike[0].Needs })
	if all := prune.NeedsOf(f.Missing); !slices.Contains(tries, all) {
		tries = append(tries, all)
	}
	for _, needs := range tries {
		wanted, others := tree.Partition(f.Missing, func(c prune.Candidate) bool { return c.Needs&^needs == 0 })
		found, lacking := a.lookUp(needs, wanted)
		if len(found) == 0 {
			continue
		}
		for _, entry := range found {
			f.CachedRows += int64(entry.Rows.Len())
		}
		a.recalled, f.Cached = append(a.recalled, found...), append(f.Cached, without(wanted, lacking)...)
		f.Missing = slices.SortedFunc(slices.Values(slices.Concat(others, lacking)), byIndex)
	}
	return len(f.Cached) > before
}

// lookUp returns the entries for pieces under some of the driver's conjuncts, and the pieces that none covers.
func (a *assessment) lookUp(needs prune.Needs, pieces []prune.Candidate) (found []*cache.Entry, lacking []prune.Candidate) {
	key, repeatable := a.signature.Key(needs)
	if !repeatable {
		return nil, pieces
	}
	found, covered := a.run.cache.Summaries.Recall(key, a.signature.Columns, prune.IDs(pieces))
	for i, c := range pieces {
		if !covered[i] {
			lacking = append(lacking, c)
		}
	}
	return found, lacking
}

// without returns all but some, which are in the same order.
func without(all, some []prune.Candidate) (rest []prune.Candidate) {
	for _, c := range all {
		if len(some) > 0 && some[0].Index == c.Index {
			some = some[1:]
		} else {
			rest = append(rest, c)
		}
	}
	return rest
}

// inner returns those of the pieces that need what most do. The others are the edges of a window.
func (a *assessment) inner(pieces []prune.Candidate) []prune.Candidate {
	inner, _ := tree.Partition(pieces, func(c prune.Candidate) bool { return c.Needs == a.common })
	return inner
}

// claim waits for any query that is scanning the very same pieces for the same stage, and then takes what it has left.
func (a *assessment) claim() (release func(), err error) {
	inner := a.inner(a.facts.Missing)
	if a.signature == nil || a.plan.Inline || a.plan.Tasks == nil || a.plan.Advice == (physical.Advice{}) || len(inner) == 0 {
		return func() {}, nil
	}
	release, err = a.run.cache.Summaries.Claim(a.run.ctx, reuse.Sum("scan", a.signature.Whole(a.common), reuse.SumPieces(prune.Pieces(inner))))
	if err == nil && a.recall() {
		a.plan = a.run.planner.Plan(a.facts)
	}
	return release, err
}

// keep gives the cache what tasks have computed, and the advisor how many groups they met. It reports whether all was kept.
func (a *assessment) keep(tasks []*task) (all bool, err error) {
	if a.signature == nil {
		return false, nil
	}
	for _, t := range tasks {
		if sample, telling := t.sample(); telling && a.facts.Kind != split.TopK {
			a.facts.Feedback = a.run.cache.Advisor.Observe(a.family, sample)
		}
	}
	entries, all := a.entriesOf(tasks)
	if len(entries) == 0 {
		return all, nil
	}
	if a.run.reader.Cold.Changed() {
		return false, reading.ErrChanged
	}
	a.kept = a.run.cache.Summaries.Keep(entries...)
	a.show(entries)
	return all && a.kept, nil
}

// show lists for users the summary of the pieces that need the common conjuncts.
func (a *assessment) show(entries []*cache.Entry) {
	key, _ := a.signature.Key(a.common)
	i := slices.IndexFunc(entries, func(e *cache.Entry) bool { return e.Key == key })
	if i < 0 || a.defined {
		return
	}
	definition := a.signature.Definition(a.common.Has)
	if definition == nil {
		definition = a.outline()
		definition.Source = a.signature.Source
	}
	a.run.cache.Definitions.Show(*definition, a.signature.ID(a.common), entries[i])
}

// entriesOf makes an entry of each task or, where a piece was cut, of the tasks that share it.
func (a *assessment) entriesOf(tasks []*task) (entries []*cache.Entry, all bool) {
	all = true
	pack := vector.Plain // Packing is not nearly free.
	if a.run.builds {
		pack = vector.Pack
	}
	add := func(parts []prune.Candidate, rows ...*task) {
		key, repeatable := a.signature.Key(prune.NeedsOf(parts))
		if !repeatable || slices.ContainsFunc(rows, func(t *task) bool { return t.held == nil || !t.readsAll() }) {
			all = false
			return
		}
		batch := rows[0].held[0]
		if len(rows) > 1 {
			batch = batch.Clone()
		}
		for _, t := range rows[1:] {
			batch.AppendRows(t.held[0], 0, t.held[0].Len)
		}
		entries = append(entries, &cache.Entry{
			Key: key, Columns: a.signature.Columns, Pieces: slices.Compact(prune.IDs(parts)), Rows: pack(batch), Cost: prune.Rows(parts),
		})
	}
	var parts []prune.Candidate
	var sharing []*task
	for _, t := range tasks {
		if t.PerPiece && t.held != nil {
			for i := range t.Parts {
				add(t.Parts[i:i+1], &task{held: t.held[i:]})
			}
			continue
		}
		parts, sharing = append(parts, t.Parts...), append(sharing, t)
		if a.areWhole(parts) {
			add(parts, sharing...)
			parts, sharing = nil, nil
		}
	}
	return entries, all
}

// areWhole reports whether neighbouring parts have all the rows of their pieces.
func (a *assessment) areWhole(parts []prune.Candidate) bool {
	rows := prune.Rows(parts)
	for i, part := range parts {
		if i == 0 || part.Index != parts[i-1].Index {
			rows -= a.facts.Snapshot.Pieces[part.Index].Rows
		}
	}
	return len(parts) > 0 && rows == 0
}

// use sums up for the advisor a stage that ran, or that the query did without.
func (a *assessment) use(ran bool) cache.Use {
	f, inner := a.facts, a.inner(a.left)
	use := cache.Use{Family: a.family, Conjuncts: a.conjuncts, Kept: a.kept, Advice: a.plan.Advice, Params: a.run.planner.Params}
	use.Recalled = ran && len(f.Cached) > 0 && len(f.Cached) >= len(f.Missing)
	use.Lacked = !ran || len(a.inner(f.Missing)) > 0
	if a.plan.Advice == (physical.Advice{}) || len(a.run.pulls.Fetches) > 0 || len(inner) == 0 {
		return use
	}
	window := fmt.Sprint(len(inner), inner[0].Piece.ID, inner[len(inner)-1].Piece.ID)
	root, family := a.run.root, a.family
	use.Subject = a.outline()
	use.Pieces, use.Build = reuse.Sum(window, a.run.sizes()), a.run.inBackground(func(b *run, edges bool) error { return b.build(root, family, edges) })
	return use
}

// outline stands in for the stage's definition with the names of the query's tables alone.
func (a *assessment) outline() *reuse.Definition {
	names := []catalog.Name{{Schema: a.driver.Table.Schema, Name: a.driver.Table.Name}}
	for table := range a.run.tables.of {
		if table != a.driver.Table {
			names = append(names, catalog.Name{Schema: table.Schema, Name: table.Name})
		}
	}
	return &reuse.Definition{Tables: names}
}

// sizes stands for the run's snapshots. It only tells the advisor that there may be something new to build.
func (r *run) sizes() reuse.Hash {
	var sizes []reuse.Hash
	for _, snapshot := range r.tables.of {
		sizes = append(sizes, reuse.Sum(fmt.Sprint(len(snapshot.Pieces), snapshot.Rows, snapshot.Bytes)))
	}
	return reuse.SumSet("sizes", sizes...)
}
