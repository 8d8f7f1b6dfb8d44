package relay

import (
	"testing"

	"splitql-proxy/catalog"
)

func TestScreenPassesOnlyWhatCannotConcernMappedTables(t *testing.T) {
	screen := NewScreen([]catalog.Name{{Schema: "public", Name: "events"}, {Schema: "sales", Name: "Odd Name"}})
	for sql, want := range map[string]bool{
		"UPDATE accounts SET balance = balance + 1 WHERE id = 7;\n":  true,
		` (select "a" FROM "events_archive")`:                        true,
		"SELECT * FROM accounts, EVENTS":                             false,
		`SELECT * FROM sales."Odd Name"`:                             false,
		`SELECT * FROM U&"\0065vents"`:                               false,
		"SELECT 1":                                                   false,
		"SELECT relname FROM pg_class":                               false,
		"SELECT set_config('splitql.split', c, false) FROM accounts": false,
		"DELETE FROM accounts; COMMIT":                               false,
		"/* delete */ COMMIT":                                        false,
		"-- update\nSET ROLE other":                                  false,
		"COPY accounts FROM STDIN":                                   false,
		"":                                                           false,
	} {
		if _, got := screen.Passes([]byte(sql)); got != want {
			t.Errorf("%q: got %t", sql, got)
		}
	}
	if _, ok := NewScreen([]catalog.Name{{Schema: "public", Name: "+"}}).Passes([]byte(`SELECT * FROM "+"`)); ok {
		t.Error("a name without a letter went unseen")
	}
}

func TestMentionsSkipsStringsAndComments(t *testing.T) {
	screen := NewScreen([]catalog.Name{{Schema: "public", Name: "events"}})
	for sql, want := range map[string]bool{
		`INSERT INTO t VALUES ('events', 'it''s events', E'\' events', $$ events $$, $a$ $$ events $a$)`: false,
		"SELECT 1 -- events\n/* a /* nested */ events */":                                                false,
		"SELECT 1 -- ' \n FROM events":                                                                   true,
		`SELECT '\', x FROM events`:                                                                      true,
		`SELECT date'\', x FROM events`:                                                                  true,
		`SELECT E'\\', E'a''\'' FROM events`:                                                             true,
		`SELECT "'", x FROM "events"`:                                                                    true,
		`SELECT a$b$, $1, c$b$ FROM t WHERE $2 IN (TABLE events)`:                                        true,
		`SELECT a$b$ FROM events, c$b$`:                                                                  true,
		"SELECT E'a'\n'\\'' FROM events":                                                                 true,
	} {
		if got := screen.Mentions([]byte(sql), false); got != want {
			t.Errorf("%q: got %t", sql, got)
		}
	}
	if screen.Mentions([]byte(`SELECT '\' events'`), true) {
		t.Error("a backslash did not escape its quote")
	}
}
