// Package upstream is the PostgreSQL behind the proxy: logging in to it, relaying a client's
// messages with the proxy's own slipped in between, and telling which statements are for it.
package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/rawsocket"
	"splitql-proxy/proxy/link"
)

const defaultConnectTimeout = 5 * time.Second

// Server is where statements go that do not run here.
type Server struct {
	config *pgconn.Config

	mu       sync.Mutex
	profiles map[Account]*probe
	// locale is the database's, once any login has shown it.
	locale locale
}

// Account is a role on the upstream.
type Account struct{ Role, Password string }

// New checks a connection string. It does not connect.
func New(url string) (*Server, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		// The library's message can quote the password.
		return nil, errors.New("the upstream is not a connection string such as postgres://role@localhost:5432/database")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	config.Database = cmp.Or(config.Database, config.User) // or each role would get its own
	config.DialFunc = rawsocket.Dialer(config.DialFunc)
	return &Server{config: config, profiles: map[Account]*probe{}}, nil
}

// Account returns the role that the connection string names.
func (s *Server) Account() Account { return Account{s.config.User, s.config.Password} }

// Database returns the name of the database, which is the same for every client.
func (s *Server) Database() string { return s.config.Database }

func (s *Server) login(ctx context.Context, account Account, settings map[string]string) (*pgconn.PgConn, error) {
	config := s.config.Copy()
	config.User, config.Password = account.Role, account.Password
	config.RuntimeParams["client_encoding"] = "UTF8"
	maps.Copy(config.RuntimeParams, settings)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return conn, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	failure := pgerr.New(pgerr.UnableToConnect, "the upstream database is unavailable")
	var refusal *pgconn.PgError
	if failure.Detail = err.Error(); errors.As(err, &refusal) {
		failure.Message, failure.Detail = "the upstream database refused the connection: "+refusal.Message, refusal.Detail
	}
	return nil, failure
}

// Connect opens a connection for one client, with the settings of its startup message.
// The connection is cut, and its statement cancelled, when life ends.
func (s *Server) Connect(ctx, life context.Context, account Account, settings map[string]string, client *link.Conn) (*Conn, error) {
	conn, err := s.login(ctx, account, settings)
	if err != nil {
		return nil, err
	}
	err = conn.SyncConn(ctx)
	var raw *pgconn.HijackedConn
	if err == nil {
		raw, err = conn.Hijack()
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, errLost(fmt.Sprint(err))
	}
	return newConn(life, raw, client), nil
}

func errLost(cause string) *pgerr.Error {
	return &pgerr.Error{Code: pgerr.ConnectionFailure, Message: "the connection to the upstream database was lost", Detail: cause,
		Hint: "Its open transaction and temporary tables are gone. A statement or commit that was under way may or may not have taken effect."}
}

// Unreachable reports whether err means that there is no connection to the upstream.
func Unreachable(err error) bool {
	if err == nil {
		return false
	}
	var relayed *Error
	code := pgerr.From(err).Code
	return (code == pgerr.UnableToConnect || code == pgerr.ConnectionFailure) && !errors.As(err, &relayed)
}
