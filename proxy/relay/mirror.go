package relay

import (
	"context"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// Mirror runs a statement here, by calling local, and upstream too if it changes the session.
func (r *Router) Mirror(ctx context.Context, statement Statement, local func() error) error {
	switch node := statement.Raw.Stmt.GetNode().(type) {
	case *pg_query.Node_TransactionStmt:
		return r.mirrorControl(ctx, statement.SQL(), node.TransactionStmt, local)
	case *pg_query.Node_VariableSetStmt:
		if !settings.Own(node.VariableSetStmt.Name) {
			return r.mirrorSet(ctx, statement.SQL(), node.VariableSetStmt, local)
		}
	case *pg_query.Node_DiscardStmt, *pg_query.Node_UnlistenStmt, *pg_query.Node_DeallocateStmt, *pg_query.Node_ClosePortalStmt:
		return r.mirrorRelease(ctx, statement, local)
	}
	return local()
}

// Begins picks out BEGIN and START TRANSACTION.
func Begins(node *pg_query.TransactionStmt) bool {
	kind := node.GetKind()
	return kind == pg_query.TransactionStmtKind_TRANS_STMT_BEGIN || kind == pg_query.TransactionStmtKind_TRANS_STMT_START
}

func (r *Router) mirrorControl(ctx context.Context, sql string, node *pg_query.TransactionStmt, local func() error) error {
	ends := node.Kind == pg_query.TransactionStmtKind_TRANS_STMT_ROLLBACK || node.Kind == pg_query.TransactionStmtKind_TRANS_STMT_COMMIT
	if r.up.Joined() {
		if r.local.Transaction().Implicit && !Begins(node) && (!ends || node.Chain) {
			return local() // which refuses it
		}
		return r.up.Control(sql, ends, local)
	}
	switch err := local(); {
	case err != nil:
		return err
	case node.Chain:
		return r.up.Defer(ctx, beginLike(r.local.Settings()))
	case !ends:
		return r.up.Defer(ctx, sql)
	}
	return nil
}

// beginLike starts a transaction like the present one.
func beginLike(present *settings.Session) string {
	sql := "BEGIN ISOLATION LEVEL " + present.Text(settings.TransactionIsolation) + ", READ WRITE"
	if present.Text(settings.TransactionReadOnly) == "on" {
		sql += ", READ ONLY"
	}
	if present.Text(settings.TransactionDeferrable) == "on" {
		sql += ", DEFERRABLE"
	}
	return sql
}

// mirrorSet lets the upstream decide, unless there is no connection and the setting is well known here.
func (r *Router) mirrorSet(ctx context.Context, sql string, node *pg_query.VariableSetStmt, local func() error) error {
	before := *r.local.Settings()
	refusal := local()
	if refusal != nil && pgerr.From(refusal).Code == pgerr.ActiveSQLTransaction {
		return refusal // the upstream may not know of the queries so far
	}
	onRecord := refusal == nil && !settings.Identity(strings.ToLower(node.Name))
	if !r.up.Connected() && onRecord && !settings.Inert(node.Name) {
		return r.up.Defer(ctx, sql)
	}
	err := r.up.Repeat(ctx, sql)
	switch {
	case err != nil && onRecord && r.up.State() == upstream.Disconnected:
		return r.up.Defer(ctx, sql)
	case err != nil:
		*r.local.Settings() = before
	case !onRecord:
		r.up.Pin()
	}
	return err
}

// mirrorRelease handles the statements that only let go of things, of which only a pinned session has any but settings.
func (r *Router) mirrorRelease(ctx context.Context, statement Statement, local func() error) error {
	node := statement.Raw.Stmt
	discardsAll := node.GetDiscardStmt().GetTarget() == pg_query.DiscardMode_DISCARD_ALL
	holds := r.up.State() == upstream.Pinned || discardsAll && r.up.Connected()
	if !holds || node.GetClosePortalStmt().GetPortalname() != "" {
		return local()
	}
	if deallocate := node.GetDeallocateStmt(); deallocate != nil && !deallocate.Isall {
		if prepared := r.local.Prepared(deallocate.Name); prepared == nil || prepared.parse == nil || prepared.epoch == unsent {
			return local()
		}
	}
	if err := r.up.Repeat(ctx, statement.SQL()); err != nil {
		return err
	}
	if discardsAll {
		r.up.Unpin()
	}
	return local()
}
