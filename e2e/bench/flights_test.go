package bench

import (
	"fmt"
	"os"
	"path/filepath"

	"splitql-proxy/planner/tree"
)

// histogram is one chart over the flights, whose values a user can brush a range of.
type histogram struct{ name, value, bin string }

var histograms = []histogram{
	{"delay", "delay", "floor(delay / 10.0) * 10"},
	{"hour", "extract(hour FROM date)", "extract(hour FROM date)"},
	{"distance", "distance", "floor(distance / 100.0) * 100"},
}

// brushes holds the range that is chosen in some of the histograms, by their names.
type brushes map[string][2]int

// charts filters each histogram by the others' ranges. One that no range filters has not changed, and is not asked for.
func (b brushes) charts() (queries []query) {
	for _, chart := range histograms {
		where := ""
		for _, other := range histograms {
			if chosen, is := b[other.name]; is && other != chart {
				where += fmt.Sprintf(" AND %s BETWEEN %d AND %d", other.value, chosen[0], chosen[1])
			}
		}
		if where != "" || len(b) == 0 {
			sql := fmt.Sprintf("SELECT %s, count(*) FROM flights WHERE true%s GROUP BY 1 ORDER BY 1", chart.bin, where)
			queries = append(queries, query{name: chart.name, sql: sql})
		}
	}
	return queries
}

// flightsSuite cross-filters three histograms of one file: flights-3m.parquet of vega-datasets.
func flightsSuite(r *run) {
	dir := r.generate("flights", func(dir string) error {
		content, err := os.ReadFile(r.flights)
		if err != nil {
			return fmt.Errorf("-flights must name a copy of flights-3m.parquet: %w", err)
		}
		r.must(os.Mkdir(dir, 0o755))
		return os.WriteFile(filepath.Join(dir, "flights.parquet"), content, 0o644)
	})
	first := []brushes{
		{}, {"delay": {0, 60}}, {"delay": {30, 120}}, {"distance": {200, 900}}, {"distance": {1000, 2500}}, {"hour": {6, 11}}, {"hour": {17, 22}},
	}
	later := []brushes{
		{"delay": {-20, 15}}, {"distance": {450, 1320}}, {"hour": {9, 15}}, {"delay": {75, 300}}, {"distance": {90, 610}, "hour": {5, 8}},
		{"delay": {10, 45}, "hour": {12, 20}},
	}
	r.timeClicks(clicking{
		title: "Cross-filtered histograms of flights", dir: dir, lake: dir, storage: fmt.Sprintf("[storage]\ncache_dir = %q", r.TempDir()),
		first: tree.Each(first, brushes.charts), later: tree.Each(later, brushes.charts), afterRestart: brushes{"distance": {700, 1800}}.charts(),
	})
}
