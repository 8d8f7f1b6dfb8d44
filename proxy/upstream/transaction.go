package upstream

import (
	"context"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
)

// Transaction is the client's transaction as the proxy sees it.
type Transaction struct {
	// Implicit is set outside BEGIN, and Failed after an error inside it.
	Implicit, Failed bool
	// Several is set while a query string of several statements runs.
	Several bool
	// Origin holds the settings at its start.
	Origin *settings.Session
}

// ErrFailedTransaction refuses a statement after an error in a transaction block.
func ErrFailedTransaction() error {
	return pgerr.New(pgerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
}

// participation is the upstream's part in the client's transaction. It joins at the first statement that
// needs it, so that BEGIN costs no round trip and a transaction of lake queries holds nothing there.
type participation struct {
	joined bool
	// deferred holds the statements that it has missed so far.
	deferred []string
	// wrapped is set if a BEGIN of our own holds a query string together there.
	wrapped bool
	// clocked is set once the client's now() is the upstream's.
	clocked bool
}

// maxDeferred is how many statements a transaction may put off telling the upstream.
const maxDeferred = 1000

// Joined reports whether the upstream takes part in the present transaction.
func (s *Session) Joined() bool { return s.tx.joined }

// Join connects if need be, and queues what the upstream needs to catch up with the transaction.
func (s *Session) Join(ctx context.Context) error {
	tx := s.client.Transaction()
	if tx.Failed {
		return ErrFailedTransaction()
	}
	if err := s.reconnect(ctx); err != nil {
		return err
	}
	for _, sql := range s.tx.deferred {
		s.conn.Unnamed(sql)
		s.epoch++
	}
	if tx.Several && tx.Implicit && !s.tx.wrapped {
		s.conn.Command("BEGIN", false, nil)
		s.tx.wrapped = true
	}
	s.tx.deferred, s.tx.joined = nil, true
	return nil
}

// Relay returns the connection, after Join, for a client's messages. They pin the session.
func (s *Session) Relay() *Conn {
	s.Pin()
	s.known.stale = true
	return s.conn
}

// Conn returns the connection for a message that needs no transaction, or nil.
func (s *Session) Conn() *Conn { return s.conn }

// Epoch changes whenever the upstream forgets the client's unnamed statement for the proxy's reasons.
func (s *Session) Epoch() int { return s.epoch }

// Defer keeps a statement that has run here for when the upstream joins the transaction.
func (s *Session) Defer(ctx context.Context, sql string) error {
	if len(s.tx.deferred) >= maxDeferred {
		return s.Repeat(ctx, sql)
	}
	s.tx.deferred = append(s.tx.deferred, sql)
	return nil
}

// Control runs COMMIT, SAVEPOINT or their kin in a transaction that has been joined, and then local if that succeeds.
func (s *Session) Control(sql string, ends bool, local func() error) error {
	if ends {
		s.conn.Query(sql)
		s.epoch++
	} else {
		s.conn.Command(sql, false, nil)
		s.conn.Sync()
	}
	if err := s.Settle(); err != nil {
		return err
	}
	err := local()
	s.tx.joined = s.InBlock()
	return err
}

// InBlock reports whether the upstream was in a transaction block when it was last ready for a query.
func (s *Session) InBlock() bool { return s.conn != nil && s.conn.status != 'I' }

// Wrapped reports whether that block is the proxy's own, around a query string.
func (s *Session) Wrapped() bool { return s.tx.wrapped }

// Uncommitted reports whether an implicit transaction still has to be committed by Conclude.
func (s *Session) Uncommitted() bool { return s.conn != nil && (s.tx.wrapped || s.conn.unsynced) }

// Conclude brings the upstream to the end of an exchange, or to the same failure.
// It returns the first failure of the two sides.
func (s *Session) Conclude(failure error) error {
	if failure != nil {
		if earlier := s.Settle(); earlier != nil {
			failure = earlier
		}
	}
	if s.conn == nil {
		return failure
	}
	if failure != nil && s.tx.joined {
		s.conn.Abort()
	}
	if s.tx.wrapped && s.client.Transaction().Implicit {
		s.conn.Command("COMMIT", false, nil) // which rolls back after a failure
	}
	s.conn.Sync()
	if err := s.Settle(); failure == nil && (s.tx.joined || !Unreachable(err)) {
		failure = err
	}
	return failure
}

// EndTransaction follows the client's commit or rollback.
func (s *Session) EndTransaction() {
	s.known.stale = s.known.stale || s.tx.joined // which may have set something for its own length
	s.tx = participation{}
}
