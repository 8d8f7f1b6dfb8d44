package httpworker

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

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

func TestAFrozenHostIsGivenUpButASlowOneIsNot(t *testing.T) {
	run := func(address net.Addr, patience time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		client := NewClient(&url.URL{Scheme: "http", Host: address.String()}, "token", nil)
		client.silence = 400 * time.Millisecond
		_, err := client.Run(ctx, &fragment.Fragment{}, nil)
		return err
	}
	// The kernel completes connections to a process that has stopped.
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = frozen.Close() }()
	if err := run(frozen.Addr(), time.Minute); !errors.Is(err, fragment.ErrUnavailable) {
		t.Errorf("a frozen host gave %v", err)
	}
	slow := httptest.NewServer(Handler(blocking{make(chan struct{}, 1), make(chan struct{}, 1)}, "token", 1))
	defer slow.Close()
	if err := run(slow.Listener.Addr(), time.Second); !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, fragment.ErrUnavailable) {
		t.Errorf("a slow host gave %v", err)
	}
}
