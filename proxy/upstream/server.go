// Package upstream is the PostgreSQL behind the proxy. A Server logs in to it, a Conn carries a client's
// messages with the proxy's own slipped in between, and a Session keeps one client's transaction and
// settings the same on both sides.
package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/rawsocket"
	"splitql-proxy/proxy/settings"
)

const defaultConnectTimeout = 5 * time.Second

// Server is where statements go that do not run here.
type Server struct {
	config *pgconn.Config
	// databases holds patterns for those that clients may name besides the URL's.
	databases []string
	// unresponsive is set while the latest login has timed out, and probing while a retry is under way.
	unresponsive, probing atomic.Bool

	mu sync.Mutex
	// profiles holds how each role's latest session in the URL's database began.
	profiles map[Account]*profile
	locale   locale
}

// Account is a role on the upstream.
type Account struct{ Role, Password string }

// Login is what a connection is opened with.
type Login struct {
	Account
	Database string
	// Settings are those of the client's startup message.
	Settings []settings.Pair
}

// New checks a connection string. It does not connect.
func New(url string, databases []string) (*Server, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		// The library's message can quote the password.
		return nil, errors.New("the upstream is not a connection string such as postgres://role@localhost:5432/database")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	config.Database = cmp.Or(config.Database, config.User) // or each role would get its own
	config.DialFunc = rawsocket.Dialer(config.DialFunc)
	return &Server{config: config, databases: databases, profiles: map[Account]*profile{}}, nil
}

// Account returns the role that the connection string names.
func (s *Server) Account() Account { return Account{s.config.User, s.config.Password} }

// Database returns the database that the connection string names.
func (s *Server) Database() string { return s.config.Database }

// checkDatabase refuses a name that is not passed on. Giving the client the URL's database instead
// would have a test runner empty the real tables.
func (s *Server) checkDatabase(name string) error {
	matches := func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // the configuration was checked
		return ok
	}
	if name == s.config.Database || slices.ContainsFunc(s.databases, matches) {
		return nil
	}
	return pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, name).
		WithHint(`Connect to database "%s", or add this one to databases under [upstream] in the proxy's configuration.`, s.config.Database)
}

func (s *Server) login(ctx context.Context, login Login) (*pgconn.PgConn, error) {
	config := s.config.Copy()
	config.User, config.Password, config.Database = login.Role, login.Password, login.Database
	config.RuntimeParams["client_encoding"] = "UTF8"
	for _, pair := range login.Settings {
		config.RuntimeParams[pair.Name] = pair.Value
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.unresponsive.Store(pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded))
	if err != nil {
		return nil, loginError(err)
	}
	return conn, nil
}

// loginError tells an upstream that is down from one that refuses us, whose SQLSTATE it keeps.
func loginError(err error) error {
	var refusal *pgconn.PgError
	if !errors.As(err, &refusal) || refusal.Code == pgerr.CannotConnectNow {
		return errDown(err.Error())
	}
	return &pgerr.Error{Code: refusal.Code, Message: "the upstream database refused the connection: " + refusal.Message, Detail: refusal.Detail, Hint: refusal.Hint}
}

// connect opens a connection for one client, and reads how its session begins.
func (s *Server) connect(ctx context.Context, login Login) (*pgconn.HijackedConn, *profile, error) {
	conn, err := s.login(ctx, login)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := s.withPatience(ctx)
	defer cancel()
	var raw *pgconn.HijackedConn
	begun, err := readProfile(ctx, conn)
	if err == nil {
		err = conn.SyncConn(ctx)
	}
	if err == nil {
		raw, err = conn.Hijack()
	}
	if err != nil {
		_ = conn.Close(ctx)
		return nil, nil, cmp.Or(context.Cause(ctx), loginError(err))
	}
	s.remember(login, begun)
	return raw, begun, nil
}

// withPatience bounds a wait for something that a working upstream answers at once.
func (s *Server) withPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.config.ConnectTimeout, errDown("it did not answer in time"))
}

// hurriedLogin is how long a client's login waits for an upstream that did not answer the last one.
const hurriedLogin = 250 * time.Millisecond

// hurry keeps an unresponsive upstream from slowing every login. One attempt at a time goes on for
// the whole timeout, so that an upstream that is merely far away is found again.
func (s *Server) hurry(ctx context.Context, login Login) (context.Context, context.CancelFunc) {
	if !s.unresponsive.Load() {
		return ctx, func() {}
	}
	if s.probing.CompareAndSwap(false, true) {
		go func() {
			defer s.probing.Store(false)
			s.accepts(context.WithoutCancel(ctx), login)
		}()
	}
	return context.WithTimeoutCause(ctx, hurriedLogin, errDown("it did not answer in time"))
}

// accepts reports whether the upstream is up, which it is even if it refuses the login.
func (s *Server) accepts(ctx context.Context, login Login) bool {
	conn, err := s.login(ctx, login)
	if err == nil {
		_ = conn.Close(ctx)
	}
	return !Unreachable(err)
}

// query runs a statement on a connection of its own.
func (s *Server) query(ctx context.Context, login Login, sql string) ([][][]byte, error) {
	conn, err := s.login(ctx, login)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(ctx) }()
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	return result.Rows, cmp.Or(context.Cause(ctx), result.Err)
}

// isRunning reports whether a backend is at work on a statement, or may be.
func (s *Server) isRunning(ctx context.Context, login Login, pid int32) bool {
	ctx, cancel := s.withPatience(ctx)
	defer cancel()
	rows, err := s.query(ctx, login, fmt.Sprintf("SELECT FROM pg_catalog.pg_stat_activity WHERE pid = %d AND state LIKE 'idle%%'", pid))
	return len(rows) == 0 && !Unreachable(err)
}

// Hidden returns those of the given names that the upstream has a relation of too.
func (s *Server) Hidden(ctx context.Context, names []catalog.Name) (hidden []catalog.Name, _ error) {
	rows, err := s.query(ctx, Login{Account: s.Account(), Database: s.Database()},
		`SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') ORDER BY 1, 2`)
	mapped := map[catalog.Name]bool{}
	for _, name := range names {
		mapped[name] = true
	}
	for _, row := range rows {
		if name := (catalog.Name{Schema: string(row[0]), Name: string(row[1])}); mapped[name] {
			hidden = append(hidden, name)
		}
	}
	return hidden, err
}

func errDown(cause string) error {
	return &pgerr.Error{Code: pgerr.UnableToConnect, Message: "the upstream database is unavailable", Detail: cause}
}

const lostHint = "Its open transaction and temporary tables are gone. A statement or commit that was under way may or may not have taken effect."

func errLost(cause string) error {
	return &pgerr.Error{Code: pgerr.ConnectionFailure, Message: "the connection to the upstream database was lost", Detail: cause, Hint: lostHint}
}

// Unreachable reports whether err means that the upstream does not answer. A refusal is an answer.
func Unreachable(err error) bool {
	if err == nil {
		return false
	}
	var relayed *Error
	code := pgerr.From(err).Code
	return (code == pgerr.UnableToConnect || code == pgerr.ConnectionFailure) && !errors.As(err, &relayed)
}
