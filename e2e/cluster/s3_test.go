package cluster

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"splitql-proxy/e2e/harness/bucket"
)

// serveFromS3 moves a lake to a real S3 server, and returns the configuration that reads it there.
func serveFromS3(t *testing.T, minio, dir string) string {
	endpoint, client := bucket.StartReal(t, minio)
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(filepath.Join(dir, name))
		must(t, err)
		defer func() { _ = file.Close() }()
		_, err = client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("lake"), Key: new("data/" + name), Body: file})
		return err
	}))
	must(t, os.RemoveAll(dir))
	return fmt.Sprintf("dirs = ['s3://lake/data']\n[storage]\nbuckets = ['s3://lake?endpoint=%s']\ncache_dir = %q\n", endpoint, t.TempDir())
}
