package httpworker

import (
	"context"
	"errors"
	"net/http/httptest"
	"net/url"
	"testing"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/vector"
)

// blocking runs each fragment until it is cancelled.
type blocking struct{ started, ended chan struct{} }

func (b blocking) Run(ctx context.Context, _ *fragment.Fragment, _ func(*vector.Batch) error) (fragment.Outcome, error) {
	b.started <- struct{}{}
	<-ctx.Done()
	b.ended <- struct{}{}
	return fragment.Outcome{}, ctx.Err()
}

func TestAFullWorkerIsBusyAndHangingUpStopsAFragment(t *testing.T) {
	worker := blocking{make(chan struct{}), make(chan struct{})}
	server := httptest.NewServer(Handler(worker, "token", 1))
	defer server.Close()
	client := NewClient(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, "token", nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = client.Run(ctx, &fragment.Fragment{}, nil) }()
	<-worker.started
	if _, err := client.Run(t.Context(), &fragment.Fragment{}, nil); !errors.Is(err, fragment.ErrBusy) {
		t.Errorf("a second fragment gave %v", err)
	}
	cancel()
	<-worker.ended
}
