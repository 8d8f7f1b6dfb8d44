// Package explain describes a plan, and what running it took, for people and programs.
package explain

import (
	"cmp"
	"slices"
	"time"

	"splitql-proxy/catalog"
)

// Files says what became of the files of the tables that a query reads. Each occurrence counts.
type Files struct {
	Total          int `json:"Total"`
	Pruned         int `json:"Pruned"`
	FromStatistics int `json:"From Statistics"`
	Cached         int `json:"Cached"`
	Scanned        int `json:"Scanned"`
}

// Add adds other's counts.
func (f *Files) Add(other Files) {
	f.Total += other.Total
	f.Pruned += other.Pruned
	f.FromStatistics += other.FromStatistics
	f.Cached += other.Cached
	f.Scanned += other.Scanned
}

// Fragment is one statement of a stage.
type Fragment struct {
	Pieces []*catalog.Piece
	SQL    string
	// Worker says where it ran, if it was meant for a worker.
	Worker string
}

// Local is the Worker of a fragment that no worker would run.
const Local = "local"

// Step is a stage, a relation that is computed once, or the reduce.
type Step struct {
	// Name is the table under which later steps read it.
	Name string
	// Kind is what caps a stage, and Table its driver. Both are empty for any other step.
	Kind, Table string
	// Outline is the SQL with tables in place of files. SQL is the real one, and for a stage the merge of its partials.
	Outline, SQL string
	// Sent holds, for a step that reads Table from another database, the statement for each of its ranges.
	Sent []string
	// Key names the column of such a table by which it may be asked for just the rows that are joined.
	Key string
	// Reads names the steps that it reads.
	Reads     []string
	Fragments []Fragment
	// Streamed is set for a stage whose rows go straight to the client.
	Streamed bool
	// Merges counts the merges of its partials that workers did.
	Merges int
	Files  Files
	Rows   int64
	Time   time.Duration
}

// workers lists where each fragment ran, or nothing if none was sent.
func (s *Step) workers() []string {
	if !slices.ContainsFunc(s.Fragments, func(f Fragment) bool { return f.Worker != "" }) {
		return nil
	}
	names := make([]string, len(s.Fragments))
	for i, f := range s.Fragments {
		names[i] = cmp.Or(f.Worker, Local)
	}
	return names
}

// Report describes one query.
type Report struct {
	// Reason says why it is not split, and is empty if it is.
	Reason string
	Steps  []*Step
	Reduce Step
	// Pruned holds the files that no statement reads.
	Pruned []*catalog.Piece
	// Settings are the statements that make a DuckDB read the SQL as ours does.
	Settings []string

	// HotFiles counts the scans of files that were served from decoded columns.
	HotFiles int

	Analyzed                    bool
	PlanningTime, ExecutionTime time.Duration
}

// Split reports whether the query has a stage.
func (r *Report) Split() bool { return r.Reason == "" }

// Files sums the counts of all steps.
func (r *Report) Files() Files {
	files := r.Reduce.Files
	for _, step := range r.Steps {
		files.Add(step.Files)
	}
	return files
}

func (r *Report) rowsOf(step *Step) int64 {
	if step.Streamed {
		return r.Reduce.Rows
	}
	return step.Rows
}

// RowsGathered counts the rows that stages handed on.
func (r *Report) RowsGathered() (rows int64) {
	for _, step := range r.Steps {
		if step.Kind != "" {
			rows += r.rowsOf(step)
		}
	}
	return rows
}
