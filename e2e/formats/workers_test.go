package formats

import (
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestAWorkerReadsOnlyWhatItsOwnCatalogNames(t *testing.T) {
	t.Setenv("SPLITQL_WORKER_TOKEN", strings.Repeat("token", 8))
	inEachPlace(t, func(p *place) {
		own, other := newDuckLake(p, "sqlite"), newDuckLake(p, "sqlite")
		own.commit(own.addRange(1, 1, 3))
		other.commit(other.addRange(2, 11, 13))
		worker := harness.StartWorker(p, "--config", harness.Config(p, own.config()))
		conn := harness.Start(p, "--config", harness.Config(p, other.config()), "--workers", "http://"+worker.Addr).Connect(p)
		expectPlan(p, conn, allIDs, `"Workers": ["local"]`)
	})
}

func TestAWorkerSeesNewPartitionValuesOfTheSameFile(t *testing.T) {
	d := &deltaTable{place: localPlace(t), name: "t"}
	file := func(region string) string {
		return d.file("0.parquet", "SELECT 1::BIGINT AS id", `"region": "`+region+`"`, "")
	}
	d.commit(deltaProtocol(""), deltaMetadata("", `"region"`, deltaField(1, "region", `"string"`), deltaField(2, "id", `"long"`)), add(file("a")))
	conn := serveWithWorker(t, d.storage, d.root)
	const sql = "SELECT max(region || id) FROM t"
	expectOnWorker(t, conn, sql, "a1")
	d.commit(add(file("b")))
	expectOnWorker(t, conn, sql, "b1")
}
