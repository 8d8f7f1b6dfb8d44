package proxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"log/slog"
	"maps"
	"net"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/proxy/auth"
	"splitql-proxy/proxy/link"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// serveSocket takes a connection from its first byte to its last. It ends at once with running,
// and as soon as it is idle with accepting.
func (s *Server) serveSocket(running, accepting context.Context, socket net.Conn) {
	defer func() { _ = socket.Close() }()
	defer s.sockets.Add(-1)
	options := s.options.Load()
	if s.sockets.Add(1) > int64(options.sockets) {
		return
	}
	c := newSession(running, s, socket.RemoteAddr().String())
	defer c.terminate(nil)
	defer context.AfterFunc(accepting, func() { c.drain(errShutdown()) })()
	defer c.survivePanic()
	defer c.release()

	err := c.open(socket)
	if err == nil {
		c.log.Debug("connected")
		err = c.serve()
	}
	c.sayGoodbye(err)
}

// survivePanic makes a bug cost one connection.
func (s *session) survivePanic() {
	if cause := recover(); cause != nil {
		s.log.Error("panic", "cause", cause, "query", abbreviate(s.text), "stack", string(debug.Stack()))
		s.sayGoodbye(pgerr.New(pgerr.InternalError, "terminating connection due to an internal error"))
	}
}

// sayGoodbye tells the client why its connection ends, if it is there to hear it.
func (s *session) sayGoodbye(reason error) {
	var failure *pgerr.Error
	if s.conn == nil || !errors.As(reason, &failure) {
		s.log.Debug("disconnected", "reason", reason)
		return
	}
	level := slog.LevelInfo
	if failure.Code == pgerr.AdminShutdown { // or stopping would log a line for every connection
		level = slog.LevelDebug
	}
	s.log.Log(s.ctx, level, "connection ended", "sqlstate", failure.Code, "reason", failure.Message)
	s.terminate(reason) // so that the write does not wait
	if farewell := (*upstream.Error)(nil); errors.As(reason, &farewell) {
		s.conn.Send(&farewell.Response)
	} else {
		s.conn.Send(s.errorResponse("FATAL", failure))
	}
	_ = s.conn.Flush()
}

// open does the handshake and the login. It returns link.ErrGone after a cancel request.
func (s *session) open(socket net.Conn) error {
	ctx, cancel := context.WithTimeoutCause(s.idle, s.options.Limits.LoginTimeout, link.ErrIdle)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()

	certificate := s.certificate()
	conn, hello, err := link.Handshake(s.ctx, socket, certificate)
	if err != nil {
		return err
	}
	if key := hello.Cancel; key != nil {
		if target := s.server.registry.find(func(p *presence) bool { return p.key == *key }); target != nil {
			target.cancel()
		}
		return link.ErrGone
	}
	s.conn = conn
	params, err := conn.Startup(hello)
	if err != nil {
		return err
	}
	if err := s.identify(params); err != nil {
		return err
	}
	s.update(func(p *presence) { p.activity.TLS, p.activity.Server = hello.TLS, hello.Server })
	if hello.TLS == nil {
		if certificate != nil && !s.options.AllowPlaintext {
			return pgerr.New(pgerr.InvalidAuthorizationSpecification, "this server takes only connections that use TLS")
		}
		certificate = nil
	}
	if err := s.authenticate(ctx, certificate); err != nil {
		return err
	}
	return s.welcome(ctx, params)
}

func (s *session) certificate() *tls.Certificate {
	if s.options.Certificate == nil {
		return nil
	}
	certificate, err := s.options.Certificate.Current()
	if err != nil {
		s.log.Error("keeping the previous TLS certificate", "error", err)
	}
	return certificate
}

func (s *session) identify(params map[string]string) error {
	for name, value := range params {
		if err := cmp.Or(pgvalue.CheckEncoding(name), pgvalue.CheckEncoding(value)); err != nil {
			return err
		}
	}
	s.user, s.database = params["user"], cmp.Or(params["database"], params["user"])
	if s.user == "" {
		return pgerr.New(pgerr.InvalidAuthorizationSpecification, "no PostgreSQL user name specified in startup packet")
	}
	s.log = s.log.With("user", abbreviate(s.user))
	return nil
}

func (s *session) authenticate(ctx context.Context, certificate *tls.Certificate) error {
	if len(s.options.Users) == 0 {
		return nil
	}
	host, _, _ := net.SplitHostPort(s.activity.Client)
	origin := auth.Origin{Host: host, User: abbreviate(s.user)}
	select {
	case <-time.After(s.server.throttle.Delay(origin)):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	err := s.options.Users.Login(ctx, s.conn, s.user, certificate)
	if s.proven = err == nil; s.proven {
		s.server.throttle.Succeeded(origin)
	} else if pgerr.From(err).Code == pgerr.InvalidPassword {
		s.server.throttle.Failed(origin)
	}
	return err
}

// welcome registers a client that has proved who it is, and tells it that it may send queries.
func (s *session) welcome(ctx context.Context, params map[string]string) error {
	s.conn.Send(&pgproto3.AuthenticationOk{})
	startup, err := startupSettings(params)
	if err != nil {
		return err
	}
	if err := s.server.registry.add(&s.presence, s.options.Limits.Connections); err != nil {
		return err
	}
	if err := (localSide{s}).open(ctx, params["database"], startup); err != nil {
		return err
	}
	key := s.publish(s.user, s.database)
	s.log = s.log.With("pid", key.PID)
	s.conn.SetMaxMessageBytes(maxMessageBytes)
	s.conn.Admit = s.admitMessage
	s.conn.StallTimeout = s.options.Limits.IdleTransactionTimeout
	s.reportSettings()
	s.conn.Send(&pgproto3.BackendKeyData{ProcessID: uint32(key.PID), SecretKey: binary.BigEndian.AppendUint32(nil, uint32(key.Secret))})
	return s.ready()
}

// startupSettings lists the settings in a startup message. Those in "options" come first, and so give way.
func startupSettings(params map[string]string) ([]settings.Pair, error) {
	pairs, err := settings.ParseOptions(params["options"])
	for _, name := range slices.Sorted(maps.Keys(params)) {
		switch value := params[name]; name {
		case "user", "database", "options":
		case "replication":
			if !slices.Contains([]string{"false", "off", "no", "0"}, value) {
				return nil, pgerr.Unsupported("replication")
			}
		default:
			pairs = append(pairs, settings.Pair{Name: name, Value: value})
		}
	}
	return pairs, err
}
