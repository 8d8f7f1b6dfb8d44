//go:build allstores

package store

import (
	"errors"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azure "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"google.golang.org/api/googleapi"
)

func init() {
	drivers[gcsblob.Scheme] = &driver{
		open: blob.DefaultURLMux().OpenBucketURL,
		listed: func(o *blob.ListObject) string {
			var raw storage.ObjectAttrs
			o.As(&raw)
			return strconv.FormatInt(raw.Generation, 10)
		},
		served: func(r *blob.Reader) string {
			var raw *storage.Reader
			if !r.As(&raw) {
				return ""
			}
			return strconv.FormatInt(raw.Attrs.Generation, 10)
		},
		pin: func(as func(any) bool, version string) {
			var handle **storage.ObjectHandle
			if generation, err := strconv.ParseInt(version, 10, 64); err == nil && as(&handle) {
				*handle = (*handle).If(storage.Conditions{GenerationMatch: generation})
			}
		},
		status: func(err error) int {
			if response, ok := errors.AsType[*googleapi.Error](err); ok {
				return response.Code
			}
			return 0
		},
	}
	drivers[azureblob.Scheme] = &driver{
		open: blob.DefaultURLMux().OpenBucketURL,
		listed: func(o *blob.ListObject) string {
			var raw container.BlobItem
			if !o.As(&raw) || raw.Properties == nil {
				return ""
			}
			return azureVersion(raw.Properties.ETag)
		},
		served: func(r *blob.Reader) string {
			var raw azure.DownloadStreamResponse
			r.As(&raw)
			return azureVersion(raw.ETag)
		},
		pin: func(as func(any) bool, version string) {
			var options *azure.DownloadStreamOptions
			if as(&options) {
				matches := &azure.ModifiedAccessConditions{IfMatch: new(azcore.ETag(`"` + version + `"`))}
				options.AccessConditions = &azure.AccessConditions{ModifiedAccessConditions: matches}
			}
		},
		status: func(err error) int {
			if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
				return response.StatusCode
			}
			return 0
		},
	}
}

func azureVersion(tag *azcore.ETag) string {
	if tag == nil {
		return ""
	}
	return strings.Trim(string(*tag), `"`)
}
