package formats

import (
	"fmt"
	"testing"
)

func TestFileColumn(t *testing.T) {
	inEachPlace(t, func(p *place) {
		d := &deltaTable{place: p, name: "logged"}
		d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "id", `"long"`)))
		for i := range 3 {
			rows := fmt.Sprintf("SELECT %d + i AS id FROM range(2) t(i)", 10*i)
			p.parquet(fmt.Sprintf("loose/it's %d.parquet", i), rows, "")
			d.commit(add(d.file(fmt.Sprintf("%d.parquet", i), rows, "", "")))
		}
		p.parquet("own.parquet", "SELECT 'mine' AS _file", "")
		conn := serveWithWorker(p, p.storage, p.root)
		for _, table := range []string{"loose", "logged"} {
			expect(p, conn, "SELECT *, t FROM "+table+" t(n) WHERE n = 0", "0|(0)")
			expect(p, conn, "SELECT count(*) FROM information_schema.columns WHERE table_name = '"+table+"'", "1")
			expect(p, conn, "SELECT right(_file, 9), sum(id) FROM "+table+" GROUP BY _file ORDER BY 1", "0.parquet|1;1.parquet|21;2.parquet|41")
			expectOnWorker(p, conn, "SELECT max(right(_file, 9) || id) FROM "+table, "2.parquet21")
			const pruned = "SELECT sum(id) FROM %s WHERE _file LIKE '%%1.parquet'"
			expect(p, conn, fmt.Sprintf(pruned, table), "21")
			expectPlan(p, conn, fmt.Sprintf(pruned, table), `"Pruned": 2`)
		}
		expect(p, conn, "SELECT min(_file), count(DISTINCT _file) FROM loose", p.root+"/loose/it's 0.parquet|3")
		expect(p, conn, "SELECT count(*), count(b._file) FROM loose a NATURAL LEFT JOIN logged b", "6|6")
		expect(p, conn, "SELECT count(_file) FROM (VALUES (1), (5)) v(id) LEFT JOIN loose USING (id)", "1")
		expect(p, conn, "SELECT _file FROM loose, logged", "ERROR 42702")
		expect(p, conn, "SELECT _file FROM (TABLE loose) s", "ERROR 42703")
		expect(p, conn, "TABLE own", "mine")
	})
}
