package proxy

import (
	"context"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/proxy/encode"
)

// onQuery runs a string of statements as one transaction, unless they say otherwise.
func (s *session) onQuery(message *pgproto3.Query) error {
	s.dropStatement("")
	s.dropPortal("")
	s.text = message.String
	text, err := s.server.texts.parse(message.String)
	if err != nil {
		return err
	}
	if len(text.statements) == 0 {
		s.conn.Send(&pgproto3.EmptyQueryResponse{})
	}
	for _, raw := range text.statements {
		err := s.work(text.sql, func(ctx context.Context) error {
			s.tx.several = len(text.statements) > 1
			return s.runSimple(ctx, text, raw.Stmt)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) runSimple(ctx context.Context, text *parsedText, node *pg_query.Node) error {
	statement, err := s.route(ctx, request{text: text, node: node})
	if err != nil {
		return err
	}
	if len(statement.params) > 0 {
		return errNoParameter()
	}
	p := &portal{statement: statement, describe: true}
	defer p.close()
	// Only here does BINARY count: in the extended protocol, Bind chooses the formats.
	if fetch := node.GetFetchStmt(); fetch != nil && s.portals[fetch.Portalname] != nil {
		p.formats = s.portals[fetch.Portalname].formats
		if len(p.formats) > 1 {
			p.formats = encode.Formats{encode.Text}
		}
	}
	return s.execute(ctx, p, 0)
}
