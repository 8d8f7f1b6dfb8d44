package upstream

import (
	"testing"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
)

func codeOf(err error) string {
	if err == nil {
		return ""
	}
	return pgerr.From(err).Code
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLoginDecidesTheFirstState(t *testing.T) {
	role := []settings.Pair{{Name: "Role", Value: "bob"}}
	for name, c := range map[string]struct {
		refusal, database string
		startup           []settings.Pair
		state             State
		// failure is that of the login, and later that of a statement.
		failure, later string
	}{
		"up":                       {database: "shop", state: Restorable},
		"a database that is named": {database: "test_shop", state: Restorable},
		"another database":         {database: "shop2", failure: "3D000"},
		"shutting down":            {refusal: "57P03", database: "shop", state: Disconnected, later: "08001"},
		"full":                     {refusal: "53300", database: "shop", state: Disconnected, later: "53300"},
		"a bad setting":            {refusal: "22023", database: "shop", failure: "22023"},
		"a role, while full":       {refusal: "53300", database: "shop", startup: role, failure: "53300"},
		"a database, while down":   {refusal: "57P03", database: "test_shop", failure: "08001"},
	} {
		t.Run(name, func(t *testing.T) {
			fake, server := startFake(t)
			fake.refuse(c.refusal)
			session, client, err := open(t, server, c.database, c.startup...)
			if codeOf(err) != c.failure {
				t.Fatalf("got %v, want %q", err, c.failure)
			}
			if err != nil {
				return
			}
			if session.State() != c.state || (client.pid == fakePID) != (c.state == Restorable) {
				t.Errorf("state %d with pid %d, want state %d", session.State(), client.pid, c.state)
			}
			if err := session.Exec(t.Context(), "VACUUM"); codeOf(err) != c.later {
				t.Errorf("a statement gave %v, want %q", err, c.later)
			}
		})
	}
}

func TestStateDecidesWhatALossCosts(t *testing.T) {
	commit := func(t *testing.T, s *Session) {
		must(t, s.Conclude(nil))
		s.EndTransaction()
	}
	set := func(t *testing.T, s *Session) { must(t, s.Repeat(t.Context(), "SET a.b = 1")) }
	write := func(t *testing.T, s *Session) { must(t, s.Exec(t.Context(), "CALL anything()")) }
	discard := func(_ *testing.T, s *Session) { s.Unpin() }
	type steps []func(*testing.T, *Session)
	for name, c := range map[string]struct {
		steps             steps
		farewell, refusal string
		before, after     State
	}{
		"unused":                   {before: Restorable, after: Disconnected},
		"with settings on record":  {steps: steps{set, commit}, before: Restorable, after: Disconnected},
		"inside a transaction":     {steps: steps{set}, before: Restorable, after: Ended},
		"after a client's command": {steps: steps{write, commit}, before: Pinned, after: Ended},
		"after DISCARD ALL":        {steps: steps{write, discard, commit}, before: Restorable, after: Disconnected},
		"terminated":               {farewell: "57P01", before: Restorable, after: Ended},
		"shut down":                {farewell: "57P01", refusal: "57P03", before: Restorable, after: Disconnected},
	} {
		t.Run(name, func(t *testing.T) {
			fake, server := startFake(t)
			session, client, err := open(t, server, "shop")
			must(t, err)
			for _, step := range c.steps {
				step(t, session)
			}
			if session.State() != c.before {
				t.Errorf("state %d before the loss, want %d", session.State(), c.before)
			}
			fake.refuse(c.refusal)
			fake.hangUp(c.farewell)
			session.Invalidate()
			err = session.Refresh(t.Context(), false)
			ended := c.after == Ended
			if session.State() != c.after || (client.life.Err() != nil) != ended || (err != nil) != ended || client.pid != 0 {
				t.Errorf("state %d, pid %d and %v after the loss, want state %d", session.State(), client.pid, err, c.after)
			}
		})
	}
}

func TestNewConnectionCatchesUp(t *testing.T) {
	fake, server := startFake(t)
	_, _, err := open(t, server, "shop")
	must(t, err)
	fake.refuse("57P03")
	session, client, err := open(t, server, "shop")
	must(t, err)
	if zone := client.settings.Text("TimeZone"); zone != "Asia/Tokyo" {
		t.Errorf("the role's last default is lost: %s", zone)
	}
	must(t, client.settings.Set("app.tenant", "", false))
	must(t, client.settings.Set("work_mem", "1MB", false))
	must(t, client.settings.Reset("work_mem", false))
	must(t, session.Defer(t.Context(), "BEGIN"))
	fake.refuse("")
	must(t, session.Exec(t.Context(), "LOCK t"))
	if got, want := fake.take(), setConfig("app.tenant", "", false)+"; BEGIN; LOCK t"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestLookupLeavesTheTransactionAlone(t *testing.T) {
	fake, server := startFake(t)
	session, _, err := open(t, server, "shop")
	must(t, err)
	must(t, session.Defer(t.Context(), "BEGIN"))
	_, err = session.Lookup(t.Context(), "TABLE pg_class")
	must(t, err)
	if ran := fake.take(); ran != "TABLE pg_class" || session.Joined() || session.State() != Restorable {
		t.Errorf("ran %s, joined %t, state %d", ran, session.Joined(), session.State())
	}
}
