package explain

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"splitql-proxy/catalog"
)

// Portable is a plan that any DuckDB can run. docs/planning.md has the recipe.
type Portable struct {
	Eligible bool     `json:"eligible"`
	Reason   string   `json:"reason"`
	Warnings []string `json:"warnings"`
	// Settings are the statements to run first.
	Settings []string `json:"settings"`
	// Functions names those of ours that the SQL calls.
	Functions   []string        `json:"functions"`
	PrunedFiles []string        `json:"pruned_files"`
	Stages      []PortableStage `json:"stages"`
	Reduce      string          `json:"reduce"`
}

// PortableStage fills the table Name with Reduce, after the table Gather has received the rows of every fragment.
type PortableStage struct {
	Name      string             `json:"name"`
	Kind      string             `json:"kind"`
	Table     string             `json:"table,omitempty"`
	Gather    string             `json:"gather,omitempty"`
	Fragments []PortableFragment `json:"fragments"`
	Reduce    string             `json:"reduce"`
}

// PortableFragment is one statement over some of a table's files.
type PortableFragment struct {
	Files []string `json:"files"`
	Bytes int64    `json:"bytes"`
	SQL   string   `json:"sql"`
}

// GatherName names the table that holds the rows of a stage's fragments.
func (s *Step) GatherName() string { return s.Name + "_fragments" }

// Title says what a step does.
func (s *Step) Title() string {
	if s.Kind == "" {
		return "computed once"
	}
	return s.Kind + " on " + s.Table
}

// Bytes sums the sizes of a fragment's pieces.
func (f Fragment) Bytes() (bytes int64) {
	for _, piece := range f.Pieces {
		bytes += piece.Bytes
	}
	return bytes
}

// Bytes sums the sizes of a stage's fragments.
func (s *Step) Bytes() (bytes int64) {
	for _, fragment := range s.Fragments {
		bytes += fragment.Bytes()
	}
	return bytes
}

func paths(pieces []*catalog.Piece) []string {
	list := []string{}
	for _, piece := range pieces {
		list = append(list, piece.Path)
	}
	return slices.Compact(list)
}

// skewed is how many times its even share of the bytes a fragment must have to earn a warning.
const skewed = 2

// Warnings lists what makes the plan slower than it looks.
func (r *Report) Warnings() []string {
	warnings := []string{}
	for _, step := range r.Steps {
		if step.Kind == "rows" {
			warnings = append(warnings, step.Name+" gathers its rows as they are, with no aggregate or limit")
		}
		if len(step.Fragments) > 1 && slices.ContainsFunc(step.Fragments, func(f Fragment) bool { return f.Bytes()*int64(len(step.Fragments)) > skewed*step.Bytes() }) {
			warnings = append(warnings, step.Name+" has a fragment with more than "+strconv.Itoa(skewed)+" times its share of the bytes")
		}
	}
	return warnings
}

var ourFunctions = regexp.MustCompile(`'[^']*'|\b(pg_\w+)\(`)

// Portable returns the plan as data.
func (r *Report) Portable() Portable {
	p := Portable{
		Eligible: r.Split(), Reason: r.Reason, Warnings: r.Warnings(), Settings: r.Settings,
		PrunedFiles: paths(r.Pruned), Stages: []PortableStage{}, Reduce: r.Reduce.SQL,
	}
	functions := map[string]bool{}
	note := func(sql string) string {
		for _, match := range ourFunctions.FindAllStringSubmatch(sql, -1) {
			functions[match[1]] = true
		}
		return sql
	}
	note(p.Reduce)
	for _, step := range r.Steps {
		stage := PortableStage{Name: step.Name, Kind: "once", Fragments: []PortableFragment{}, Reduce: note(step.SQL)}
		if step.Kind != "" {
			stage.Kind, stage.Table, stage.Gather = step.Kind, step.Table, step.GatherName()
		}
		for _, f := range step.Fragments {
			stage.Fragments = append(stage.Fragments, PortableFragment{paths(f.Pieces), f.Bytes(), note(f.SQL)})
		}
		p.Stages = append(p.Stages, stage)
	}
	delete(functions, "")
	p.Functions = append([]string{}, slices.Sorted(maps.Keys(functions))...)
	return p
}

// JSON returns the plan as a document.
func (p Portable) JSON() []byte { return marshal(p) }
