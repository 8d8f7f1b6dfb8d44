package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"
	"unicode/utf8"

	"splitql-proxy/executor"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/upstream"
)

// relayed is a prepared statement that lives upstream.
type relayed struct {
	// parse is the message that made it, and conn the connection that has it.
	parse []byte
	conn  *upstream.Conn
	// copies is set if it may be COPY FROM.
	copies bool
	// movable is set if its place or its text depends on the mapped tables, or on search_path.
	movable bool
}

// relay sends a message on if it is for the upstream. If it is not, relay waits for the replies
// to those before it, so that the client gets all in order.
func (s *session) relay(kind byte, body []byte) (sent bool, err error) {
	s.options = s.server.options.Load()
	if account, _ := s.options.upstreamAccount(s.user); account.Role != s.up.account.Role || !s.proven && len(s.options.Users) > 0 {
		s.terminate(pgerr.New(pgerr.AdminShutdown, "terminating connection because its user's upstream role has changed"))
	}
	if s.ctx.Err() != nil {
		return true, nil
	}
	switch kind {
	case 'Q':
		sent, err = s.relayQuery(body)
	case 'P':
		sent, err = s.relayParse(body)
	case 'B':
		sent, err = s.relayBind(body)
	case 'D', 'C', 'E':
		sent, err = s.relayNamed(kind, body)
	case 'F':
		s.begin()
		return true, s.exchange(kind, body)
	case 'S':
		return true, nil
	}
	if !sent && s.up.conn != nil && (kind == 'Q' || kind == 'B' && bytes.HasPrefix(body, []byte{0})) {
		s.up.conn.Supersede()
	}
	if err == nil && (!sent || s.up.conn != nil && s.up.conn.Backlogged()) {
		err = s.settle()
	}
	return sent, err
}

// forward queues a message inside the session's transaction.
func (s *session) forward(kind byte, body []byte, undo func()) error {
	conn, err := s.join(s.ctx)
	if err == nil {
		s.up.stale = true
		conn.Forward(kind, body, undo)
	}
	return err
}

// exchange forwards a message and waits for its replies.
func (s *session) exchange(kind byte, body []byte) error {
	if err := s.forward(kind, body, nil); err != nil {
		return err
	}
	return s.settle()
}

// announce starts a relayed statement's transaction, and shows the statement as the session's.
func (s *session) announce(text string) {
	s.begin()
	s.text, s.started = text, time.Now()
	s.update(func(p *presence) {
		p.activity.State, p.activity.Query = "active", abbreviate(text)
		p.activity.TransactionStart, p.activity.QueryStart = s.tx.started, s.started
	})
}

// cutString splits a message's body after its first string.
func cutString(body []byte) (text, rest []byte) {
	text, rest, _ = bytes.Cut(body, []byte{0})
	return text, rest
}

// relayQuery takes a query string that is the upstream's as a whole. Others go statement by statement.
func (s *session) relayQuery(body []byte) (bool, error) {
	sql, _ := cutString(body)
	if !s.passes(sql) {
		if whole, err := s.whollyUpstream(sql); !whole {
			return false, err
		}
	}
	s.dropStatement("")
	s.dropPortal("")
	s.announce(string(sql))
	return true, s.exchange('Q', body)
}

// relayOne runs one statement of a query string upstream, if that is its place.
func (s *session) relayOne(r request) (bool, error) {
	s.announce(r.text.sql)
	s.tx.several = len(r.text.statements) > 1
	sql, sent, err := s.place(r)
	if !sent {
		return false, err
	}
	whole := !s.tx.several && sql == r.sql()
	err = s.exchange('Q', append([]byte(either(whole, r.text.sql, sql)), 0))
	if failure := (*upstream.Error)(nil); !whole && errors.As(err, &failure) && failure.Response.Position > 0 {
		failure.Response.Position += int32(utf8.RuneCountInString(r.text.sql[:r.raw.StmtLocation]))
		if sql != r.sql() {
			failure.Response.Position = 0
		}
	}
	if err == nil && !s.tx.wrapped {
		s.follow(s.up.conn.Status, false)
	}
	return true, err
}

func (s *session) relayParse(body []byte) (bool, error) {
	rawName, rest := cutString(body)
	sql, _ := cutString(rest)
	name, prepared := string(rawName), &statement{text: string(sql), size: len(sql), relayed: &relayed{}}
	s.announce(prepared.text)
	if s.passes(sql) {
		prepared.relayed.parse = slices.Clone(body)
	} else {
		sent, err := s.placePrepared(prepared.text, prepared.relayed)
		if sent == "" {
			return false, err
		}
		prepared.relayed.parse = withText(body, sent)
	}
	if name == "" {
		s.dropStatement("")
	}
	if _, err := s.join(s.ctx); err != nil {
		return true, err
	}
	if err := s.addStatement(name, prepared); err != nil {
		return true, err
	}
	prepared.relayed.conn = s.up.conn
	return true, s.forward('P', prepared.relayed.parse, func() {
		if s.statements[name] == prepared {
			s.dropStatement(name)
		}
	})
}

// withText returns a Parse message's body with another statement.
func withText(parse []byte, sql string) []byte {
	name, rest := cutString(parse)
	_, types := cutString(rest)
	return slices.Concat(name, []byte{0}, []byte(sql), []byte{0}, types)
}

// isRelayed reports whether a statement's name is for the upstream to look up. One that is unknown
// here may have been made there by PREPARE.
func (s *session) isRelayed(name string) bool {
	if prepared := s.statements[name]; prepared != nil {
		return prepared.relayed != nil
	}
	return name != "" && s.up.conn != nil
}

// forwardAbout forwards a message that needs a statement, which it prepares again on a new connection or after a change.
func (s *session) forwardAbout(prepared *statement, kind byte, body []byte) error {
	conn, err := s.join(s.ctx)
	if err != nil {
		return err
	}
	if prepared != nil && prepared.relayed.conn != conn {
		name, _ := cutString(prepared.relayed.parse)
		prepared.relayed.conn = conn
		conn.Repeat('C', slices.Concat([]byte{'S'}, name, []byte{0}), nil)
		conn.Repeat('P', prepared.relayed.parse, func() { prepared.relayed.conn = nil })
	}
	return s.forward(kind, body, nil)
}

func (s *session) relayBind(body []byte) (bool, error) {
	portal, rest := cutString(body)
	name, _ := cutString(rest)
	prepared := s.statements[string(name)]
	if !s.isRelayed(string(name)) {
		if prepared == nil || prepared.reads == nil {
			return false, nil
		}
		s.begin()
		return false, s.prepareToRead(s.ctx, prepared.reads)
	}
	if len(portal) == 0 {
		s.dropPortal("")
	} else if s.portals[string(portal)] != nil {
		return true, pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, portal)
	}
	if s.begin(); prepared != nil {
		s.announce(prepared.text)
		s.up.copyBound = s.up.copyBound || prepared.relayed.copies
	}
	if len(name) > 0 && prepared != nil && prepared.relayed.movable {
		if err := s.placeAgain(prepared); err != nil {
			return true, err
		}
	}
	return true, s.forwardAbout(prepared, 'B', body)
}

// placeAgain brings a catalog query's mapped tables up to date. It refuses a statement one of whose names
// has come to mean a mapped table, with the error that drivers answer by preparing it again.
func (s *session) placeAgain(prepared *statement) error {
	sent, err := s.placePrepared(prepared.text, prepared.relayed)
	if sent == "" {
		return cmp.Or(err, error(executor.ErrResultChanged))
	}
	if r, parse := prepared.relayed, withText(prepared.relayed.parse, sent); !bytes.Equal(parse, r.parse) {
		r.parse, r.conn = parse, nil
	}
	return nil
}

// relayNamed takes Describe, Close and Execute.
func (s *session) relayNamed(kind byte, body []byte) (bool, error) {
	object, rest := byte('P'), body
	if kind != 'E' && len(body) > 0 {
		object, rest = body[0], body[1:]
	}
	name, _ := cutString(rest)
	switch {
	case object == 'S' && !s.isRelayed(string(name)), object != 'S' && (s.portals[string(name)] != nil || s.up.conn == nil):
		return false, nil
	case kind == 'C' && s.up.conn == nil:
		return false, nil
	case kind == 'C':
		if object == 'S' {
			s.dropStatement(string(name))
		}
		s.up.conn.Forward(kind, body, nil)
		return true, nil
	}
	s.begin()
	switch {
	case object == 'S':
		return true, s.forwardAbout(s.statements[string(name)], kind, body)
	case kind == 'E' && s.up.copyBound:
		// A Sync must not follow until it is known whether COPY would swallow it.
		s.up.copyBound = len(name) > 0
		return true, s.exchange(kind, body)
	}
	return true, s.forward(kind, body, nil)
}
