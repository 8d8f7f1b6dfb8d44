package executor

import (
	"context"
	"errors"
	"hash/fnv"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/executor/cluster"
	"splitql-proxy/executor/divide"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

const (
	// A fragment that is sent has at least minSentRows, which cost far more than sending it,
	// and at most maxSentBytes of files, so that trying it again loses little.
	minSentRows, maxSentBytes = 1_000_000, 1 << 30
	// maxReplicated bounds the rows of earlier steps that go with every fragment.
	maxReplicated = 32 << 20
)

// remoteRows is the input from which a stage goes to workers, or 0 if there are none to be had.
func (r *run) remoteRows() int64 {
	switch workers := r.options.Cluster; {
	case workers == nil || !workers.Up():
		return 0
	case r.mode == split.Always:
		return 1
	default:
		return workers.MinRows
	}
}

// sends reports whether the given parts of the driver are for workers to scan.
func (s *stageRun) sends(parts ...[]skip.Candidate) bool {
	least := s.remoteRows()
	return least > 0 && skip.Rows(slices.Concat(parts...)) >= least && s.portable()
}

func (s *stageRun) sendsTasks(tasks []*task) bool {
	return s.options.Cluster != nil && s.sends(tree.Each(tasks, func(t *task) []skip.Candidate { return t.parts })...)
}

// portable reports whether a fragment needs nothing that only this process has.
func (s *stageRun) portable() bool {
	replicated := int64(0)
	var travels func(tree.Rel) bool
	travels = func(rel tree.Rel) bool {
		// Functions that ask the session are volatile.
		return !tree.HasVolatile(rel) &&
			!slices.ContainsFunc(tree.Find[*tree.Scan](rel), func(scan *tree.Scan) bool { return s.memory[scan.Table] != nil }) &&
			!slices.ContainsFunc(tree.Find[*tree.Read](rel), func(read *tree.Read) bool {
				if _, computed := s.relations[read.Source]; !computed {
					return read.Source.Rel != nil && !travels(read.Source.Rel)
				}
				result := s.results[read.Source]
				if result == nil {
					return !s.dry
				}
				replicated += result.Bytes()
				return result.Spilled()
			})
	}
	return travels(s.rel) && replicated <= maxReplicated
}

// remoteCount is the fewest fragments that keep workers busy, or 0 if the candidates stay here.
func (s *stageRun) remoteCount(candidates []skip.Candidate) int {
	if !s.sends(candidates) {
		return 0
	}
	return int(max(min(int64(s.options.Cluster.FanOut), skip.Rows(candidates)/minSentRows), divide.Bytes(candidates)/maxSentBytes))
}

// pack prints a pruned relation for a worker, with what it reads.
func (s *stageRun) pack(rel tree.Rel) *fragment.Fragment {
	var inputs []fragment.Input
	hole := func(input fragment.Input) string {
		inputs = append(inputs, input)
		return fragment.Hole(len(inputs) - 1)
	}
	steps := map[*tree.Shared]string{}
	for step := range s.relations {
		if result := s.results[step]; result != nil {
			steps[step] = hole(fragment.Input{Rows: &fragment.Rows{Types: result.Types, Batches: result.Batches()}})
		}
	}
	sql := print.Query(rel, print.Sources{Computed: steps, Scan: func(scan *tree.Scan) string {
		return hole(fragment.Input{Files: fragment.FilesOf(s.scanRequest(scan))})
	}})
	return fragment.New(sql, inputs)
}

// dispatch is one scan of a stage by workers.
type dispatch struct {
	*stageRun
	wave   *cluster.Wave
	merges *mergeTree
	// working bounds the tasks that use this machine's cores and memory.
	working chan struct{}
	// printing guards the run, which tasks that fall back print their statements from.
	printing sync.Mutex
}

// scanOnWorkers is scanHere for tasks that are sent. A worker checks the files' versions itself.
func (s *stageRun) scanOnWorkers(tasks []*task) error {
	ctx, fail := context.WithCancelCause(s.ctx)
	defer fail(nil)
	d := &dispatch{stageRun: s, wave: s.options.Cluster.NewWave(len(tasks)), merges: s.newMergeTree(ctx, fail), working: make(chan struct{}, s.options.Threads)}
	var group errgroup.Group
	group.SetLimit(s.options.Cluster.FanOut)
	table := fnv.New32a()
	table.Write([]byte(s.report.Table))
	places := make([]string, len(tasks))
	for i := 0; i < len(tasks) && ctx.Err() == nil; i++ {
		rel, f := d.prepare(tasks[i])
		// Neighbouring hints spread a query evenly, and the same query's files meet the same workers again.
		f.Hint = uint64(table.Sum32()) + uint64(i)
		f.KeepsColumns, f.Remembers = s.session.keepsColumns(), s.memo != nil
		spawn(&group, fail, func() (err error) {
			places[i], err = d.gather(ctx, tasks[i], rel, f)
			return err
		})
	}
	_ = group.Wait() // Failures are ctx's cause.
	if err := d.merges.finish(); err != nil {
		return err
	}
	for i, t := range tasks {
		if s.explains && !t.trial {
			s.report.Fragments[t.reported].Worker = places[i]
		}
	}
	return nil
}

// spawn runs work in a group, and reports its error or panic to fail.
func spawn(group *errgroup.Group, fail context.CancelCauseFunc, work func() error) {
	group.Go(func() (err error) {
		defer func() {
			if err != nil {
				fail(err)
			}
		}()
		return guard.Run(work)
	})
}

func (d *dispatch) prepare(t *task) (tree.Rel, *fragment.Fragment) {
	d.printing.Lock()
	defer d.printing.Unlock()
	rel := d.relationOf(t)
	d.note(t, "")
	return rel, d.pack(rel)
}

// gather takes in a task's rows, and says where they were computed.
func (d *dispatch) gather(ctx context.Context, t *task, rel tree.Rel, f *fragment.Fragment) (place string, err error) {
	result, err := d.wave.Run(ctx, f)
	if err != nil && !errors.Is(err, cluster.ErrNotRun) {
		return "", err
	}
	d.working <- struct{}{}
	defer func() { <-d.working }()
	if err != nil {
		return explain.Local, d.runTask(ctx, t, d.here(ctx, d.statement(rel)), d.merges.add)
	}
	defer result.Close()
	d.count(t, result.Outcome)
	each := func(use func(*vector.Batch) error) ([]vector.Type, error) { return result.Types, result.Each(use) }
	return result.Worker, d.runTask(ctx, t, each, d.merges.add)
}

// count adds to the report what a worker's caches saved.
func (d *dispatch) count(t *task, outcome fragment.Outcome) {
	d.printing.Lock()
	defer d.printing.Unlock()
	d.reader.HotFiles += outcome.HotFiles
	if files := &d.report.Files; outcome.Remembered {
		files.Scanned, files.Cached = files.Scanned-t.files(), files.Cached+t.files()
	}
}

func (d *dispatch) statement(rel tree.Rel) engine.Statement {
	d.printing.Lock()
	defer d.printing.Unlock()
	return d.statementFor(rel)
}
