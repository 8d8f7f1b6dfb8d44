package split

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// copied makes a stage of a scan alone, so that its files need never be there all at once. The
// conjuncts that depend on anything but its rows stay outside.
func (s *splitter) copied(scan *tree.Scan) tree.Rel {
	driver := *scan
	var outside []tree.Expr
	driver.Where, outside = tree.Partition(scan.Where, func(e tree.Expr) bool {
		return !tree.HasSubquery(e) && !slices.ContainsFunc(tree.Uses(e), func(c *tree.Column) bool { return !slices.Contains(scan.Columns, c) })
	})
	driver.Driver = true
	stage := &Stage{Kind: Rows, Rules: []string{string(Rows)}, Shared: &tree.Shared{Rel: &driver, Step: true}}
	s.stages[stage.Shared] = stage
	return mapSubqueries(tree.Where(tree.ReadAs(stage.Shared, scan.Columns), outside), s.subquery)
}
