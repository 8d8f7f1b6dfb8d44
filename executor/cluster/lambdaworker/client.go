package lambdaworker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/vector"
)

// Client is a fragment.Runner that invokes a function. Staging may be nil.
type Client struct {
	API      *lambda.Client
	Function string
	Token    string
	Staging  *blob.Bucket
	Logger   *slog.Logger
}

const (
	// longestInvocation is a little more than Lambda lets a function run.
	longestInvocation = 16 * time.Minute
	cleanUpTimeout    = 30 * time.Second
)

// invocation is one call, and what it may have left in the staging bucket.
type invocation struct {
	*Client
	id       string
	staged   []string
	response Response
}

// Run implements fragment.Runner. Lambda cannot cancel an invocation, so one that is abandoned is
// still awaited in the background, to delete the reply that it may stage.
func (c *Client) Run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	call := &invocation{Client: c, id: rand.Text()}
	event, err := call.event(ctx, f)
	if err != nil {
		call.cleanUp(ctx)
		return fragment.Outcome{}, fmt.Errorf("%w: %w", fragment.ErrDeclined, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- guard.Run(func() error { return call.invoke(context.WithoutCancel(ctx), event) }) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		go func() {
			<-ended
			call.cleanUp(ctx)
		}()
		return fragment.Outcome{}, context.Cause(ctx)
	}
	defer call.cleanUp(ctx)
	if err != nil {
		return fragment.Outcome{}, err
	}
	return call.read(ctx, use)
}

func (i *invocation) event(ctx context.Context, f *fragment.Fragment) ([]byte, error) {
	body := &payload{ctx: ctx, staging: i.Staging, key: fragmentKey(i.id)}
	err := errors.Join(fragment.Write(body, f), body.Close())
	if body.staged != nil {
		i.staged = append(i.staged, body.key)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(Event{Token: i.Token, ID: i.id, Fragment: body.inline})
}

func (i *invocation) invoke(ctx context.Context, event []byte) error {
	ctx, cancel := context.WithTimeout(ctx, longestInvocation)
	defer cancel()
	// The coordinator does its own retrying.
	output, err := i.API.Invoke(ctx, &lambda.InvokeInput{FunctionName: &i.Function, Payload: event}, func(o *lambda.Options) { o.Retryer = aws.NopRetryer{} })
	if err != nil {
		err = classify(err)
	} else if output.FunctionError != nil || json.Unmarshal(output.Payload, &i.response) != nil {
		err = fmt.Errorf("function %s failed: %.300s", i.Function, output.Payload)
	}
	if len(i.response.Reply) == 0 && !errors.Is(err, fragment.ErrBusy) && !errors.Is(err, fragment.ErrUnavailable) {
		i.staged = append(i.staged, replyKey(i.id))
	}
	return err
}

func classify(err error) error {
	var answered interface{ HTTPStatusCode() int }
	var network *net.OpError
	switch {
	case errors.As(err, &network) && network.Op == "dial":
		return fmt.Errorf("%w: %w", fragment.ErrUnavailable, err)
	case errors.As(err, &answered) && answered.HTTPStatusCode() >= http.StatusMultipleChoices:
		return fragment.StatusError(answered.HTTPStatusCode(), err)
	}
	return err
}

func (i *invocation) read(ctx context.Context, use func(*vector.Batch) error) (fragment.Outcome, error) {
	switch response := i.response; {
	case response.Refused != "":
		return fragment.Outcome{}, fmt.Errorf("%w: %s", fragment.ErrUnavailable, response.Refused)
	case response.Declined != "":
		return fragment.Outcome{}, fmt.Errorf("%w: %s", fragment.ErrDeclined, response.Declined)
	case len(response.Reply) == 0 && !response.Staged:
		return fragment.Outcome{}, fmt.Errorf("function %s gave no reply", i.Function)
	}
	reply, err := open(ctx, i.Staging, i.response.Reply, replyKey(i.id))
	if err != nil {
		return fragment.Outcome{}, fmt.Errorf("%w: %w", fragment.ErrDeclined, err)
	}
	defer func() { _ = reply.Close() }()
	return fragment.ReadAnswer(reply, use)
}

func (i *invocation) cleanUp(ctx context.Context) {
	if i.Staging == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	for _, key := range i.staged {
		if err := i.Staging.Delete(ctx, key); err != nil && gcerrors.Code(err) != gcerrors.NotFound {
			i.Logger.Warn("a staged payload was left behind", "key", key, "error", err)
		}
	}
}
