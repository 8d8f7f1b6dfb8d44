package proxy

import (
	"context"
	"strings"
	"sync"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/settings"
	"splitql-proxy/proxy/upstream"
)

// upstreamSettings answers one lake query's calls of current_setting with the upstream's values, which
// a function, DO or ALTER ROLE may have set unseen. The engine's threads call it.
type upstreamSettings struct {
	up *upstream.Session

	mu    sync.Mutex
	known map[string]*string
	// streaming is set once the query has started. The connection is then no longer its own.
	streaming bool
}

// Setting implements pgcatalog.Authority.
func (u *upstreamSettings) Setting(ctx context.Context, name string, own *string) (*string, error) {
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

func (u *upstreamSettings) startStreaming() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.streaming = true
}
