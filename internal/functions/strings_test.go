package functions

import (
	"context"
	"testing"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgerr"
)

func TestOversizedStringsAreRefused(t *testing.T) {
	db, err := duck.Open(All())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for call, code := range map[string]string{
		"pg_replace(repeat('a', 100000 + i), 'a', repeat('b', 100000))": pgerr.ProgramLimitExceeded,
		"pg_repeat(i::VARCHAR, 100000000)":                              pgerr.OutOfMemory,
		"pg_lpad(i::VARCHAR, 100000000, 'x')":                           pgerr.OutOfMemory,
	} {
		err := conn.Exec(context.Background(), "SELECT "+call+" FROM range(20) t(i)")
		if err == nil || pgerr.From(err).Code != code {
			t.Errorf("%s: %v; want %s", call, err, code)
		}
	}
}
