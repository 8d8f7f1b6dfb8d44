package upstream

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
)

// profile is how a session begins. A role's latest stands in for it while the upstream cannot be asked.
type profile struct {
	pid      int32
	settings map[string]string
	// schemas holds those of search_path that exist and that the role may use.
	schemas []string
	locale  locale
	// overloadsMark is that of overloadsMarkSQL.
	overloadsMark string
	// limitsIdling is the value of idleLimitSQL.
	limitsIdling bool
}

// The locale's column has a different name in each version.
var profileSQL = `SELECT pg_catalog.pg_backend_pid(),
	CASE d->>'datlocprovider' WHEN 'i' THEN coalesce(d->>'datlocale', d->>'daticulocale') || '-x-icu' WHEN 'b' THEN d->>'datlocale' ELSE d->>'datcollate' END, ` +
	stateList + ` FROM (SELECT pg_catalog.to_jsonb(d) d FROM pg_catalog.pg_database d WHERE datname = pg_catalog.current_database()) d`

func readProfile(ctx context.Context, conn *pgconn.PgConn) (*profile, error) {
	result := conn.ExecParams(ctx, profileSQL, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return nil, result.Err
	}
	if len(result.Rows) != 1 {
		return nil, errLost("its database is not in pg_database")
	}
	row := result.Rows[0]
	pid, err := strconv.ParseInt(string(row[0]), 10, 32)
	if err != nil {
		return nil, err
	}
	p := &profile{pid: int32(pid), settings: map[string]string{}, locale: localeOf(string(row[1])), overloadsMark: string(row[3])}
	p.limitsIdling = string(row[4+len(tracked)]) == "t"
	for i, name := range tracked {
		if value := row[4+i]; value != nil {
			p.settings[name] = string(value)
		}
	}
	return p, json.Unmarshal(row[2], &p.schemas)
}

// remember keeps what a login shows of its role's defaults, which is all that the client did not set.
func (s *Server) remember(login Login, begun *profile) {
	if login.Database != s.config.Database || login.namesRole() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.profiles[login.Account]
	if earlier == nil {
		earlier = &profile{}
	}
	defaults := *begun
	defaults.settings = maps.Clone(begun.settings)
	for _, pair := range login.Settings {
		delete(defaults.settings, pair.Name)
		if value, known := earlier.settings[pair.Name]; known {
			defaults.settings[pair.Name] = value
		}
		if pair.Name == "search_path" {
			defaults.schemas = earlier.schemas
		}
	}
	s.profiles[login.Account], s.locale = &defaults, begun.locale
}

// lastProfile returns how a role's latest session began. Before the first, it has PostgreSQL's defaults.
func (s *Server) lastProfile(account Account) *profile {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.profiles[account]; known != nil {
		return known
	}
	return &profile{settings: map[string]string{"session_authorization": account.Role}, schemas: []string{"public"}, locale: s.locale}
}

// namesRole reports whether the client asks to be someone else than the role that logs in.
func (l Login) namesRole() bool {
	return slices.ContainsFunc(l.Settings, func(pair settings.Pair) bool { return settings.Identity(pair.Name) })
}

// locale is a database's default collation as the proxy names it, or why it has none like it.
type locale struct {
	collation string
	err       error
}

// localeOf takes the C library's name in any encoding, or ICU's with "-x-icu" after it.
func localeOf(name string) locale {
	collation, err := collate.OfLocale(strings.CutSuffix(name, "-x-icu"))
	if collation == collate.Unicode {
		return locale{}
	}
	if err != nil {
		return locale{err: pgerr.Unsupported(`reading mapped tables under the upstream's locale "%s"`, name).
			WithHint("Choose their order with collation in the configuration file.")}
	}
	return locale{collation: collation}
}

// Collation returns the default collation of the URL's database, or "" if it is not known yet or is code point order.
func (s *Server) Collation() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.locale.collation, s.locale.err
}
