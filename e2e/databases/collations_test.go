package databases

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/vector"
)

var (
	latinWords = []string{"ann", "Ann", "ANN", "ann ", "änn", "Änn", "bob", "Bob", "Zoe", "a_n", "a-n", "a n", "a%", "", " ", "straße", "strasse", "strase", "Ørn", "orn", "æ", "ae", "9", "10"}
	otherWords = []string{"Привет", "привет", "日本", "ａnn", "😀", "😁", "ά", "Α"}
)

// wordsSetup makes a table of words under a collation.
func wordsSetup(table, columnType string, words ...string) []string {
	rows := []string{"(-1, NULL)"}
	for id, word := range words {
		rows = append(rows, fmt.Sprintf("(%d, %s)", id, vector.Quote(word)))
	}
	return []string{fmt.Sprintf("CREATE TABLE %s (id int, word %s)", table, columnType), "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")}
}

// wordQueries mean the same in every database, and give one number in each row. Under CASE a condition is not sent.
var wordQueries = []string{
	"SELECT id FROM @ WHERE word = 'ann' ORDER BY id",
	"SELECT id FROM @ WHERE 'ÄNN' <> word ORDER BY id",
	"SELECT id FROM @ WHERE word IN ('ANN', 'straße', '') ORDER BY id",
	"SELECT id FROM @ WHERE word NOT IN ('ANN', 'orn') ORDER BY id",
	"SELECT id FROM @ WHERE CASE WHEN word = 'ann' OR word IN ('AE', '') THEN id END >= 0 ORDER BY id",
	"SELECT id FROM @ WHERE word > 'ann' AND word <= 'STRASSE' ORDER BY id",
	"SELECT id FROM @ WHERE word IS NOT NULL ORDER BY word, id",
	"SELECT min(id) * 100 + count(*) FROM @ GROUP BY word ORDER BY 1",
	"SELECT sum(id * 2) FROM @ GROUP BY word ORDER BY 1",
	"SELECT count(DISTINCT word) FROM @",
	"SELECT count(*) FROM (SELECT word FROM @ UNION SELECT word FROM @) u",
	"SELECT count(*) FROM @ a JOIN @ b ON a.word = b.word",
	"SELECT count(*) FROM @ WHERE word IN (SELECT word FROM @ WHERE id < 2)",
	"SELECT count(*) OVER (PARTITION BY word) FROM @ ORDER BY id",
	"SELECT count(*) FROM @ WHERE word = (SELECT max(word) FROM @)",
}

// expectOwnAnswers holds the proxy to what a database says of its own table.
func expectOwnAnswers(t *testing.T, conn *harness.Conn, db *sql.DB, table string, further ...string) {
	t.Helper()
	for _, query := range append(further, wordQueries...) {
		query = strings.ReplaceAll(query, "@", table)
		rows, err := db.QueryContext(t.Context(), query)
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		for rows.Next() {
			want = append(want, "")
			if err := rows.Scan(&want[len(want)-1]); err != nil {
				t.Fatal(err)
			}
		}
		if err := rows.Err(); err != nil {
			t.Fatal(err)
		}
		expect(t, conn, query, strings.Join(want, ";"))
	}
	for query, want := range map[string]string{
		"SELECT id FROM @ WHERE word = 'ann'":                 "WHERE `word` = 'ann'",
		"SELECT id FROM @ WHERE word IN ('a', 'b')":           "WHERE `word` IN ('a', 'b')",
		"SELECT id FROM @ WHERE word = ANY ('{a,b}'::text[])": "WHERE `word` IN ('a', 'b')",
		"SELECT word, count(*) FROM @ GROUP BY 1":             "GROUP BY 1",
	} {
		if sent := remoteSQL(t, conn, strings.ReplaceAll(query, "@", table)); !strings.HasSuffix(sent[0], want) {
			t.Errorf("%s is sent as %s", query, sent)
		}
	}
	expect(t, conn, "SELECT id, upper(word) FROM "+table+` WHERE word = 'ann' COLLATE "C" AND word ILIKE 'A%' AND word ~ '^a'`, "0|ANN",
		"SELECT count(*) FROM "+table+` WHERE word COLLATE "C" IN ('ANN', 'x')`, "1")
}

const wordsLike = "SELECT id FROM @ WHERE word LIKE 'A_n' OR word LIKE '%OE' ORDER BY id"

func testMySQLCollations(t *testing.T, url string, db *sql.DB, byCodePoint string) {
	all := append(latinWords, otherWords...)
	fill(t, db, wordsSetup("usual", "varchar(9) CHARACTER SET utf8mb4", all...)...)
	fill(t, db, wordsSetup("general", "varchar(9) COLLATE utf8mb4_general_ci", all...)...)
	fill(t, db, wordsSetup("uca", "text COLLATE utf8mb4_unicode_ci", all...)...)
	fill(t, db, wordsSetup("padded", "varchar(9) COLLATE utf8mb4_bin", all...)...)
	fill(t, db, wordsSetup("latin", "varchar(9) CHARACTER SET latin1", latinWords...)...)
	fill(t, db, wordsSetup("czech", "varchar(9) COLLATE utf8mb4_czech_ci", latinWords...)...)
	fill(t, db, wordsSetup("listed", "enum('bob', 'ann')", "ann", "bob")...)
	conn := mapTables(t, url, "usual", "general", "uca", "padded", "latin", "czech", "listed", "queried\nquery = 'SELECT id, lower(word) AS word FROM general'",
		"bytewise\nquery = 'SELECT id, word COLLATE "+byCodePoint+" AS word FROM general'")
	expect(t, conn, "SELECT id FROM bytewise WHERE word = 'ann'", "0")
	for _, table := range []string{"usual", "general", "uca", "padded", "latin"} {
		expectOwnAnswers(t, conn, db, table, wordsLike)
	}
	expect(t, conn, "SELECT id FROM latin WHERE word IN ('日本', 'zoe')", "8", "SELECT id FROM queried WHERE word = 'ZOE'", "8",
		"SELECT id FROM listed WHERE word = 'ANN'", "0", "SELECT id FROM listed WHERE word IN ('BOB', 'x')", "1", "SELECT id FROM listed WHERE word LIKE 'B%'", "1",
		"SELECT id FROM czech WHERE word = 'ann'", "0A000", "SELECT id FROM czech WHERE word LIKE 'a%'", "0A000",
		`SELECT id FROM czech WHERE word = 'ann' COLLATE "C"`, "0")
}

func TestSQLiteCollations(t *testing.T) {
	path, all := filepath.Join(t.TempDir(), "words.db"), append(latinWords, otherWords...)
	db := newSQLite(t, path, wordsSetup("nocase", "text COLLATE NOCASE", all...)...)
	fill(t, db, append(wordsSetup("trimmed", "text COLLATE RTRIM", all...), "CREATE VIEW shown AS SELECT * FROM nocase")...)
	conn := mapTables(t, "sqlite:"+path, "nocase", "trimmed", "shown", "bytewise\nquery = 'SELECT id, word COLLATE BINARY AS word FROM nocase'")
	expect(t, conn, "SELECT id FROM bytewise WHERE word = 'ann'", "0")
	expectOwnAnswers(t, conn, db, "nocase", wordsLike)
	expectOwnAnswers(t, conn, db, "shown", wordsLike)
	expectOwnAnswers(t, conn, db, "trimmed")
}

func TestCollationMeetsFilesAndTheUpstream(t *testing.T) {
	path, dir := filepath.Join(t.TempDir(), "words.db"), eventsLake(t)
	newSQLite(t, path, wordsSetup("words", "text COLLATE NOCASE", "A", "b", "x")...)
	t.Setenv("SPLITQL_WORKER_TOKEN", "a-token-for-tests-only")
	config := harness.Config(t, fmt.Sprintf(`sql_tables = [{ name = "words", url = %q, table = "words" }]`, "sqlite:"+path))
	proxy := harness.Start(t, "--workers", "http://"+harness.StartWorker(t, dir).Addr, "--upstream", harness.Postgres(t).URL(), "--config", config, dir)
	expect(t, proxy.Connect(t, "splitql.split = always"),
		"SELECT word, count(*) FROM events JOIN words ON word = kind GROUP BY 1 ORDER BY 1", "A|10;b|10",
		"SELECT count(*) FROM events WHERE kind IN (SELECT word FROM words)", "20",
		"SELECT count(*) FROM events WHERE kind = (SELECT word FROM words WHERE id = 0)", "10",
		"SELECT count(*) FROM events WHERE kind <= (SELECT word FROM words WHERE id = 0)", "10",
		"SELECT count(*) FROM events WHERE kind LIKE (SELECT word FROM words WHERE id = 0)", "10",
		"SELECT count(*) FROM words WHERE word IN (SELECT kind FROM events ORDER BY id LIMIT 2)", "2",
		"SELECT count(*) FROM events WHERE kind = ANY (ARRAY(SELECT word FROM words WHERE id = 0))", "10",
		"SELECT count(*) FROM events WHERE kind IN ((SELECT word FROM words WHERE id = 0), 'A')", "10",
		"SELECT count(*) FROM events WHERE EXISTS (SELECT FROM words WHERE word = kind AND word = 'A')", "10",
		"SELECT count(*) FROM (SELECT kind FROM events UNION ALL SELECT word FROM words) u WHERE kind = 'A'", "11",
		"SELECT count(*) FROM (SELECT kind FROM events UNION ALL SELECT word FROM words) u WHERE kind LIKE 'A%'", "11",
		"CREATE TABLE named AS SELECT 'a'::text AS name", "",
		"SELECT count(*) FROM (SELECT name FROM named UNION ALL SELECT word FROM words) u WHERE name LIKE 'A%'", "2",
		"SELECT count(*) FROM (SELECT name FROM named UNION ALL SELECT word FROM words) u WHERE name = 'A' AND name IN ('A', 'z')", "2",
		"CREATE TABLE copied AS TABLE words", "", "SELECT count(*) FROM words JOIN copied c ON words.word = lower(c.word)", "3")
}
