package proxy

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/proxy/encode"
	"splitql-proxy/proxy/relay"
)

func (s *session) onParse(message *pgproto3.Parse) error {
	if message.Name == "" {
		s.dropStatement("")
	}
	ahead := s.conn.ExecuteAhead()
	var raw *pg_query.RawStmt
	text, failure := s.parse(message.Query)
	switch {
	case failure != nil || len(text.statements) == 0:
	case len(text.statements) == 1:
		raw = text.statements[0]
	default:
		failure = pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
	}
	return s.work(message.Query, raw.GetStmt(), func(ctx context.Context) error {
		if s.sameStart = ahead; failure != nil {
			return failure
		}
		statement, err := s.route(ctx, request{text: text, raw: raw, node: raw.GetStmt(), declared: message.ParameterOIDs})
		if err != nil {
			return err
		}
		if s.up != nil && raw == nil {
			statement.prepared = &relay.Prepared{}
		}
		if err := s.addStatement(message.Name, statement); err != nil {
			return err
		}
		s.conn.Send(&pgproto3.ParseComplete{})
		return nil
	})
}

func (s *session) onBind(message *pgproto3.Bind) error {
	statement, err := s.findStatement(message.PreparedStatement)
	if err != nil {
		return err
	}
	s.begin()
	given := len(message.Parameters)
	if formats := len(message.ParameterFormatCodes); formats > 1 && formats != given {
		return pgerr.New(pgerr.ProtocolViolation, "bind message has %d parameter formats but %d parameters", formats, given)
	}
	if given != len(statement.params) {
		return pgerr.New(pgerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			given, message.PreparedStatement, len(statement.params))
	}
	if err := s.checkRunnable(statement.node); err != nil {
		return err
	}
	p := &portal{statement: statement, formats: message.ResultFormatCodes, params: make([]pgvalue.Value, given)}
	for i, data := range message.Parameters {
		if p.params[i], err = s.decodeParameter(statement.params[i], encode.Formats(message.ParameterFormatCodes).At(i), data); err != nil {
			return unplaced(err)
		}
	}
	if columns, hasRows := statement.columns(); hasRows {
		if err := checkFormats(p.formats, columns); err != nil {
			return err
		}
	}
	if err := s.addPortal(message.DestinationPortal, p); err != nil {
		return err
	}
	s.conn.Send(&pgproto3.BindComplete{})
	return nil
}

func (s *session) decodeParameter(t pgtypes.Type, format int16, data []byte) (pgvalue.Value, error) {
	switch {
	case format != encode.Text && format != encode.Binary:
		return pgvalue.Value{}, errFormatCode(format)
	case !t.Supported():
		return pgvalue.Value{}, pgerr.Unsupported("a parameter of type %s", t)
	case data == nil:
		return pgvalue.Null(t), nil
	case format == encode.Binary:
		return pgvalue.Decode(t, data, s.settings.Style)
	}
	text := string(data)
	if err := pgvalue.CheckEncoding(text); err != nil {
		return pgvalue.Value{}, err
	}
	return pgvalue.Parse(t, text, s.style(), func() time.Time { return s.tx.started })
}

func errFormatCode(format int16) error {
	return pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", format)
}

func (s *session) onDescribe(message *pgproto3.Describe) (err error) {
	p := &portal{}
	switch message.ObjectType {
	case 'S':
		p.statement, err = s.findStatement(message.Name)
	case 'P':
		p, err = s.findPortal("portal", message.Name)
	default:
		err = pgerr.New(pgerr.ProtocolViolation, "invalid DESCRIBE message subtype %d", message.ObjectType)
	}
	if err != nil {
		return err
	}
	columns, hasRows := p.columns()
	if hasRows && s.tx.state == failedTransaction {
		return errFailedTransaction()
	}
	if message.ObjectType == 'S' {
		oids := make([]uint32, len(p.statement.params))
		for i, param := range p.statement.params {
			oids[i] = param.OID
		}
		s.conn.Send(&pgproto3.ParameterDescription{ParameterOIDs: oids})
	}
	if !hasRows {
		s.conn.Send(&pgproto3.NoData{})
		return nil
	}
	return s.describeRows(columns, p.formats)
}

func (s *session) onExecute(message *pgproto3.Execute) error {
	p, err := s.findPortal("portal", message.Portal)
	if err != nil {
		return err
	}
	defer s.observe()
	return s.work(p.statement.text, p.statement.node, func(ctx context.Context) error {
		return s.execute(ctx, p, max(int64(int32(message.MaxRows)), 0))
	})
}

func (s *session) onClose(message *pgproto3.Close) error {
	switch message.ObjectType {
	case 'S':
		s.dropStatement(message.Name)
	case 'P':
		s.dropPortal(message.Name)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid CLOSE message subtype %d", message.ObjectType)
	}
	s.conn.Send(&pgproto3.CloseComplete{})
	return nil
}
