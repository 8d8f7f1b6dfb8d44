package proxy

import (
	"strconv"
	"strings"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/proxy/querystats"
	"splitql-proxy/proxy/relay"
)

// usage is what a portal has cost, over any number of Execute messages.
type usage struct {
	elapsed  time.Duration
	rowsSent int64
}

// meter measures one more Execute.
type meter struct {
	usage
	started time.Time
}

// meter takes a portal's usage away until stop gives it back, so a statement that fails is never counted.
func (p *portal) meter() meter {
	m := meter{p.usage, time.Now()}
	p.usage = usage{}
	return m
}

func (m meter) stop() usage { return usage{m.elapsed + max(time.Since(m.started), 1), m.rowsSent} }

// count adds a portal that has ended to pg_stat_statements.
func (s *session) count(p *portal) {
	used, source := p.usage, p.statement.source
	p.usage = usage{}
	if execute := source.node.GetExecuteStmt(); execute != nil && s.statements[execute.Name] != nil {
		source = s.statements[execute.Name].source
	} else if !s.counts(source.node) {
		return
	}
	if used.elapsed == 0 || source.raw == nil {
		return
	}
	if p.rows == nil {
		// A command that handles rows, as COPY does, ends its tag with their number.
		used.rowsSent, _ = strconv.ParseInt(p.tag[strings.LastIndexByte(p.tag, ' ')+1:], 10, 64)
	}
	s.server.statistics.Add(querystats.Call{
		User: s.user, Database: s.database, Role: s.settings.CurrentUser(), Text: source.normalized(), Elapsed: used.elapsed, Rows: used.rowsSent,
	})
}

// counts leaves out PREPARE, whose text stands for its query, and what an upstream runs and counts as well.
func (s *session) counts(node *pg_query.Node) bool {
	switch node.GetNode().(type) {
	case *pg_query.Node_PrepareStmt:
		return false
	case *pg_query.Node_TransactionStmt, *pg_query.Node_VariableSetStmt, *pg_query.Node_DiscardStmt:
		return s.up == nil
	}
	return true
}

// normalized is worked out once for a text, whichever sessions run it.
func (r request) normalized() querystats.Text {
	known := &r.text.normalized[r.place()]
	if known.Load() == nil {
		known.Store(new(querystats.Normalize(relay.Statement{Text: r.text.sql, Raw: r.raw}.SQL())))
	}
	return *known.Load()
}
