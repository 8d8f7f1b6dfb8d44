package proxy

import (
	"context"
	"slices"
	"strings"
	"time"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// backend is a session's side of the upstream. Its connection opens on first need.
type backend struct {
	// server is nil if there is no upstream, or the user has no role there.
	server  *upstream.Server
	account upstream.Account
	// startup holds the client's settings for the upstream's startup message.
	startup   map[string]string
	ownSchema bool

	conn *upstream.Conn
	// interrupt cancels what conn is running.
	interrupt context.CancelCauseFunc
	// lost is why the last connection ended, until the client has been told.
	lost error
	// stateful is set once the connection may hold something that a new one would silently lack.
	stateful, listens bool
	// copyBound is set while a portal may start COPY FROM.
	copyBound bool

	agreement
	described described
	// passed holds the shapes of recent statements that were the upstream's alone, since the last error.
	passed [64]uint64
}

// notifyDelay is how long a session that has not asked for notifications idles before it looks for any.
const notifyDelay = 20 * time.Millisecond

// newSettings starts a session's settings as the upstream would, if it has one.
func (s *session) newSettings(startup []settings.Pair) (settings.Session, error) {
	account, ok := s.options.upstreamAccount(s.user)
	if !ok {
		return settings.New(s.user, s.options.Limits.Connections, startup)
	}
	s.up = backend{server: s.options.Upstream, account: account, startup: map[string]string{}}
	s.database = s.up.server.Database()
	var own []settings.Pair
	shared := []settings.Pair{{Name: "session_authorization", Value: account.Role}}
	if profile := s.up.server.Profile(account); profile != nil {
		s.up.ownSchema = profile.OwnSchema
		for name, value := range profile.Settings {
			shared = append(shared, settings.Pair{Name: name, Value: value})
		}
	}
	for _, pair := range startup {
		switch name := strings.ToLower(pair.Name); {
		case settings.Own(name):
			own = append(own, pair)
		case slices.Contains([]string{"user", "database", "options", "replication"}, name) || strings.HasPrefix(name, "_pq_."):
			return settings.Session{}, settings.Unrecognized(name) // in a startup message they are no settings
		default:
			s.up.startup[name], shared = pair.Value, append(shared, pair)
		}
	}
	session, err := settings.New(s.user, s.options.Limits.Connections, own)
	session.AdoptAtLogin(shared)
	return session, err
}

// UpstreamUser is how a user reaches the upstream.
type UpstreamUser struct {
	upstream.Account
	// OwnCatalog leaves the mapped tables out of catalog queries.
	OwnCatalog bool
}

func (o *Options) upstreamAccount(user string) (upstream.Account, bool) {
	if o.Upstream != nil && o.Users.Anonymous() {
		return o.Upstream.Account(), true
	}
	found, ok := o.UpstreamUsers[user]
	return found.Account, ok && o.Upstream != nil
}

// join returns the connection, once it has caught up with the session's transaction.
func (s *session) join(ctx context.Context) (*upstream.Conn, error) {
	switch {
	case s.tx.state == failedTransaction:
		return nil, errFailedTransaction()
	case s.up.lost != nil:
		return nil, s.up.lost
	case s.up.conn == nil:
		if err := s.dial(ctx); err != nil {
			return nil, err
		}
	}
	conn := s.up.conn
	for _, sql := range s.tx.backlog {
		s.displaceUnnamed().Unnamed(sql)
	}
	if s.tx.several && s.tx.state == implicitTransaction && !s.tx.wrapped {
		conn.Command("BEGIN", false, nil)
		s.tx.wrapped = true
	}
	s.tx.backlog, s.tx.joined = nil, true
	return conn, nil
}

// displaceUnnamed notes that the client's unnamed statement must be prepared again, should it be used again.
func (s *session) displaceUnnamed() *upstream.Conn {
	if prepared := s.statements[""]; prepared != nil && prepared.relayed != nil {
		prepared.relayed.conn = nil
	}
	return s.up.conn
}

func (s *session) dial(ctx context.Context) error {
	conn, err := s.up.server.Connect(ctx, s.ctx, s.up.account, s.up.startup, s.conn)
	if err != nil {
		s.log.Debug("cannot reach the upstream", "error", err, "detail", pgerr.From(err).Detail)
		return err
	}
	for _, pair := range s.tx.origin.settings.SinceLogin() {
		conn.Command(upstream.SetConfig(pair.Name, pair.Value, false), false, nil)
	}
	conn.Sync()
	if err := conn.Await(ctx); err != nil {
		conn.Close()
		return err
	}
	s.up.conn, s.up.stale, s.up.interrupt = conn, true, func(error) { conn.Cancel() }
	return nil
}

// settle waits for the replies to all that has been relayed.
func (s *session) settle() error {
	conn := s.up.conn
	if conn == nil || !conn.Pending() && conn.Lost() == nil {
		return nil
	}
	var outer context.CancelCauseFunc
	s.update(func(p *presence) { outer, p.interrupt = p.interrupt, s.up.interrupt })
	err := conn.Settle()
	s.update(func(p *presence) { p.interrupt = outer })
	s.noteLoss()
	return err
}

// await is settle for the proxy's own commands, inside a statement that ctx governs.
func (s *session) await(ctx context.Context) error {
	err := s.up.conn.Await(ctx)
	s.noteLoss()
	return err
}

// noteLoss lets go of a connection that has broken. A session that could not do without it ends too.
func (s *session) noteLoss() {
	lost := s.up.conn.Lost()
	if lost == nil {
		return
	}
	s.up.conn.Close()
	s.up.conn, s.up.lost, s.up.names = nil, lost, nil
	if s.ctx.Err() == nil {
		s.log.Warn("lost a connection to the upstream", "cause", pgerr.From(lost).Detail)
	}
	if s.up.stateful {
		s.terminate(lost)
	}
}

// healthPatience is how long a health check waits to hear whether the upstream is back.
const healthPatience = 250 * time.Millisecond

// endIfUpstreamIsBack has a pool replace a session that has not heard of its loss. Or the check would
// pass, and the application's next statement get the news.
func (s *session) endIfUpstreamIsBack() {
	ctx, cancel := context.WithTimeout(s.ctx, healthPatience)
	defer cancel()
	if s.begin(); s.up.conn != nil || s.dial(ctx) == nil {
		s.terminate(s.up.lost)
	}
}

// watchUpstream lets notifications through until the client speaks.
func (s *session) watchUpstream() {
	switch {
	case s.tx.joined: // none come inside a transaction
	case s.up.listens:
		s.up.conn.Watch(0, s.terminate)
	case s.up.stateful:
		s.up.conn.Watch(notifyDelay, s.terminate)
	default:
		s.up.conn.Watch(notifyDelay, nil)
	}
}

// collation is the configured one, or else the upstream's.
func (s *session) collation() (string, error) {
	if s.options.Collation == "" && s.options.Upstream != nil {
		return s.options.Upstream.Collation()
	}
	return s.options.Collation, nil
}
