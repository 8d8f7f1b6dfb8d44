package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	lambdaruntime "github.com/aws/aws-lambda-go/lambda"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"gocloud.dev/blob"

	"splitql-proxy/catalog/store"
	"splitql-proxy/cmd/splitql-proxy/config"
	"splitql-proxy/executor/cluster/lambdaworker"
	"splitql-proxy/executor/fragment"
)

const lambdaScheme = "lambda://"

// openLambda takes lambda://FUNCTION, by name or ARN. The region, credentials and endpoint are the AWS SDK's.
func openLambda(ctx context.Context, address, token string, settings *config.Config, logger *slog.Logger) (fragment.Runner, error) {
	function := strings.TrimPrefix(address, lambdaScheme)
	if function == "" || strings.ContainsAny(function, "/? ") {
		return nil, fmt.Errorf("workers: %q does not name a function, as in lambda://splitql-worker", address)
	}
	account, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("workers: %w", err)
	}
	if account.Region == "" {
		return nil, fmt.Errorf("workers: %s needs a region: set AWS_REGION", address)
	}
	staging, err := openStaging(ctx, settings)
	return &lambdaworker.Client{API: lambda.NewFromConfig(account), Function: function, Token: token, Staging: staging, Logger: logger}, err
}

func openStaging(ctx context.Context, settings *config.Config) (*blob.Bucket, error) {
	if settings.Workers.Staging == "" {
		return nil, nil
	}
	bucket, err := store.OpenPrefix(ctx, settings.Workers.Staging, settings.Storage.Buckets)
	if err != nil {
		return nil, fmt.Errorf("workers: staging: %w", err)
	}
	return bucket, nil
}

func onLambda() bool { return os.Getenv("AWS_LAMBDA_RUNTIME_API") != "" }

// workOnLambda answers invocations until ctx ends.
func workOnLambda(ctx context.Context, worker fragment.Runner, token string, settings *config.Config) error {
	staging, err := openStaging(ctx, settings)
	if err != nil {
		return err
	}
	go lambdaruntime.StartWithOptions(lambdaworker.Handler{Runner: worker, Token: token, Staging: staging}.Handle, lambdaruntime.WithContext(ctx))
	<-ctx.Done()
	return nil
}
