package overlay

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/proxy/pgcatalog"
	"splitql-proxy/proxy/upstream"
)

const activityCatalog = "pg_catalog.pg_stat_activity"

// activityQuery is pg_stat_activity with what the upstream cannot know: that a session whose process there
// is idle runs a lake query, and the sessions that have no process there.
func (o *Overlay) activityQuery() string {
	corrections := map[string]row{}
	var others []row
	for _, a := range o.Local.Watched() {
		pid := strconv.Itoa(int(a.PID))
		r := row{"state": a.State, "query": a.Query}
		for column, at := range map[string]time.Time{"query_start": a.QueryStart, "xact_start": a.TransactionStart, "backend_start": a.Connected} {
			if !at.IsZero() && (column != "backend_start" || !a.HasBackend) {
				r[column] = at.Format(time.RFC3339Nano)
			}
		}
		switch {
		case !a.HasBackend:
			r["pid"], r["usename"], r["datname"] = pid, a.User, a.Database
			r["application_name"], r["backend_type"] = a.Application, "client backend"
			others = append(others, r)
		case a.PID == o.Local.PID:
			corrections[pid] = row{"query": a.Query} // and not this rewritten text
		case !a.Relayed:
			corrections[pid] = r
		}
	}
	return withRows("SELECT corrected.* FROM "+activityCatalog+" a, pg_catalog.jsonb_populate_record(a, coalesce("+
		jsonLiteral(corrections)+"::jsonb -> a.pid::text, '{}')) corrected", activityCatalog, others)
}

// signalsSetting is where a statement notes the signals that it sends, for DeliverSignals.
const signalsSetting = "'splitql.signals'"

// Signals picks out a query whose signals are to reach lake queries too.
func Signals(node *pg_query.Node, refs *upstream.References) bool {
	return refs.Signals && node.GetSelectStmt() != nil && node.GetSelectStmt().IntoClause == nil
}

// extendSignal has pg_cancel_backend or pg_terminate_backend note each process that it reaches, and take
// the ids of sessions that have none.
func (o *Overlay) extendSignal(e *editor, call *pg_query.FuncCall) {
	name, first := upstream.LastName(call.Funcname), e.at[call.Location]
	args, last := e.arguments(first + 2*len(call.Funcname))
	if len(call.Args) == 0 || call.Args[0].GetNamedArgExpr() != nil {
		return
	}
	var own, former []string
	for _, a := range o.Local.Watched() {
		if !a.HasBackend {
			own = append(own, strconv.Itoa(int(a.PID)))
		}
	}
	for _, pid := range formerPIDs(o.Local) {
		former = append(former, strconv.Itoa(int(pid)))
	}
	slices.Sort(own)
	slices.Sort(former)
	// A former id that another process has got since could mean either, and so reaches neither.
	ambiguous := isAnyOf("splitql_pid", former) + " AND EXISTS (SELECT FROM pg_catalog.pg_stat_get_activity(splitql_pid))"
	target := args[0]
	args[0] = "splitql_pid"
	send := strings.Join(e.words[first:first+2*len(call.Funcname)], "") + strings.Join(args, ", ") + ")"
	note := fmt.Sprintf("pg_catalog.set_config(%s, pg_catalog.concat(pg_catalog.current_setting(%[1]s, true), ' %s:', splitql_pid), false)", signalsSetting, name)
	clear(e.words[first : last+1])
	// The cast lets the subquery stand in FROM too, as a call can.
	e.words[first] = "CAST((SELECT CASE WHEN splitql_pid IS NULL THEN NULL WHEN " + ambiguous + " THEN false" +
		" WHEN " + isAnyOf("splitql_pid", slices.Concat(own, former)) + " OR " + send + " THEN " + note + " IS NOT NULL ELSE false END AS " + name +
		" FROM (SELECT (" + target + ")::pg_catalog.int4 AS splitql_pid) splitql_signal) AS pg_catalog.bool) "
}

// formerPIDs gives, by a session's present id, the one that its client was told if that is no longer right.
// Upstream that one may be a stranger's by now, so a signal to it must stay here.
func formerPIDs(local *pgcatalog.Session) map[int32]int32 {
	inUse, former := map[int32]bool{}, map[int32]int32{}
	for _, a := range local.Server.Sessions() {
		inUse[a.PID] = true
	}
	for _, a := range local.Watched() {
		if !inUse[a.LoginPID] {
			former[a.PID] = a.LoginPID
		}
	}
	return former
}

// DeliverSignals passes the signals of a statement that has just run on to the proxy's sessions. A client could
// note any itself, so they reach only the sessions that it may stop here. sent is when the statement went upstream.
func DeliverSignals(ctx context.Context, up *upstream.Session, local *pgcatalog.Session, sent time.Time) error {
	rows, err := up.Lookup(ctx, "SELECT coalesce(pg_catalog.current_setting("+signalsSetting+", true), ''), pg_catalog.set_config("+signalsSetting+", '', false)")
	if err != nil {
		return err
	}
	noted, former := strings.Fields(*rows[0][0]), formerPIDs(local)
	signalled := func(function string, pid int32) bool { return slices.Contains(noted, fmt.Sprint(function, ":", pid)) }
	for _, a := range local.Watched() {
		switch {
		case signalled("pg_terminate_backend", a.PID), signalled("pg_terminate_backend", former[a.PID]):
			local.Server.Terminate(a.PID)
		case a.QueryStart.After(sent): // which may follow the statement that the upstream has cancelled
		case signalled("pg_cancel_backend", a.PID) && !a.Relayed, signalled("pg_cancel_backend", former[a.PID]):
			local.Server.Cancel(a.PID)
		}
	}
	return nil
}
