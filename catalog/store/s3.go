package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	gcaws "gocloud.dev/aws"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

var s3Driver = &driver{
	open: openS3,
	listed: func(o *blob.ListObject) string {
		var raw types.Object
		o.As(&raw)
		return strings.Trim(aws.ToString(raw.ETag), `"`)
	},
	served: func(r *blob.Reader) string {
		var raw s3.GetObjectOutput
		r.As(&raw)
		return strings.Trim(aws.ToString(raw.ETag), `"`)
	},
	pin: func(as func(any) bool, version string) {
		var input *s3.GetObjectInput
		if as(&input) {
			input.IfMatch = new(`"` + version + `"`)
		}
	},
	status: func(err error) int {
		if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
			return response.HTTPStatusCode()
		}
		return 0
	},
}

// openS3 differs from the library's opener in keeping enough connections, leaving retries to the
// caller, and addressing a custom endpoint by path.
func openS3(ctx context.Context, u *url.URL) (*blob.Bucket, error) {
	query := u.Query()
	endpoint, style := query.Get("endpoint"), query.Get("use_path_style")
	query.Del("endpoint")
	query.Del("use_path_style")
	byPath, err := strconv.ParseBool(cmp.Or(style, "true"))
	if err != nil {
		return nil, fmt.Errorf("use_path_style must be true or false, not %q", style)
	}
	config, err := gcaws.V2ConfigFromURLParams(ctx, query)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(config, func(o *s3.Options) {
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.UsePathStyle = byPath && (style != "" || o.BaseEndpoint != nil)
		o.Retryer = aws.NopRetryer{}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		if built, ok := config.HTTPClient.(*awshttp.BuildableClient); ok || config.HTTPClient == nil {
			o.HTTPClient = cmp.Or(built, awshttp.NewBuildableClient()).WithTransportOptions(func(t *http.Transport) {
				t.MaxIdleConnsPerHost = maxRequests
			})
		}
	})
	return s3blob.OpenBucket(ctx, client, u.Host, nil)
}
