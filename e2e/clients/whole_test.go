package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

const systemRelations = `SELECT oid::regclass FROM pg_class
	WHERE relnamespace IN (11, 'information_schema'::regnamespace) AND relkind IN ('r', 'v') ORDER BY oid::regclass::text`

// emptyHere lists what has rows in a PostgreSQL with the same tables, and none in the proxy.
var emptyHere = strings.Fields(`
	pg_backend_memory_contexts pg_config pg_file_settings pg_hba_file_rules pg_shmem_allocations pg_stat_io pg_stat_slru pg_locks
	pg_init_privs pg_shdepend pg_shdescription pg_rules pg_trigger pg_stat_sys_indexes pg_statio_sys_indexes
	information_schema.applicable_roles information_schema.check_constraints information_schema.column_domain_usage
	information_schema.domain_constraints information_schema.role_routine_grants information_schema.role_udt_grants
	information_schema.role_usage_grants information_schema.routine_routine_usage information_schema.view_routine_usage`)

func TestEveryRelationOfPostgresIsThere(t *testing.T) {
	p := newPair(t)
	p.postgres.User = "postgres"
	proxy, postgres := p.proxy.Connect(t), p.postgres.Connect(t)
	same(t, proxy, postgres, systemRelations)
	// Types that values cannot have here are text. psql 15 needs the two columns that are left out.
	same(t, proxy, postgres, `SELECT table_schema, table_name, column_name, ordinal_position,
			CASE WHEN udt_name ~ '^(anyarray|pg_lsn|_?pg_(statistic|ndistinct|dependencies|mcv_list))$' THEN 'text' ELSE udt_name END
		FROM information_schema.columns WHERE table_schema IN ('pg_catalog', 'information_schema') AND column_name !~ 'iculocale'`)
	for _, relation := range postgres.Must(t, systemRelations).Rows {
		name := string(relation[0])
		if name == "pg_stat_statements" || name == "pg_stat_statements_info" {
			continue // This server has not loaded them.
		}
		sql := "SELECT FROM " + name + " LIMIT 1"
		want := len(postgres.Must(t, sql).Rows) > 0 && !slices.Contains(emptyHere, name)
		if got := len(proxy.Must(t, "TABLE "+name+" LIMIT 1").Rows) > 0; got != want {
			t.Errorf("%s has rows: %v", name, got)
		}
	}
	// OIDs from 12000 up differ between builds of PostgreSQL.
	for table := range strings.FieldsSeq(`pg_am pg_amop pg_amproc pg_auth_members pg_cast pg_conversion pg_opclass pg_operator pg_opfamily
		pg_tablespace pg_ts_config pg_ts_dict pg_ts_parser pg_ts_template`) {
		same(t, proxy, postgres, "SELECT * FROM "+table+" WHERE oid < 12000")
	}
	same(t, proxy, postgres, "TABLE pg_aggregate")
	same(t, proxy, postgres, "TABLE pg_range")
	same(t, proxy, postgres, "SELECT t::text FROM pg_type t WHERE oid < 12000")
	same(t, proxy, postgres, "SELECT oid, proname, prosupport, proargtypes, proargnames, procost, proparallel FROM pg_proc WHERE oid < 12000")
}

// Each line of tools.tsv is what a tool asks, a tab, and text that the answer must have.
func TestWhatToolsAsk(t *testing.T) {
	conn := harness.Start(t, filepath.Join("..", "testdata", "conformance", "lake")).Connect(t)
	cases, err := os.ReadFile("testdata/tools.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(cases)) {
		sql, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if got := conn.Must(t, sql).String(); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestColumnsComeInOrder(t *testing.T) {
	conn := newPair(t).proxy.Connect(t)
	const want = "bool;int2;float4;float8;bytes;day;clock;stamp;uuid;numbers;words"
	const joined = " FROM pg_type t JOIN pg_attribute ON atttypid = t.oid JOIN pg_class c ON c.oid = attrelid WHERE c.oid = 'kinds'::regclass AND attnum > 0"
	for _, sql := range []string{
		"SELECT attname" + joined,
		"SELECT string_agg(attname, ';')" + joined + " GROUP BY relname ORDER BY relname",
		"SELECT attname FROM (SELECT attname, (SELECT typname FROM pg_type WHERE oid = t.typelem)" + joined + ") a",
		"SELECT column_name FROM pg_type JOIN information_schema.columns ON udt_name = typname WHERE table_name = 'kinds'",
	} {
		expect(t, conn, sql, want)
	}
}

func TestStatisticsComeFromFooters(t *testing.T) {
	dir, config := writeLake(t)
	conn := harness.Start(t, "--config", harness.Config(t, config)).Connect(t)
	const sql = "SELECT attname, null_frac, avg_width, most_common_vals, histogram_bounds FROM pg_stats WHERE tablename = $1 ORDER BY 1"
	expect(t, conn, sql, `country|0.35|3||{DE,FR};id|0|4||{1,20};name|0|11||{"customer 1","customer 9"}`, "customers")
	expect(t, conn, sql, "country|0|3|{FR}|;label|0|6|{north}|;zone|0|4|{1}|", "regions")
	expect(t, conn, "SELECT attname, n_distinct BETWEEN 15 AND 20, n_distinct = -1 FROM pg_stats WHERE tablename = 'orders' AND attname ~ 'id$' ORDER BY 1",
		"customer_id|t|f;id|f|t")
	harness.WriteParquet(t, filepath.Join(dir, "customers", "more.parquet"), "SELECT if(i < 10, NULL, i + 100)::INTEGER AS id FROM range(20) t(i)")
	expect(t, conn, "SELECT null_frac, histogram_bounds FROM pg_stats WHERE tablename = 'customers' AND attname = 'id'", "0.25|{1,119}")
}

// A tool reads again what is younger than the transaction of its last look.
func TestTransactionIDsTellWhatHasChanged(t *testing.T) {
	dir, config := writeLake(t)
	conn := harness.Start(t, "--config", harness.Config(t, config)).Connect(t)
	const changed = "SELECT count(*) > 0 FROM pg_attribute WHERE attrelid = 'customers'::regclass AND age(xmin) <= age($1::varchar::xid)"
	conn.Must(t, "TABLE pg_namespace")
	looked := conn.Must(t, "SELECT txid_current() % 4294967296").String()
	expect(t, conn, changed, "f", looked)
	expect(t, conn, "SELECT count(*) FROM customers WHERE age(xmin) <= age($1::varchar::xid)", "20", looked)
	harness.WriteParquet(t, filepath.Join(dir, "customers", "more.parquet"), "SELECT 21 AS id, true AS added")
	expect(t, conn, changed, "t", looked)
}

func TestSessionsShareASnapshot(t *testing.T) {
	dir, config := writeLake(t)
	proxy := harness.Start(t, "--config", harness.Config(t, config)).Endpoint
	begin := func(endpoint harness.Endpoint) *harness.Conn {
		conn := endpoint.Connect(t)
		conn.Must(t, "BEGIN ISOLATION LEVEL REPEATABLE READ")
		return conn
	}
	leader, follower, stranger := begin(proxy), begin(proxy), proxy
	share := "SET TRANSACTION SNAPSHOT '" + leader.Must(t, "SELECT pg_export_snapshot()").String() + "'"
	leader.Must(t, "LOCK customers IN ACCESS SHARE MODE")
	harness.WriteParquet(t, filepath.Join(dir, "customers", "more.parquet"), "SELECT 21 AS id")
	follower.Must(t, share)
	expect(t, follower, "SELECT count(*) FROM customers", "20")
	expect(t, follower, share, "25001")
	expect(t, begin(proxy), "SELECT count(*) FROM customers", "21")
	stranger.User = "stranger"
	expect(t, begin(stranger), share, "42704")
	leader.Must(t, "COMMIT")
	expect(t, begin(proxy), share, "42704")
}

func TestADumpRestoresIntoPostgres(t *testing.T) {
	p := newPair(t)
	dump, restore := harness.PostgresProgram(t, "pg_dump"), harness.PostgresProgram(t, "pg_restore")
	contents := func(server harness.Endpoint) string {
		return run(t, server, dump, "--no-owner", "--no-acl", "--exclude-schema=splitql", "--restrict-key=key", "--schema-only") +
			run(t, server, harness.PostgresProgram(t, "psql"), "-X", "-c", `TABLE "Odd Name"`, "-c", "TABLE kinds", "-c", "TABLE sales.regions",
				"-c", "SELECT sum(hashtext(o::text)), (SELECT count(*) FROM big_orders) FROM orders o JOIN customers c ON c.id = customer_id")
	}
	original := p.postgres
	original.User = "postgres"
	original.Connect(t).Must(t, "COMMENT ON SCHEMA public IS 'standard public schema'")
	original.Connect(t).Must(t, "DROP EXTENSION pg_stat_statements")
	original.Connect(t).Must(t, "ALTER SCHEMA public OWNER TO pg_database_owner")

	script, fromScript := filepath.Join(t.TempDir(), "dump.sql"), harness.Postgres(t)
	run(t, p.proxy, tool(t, "clients/bin/pg_dump"), "--verbose", "--extra-float-digits=2", "--file", script)
	run(t, fromScript, tool(t, "clients/bin/psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", script)
	sameLines(t, contents(fromScript), contents(original))

	folder, fromFolder := filepath.Join(t.TempDir(), "dump"), harness.Postgres(t)
	run(t, p.proxy, dump, "--verbose", "--format=directory", "--jobs=2", "--file", folder)
	run(t, fromFolder, restore, "--verbose", "--exit-on-error", "--dbname", fromFolder.Database, folder)
	sameLines(t, contents(fromFolder), contents(original))
}

func TestPostgresReadsThroughItsForeignDataWrapper(t *testing.T) {
	p := newPair(t)
	attach := func(server harness.Endpoint) *harness.Conn {
		conn := harness.Postgres(t).Connect(t)
		host, port, _ := strings.Cut(server.Addr, ":")
		for _, sql := range []string{
			"CREATE EXTENSION postgres_fdw",
			"CREATE SERVER lake FOREIGN DATA WRAPPER postgres_fdw OPTIONS (use_remote_estimate 'true', host '" + host + "', port '" + port + "', dbname '" + server.Database + "')",
			"CREATE USER MAPPING FOR postgres SERVER lake OPTIONS (user 'reader')",
			"IMPORT FOREIGN SCHEMA public FROM SERVER lake INTO public", "ANALYZE orders",
			"CREATE TABLE wanted AS SELECT 7::bigint AS id", "ANALYZE wanted",
		} {
			conn.Must(t, sql)
		}
		return conn
	}
	proxy, postgres := attach(p.proxy), attach(p.postgres)
	const totals = "SELECT name, sum(total) FROM orders o JOIN customers c ON c.id = customer_id WHERE o.id < 100 GROUP BY 1"
	for _, sql := range []string{
		"SELECT table_name, column_name, udt_name, numeric_precision, is_nullable FROM information_schema.columns WHERE table_schema = 'public'",
		"SELECT reltuples FROM pg_class WHERE relname = 'orders'", "TABLE kinds", `TABLE "Odd Name"`, totals,
		"SELECT * FROM big_orders ORDER BY total DESC LIMIT 3", "SELECT note FROM wanted JOIN orders USING (id)",
	} {
		same(t, proxy, postgres, sql)
	}
	expect(t, proxy, "EXPLAIN (COSTS OFF) SELECT count(*) FROM orders", "Foreign Scan;  Relations: Aggregate on (orders)")
	if plan := proxy.Must(t, "EXPLAIN TABLE customers").String(); !strings.Contains(plan, "rows=20 ") {
		t.Errorf("the estimate is not the proxy's: %s", plan)
	}
}
