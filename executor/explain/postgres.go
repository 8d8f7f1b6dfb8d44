package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (s *Step) nodeType() string {
	if s.Kind != "" {
		return "Stage"
	}
	if s.Sent != nil {
		return "Remote Scan"
	}
	return "Compute Once"
}

func (r *Report) rootType() string {
	if r.Split() {
		return "Reduce"
	}
	return "Single Node"
}

// Text returns the lines of EXPLAIN.
func (r *Report) Text() []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	details := func(indent string, step *Step, label string) {
		if f := step.Files; f.Total > 0 && r.Analyzed {
			add("%sFiles: %d total, %d pruned, %d from statistics, %d cached, %d scanned", indent, f.Total, f.Pruned, f.FromStatistics, f.Cached, f.Scanned)
		} else if f.Total > 0 {
			add("%sFiles: %d total, %d pruned", indent, f.Total, f.Pruned)
		}
		if step.Outline != "" {
			add("%s%s: %s", indent, label, step.Outline)
		}
	}
	add("%s%s", r.rootType(), r.actual(r.ExecutionTime, r.Reduce.Rows))
	if !r.Split() {
		add("  Not split: %s", r.Reason)
	}
	details("  ", &r.Reduce, "SQL")
	for _, step := range r.Steps {
		heading, label := step.nodeType()+" "+step.Name, "SQL"
		if step.Kind != "" {
			heading, label = heading+": "+step.Kind+" on "+step.Table, "Fragment SQL"
		}
		if step.Sent != nil && step.Kind == "" {
			heading += " on " + step.Table
		}
		add("  ->  %s%s", heading, r.actual(step.Time, r.rowsOf(step)))
		for _, sql := range step.Sent {
			add("        Remote SQL: %s", sql)
		}
		if step.Key != "" {
			add("        Join Key: %s", step.Key)
		}
		if step.Kind != "" {
			add("        Fragments: %d", len(step.Fragments))
		}
		for i, worker := range step.workers() {
			add("          Fragment %d: %d files on %s", i+1, len(step.Fragments[i].Pieces), worker)
		}
		if step.Merges > 0 {
			add("        Merges on Workers: %d", step.Merges)
		}
		details("        ", step, label)
	}
	if r.Analyzed {
		add("Rows Gathered: %d", r.RowsGathered())
		add("Hot Files: %d", r.HotFiles)
		add("Planning Time: %.3f ms", milliseconds(r.PlanningTime))
		add("Execution Time: %.3f ms", milliseconds(r.ExecutionTime))
	}
	return lines
}

func (r *Report) actual(took time.Duration, rows int64) string {
	if !r.Analyzed {
		return ""
	}
	return fmt.Sprintf("  (actual time=%.3f rows=%d)", milliseconds(took), rows)
}

type node struct {
	NodeType  string   `json:"Node Type"`
	Name      string   `json:"Name,omitempty"`
	Strategy  string   `json:"Strategy,omitempty"`
	Relation  string   `json:"Relation Name,omitempty"`
	Fragments *int     `json:"Fragments,omitempty"`
	Workers   []string `json:"Workers,omitempty"`
	Merges    int      `json:"Merges on Workers,omitempty"`
	Files     *Files   `json:"Files,omitempty"`
	SQL       string   `json:"SQL,omitempty"`
	Sent      []string `json:"Remote SQL,omitempty"`
	Key       string   `json:"Join Key,omitempty"`
	Time      *float64 `json:"Actual Total Time,omitempty"`
	Rows      *int64   `json:"Actual Rows,omitempty"`
	Plans     *[]node  `json:"Plans,omitempty"`
}

func (r *Report) node(nodeType string, step *Step, took time.Duration) node {
	n := node{NodeType: nodeType, Name: step.Name, Strategy: step.Kind, Relation: step.Table, SQL: step.Outline, Merges: step.Merges, Sent: step.Sent, Key: step.Key}
	if step.Kind != "" {
		n.Fragments, n.Workers = new(len(step.Fragments)), step.workers()
	}
	if step.Files.Total > 0 {
		n.Files = &step.Files
	}
	if r.Analyzed {
		n.Time, n.Rows = new(milliseconds(took)), new(r.rowsOf(step))
	}
	return n
}

// JSON returns the document of EXPLAIN (FORMAT JSON), in PostgreSQL's shape.
func (r *Report) JSON() []byte {
	steps := []node{}
	for _, step := range r.Steps {
		steps = append(steps, r.node(step.nodeType(), step, step.Time))
	}
	top := struct {
		Plan          node     `json:"Plan"`
		Split         bool     `json:"Split"`
		Reason        string   `json:"Reason"`
		Files         Files    `json:"Files"`
		RowsGathered  *int64   `json:"Rows Gathered,omitempty"`
		HotFiles      *int     `json:"Hot Files,omitempty"`
		PlanningTime  *float64 `json:"Planning Time,omitempty"`
		ExecutionTime *float64 `json:"Execution Time,omitempty"`
	}{Plan: r.node(r.rootType(), &r.Reduce, r.ExecutionTime), Split: r.Split(), Reason: r.Reason, Files: r.Files()}
	top.Plan.Plans = &steps
	if r.Analyzed {
		top.HotFiles = &r.HotFiles
		top.RowsGathered, top.PlanningTime, top.ExecutionTime = new(r.RowsGathered()), new(milliseconds(r.PlanningTime)), new(milliseconds(r.ExecutionTime))
	}
	return marshal([]any{top})
}

func marshal(document any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // It holds only strings and finite numbers.
	return bytes.TrimSpace(out.Bytes())
}
