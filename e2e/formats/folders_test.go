package formats

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

const allTables = `SELECT string_agg(table_schema || '.' || table_name, ' ' ORDER BY table_schema, table_name) FROM information_schema.tables
	WHERE table_schema NOT IN ('pg_catalog', 'information_schema', 'splitql')`

func TestSubFoldersAreSchemasIfTheirRowsDiffer(t *testing.T) {
	inEachPlace(t, func(p *place) {
		const order, customer = "SELECT 1 AS id, 2 AS customer_id, 5 AS total", "SELECT 2 AS id, 'Ann' AS name"
		for name, rows := range map[string]string{
			"sales/orders/day=1/0.parquet": order, "sales/customers/0.parquet": customer,
			"regions/eu/0.parquet": order, "regions/us/0.parquet": order + ", 1 AS tax",
			"deep/shop/orders/0.parquet": order, "deep/shop/customers.parquet": customer,
			"dated/2024/0.parquet": order, "dated/2025/0.parquet": customer,
			"grown/before.parquet": "SELECT 1 AS id, 2 AS old", "grown/after.parquet": "SELECT 1 AS id, 2 AS new",
		} {
			p.parquet(name, rows, "")
		}
		p.put("sales/refunds_1.csv", []byte("order_id\n1\n"))
		p.put("sales/refunds_2.csv", []byte("order_id\n2\n"))
		d := &deltaTable{place: p, name: "sales/logged"}
		d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "id", `"long"`)), add(d.file("0.parquet", "SELECT 7::BIGINT AS id", "", "")))
		conn := serve(p, p.storage, p.root)
		expect(p, conn, allTables, "deep.shop_customers deep.shop_orders public.dated public.grown public.regions "+
			"sales.customers sales.logged sales.orders sales.refunds sales.refunds_1 sales.refunds_2")
		expect(p, conn, "SELECT name, total, day FROM sales.orders o JOIN sales.customers c ON c.id = customer_id", "Ann|5|1")
		expect(p, conn, "SELECT sum(total), (SELECT sum(order_id) FROM sales.refunds), (TABLE sales.logged) FROM regions", "10|3|7")
		expect(p, conn, "TABLE sales", "ERROR 42P01")

		p.parquet("regions/staff/0.parquet", customer, "")
		expect(p, conn, "SELECT name FROM regions.staff", "Ann")
		expect(p, conn, "TABLE regions", "ERROR 42P01")
	})
}

func TestDifferentKindsOfRowsAreNotMerged(t *testing.T) {
	inEachPlace(t, func(p *place) {
		const order, customer = "SELECT 1 AS id, 2 AS customer_id, 5 AS total", "SELECT 2 AS id, 'Ann' AS name"
		for name, rows := range map[string]string{
			"export/2024-01/orders.parquet": order, "export/2024-01/customers.parquet": customer,
			"daily/day=1/orders/0.parquet": order, "daily/day=1/customers/0.parquet": customer,
			"flat/orders.parquet": order, "flat/customers.parquet": customer,
			"grown/2024/eu.parquet": order, "grown/2025/us.parquet": order + ", 1 AS tax",
			"trips/yellow_1.parquet": order, "trips/yellow_2.parquet": order,
		} {
			p.parquet(name, rows, "")
		}
		for name, content := range map[string]string{
			"hr/departments.csv": "id,name\n1,a\n", "hr/employees.csv": "id,name,salary\n1,b,7\n",
			"book/sheet1.csv": "a,b\n1,2\n", "book/sheet2.csv": "c,d\n1,2\n",
			"shop/data.csv": "a,b\n1,2\n", "shop/orders.csv": "c,d\n1,2\n",
			"users_1.csv": "id,name\n1,a\n", "users_2.csv": "id,name,email\n2,b,c\n",
			"sheets/1.csv": "a,b\n1,2\n", "sheets/2.csv": "c,d\n1,2\n",
			"trips/zones.csv": "zone\n4\n",
		} {
			p.put(name, []byte(content))
		}
		conn := serve(p, p.configured(map[string]string{"merged": "export"}), p.root, p.root+"/export/*/orders.parquet")
		for _, table := range []string{"export", "daily", "book", "shop", "sheets"} {
			expect(p, conn, "TABLE "+table, "ERROR would mix different kinds of rows")
		}
		expect(p, conn, "SELECT count(*), (SELECT sum(total) FROM orders) FROM merged", "2|5")
		expect(p, conn, "SELECT name, (SELECT sum(salary) FROM hr.employees) FROM flat.customers", "Ann|7")
		expect(p, conn, "SELECT sum(total), (SELECT sum(id) FROM users) FROM grown", "10|3")
		expect(p, conn, "SELECT sum(total), (TABLE trips.zones) FROM trips", "10|4")
		expect(p, conn, "TABLE flat", "ERROR 42P01")
	})
}

func TestNumberedFilesAreAlsoOneTable(t *testing.T) {
	inEachPlace(t, func(p *place) {
		for _, name := range []string{"trips_2024-01", "trips_2024-02", "trips_old", "ec2_1", "2024-01-01", "k=1/0"} {
			p.parquet(name+".parquet", "SELECT 1 AS n", "")
		}
		p.parquet("table1.parquet", "SELECT 1 AS a", "")
		p.parquet("table2.parquet", "SELECT 1 AS b", "")
		p.put("Jan sales.csv", []byte("n\n1\n"))
		p.put("Feb sales.csv.gz", gzipped(p, "n\n2\n"))
		p.put("trips_old.csv", []byte("n\n5\n"))
		conn := serve(p, p.storage, p.root)
		expect(p, conn, `SELECT sum(n), (TABLE "trips_2024-02"), (TABLE trips_old), (SELECT sum(n) FROM sales) FROM trips`, "2|1|1|3")
		expect(p, conn, `SELECT sum(n), max(k) FROM "`+filepath.Base(p.root)+`"`, "2|1")
		expect(p, conn, "TABLE ec2", "ERROR 42P01")
		expect(p, conn, `TABLE "table"`, "ERROR 42P01")
		p.parquet("trips_2024-03.parquet", "SELECT 10 AS n", "")
		expect(p, conn, "SELECT sum(n) FROM trips", "12")
	})
}

func TestFilesAndGlobsAsArguments(t *testing.T) {
	inEachPlace(t, func(p *place) {
		for _, name := range []string{"m/fares_1", "m/fares_2", "m/fares_3", "trips/y=1/a", "trips/y=2/b", "g/log_1", "g/log_2"} {
			p.parquet(name+".parquet", "SELECT 1 AS n", "")
		}
		p.put("m/people.csv", []byte("name\nAnn\n"))
		conn := serveWithWorker(p, p.storage, p.root+"/m/fares_1.parquet", p.root+"/m/fares_2.parquet", p.root+"/m/people.csv", p.root+"/trips/*/*.parquet", p.root+"/g/log_*.parquet")
		expect(p, conn, allTables, "public.fares public.fares_1 public.fares_2 public.log public.people public.trips")
		expectOnWorker(p, conn, "SELECT sum(n), (SELECT sum(y) FROM trips), (TABLE people) FROM fares", "2|3|Ann")
		p.parquet("g/log_3.parquet", "SELECT 1 AS n", "")
		expect(p, conn, "SELECT sum(n) FROM log", "3")
	})
	p := localPlace(t)
	p.put("orders.csv", []byte("id,total\n1,2\n"))
	p.put("people.csv", []byte("name\nAnn\n"))
	expect(t, serve(t, p.storage, p.root+"/*.csv"), allTables, "public.orders public.people")
}

func TestFilesOnTheWeb(t *testing.T) {
	p := localPlace(t)
	p.parquet("ranged.parquet", "FROM range(100000) t(n)", "")
	p.parquet("whole.parquet", "FROM range(100000) t(n)", "")
	p.put("my rates.csv", []byte("Rates\n\nk,n\na,1\n"))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := filepath.Join(p.root, filepath.Base(r.URL.Path))
		switch {
		case r.URL.Path == "/moved.parquet":
			http.Redirect(w, r, "/ranged.parquet?key=hush", http.StatusFound)
		case r.URL.Query().Get("key") != "hush":
			w.WriteHeader(http.StatusForbidden)
		case strings.HasPrefix(r.URL.Path, "/plain/"): // It has no ranges, length or version.
			content, _ := os.ReadFile(name)
			_, _ = w.Write(content)
		default:
			http.ServeFile(w, r, name)
		}
	}))
	t.Cleanup(server.Close)
	p.put("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	t.Setenv("SSL_CERT_FILE", p.root+"/ca.pem")
	d := &deltaTable{place: p, name: "lake/prying"}
	d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "n", `"long"`)), add(`"path": "`+server.URL+`/other.parquet", "partitionValues": {}, "size": 100`))

	at := func(path string) string { return server.URL + path + "?key=hush" }
	conn := serve(t, p.storage+"[[tables]]\nname = 'named'\npath = '"+at("/my%20rates.csv")+"'", at("/ranged.parquet"), at("/plain/whole.parquet"),
		at("/plain/my%20rates.csv"), at("/lost.parquet"), server.URL+"/moved.parquet", server.URL+"/locked.csv", p.root+"/lake")
	for _, table := range []string{"ranged", "whole", "moved"} {
		expect(t, conn, "SELECT sum(n) FROM "+table, "4999950000")
	}
	expect(t, conn, "SELECT n, _file FROM named", "1|"+server.URL+"/my rates.csv")
	p.put("my rates.csv", []byte("k,n\na,2\n"))
	expect(t, conn, `SELECT sum(n) FROM "my rates"`, "2")
	expect(t, conn, "TABLE lost", "ERROR 404")
	expect(t, conn, "TABLE locked", "ERROR 403")
	expect(t, conn, "TABLE prying", "ERROR the URL scheme https://")
}

func TestTheLogListsTablesAndOmissions(t *testing.T) {
	p := localPlace(t)
	p.parquet("users.parquet", "FROM range(3) t(n)", "")
	p.parquet("events/0.parquet", "SELECT 1 AS n", "")
	for name, content := range map[string]string{
		"users.csv": "n\n1\n", "events/extra.csv": "n\n1\n", "report.xlsx": "PK", "photos/a.jpg": "x", "torn.csv": "a,b\n1,2\n3\n", "doc.json": "{\n\"a\": 1\n}",
	} {
		p.put(name, []byte(content))
	}
	server := harness.Start(t, p.root)
	for _, line := range []string{
		"table=public.users columns=1 rows=3 files=1", "table=public.torn error=\"could not read line 3", `users.csv reason="its name is that of`,
		`extra.csv reason="it is empty, still being written, or of another format`, `report.xlsx reason="it is not named as`,
		`photos reason="it holds no file`, `doc.json reason="it is neither`,
	} {
		harness.Eventually(t, "the log has "+line, func() bool { return strings.Contains(server.Log(), line) })
	}
}
