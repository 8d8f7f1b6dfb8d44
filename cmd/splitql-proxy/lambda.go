package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"

	lambdaruntime "github.com/aws/aws-lambda-go/lambda"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"gocloud.dev/blob"
	_ "gocloud.dev/blob/s3blob"

	"splitql-proxy/executor/cluster/lambdaworker"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/config"
)

const lambdaScheme = "lambda://"

// openLambda takes lambda://FUNCTION, by name or ARN. The region, credentials and endpoint are the AWS SDK's.
func openLambda(ctx context.Context, address, token string, workers config.Workers, logger *slog.Logger) (fragment.Runner, error) {
	function := strings.TrimPrefix(address, lambdaScheme)
	if function == "" || strings.ContainsAny(function, "/? ") {
		return nil, fmt.Errorf("workers: %q does not name a function, as in lambda://splitql-worker", address)
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("workers: %w", err)
	}
	if settings.Region == "" {
		return nil, fmt.Errorf("workers: %s needs a region: set AWS_REGION", address)
	}
	staging, err := openStaging(ctx, workers.Staging)
	return &lambdaworker.Client{API: lambda.NewFromConfig(settings), Function: function, Token: token, Staging: staging, Logger: logger}, err
}

func openStaging(ctx context.Context, address string) (*blob.Bucket, error) {
	if address == "" {
		return nil, nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "s3" || parsed.Host == "" {
		return nil, fmt.Errorf("workers: staging %q is not a URL such as s3://bucket/prefix", address)
	}
	bucket, err := blob.OpenBucket(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("workers: staging: %w", err)
	}
	return blob.PrefixedBucket(bucket, strings.TrimPrefix(strings.TrimSuffix(parsed.Path, "/")+"/", "/")), nil
}

func onLambda() bool { return os.Getenv("AWS_LAMBDA_RUNTIME_API") != "" }

// workOnLambda answers invocations until ctx ends.
func workOnLambda(ctx context.Context, worker fragment.Runner, token string, workers config.Workers) error {
	staging, err := openStaging(ctx, workers.Staging)
	if err != nil {
		return err
	}
	go lambdaruntime.StartWithOptions(lambdaworker.Handler{Runner: worker, Token: token, Staging: staging}.Handle, lambdaruntime.WithContext(ctx))
	<-ctx.Done()
	return nil
}
