package proxy

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/encode"
)

// onQuery runs a string of statements as one transaction, unless they say otherwise.
func (s *session) onQuery(message *pgproto3.Query) error {
	s.dropStatement("")
	s.dropPortal("")
	s.text = message.String
	text, err := s.parse(message.String)
	if err != nil {
		return err
	}
	if len(text.statements) == 0 {
		s.conn.Send(&pgproto3.EmptyQueryResponse{})
	}
	for i, raw := range text.statements {
		if s.up != nil {
			localSide{s}.Begin(text.sql)
			s.tx.several = len(text.statements) > 1
			if sent, err := s.router.Statement(text.placed()[i]); err != nil {
				return err
			} else if sent {
				continue
			}
		}
		err := s.work(text.sql, raw.Stmt, func(ctx context.Context) error {
			s.tx.several = len(text.statements) > 1
			return s.runSimple(ctx, text, raw)
		})
		s.observe()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) runSimple(ctx context.Context, text *parsedText, raw *pg_query.RawStmt) error {
	statement, err := s.route(ctx, request{text: text, raw: raw, node: raw.Stmt})
	if err == nil && len(statement.params) > 0 || err != nil && pgerr.From(err).Code == pgerr.IndeterminateDatatype {
		err = cmp.Or(refuseParameters(text.sql, raw), err)
	}
	if err != nil {
		return err
	}
	p := &portal{statement: statement, describe: true}
	defer p.close()
	// Only here does BINARY count: in the extended protocol, Bind chooses the formats.
	if fetch := raw.Stmt.GetFetchStmt(); fetch != nil && s.portals[fetch.Portalname] != nil {
		p.formats = s.portals[fetch.Portalname].formats
		if len(p.formats) > 1 {
			p.formats = encode.Formats{encode.Text}
		}
	}
	return s.execute(ctx, p, 0)
}

// refuseParameters points at a statement's first parameter, if it has one: a simple query can be given none.
func refuseParameters(sql string, raw *pg_query.RawStmt) error {
	scanned, _ := pg_query.Scan(sql) // it has been parsed already
	end := raw.StmtLocation + cmp.Or(raw.StmtLen, int32(len(sql)))
	for _, token := range scanned.GetTokens() {
		if token.Token == pg_query.Token_PARAM && token.Start >= raw.StmtLocation && token.Start < end {
			return pgerr.At(pgerr.New(pgerr.UndefinedParameter, "there is no parameter %s", sql[token.Start:token.End]), token.Start)
		}
	}
	return nil
}
