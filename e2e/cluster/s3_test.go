package cluster

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

// serveFromS3 moves a lake to a real S3 server, and returns the configuration that reads it there.
func serveFromS3(t *testing.T, minio, dir string) string {
	addr := harness.FreeAddr(t)
	cmd := exec.Command(minio, "server", "--quiet", "--address", addr, t.TempDir())
	cmd.Env = []string{
		"HOME=" + t.TempDir(), "MINIO_ROOT_USER=" + bucket.Keys, "MINIO_ROOT_PASSWORD=" + bucket.Keys,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	harness.StartDaemon(t, cmd)
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: new("http://" + addr), UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(bucket.Keys, bucket.Keys, ""),
	})
	harness.Eventually(t, "the S3 server makes a bucket", func() bool {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
		return err == nil
	})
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
	return fmt.Sprintf("dirs = ['s3://lake/data']\n[storage]\nbuckets = ['s3://lake?endpoint=http://%s']\ncache_dir = %q\n", addr, t.TempDir())
}
