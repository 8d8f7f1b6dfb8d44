package proxy

import (
	"context"
	"errors"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// maxBacklog is how many statements a transaction may put off telling the upstream.
const maxBacklog = 1000

// runner is a statement's local effect.
type runner func() (outcome, error)

// mirror makes a statement that changes the session change the upstream's too.
func (s *session) mirror(r request, routed *statement) {
	var both func(ctx context.Context, r request, local runner) (outcome, error)
	switch node := r.node.GetNode().(type) {
	case *pg_query.Node_TransactionStmt:
		both = s.mirrorControl
	case *pg_query.Node_VariableSetStmt:
		if !settings.Own(node.VariableSetStmt.Name) {
			both = s.mirrorSet
		}
	case *pg_query.Node_DiscardStmt, *pg_query.Node_UnlistenStmt, *pg_query.Node_DeallocateStmt, *pg_query.Node_ClosePortalStmt:
		both = s.mirrorRelease
	}
	if local := routed.run; both != nil {
		routed.run = func(ctx context.Context, params []pgvalue.Value) (outcome, error) {
			return both(ctx, r, func() (outcome, error) { return local(ctx, params) })
		}
	}
}

// tell runs a statement upstream, in the session's transaction.
func (s *session) tell(ctx context.Context, sql string) error {
	conn, err := s.join(ctx)
	if err != nil {
		return err
	}
	s.up.stale = true
	conn.Command(sql, false, nil)
	return s.await(ctx)
}

// putOff keeps a statement that has run here for when the upstream joins the transaction.
func (s *session) putOff(ctx context.Context, sql string) error {
	if len(s.tx.backlog) >= maxBacklog {
		return s.tell(ctx, sql)
	}
	s.tx.backlog = append(s.tx.backlog, sql)
	return nil
}

func (s *session) mirrorControl(ctx context.Context, r request, local runner) (outcome, error) {
	node := r.node.GetTransactionStmt()
	begins := node.Kind == pg_query.TransactionStmtKind_TRANS_STMT_BEGIN || node.Kind == pg_query.TransactionStmtKind_TRANS_STMT_START
	rollsBack := node.Kind == pg_query.TransactionStmtKind_TRANS_STMT_ROLLBACK
	ends := rollsBack || node.Kind == pg_query.TransactionStmtKind_TRANS_STMT_COMMIT
	conn := s.up.conn
	switch {
	case !s.tx.joined:
		result, err := local()
		switch {
		case err != nil:
		case node.Chain:
			s.tx.backlog = []string{s.beginSQL()}
		case !ends:
			err = s.putOff(ctx, r.sql())
		}
		return result, err
	case s.tx.state == implicitTransaction && !begins && (!ends || node.Chain), begins && s.tooLateFor(node.Options):
		return local() // which refuses it
	case conn == nil && ends && !node.Chain && (rollsBack || s.tx.state == failedTransaction):
		return local()
	case conn == nil:
		lost := s.lostTransaction()
		if ends {
			s.rollback()
		}
		return outcome{}, lost
	}
	if ends {
		s.displaceUnnamed().Query(r.sql())
	} else {
		conn.Command(r.sql(), false, nil)
		conn.Sync()
	}
	if err := s.settle(); err != nil {
		if rollsBack && !node.Chain && s.up.conn == nil {
			return local()
		}
		if ends && s.up.conn == nil {
			s.rollback()
		}
		return outcome{}, err
	}
	result, err := local()
	s.tx.joined = conn.Status != 'I'
	return result, err
}

// tooLateFor reports whether a query here, of which the upstream knows nothing, has fixed the transaction's modes.
func (s *session) tooLateFor(modes []*pg_query.Node) bool {
	before := s.settings
	defer func() { s.settings = before }()
	return s.setModes("", modes, false) != nil
}

// lostTransaction is the error for going on with a transaction whose connection has broken.
func (s *session) lostTransaction() error {
	if s.up.lost != nil {
		return s.up.lost
	}
	return errFailedTransaction()
}

// beginSQL starts a transaction like the present one.
func (s *session) beginSQL() string {
	sql := "BEGIN ISOLATION LEVEL " + s.settings.Text(settings.TransactionIsolation) + ", READ WRITE"
	if s.settings.Text(settings.TransactionReadOnly) == "on" {
		sql += ", READ ONLY"
	}
	if s.settings.Text(settings.TransactionDeferrable) == "on" {
		sql += ", DEFERRABLE"
	}
	return sql
}

// mirrorSet leaves the upstream alone while it has no connection and the setting is well known here.
// Otherwise the upstream decides.
func (s *session) mirrorSet(ctx context.Context, r request, local runner) (outcome, error) {
	node := r.node.GetVariableSetStmt()
	before := s.settings
	result, refusal := local()
	if refusal != nil && pgerr.From(refusal).Code == pgerr.ActiveSQLTransaction {
		return result, refusal // the upstream may not know of the queries so far
	}
	identity := node.Name == "role" || node.Name == "session_authorization"
	if s.up.conn == nil && !s.tx.joined && refusal == nil && !identity && !settings.Inert(node.Name) {
		return result, s.putOff(ctx, r.sql())
	}
	err := s.tell(ctx, r.sql())
	switch {
	case upstream.Unreachable(err) && !s.tx.joined && refusal == nil && !identity:
		return result, s.putOff(ctx, r.sql())
	case err != nil:
		s.settings = before
	case (refusal != nil || identity) && !node.IsLocal && !strings.HasPrefix(node.Name, "TRANSACTION"):
		s.up.stateful = true
	}
	return result, err
}

// mirrorRelease handles the statements that only let go of things, of which a closed connection has none.
func (s *session) mirrorRelease(ctx context.Context, r request, local runner) (outcome, error) {
	conn := s.up.conn
	if name := r.node.GetClosePortalStmt().GetPortalname(); conn == nil || name != "" {
		return local()
	}
	if node := r.node.GetDeallocateStmt(); node != nil && !node.Isall {
		if prepared := s.statements[node.Name]; prepared == nil || prepared.relayed == nil || prepared.relayed.conn != conn {
			return local()
		}
	}
	discardsAll := r.node.GetDiscardStmt().GetTarget() == pg_query.DiscardMode_DISCARD_ALL
	if err := s.tell(ctx, r.sql()); err != nil {
		return outcome{}, err
	}
	if discardsAll {
		s.up.stateful, s.up.listens, s.up.mentioned = false, false, nil
	}
	return local()
}

// concludeUpstream brings the upstream to the end of an exchange, or to the same failure.
// It returns the first failure of the two sides.
func (s *session) concludeUpstream(failure error) error {
	if failure != nil {
		if earlier := s.settle(); earlier != nil {
			failure = earlier
		}
	}
	implicit := s.tx.state == implicitTransaction
	if conn := s.up.conn; conn != nil {
		if failure != nil && s.tx.joined {
			conn.Abort()
		}
		if implicit && s.tx.wrapped {
			conn.Command("COMMIT", false, nil) // which rolls back after a failure
		}
		conn.Sync()
		if err := s.settle(); failure == nil && (s.tx.joined || !upstream.Unreachable(err)) {
			failure = err
		}
	} else if failure == nil && implicit && s.tx.joined {
		failure = s.lostTransaction()
	}
	if s.up.lost != nil && errors.Is(failure, s.up.lost) {
		s.up.lost = nil
	}
	if s.up.conn != nil && s.tx.joined {
		s.follow(s.up.conn.Status, failure != nil)
	}
	return failure
}

// follow takes on the upstream's transaction status, which a failed COMMIT, PREPARE TRANSACTION or
// a text that could not be parsed here may have changed.
func (s *session) follow(status byte, failed bool) {
	switch {
	case status != 'I' && s.tx.state == implicitTransaction:
		s.tx.state = explicitTransaction
	case status != 'I' || s.tx.state == implicitTransaction:
	case failed:
		s.rollback()
	default:
		s.commit()
	}
}
