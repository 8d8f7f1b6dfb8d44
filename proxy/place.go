package proxy

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// side is where a statement belongs.
type side int

const (
	// here includes the statements that mirror then repeats upstream.
	here side = iota
	there
	// thereIfUp is for what both sides can answer, the upstream better.
	thereIfUp
	// byTables depends on what its names stand for.
	byTables
)

// place is the router's first step when there is an upstream. It returns the text to send there,
// over a connection that is then ready, or false for a statement that goes on to route.
func (s *session) place(r request) (sql string, sent bool, err error) {
	refs := r.text.references(r.node)
	where := s.sideOf(r.node, refs)
	if where == byTables {
		if err := s.settle(); err != nil {
			return "", false, err
		}
		mapped, err := s.mappedIn(s.ctx, r.node, refs)
		if err = cmp.Or(err, refuseMixture(refs, mapped)); err != nil {
			return "", false, err
		}
		if len(mapped) > 0 || len(refs.Tables) == 0 {
			return "", false, cmp.Or(s.prepareToRead(s.ctx, s.readBy(r)), s.refuseTakenName(r.node))
		}
		where = there
	}
	if where == here {
		return "", false, nil
	}
	if where == thereIfUp && s.up.lost != nil && s.up.conn == nil && !s.tx.joined {
		_ = s.dial(s.ctx) // If the upstream is back, the client must hear of the loss, and not get a stand-in's answers.
	}
	if _, err := s.join(s.ctx); where == thereIfUp && upstream.Unreachable(err) && !s.tx.joined && s.up.conn == nil {
		return "", false, s.standIn(r, refs, err)
	} else if err != nil {
		return "", false, err
	}
	s.remember(refs, r.node)
	if where == thereIfUp {
		sql, err = s.withMappedTables(r, refs)
		return sql, err == nil, err
	}
	return r.sql(), true, nil
}

// refuseMixture picks out what a fetch of the upstream's rows would not honour.
func refuseMixture(refs *upstream.References, mapped []*pg_query.RangeVar) error {
	only := func(t *pg_query.RangeVar) bool { return !t.Inh && !slices.Contains(mapped, t) }
	switch {
	case len(mapped) == 0 || len(mapped) == len(refs.Tables):
	case refs.Locks || slices.ContainsFunc(refs.Tables, only):
		return pgerr.Unsupported("locking rows, or ONLY, in a query that reads both mapped tables and the upstream's")
	case slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool { return upstream.InCatalog(t) && !slices.Contains(mapped, t) }):
		return pgerr.Unsupported("a query that reads both mapped tables and the upstream's catalog").WithHint("Copy the catalog's rows with CREATE TEMP TABLE ... AS first.")
	}
	return nil
}

// standIn lets a statement run here for an upstream that is down, if it can.
func (s *session) standIn(r request, refs *upstream.References, down error) error {
	if refs.Stateful {
		return down
	}
	if _, err := s.route(s.ctx, r); err != nil {
		return down
	}
	if len(refs.Tables) > 0 {
		s.warn(pgerr.UnableToConnect, "the upstream database is unavailable, so the catalog shows only mapped tables")
	}
	return nil
}

// sideOf judges a statement by its form.
func (s *session) sideOf(node *pg_query.Node, refs *upstream.References) side {
	switch n := node.GetNode().(type) {
	case nil, *pg_query.Node_VariableSetStmt, *pg_query.Node_DiscardStmt, *pg_query.Node_UnlistenStmt:
		return here
	case *pg_query.Node_TransactionStmt:
		return either(n.TransactionStmt.Kind >= pg_query.TransactionStmtKind_TRANS_STMT_PREPARE, there, here)
	case *pg_query.Node_VariableShowStmt:
		return either(settings.Own(n.VariableShowStmt.Name), here, thereIfUp)
	case *pg_query.Node_FetchStmt:
		return either(s.portals[n.FetchStmt.Portalname] != nil || s.up.conn == nil, here, there)
	case *pg_query.Node_ClosePortalStmt:
		name := n.ClosePortalStmt.Portalname
		return either(name == "" || s.portals[name] != nil || s.up.conn == nil, here, there)
	case *pg_query.Node_DeallocateStmt:
		return either(n.DeallocateStmt.Isall || s.statements[n.DeallocateStmt.Name] != nil || s.up.conn == nil, here, there)
	case *pg_query.Node_PrepareStmt:
		if prepared := s.statements[n.PrepareStmt.Name]; prepared != nil && prepared.relayed == nil {
			return here // which refuses the name
		}
	case *pg_query.Node_DeclareCursorStmt:
		if s.portals[n.DeclareCursorStmt.Portalname] != nil {
			return here // which refuses the name
		}
	case *pg_query.Node_ExecuteStmt:
		return either(s.isRelayed(n.ExecuteStmt.Name), there, byTables)
	case *pg_query.Node_ExplainStmt:
		if n.ExplainStmt.Query.GetExecuteStmt() != nil {
			return s.sideOf(n.ExplainStmt.Query, refs)
		}
	}
	screen := s.screen()
	query := node.GetSelectStmt()
	switch {
	case slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool { return screen.Maps(t.Schemaname, t.Relname) }):
		return byTables
	case refs.Own:
		return here
	case query == nil || query.IntoClause != nil:
		return there
	case isLiteral(query) && !s.up.listens:
		return here
	case slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool { return !upstream.InCatalog(t) }):
		return there
	}
	return thereIfUp
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// isLiteral picks out the likes of SELECT 1, by which pools check a connection.
func isLiteral(query *pg_query.SelectStmt) bool {
	return len(query.GetTargetList()) == 1 && query.TargetList[0].GetResTarget().Val.GetAConst().GetIval() != nil &&
		query.FromClause == nil && query.WhereClause == nil && query.WithClause == nil && query.HavingClause == nil && query.SortClause == nil
}

// whollyUpstream reports whether a query string can go as it is, though the screen did not pass it.
func (s *session) whollyUpstream(sql []byte) (bool, error) {
	text, err := s.parseToPlace(string(sql))
	if err != nil {
		return s.placeUnparsed(sql, err)
	}
	if len(text.statements) < 2 {
		return false, nil
	}
	for _, raw := range text.statements {
		if s.sideOf(raw.Stmt, text.references(raw.Stmt)) != there {
			return false, nil
		}
	}
	for _, raw := range text.statements {
		s.remember(text.references(raw.Stmt), raw.Stmt)
	}
	return true, nil
}

// parseToPlace fails for a text whose strings may end elsewhere for the upstream than for our parser.
func (s *session) parseToPlace(sql string) (*parsedText, error) {
	if strings.Contains(sql, `\`) && s.settings.Text("standard_conforming_strings") == "off" {
		return nil, errBackslash
	}
	text, err := s.server.texts.parse(sql)
	if err == nil && s.up.lost != nil && !s.tx.inBlock() && isHealthCheck(text) {
		s.endIfUpstreamIsBack()
	}
	return text, err
}

func isHealthCheck(text *parsedText) bool {
	return len(text.statements) == 0 || len(text.statements) == 1 && isLiteral(text.statements[0].Stmt.GetSelectStmt())
}

var errBackslash = pgerr.Unsupported("a backslash, while standard_conforming_strings is off, in a statement that may name a mapped table")

// placeUnparsed sends on a text that is too long, too new or in another encoding, unless it may
// name a mapped table. The caller then finds the parser's error again.
func (s *session) placeUnparsed(sql []byte, failure error) (bool, error) {
	misread := errors.Is(failure, errBackslash)
	if s.screen().Mentions(sql) || s.tx.state == failedTransaction {
		return false, either(misread, failure, nil)
	}
	s.begin()
	_, err := s.join(s.ctx)
	if upstream.Unreachable(err) && !s.tx.joined && !misread {
		return false, nil
	}
	s.up.stateful = s.up.stateful || pgerr.From(failure).Code != pgerr.SyntaxError
	return err == nil, err
}

// placePrepared is place for the text of a Parse message. It returns "" for one that stays here.
func (s *session) placePrepared(sql string, prepared *relayed) (sent string, err error) {
	text, err := s.parseToPlace(sql)
	if err != nil {
		if ok, err := s.placeUnparsed([]byte(sql), err); !ok {
			return "", err
		}
		prepared.copies = true
		return sql, nil
	}
	if len(text.statements) != 1 {
		return "", nil
	}
	r := request{text: text, raw: text.statements[0], node: text.statements[0].Stmt}
	if sent, _, err = s.place(r); sent == r.sql() {
		sent = sql
	}
	prepared.copies = r.node.GetCopyStmt().GetIsFrom()
	refs := text.references(r.node)
	prepared.movable = upstream.NeedsOverlay(refs) && s.sideOf(r.node, refs) == thereIfUp || slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool {
		return s.knownScreen().Maps(t.Schemaname, t.Relname)
	})
	return sent, err
}

// readBy lists what a local statement names or, for EXECUTE, what its query does.
func (s *session) readBy(r request) *upstream.References {
	if execute := r.node.GetExecuteStmt(); execute != nil {
		if prepared := s.statements[execute.Name]; prepared != nil && prepared.reads != nil {
			return prepared.reads
		}
	}
	return r.text.references(r.node)
}

// references lists what one of the text's statements names.
func (t *parsedText) references(node *pg_query.Node) *upstream.References {
	if known, ok := t.named.Load(node); ok {
		return known.(*upstream.References)
	}
	refs := upstream.Find(node)
	t.named.Store(node, refs)
	return refs
}

// sql returns the statement's own part of the text.
func (r request) sql() string {
	if r.raw.StmtLen == 0 {
		return r.text.sql[r.raw.StmtLocation:]
	}
	return r.text.sql[r.raw.StmtLocation:][:r.raw.StmtLen]
}
