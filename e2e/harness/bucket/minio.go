package bucket

import (
	"os/exec"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"splitql-proxy/e2e/harness"
)

// StartReal runs a MinIO program with an empty s3://lake until the test ends, and returns its endpoint and a client.
func StartReal(t *testing.T, minio string) (string, *s3.Client) {
	addr := harness.FreeAddr(t)
	cmd := exec.Command(minio, "server", "--quiet", "--address", addr, t.TempDir())
	cmd.Env = []string{
		"HOME=" + t.TempDir(), "MINIO_ROOT_USER=" + Keys, "MINIO_ROOT_PASSWORD=" + Keys,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	harness.StartDaemon(t, cmd)
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: new("http://" + addr), UsePathStyle: true, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(Keys, Keys, ""),
	})
	harness.Eventually(t, "the S3 server makes a bucket", func() bool {
		_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
		return err == nil
	})
	return "http://" + addr, client
}
