package upstream

import (
	"context"
	"fmt"
	"strings"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
)

// Shared lists the settings that the upstream does not report by itself and that a local query depends on.
var Shared = []string{"search_path", "extra_float_digits", "bytea_output", "statement_timeout", "array_nulls", "transform_null_equals",
	"default_transaction_isolation"}

// reported lists the settings that the upstream reports and the proxy has too.
var reported = []string{"server_version", "server_encoding", "is_superuser", "session_authorization", "in_hot_standby",
	"DateStyle", "IntervalStyle", "TimeZone", "standard_conforming_strings", "default_transaction_read_only"}

// Profile is how a role's sessions start. It lets a client that only reads the lake agree with the
// upstream without holding one of its connections.
type Profile struct {
	Settings map[string]string
	// OwnSchema is set if a schema has the role's name, and so "$user" in search_path counts.
	OwnSchema bool
}

const (
	profileLifetime = 30 * time.Second
	retryAfter      = time.Second
	// loginPatience is how long a login waits for a first profile.
	loginPatience = 2 * time.Second
)

// probe is the latest attempt to read a profile.
type probe struct {
	done    chan struct{}
	profile *Profile
	// expires is zero while the attempt lasts.
	expires time.Time
	failed  bool
}

// Profile returns a role's recent profile, or nil if the upstream has never given one.
func (s *Server) Profile(account Account) *Profile {
	s.mu.Lock()
	p := s.profiles[account]
	if p == nil {
		p = &probe{expires: time.Unix(1, 0)}
		s.profiles[account] = p
	}
	if !p.expires.IsZero() && time.Now().After(p.expires) {
		p.done, p.expires = make(chan struct{}), time.Time{}
		go s.refresh(account, p)
	}
	done, patience := p.done, loginPatience
	if p.failed {
		patience /= 10 // an upstream that does not answer must not slow every login
	}
	s.mu.Unlock()
	select {
	case <-done:
	case <-time.After(patience):
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return p.profile
}

// locale is a database's default collation as the proxy names it, or why it has none like it.
type locale struct {
	collation string
	err       error
}

// localeOf takes the C library's name in any encoding, or ICU's with "-x-icu" after it.
func localeOf(name string) locale {
	plain, _, _ := strings.Cut(name, ".")
	switch {
	case plain == "C" && name != "C":
		return locale{}
	case strings.HasSuffix(name, "-x-icu"):
		plain = strings.ReplaceAll(name, "_", "-")
	}
	collation, err := collate.Canonical(plain)
	if err != nil {
		return locale{err: pgerr.Unsupported(`reading mapped tables under the upstream's locale "%s"`, name).
			WithHint("Choose their order with collation in the configuration file.")}
	}
	return locale{collation: collation}
}

// Collation returns the upstream's default collation, or "" if it is not known yet or is code point order.
func (s *Server) Collation() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.locale.collation, s.locale.err
}

func (s *Server) refresh(account Account, p *probe) {
	profile, name, err := s.readProfile(account)
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(p.done)
	if p.failed = err != nil; p.failed {
		p.expires = time.Now().Add(retryAfter)
		return
	}
	p.profile, p.expires, s.locale = profile, time.Now().Add(profileLifetime), localeOf(name)
}

// The locale's column has a different name in each version.
const profileSQL = `SELECT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = current_user),
	CASE d->>'datlocprovider' WHEN 'i' THEN coalesce(d->>'datlocale', d->>'daticulocale') || '-x-icu' WHEN 'b' THEN d->>'datlocale' ELSE d->>'datcollate' END, `

func (s *Server) readProfile(account Account) (profile *Profile, localeName string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*s.config.ConnectTimeout)
	defer cancel()
	conn, err := s.login(ctx, account, nil)
	if err != nil {
		return nil, "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	names := append([]string{"server_version_num"}, Shared...)
	sql := profileSQL + SettingsList(names) + " FROM (SELECT pg_catalog.to_jsonb(d) d FROM pg_catalog.pg_database d WHERE datname = pg_catalog.current_database()) d"
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return nil, "", result.Err
	}
	row := result.Rows[0]
	profile = &Profile{Settings: map[string]string{}, OwnSchema: string(row[0]) == "t"}
	for i, name := range names {
		profile.Settings[name] = string(row[2+i])
	}
	for _, name := range reported {
		if value := conn.ParameterStatus(name); value != "" {
			profile.Settings[name] = value
		}
	}
	return profile, string(row[1]), nil
}

// SettingsList is a select list of the values of settings, with NULL for those that do not exist.
func SettingsList(names []string) string {
	calls := make([]string, len(names))
	for i, name := range names {
		calls[i] = "pg_catalog.current_setting(" + sqldb.QuotePostgres(name) + ", true)"
	}
	return strings.Join(calls, ", ")
}

// SetConfig is the statement that gives a setting a value as SHOW prints it.
func SetConfig(name, value string, local bool) string {
	return fmt.Sprintf("SELECT pg_catalog.set_config(%s, %s, %t)", sqldb.QuotePostgres(name), sqldb.QuotePostgres(value), local)
}

// Hidden returns those of the given names that the upstream has a relation of too.
func (s *Server) Hidden(ctx context.Context, names []catalog.Name) ([]catalog.Name, error) {
	conn, err := s.login(ctx, s.Account(), nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(ctx) }()
	mapped := map[catalog.Name]bool{}
	for _, name := range names {
		mapped[name] = true
	}
	var hidden []catalog.Name
	rows := conn.ExecParams(ctx, `SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') ORDER BY 1, 2`, nil, nil, nil, nil)
	for rows.NextRow() {
		if name := (catalog.Name{Schema: string(rows.Values()[0]), Name: string(rows.Values()[1])}); mapped[name] {
			hidden = append(hidden, name)
		}
	}
	_, err = rows.Close()
	return hidden, err
}
