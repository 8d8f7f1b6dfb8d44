package protocol

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

// sessionStatements act on the upstream, on the lake, on both and on the session. # stands for a fresh number.
var sessionStatements = strings.Split(`BEGIN
BEGIN
BEGIN ISOLATION LEVEL REPEATABLE READ
START TRANSACTION READ ONLY
COMMIT
COMMIT
ROLLBACK
COMMIT AND CHAIN
ROLLBACK AND CHAIN
SAVEPOINT a
SAVEPOINT b
ROLLBACK TO a
ROLLBACK TO b
RELEASE a
SET TRANSACTION READ ONLY
SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ
SET default_transaction_read_only = on
INSERT INTO log VALUES (#)
INSERT INTO log VALUES (#)
INSERT INTO log VALUES (0)
INSERT INTO log SELECT n + # FROM numbers WHERE n = 1
INSERT INTO log SELECT # FROM numbers WHERE n < 3
DELETE FROM log WHERE id = (SELECT max(id) FROM log) RETURNING id
SELECT id FROM log ORDER BY 1
SELECT nothing FROM log
SELECT count(*) FROM log, items
SELECT count(*) FROM log WHERE at = now() AND EXISTS (TABLE items)
SELECT "at" FROM items WHERE id = 1
SELECT "at" FROM items WHERE id = 1
SELECT nothing FROM items
SELECT count(*) FROM numbers WHERE n < 3
SELECT 1
SELECT current_setting('TimeZone'), current_setting('transaction_isolation'), current_setting('transaction_read_only')
SELECT coalesce(current_setting('app.x', true), ''), current_setting('transaction_isolation') FROM items WHERE id = 1
SELECT coalesce(current_setting('app.x', true), '')
SELECT current_user, session_user FROM items WHERE id = 1
SHOW TimeZone
SET TimeZone = 'Asia/Tokyo'
SET LOCAL TimeZone = 'Europe/Paris'
SET TimeZone = 'nowhere'
RESET TimeZone
RESET ALL
SET app.x = '#'
SET LOCAL app.x = '#'
SET search_path = elsewhere, public
SET LOCAL search_path = elsewhere, public
SET ROLE pg_read_all_data
RESET ROLE
SET geqo_effort = 3
SELECT set_config('TimeZone', 'America/Lima', true)
SELECT set_config('app.x', '#', false) FROM items WHERE id = 1
DO $$ BEGIN SET app.x = '#'; END $$
DISCARD ALL
DISCARD TEMP
CREATE TEMP TABLE numbers AS SELECT 1::int8 AS n
PREPARE p AS SELECT count(*) FROM log
PREPARE p AS SELECT count(*) FROM items
PREPARE p AS SELECT count(*) FROM numbers
EXECUTE p
DEALLOCATE p
DEALLOCATE ALL
DECLARE c CURSOR FOR SELECT id FROM log ORDER BY 1
DECLARE c CURSOR FOR SELECT id FROM items ORDER BY 1
DECLARE c CURSOR WITH HOLD FOR SELECT id FROM items ORDER BY 1
FETCH 1 c
CLOSE c
CLOSE ALL
LOCK log
UNLISTEN *`, "\n")

// randomSession sends statements alone, as strings of several, and as pipelines.
func randomSession(random *rand.Rand) (messages script, spelled []string) {
	serial := 0
	for range 10 {
		statements := make([]string, max(1, random.IntN(5)))
		for i := range statements {
			serial += 10
			statements[i] = strings.ReplaceAll(sessionStatements[random.IntN(len(sessionStatements))], "#", fmt.Sprint(serial))
		}
		// Only the upstream refuses DISCARD ALL after another statement of a pipeline.
		if random.IntN(2) == 0 || slices.Contains(statements[1:], "DISCARD ALL") {
			messages, spelled = append(messages, msgQuery(strings.Join(statements, "; "))), append(spelled, strings.Join(statements, "; "))
			continue
		}
		for _, sql := range statements {
			messages = append(messages, extended(sql)...)
		}
		messages, spelled = append(messages, msgSync), append(spelled, "pipeline: "+strings.Join(statements, " | "))
	}
	return messages, spelled
}

func TestRandomSessionsMatchPostgres(t *testing.T) {
	whole, behind, dir := harness.Postgres(t), harness.Postgres(t), protocolLake(t)
	owners := []*harness.Conn{whole.Connect(t), behind.Connect(t)}
	owners[0].LoadLake(t, dir)
	for _, owner := range owners {
		owner.Must(t, "CREATE TABLE log (id int UNIQUE DEFERRABLE INITIALLY DEFERRED, at timestamptz DEFAULT now())")
		owner.Must(t, "CREATE SCHEMA elsewhere")
		owner.Must(t, "CREATE TABLE elsewhere.numbers AS SELECT 1::int8 AS n")
	}
	proxy := harness.Start(t, "--upstream", behind.URL(), dir)
	proxy.User = whole.User
	sessions := 60
	if harness.Full() {
		sessions = 3000
	}
	for seed := range sessions {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for _, owner := range owners {
				owner.Must(t, "DELETE FROM log")
				owner.Must(t, "INSERT INTO log VALUES (0)")
			}
			messages, spelled := randomSession(rand.New(rand.NewPCG(uint64(seed), 0)))
			got, want := play(t, proxy.Endpoint, messages), play(t, whole, messages)
			for i := range spelled {
				if i >= len(got) || outcomeOf(got[i]) != outcomeOf(want[i]) {
					t.Fatalf("%s\ngot:\n%s\nwant:\n%s", strings.Join(spelled[:i+1], "\n"), outcomeOf(got[min(i, len(got)-1)]), outcomeOf(want[i]))
				}
			}
			const kept = "SELECT id FROM log"
			if diff := harness.Diff(owners[1].Must(t, kept), owners[0].Must(t, kept), false); diff != "" {
				t.Errorf("%s\ncommitted other rows: %s", strings.Join(spelled, "\n"), diff)
			}
		})
	}
}

// outcomeOf leaves out the steps of a statement, since either server may find an error at an earlier one.
func outcomeOf(exchange string) string {
	var kept []string
	for line := range strings.SplitSeq(exchange, "\n") {
		switch kind, _, _ := strings.Cut(line, " "); kind {
		case "ParseComplete", "BindComplete", "NoData", "RowDescription":
		case "WARNING":
			if !strings.Contains(exchange, "ERROR") {
				kept = append(kept, line)
			}
		default:
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, "\n")
}
