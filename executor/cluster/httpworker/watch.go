package httpworker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"syscall"
	"time"

	"splitql-proxy/executor/fragment"
)

// silence is how long a fragment is out before its host is asked for a sign of life, and how long the host then has.
const silence = 5 * time.Second

// watch ends a fragment whose host has frozen or vanished. Neither closes a connection, and a slow
// fragment is just as silent.
func (c *Client) watch(ctx context.Context, end context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.silence):
		}
		if _, err, _ := c.probes.Do("", func() (any, error) { return nil, c.probe() }); err != nil {
			end(fmt.Errorf("%w: %s has stopped answering: %w", fragment.ErrUnavailable, c.url.Host, err))
			return
		}
	}
}

// probe sends OPTIONS *, which a front answers itself however busy its workers are. Any answer
// will do, and so will a refused connection: a worker that is draining has stopped listening.
func (c *Client) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), c.silence)
	defer cancel()
	request := &http.Request{Method: http.MethodOptions, URL: &url.URL{Scheme: c.url.Scheme, Host: c.url.Host, Opaque: "*"}}
	response, err := c.http.Do(request.WithContext(ctx))
	switch {
	case err == nil:
		_ = response.Body.Close()
	case os.IsTimeout(err), errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return errors.Unwrap(err)
	}
	return nil
}
