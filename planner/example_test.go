package planner_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"splitql-proxy/catalog/manifest"
	"splitql-proxy/planner"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/tree"
)

// The planner needs only a description of the tables. The caller says how each is read.
func ExampleSplit() {
	tables, err := manifest.Read(strings.NewReader(`{"tables": [{"name": "sales",
		"columns": [{"name": "shop", "type": "text"}, {"name": "units", "type": "integer"}],
		"files": [{"path": "1.parquet", "rows": 500}, {"path": "2.parquet", "rows": 700}]}]}`), planner.TypeOf)
	if err != nil {
		log.Fatal(err)
	}
	sales, _ := tables.Snapshot(context.Background(), "public", "sales")
	plan, err := planner.Split("SELECT shop, max(units) FROM sales GROUP BY shop", planner.NewSession(time.Now()), sales)
	if err != nil {
		log.Fatal(err)
	}
	stage := plan.Steps[0]
	for _, piece := range sales.Pieces {
		fmt.Println(print.Query(stage.Rel, print.Sources{Scan: func(*tree.Scan) string { return "FROM '" + piece.Path + "'" }}))
	}
	fmt.Println(print.Query(plan.Root, print.Sources{Computed: map[*tree.Shared]string{stage: "partials"}}))
	// Output:
	// SELECT v1, max(v2) AS v4 FROM (FROM '1.parquet') AS t3(v1, v2) GROUP BY 1
	// SELECT v1, max(v2) AS v4 FROM (FROM '2.parquet') AS t3(v1, v2) GROUP BY 1
	// SELECT v2, v6 AS v8 FROM (SELECT v2, max(v4) AS v6 FROM partials AS t5(v2, v4) GROUP BY 1) AS t7
}
