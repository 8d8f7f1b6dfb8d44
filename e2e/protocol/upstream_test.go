package protocol

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/e2e/harness"
)

var upstreamSchema = []string{
	`CREATE TYPE mood AS ENUM ('sad', 'glad')`,
	`CREATE TABLE owners (id int PRIMARY KEY, name varchar(20), budget numeric(8,2), tags text[], born date, mood mood)`,
	`INSERT INTO owners VALUES (1, 'Ann', 10.50, '{a,NULL}', '1990-01-02', 'glad'), (2, 'Ben', NULL, NULL, NULL, 'sad'), (3, 'Nö', -0.01, '{}', 'infinity', NULL)`,
	`CREATE SCHEMA elsewhere`, `CREATE TABLE elsewhere.numbers AS SELECT 'upstream' AS n`,
}

func extended(sql string, params ...string) script {
	return script{msgParse("", sql), msgBind("", "", params...), msgDescribe('P', ""), msgExecute("", 0)}
}

var relayScripts = map[string]script{
	"a pipeline over both sides is one transaction": slices.Concat(
		script{msgQuery("CREATE TEMP TABLE t (id int)")},
		extended("INSERT INTO t VALUES ($1)", "1"), extended("SELECT count(*) FROM items"), extended("TABLE t"), script{msgSync},
		extended("INSERT INTO t VALUES (2)"), extended("SELECT 1 / (n - 1) FROM numbers"), extended("INSERT INTO t VALUES (3)"), script{msgSync},
		extended("INSERT INTO t VALUES ('x')"), extended("SELECT count(*) FROM items"), script{msgParse("late", "TABLE t"), msgSync},
		extended("INSERT INTO t SELECT n FROM numbers WHERE n = $1 RETURNING id", "4"), script{msgParse("late", "TABLE t"), msgBind("", "late"), msgExecute("", 0), msgSync},
	),
	"a bare parameter takes the type of its column": slices.Concat(
		script{msgQuery("CREATE TEMP TABLE t (day date, n int2, note text)")},
		script{msgParse("", "INSERT INTO t (n, day) SELECT $2, $1 FROM numbers WHERE n < $3"), msgDescribe('S', ""), msgBind("", "", "2024-02-29", "7", "3"), msgExecute("", 0)},
		script{msgSync, msgQuery("TABLE t")},
	),
	"the unnamed portal lets go of its table": slices.Concat(
		script{msgQuery("CREATE TEMP TABLE t (id int)")}, extended("TABLE t"), extended("DISCARD TEMP"), script{msgSync},
	),
	"the unnamed statement outlasts transactions": {
		msgParse("begin", "BEGIN"), msgParse("end", "COMMIT"), msgParse("", "SELECT count(*) FROM owners"), msgSync,
		msgBind("", "begin"), msgExecute("", 0), msgBind("", ""), msgExecute("", 0), msgBind("", "end"), msgExecute("", 0), msgSync,
		msgDescribe('S', ""), msgBind("", ""), msgExecute("", 0), msgSync,
	},
	"copy in": slices.Concat(
		script{msgQuery("CREATE TEMP TABLE t (id int)"), msgQuery("COPY t FROM STDIN"), &pgproto3.CopyData{Data: []byte("1\n2\n")}, &pgproto3.CopyDone{}},
		script{msgQuery("COPY t FROM STDIN"), &pgproto3.CopyData{Data: []byte("3\n")}, &pgproto3.CopyFail{Message: "no"}},
		script{msgQuery("COPY t FROM STDIN"), &pgproto3.CopyData{Data: []byte("x\n")}},
		slices.Repeat(script{&pgproto3.CopyData{Data: []byte(strings.Repeat("4\n", 5000))}}, 100), script{&pgproto3.CopyDone{}},
		extended("COPY t FROM STDIN"), script{msgSync, &pgproto3.CopyData{Data: []byte("5\n")}, &pgproto3.CopyDone{}, msgSync, msgQuery("TABLE t")},
	),
	"a pipeline larger than any buffer": append(slices.Repeat(extended("SELECT repeat($1, 20) FROM owners", strings.Repeat("x", 3000)), 200), msgSync),
}

// The proxy with a lake and an upstream must pass for one PostgreSQL that has all of the tables.
func TestUpstreamRepliesMatchPostgres(t *testing.T) {
	whole, behind, dir := harness.Postgres(t), harness.Postgres(t), protocolLake(t)
	whole.Connect(t).LoadLake(t, dir)
	for _, sql := range upstreamSchema {
		whole.Connect(t).Must(t, sql)
		behind.Connect(t).Must(t, sql)
	}
	common := sqlScripts(t)
	maps.Copy(common, messageScripts)
	all := scriptsIn(t, "../testdata/upstream")
	maps.Copy(all, relayScripts)
	maps.Copy(all, common)
	for mode, c := range map[string]struct {
		args    []string
		scripts map[string]script
	}{"lake": {[]string{"--upstream", behind.URL(), dir}, all}, "no lake": {[]string{"--upstream", whole.URL()}, common}} {
		proxy := harness.Start(t, c.args...)
		for name, messages := range c.scripts {
			t.Run(mode+"/"+name, func(t *testing.T) { sameReplies(t, proxy.Endpoint, whole, messages) })
		}
	}
}
