package httpworker

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/singleflight"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/vector"
)

// Client is a fragment.Runner that sends fragments to a worker, or to a front of many.
type Client struct {
	url   *url.URL
	token string
	http  *http.Client

	silence time.Duration
	probes  singleflight.Group
}

const (
	connectTimeout = 3 * time.Second
	// idleConnections is above any fan-out, which is what bounds them.
	idleConnections = 1 << 16
	maxMessage      = 512
)

// NewClient returns a client for a base URL. With no authorities, it trusts the system's.
func NewClient(base *url.URL, token string, authorities *x509.CertPool) *Client {
	return &Client{url: base.JoinPath(fragmentsPath), token: token, silence: silence, http: &http.Client{
		Transport: &http.Transport{
			DialContext:     (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSClientConfig: &tls.Config{RootCAs: authorities}, TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute, DisableCompression: true,
		},
		// The token and the rows go only where the operator said.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Run implements fragment.Runner.
func (c *Client) Run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	go c.watch(ctx, end)
	response, err := c.post(ctx, f)
	if err != nil {
		return fragment.Outcome{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fragment.Outcome{}, c.refusal(response)
	}
	outcome, err := fragment.ReadAnswer(response.Body, use)
	if err == nil {
		_, _ = io.CopyN(io.Discard, response.Body, maxMessage) // Reaching the end frees the connection for reuse.
	}
	return outcome, err
}

func (c *Client) post(ctx context.Context, f *fragment.Fragment) (*http.Response, error) {
	var body bytes.Buffer
	if err := fragment.Write(&body, f); err != nil {
		return nil, err
	}
	if body.Len() > fragment.MaxBytes {
		return nil, fmt.Errorf("%w: it is larger than %d MiB", fragment.ErrDeclined, fragment.MaxBytes>>20)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/octet-stream")
	request.Header[hintHeader] = []string{strconv.FormatUint(f.Hint, 10)}
	response, err := c.http.Do(request)
	var network *net.OpError
	if errors.As(err, &network) && network.Op == "dial" || errors.As(err, new(*tls.CertificateVerificationError)) {
		err = fmt.Errorf("%w: %w", fragment.ErrUnavailable, err)
	}
	return response, err
}

func (c *Client) refusal(response *http.Response) error {
	message, _ := io.ReadAll(io.LimitReader(response.Body, maxMessage))
	return fragment.StatusError(response.StatusCode, fmt.Errorf("%s answered %s: %s", c.url.Host, response.Status, bytes.TrimSpace(message)))
}
