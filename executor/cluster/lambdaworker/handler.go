// Package lambdaworker carries fragments to AWS Lambda: one synchronous invocation each. A fragment
// or reply that is too large for a payload goes by way of a staging bucket.
package lambdaworker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"gocloud.dev/blob"

	"splitql-proxy/executor/fragment"
)

// maxInline is what still fits Lambda's 6 MiB once it is in base64.
const maxInline = 4 << 20

var errNoStaging = fmt.Errorf("a payload of more than %d MiB needs staging under [workers]", maxInline>>20)

// Event is an invocation's payload.
type Event struct {
	Token string
	// ID names the invocation's objects in the staging bucket.
	ID string
	// Fragment is empty if it is staged.
	Fragment []byte
}

// Response is an invocation's result. It holds one of its fields.
type Response struct {
	Reply  []byte
	Staged bool
	// Refused says why this coordinator is not served, and Declined why this fragment is not.
	Refused, Declined string
}

func fragmentKey(id string) string { return id + ".fragment" }
func replyKey(id string) string    { return id + ".reply" }

var validID = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// Handler is the function's side. Staging may be nil.
type Handler struct {
	Runner  fragment.Runner
	Token   string
	Staging *blob.Bucket
}

// Handle answers one invocation.
func (h Handler) Handle(ctx context.Context, event Event) (Response, error) {
	if !fragment.SameToken(event.Token, h.Token) {
		return Response{Refused: fragment.WrongToken}, nil
	}
	if !validID.MatchString(event.ID) {
		return Response{Refused: "the invocation has no valid ID"}, nil
	}
	body, err := open(ctx, h.Staging, event.Fragment, fragmentKey(event.ID))
	if err != nil {
		return Response{Declined: err.Error()}, nil
	}
	defer func() { _ = body.Close() }()
	f, err := fragment.Read(body)
	if err != nil {
		return Response{Refused: err.Error()}, nil
	}
	reply := &payload{ctx: ctx, staging: h.Staging, key: replyKey(event.ID)}
	if err := errors.Join(fragment.Answer(ctx, reply, h.Runner, f), reply.Close()); err != nil {
		return Response{Declined: err.Error()}, nil
	}
	return Response{Reply: reply.inline, Staged: reply.staged != nil}, nil
}

// payload is a writer that moves to the staging bucket once it is too large.
type payload struct {
	ctx     context.Context
	staging *blob.Bucket
	key     string

	inline []byte
	staged *blob.Writer
}

func (p *payload) Write(data []byte) (n int, err error) {
	if p.staged == nil && len(p.inline)+len(data) <= maxInline {
		p.inline = append(p.inline, data...)
		return len(data), nil
	}
	if p.staging == nil {
		return 0, errNoStaging
	}
	if p.staged == nil {
		if p.staged, err = p.staging.NewWriter(p.ctx, p.key, &blob.WriterOptions{ContentType: "application/octet-stream"}); err != nil {
			return 0, err
		}
		if _, err := p.staged.Write(p.inline); err != nil {
			return 0, err
		}
		p.inline = nil
	}
	return p.staged.Write(data)
}

func (p *payload) Close() error {
	if p.staged == nil {
		return nil
	}
	return p.staged.Close()
}

// open reads what a payload wrote.
func open(ctx context.Context, staging *blob.Bucket, inline []byte, key string) (io.ReadCloser, error) {
	switch {
	case len(inline) > 0:
		return io.NopCloser(bytes.NewReader(inline)), nil
	case staging == nil:
		return nil, errNoStaging
	}
	return staging.NewReader(ctx, key, nil)
}
