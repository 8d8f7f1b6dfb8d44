package executor

import (
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// outline describes a relation for people: with the names of tables and steps in place of files and rows.
func (r *run) outline(rel tree.Rel, report *explain.Step) {
	steps := map[*tree.Shared]string{}
	for i, step := range r.report.Steps {
		steps[r.plan.Steps[i]] = step.Name
	}
	for _, read := range tree.Find[*tree.Read](rel) {
		if name := steps[read.Source]; name != "" && !slices.Contains(report.Reads, name) {
			report.Reads = append(report.Reads, name)
		}
	}
	report.Outline = print.Query(rel, print.Sources{Computed: steps, Scan: func(scan *tree.Scan) string {
		names := tree.Each(scan.Indexes, func(i int) string { return vector.QuoteName(scan.Table.Columns[i].Name) })
		if len(names) == 0 {
			names = []string{"true"}
		}
		return "SELECT " + strings.Join(names, ", ") + " FROM " + vector.QuoteName(scan.Table.Schema) + "." + vector.QuoteName(scan.Table.Name)
	}})
}

func (s *stageRun) describe() {
	s.outline(split.Fragment(s.rel, split.Variant{Where: s.driver.Where}), s.report)
	if s.report.SQL = "FROM " + s.report.GatherName(); s.stage.Kind != split.Rows {
		s.report.SQL = gather.MergeSQL(s.stage, s.report.GatherName(), false)
	}
}

// describeWhole adds what concerns no single step.
func (r *run) describeWhole() {
	for _, setting := range engine.Semantics {
		r.report.Settings = append(r.report.Settings, "SET "+setting)
	}
	read := map[string]bool{}
	for _, p := range r.reader.Cold {
		for _, piece := range p.Pieces {
			read[piece.Path] = true
		}
	}
	for _, snapshot := range r.tables.of {
		unread, _ := tree.Partition(snapshot.Pieces, func(piece *catalog.Piece) bool { return !read[piece.Path] })
		r.report.Pruned = append(r.report.Pruned, unread...)
	}
	slices.SortFunc(r.report.Pruned, func(a, b *catalog.Piece) int { return strings.Compare(a.Path, b.Path) })
}
