package executor

import (
	"slices"
	"strings"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// outline prints a relation for people: with the names of tables and steps in place of files and rows.
func (r *run) outline(rel tree.Rel) string {
	steps := map[*tree.Shared]string{}
	for i, report := range r.report.Steps {
		steps[r.plan.Steps[i]] = report.Name
	}
	return print.Query(rel, print.Sources{Computed: steps, Scan: func(scan *tree.Scan) string {
		names := tree.Each(scan.Indexes, func(i int) string { return vector.QuoteName(scan.Table.Columns[i].Name) })
		if len(names) == 0 {
			names = []string{"true"}
		}
		return "SELECT " + strings.Join(names, ", ") + " FROM " + vector.QuoteName(scan.Table.Schema) + "." + vector.QuoteName(scan.Table.Name)
	}})
}

func (s *stageRun) describe() {
	s.report.Outline = s.outline(split.Fragment(s.rel, split.Variant{Where: s.driver.Where}))
	for i, piece := range s.snap.Pieces {
		if _, kept := slices.BinarySearchFunc(s.missing, i, func(c candidate, i int) int { return c.index - i }); !kept {
			s.report.Pruned = append(s.report.Pruned, piece)
		}
	}
}
