package databases

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestParquetIsCutByValue(t *testing.T) {
	dir := t.TempDir()
	for file := range 3 {
		harness.WriteParquet(t, filepath.Join(dir, "whole", fmt.Sprint(file, ".parquet")),
			fmt.Sprintf("SELECT range AS id, CASE WHEN id %% 10 > 0 THEN id * id * id END AS skewed FROM range(%d, %d)", file*4000, file*4000+4000))
	}
	conn := harness.Start(t, dir, "--config", harness.Config(t, fmt.Sprintf(`tables = [
		{ name = "cut", path = %q, partition_on = "skewed", partitions = 5 }, { name = "wrong", path = %[1]q, partition_on = "nothing" }]`,
		filepath.Join(dir, "whole")))).Connect(t)
	conn.Must(t, "SET splitql.split = always")
	for _, query := range []string{
		"SELECT id FROM %s", "SELECT id %% 7, count(*), sum(skewed), count(DISTINCT id %% 100) FROM %s WHERE id > 100 GROUP BY 1",
		"SELECT count(*) FROM %s a JOIN whole b USING (id) WHERE a.skewed IS NULL", "SELECT sum(id) FROM %s WHERE id %% 2 = 3", "SELECT count(*), max(id) FROM %s",
	} {
		if diff := harness.Diff(conn.Query(t, harness.Text, fmt.Sprintf(query, "cut")), conn.Must(t, fmt.Sprintf(query, "whole")), false); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
	plan := conn.Must(t, "EXPLAIN ANALYZE SELECT sum(id) FROM cut WHERE id > 9000").String()
	if !strings.Contains(plan, "Fragments: 5") || !strings.Contains(plan, "2 pruned, 0 from statistics, 0 cached, 1 scanned") {
		t.Errorf("one file is not cut into five ranges:\n%s", plan)
	}
	expect(t, conn, "SELECT sum(id) FROM wrong", "42703")
}
