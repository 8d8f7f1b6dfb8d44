package regress

import (
	"regexp"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/pgerr"
)

// outcome is how the proxy's answer compares with PostgreSQL's.
type outcome string

const (
	sameRows   outcome = "same rows"
	sameError  outcome = "same error"
	refused    outcome = "refused"
	different  outcome = "silently different"
	otherError outcome = "another error"
	accepted   outcome = "invalid but accepted"
)

func (o outcome) keepsPromise() bool { return o == sameRows || o == sameError || o == refused }

// firstUserOID starts the types that a script makes. Here those are tables' row types, which the proxy calls record.
const firstUserOID = 16384

func judge(q *query, got harness.Result) (outcome, string) {
	want := q.Answer
	want.OIDs = slices.Clone(want.OIDs)
	for i, oid := range got.OIDs {
		if isRecord := oid == pgtype.RecordOID || oid == pgtype.RecordArrayOID; isRecord && i < len(want.OIDs) && want.OIDs[i] >= firstUserOID {
			want.OIDs[i] = oid
		}
	}
	diff := q.settledPart().diff(got, want)
	switch {
	case diff == "" && got.Err == nil:
		return sameRows, ""
	case diff == "":
		return sameError, ""
	case got.SQLState() == pgerr.FeatureNotSupported:
		return refused, diff
	case got.Err != nil:
		return otherError, diff
	case q.Answer.Err != nil:
		return accepted, diff
	}
	return different, diff
}

var missingLocale = regexp.MustCompile(`^collation "[a-z]{2}_[A-Z]{2}[^"]*" .*does not exist`)

// needsLocale reports whether PostgreSQL lacked one of the operating system's locales. The proxy has its own.
func needsLocale(q *query) bool {
	return q.Answer.Err != nil && missingLocale.MatchString(q.Answer.Err.Message)
}

// replay puts a recording's queries to the proxy.
func replay(t *testing.T, r *recording, total tally) {
	queries := slices.DeleteFunc(slices.Clone(r.Queries), func(q *query) bool { return *differences && !q.Differed || needsLocale(q) })
	if len(queries) == 0 {
		return
	}
	conn := harness.Start(t, "--config", harness.Config(t, r.Config), t.TempDir()).Connect(t, "statement_timeout = '20s'")
	var settings []string
	for _, q := range queries {
		if wanted := append(slices.Clone(q.Settings), searchPath(q.Schemas)); !slices.Equal(settings, wanted) {
			settings = wanted
			for _, setting := range settings {
				conn.Must(t, "SET "+setting)
			}
		}
		result, diff := compare(t, conn, q)
		total[result]++
		if q.Differed = !result.keepsPromise(); q.Differed || *refusals && result == refused {
			t.Logf("line %d: %s: %.2000s\n%s", q.Line, result, q.SQL, diff)
		}
	}
}

// compare judges a query as a client gets it by default and, if that is right and it reads tables, when it is split.
func compare(t *testing.T, conn *harness.Conn, q *query) (outcome, string) {
	result, diff := judge(q, conn.Query(t, harness.Text, q.SQL))
	if result != sameRows || len(q.Schemas) == 0 {
		return result, diff
	}
	conn.Must(t, "SET splitql.split = always")
	defer conn.Must(t, "RESET splitql.split")
	result, diff = judge(q, conn.Query(t, harness.Text, q.SQL))
	return result, "when split: " + diff
}

// tally counts queries by outcome.
type tally map[outcome]int

// bounds holds the most that a suite allows of each outcome. None may be silently different.
type bounds struct{ otherError, accepted, refusedPercent int }

func (c tally) require(t *testing.T, most bounds) {
	queries := 0
	for _, count := range c {
		queries += count
	}
	t.Logf("%d queries: %v", queries, c)
	if queries == 0 && !*differences {
		t.Fatal("found no queries")
	}
	for kind, limit := range map[outcome]int{different: 0, otherError: most.otherError, accepted: most.accepted} {
		if c[kind] > limit {
			t.Errorf("%s: %d queries, want at most %d; -v lists them", kind, c[kind], limit)
		}
	}
	// Some scripts are all about types that the proxy lacks, so this holds only of the whole suite.
	if whole := !*differences && !selectsScripts(); whole && c[refused]*100 > queries*most.refusedPercent {
		t.Errorf("%d of %d queries are refused, want at most %d%%", c[refused], queries, most.refusedPercent)
	}
}
