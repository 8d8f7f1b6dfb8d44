// Package explain describes a plan, and what running it took, for people and programs.
package explain

import (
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
}

// Step is a stage, a relation that is computed once, or the reduce.
type Step struct {
	// Name is the table under which later steps read it.
	Name string
	// Kind is what caps a stage, and Table its driver. Both are empty for any other step.
	Kind, Table string
	// Outline is the SQL with tables in place of files. SQL is the real one, and for a stage the merge of its partials.
	Outline, SQL string
	// Reads names the steps that it reads.
	Reads     []string
	Fragments []Fragment
	// Streamed is set for a stage whose rows go straight to the client.
	Streamed bool
	Files    Files
	Rows     int64
	Time     time.Duration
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
