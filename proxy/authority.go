package proxy

import (
	"context"
	"strings"
	"sync"

	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/tree"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// upstreamAuthority answers one lake query's questions about settings, which a function, DO or ALTER ROLE
// may have set unseen, and about roles. The engine's threads call it.
type upstreamAuthority struct {
	up *upstream.Session

	mu sync.Mutex
	// known holds the answers so far, by a setting's name or a call's text.
	known map[string]*string
	// streaming is set once the query has started. The connection is then no longer its own.
	streaming bool
}

// Setting implements pgcatalog.Authority.
func (u *upstreamAuthority) Setting(ctx context.Context, name string, own *string) (*string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	name = strings.ToLower(name)
	if value, known := u.known[name]; known {
		return value, nil
	}
	switch {
	case upstream.InStep(name), u.streaming && settings.Known(name):
		return own, nil
	case u.streaming:
		return nil, pgerr.Unsupported(`reading the upstream's setting "%s" for each row of a mapped table`, name).
			WithHint("Give current_setting a constant or a parameter.")
	}
	value, err := u.up.Setting(ctx, name, own)
	if err == nil {
		u.known[name] = value
	}
	return value, err
}

// Call implements pgcatalog.Authority.
func (u *upstreamAuthority) Call(ctx context.Context, function string, args ...string) (*string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	call := "pg_catalog." + function + "(" + strings.Join(tree.Each(args, sqldb.QuotePostgres), ", ") + ")"
	if value, known := u.known[call]; known {
		return value, nil
	}
	if u.streaming {
		return nil, pgerr.Unsupported("asking the upstream's %s for each row of a mapped table", function).WithHint("Give it constants or parameters.")
	}
	rows, err := u.up.Lookup(ctx, "SELECT "+call)
	if err != nil {
		return nil, err
	}
	u.known[call] = rows[0][0]
	return rows[0][0], nil
}

func (u *upstreamAuthority) startStreaming() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.streaming = true
}
