package cluster

import (
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

// startLambda runs a worker under AWS's runtime emulator, and points the SDK of later proxies at it.
// The emulator takes one invocation at a time, so they need a fan_out of 1.
func startLambda(t *testing.T, config string) {
	if testing.Short() {
		t.Skip("it installs the Lambda emulator")
	}
	addr := harness.FreeAddr(t)
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_ENDPOINT_URL_LAMBDA", "http://"+addr)
	harness.StartDaemon(t, exec.Command(harness.Install(t, "aws-lambda-rie", "aws-lambda-rie"),
		"--runtime-interface-emulator-address", addr, "--runtime-api-address", harness.FreeAddr(t),
		harness.Program(t), "worker", "--name=lambda", "--config="+config))
	harness.Eventually(t, "the emulator listens", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
}

const lambdaWorkers = "[workers]\nurls = ['lambda://function']\nfan_out = 1\n"

func TestLambda(t *testing.T) {
	s3 := bucket.Start(t)
	dir := salesLake(t, 300)
	harness.WriteParquet(t, filepath.Join(dir, "wide", "0.parquet"), "SELECT i AS id, repeat(md5(i::VARCHAR), 1000) AS text FROM range(250) t(i)")
	s3.Upload(t, dir, "data/")
	var staged sync.Map
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if r.Method == http.MethodPut {
			staged.Store(filepath.Ext(r.URL.Path), true)
		}
		serve.ServeHTTP(w, r)
	})
	common := "dirs = ['s3://lake/data']\n" + s3.Storage(t.TempDir()) + lambdaWorkers
	config := harness.Config(t, common+"staging = 's3://lake/staging'")
	startLambda(t, config)
	remote, local := connections(t, harness.Start(t, "--config", config))

	// The second has a reply of 8 MB, and the third as large a replicated input.
	const largeReply = "SELECT * FROM wide WHERE id >= 0"
	for _, sql := range []string{byShop, largeReply, "SELECT count(*), max(text || note) FROM sales JOIN (SELECT * FROM wide ORDER BY id LIMIT 240) w USING (id)"} {
		remote.Must(t, "SET splitql.fragments = 1")
		expectSame(t, remote, local, sql)
		expectPlaces(t, remote, sql, "lambda")
	}
	for _, kind := range []string{".fragment", ".reply"} {
		if _, ok := staged.Load(kind); !ok {
			t.Errorf("no %s was staged", kind)
		}
	}
	response, err := http.Get(s3.Endpoint + "/lake?list-type=2")
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	if listing, _ := io.ReadAll(response.Body); strings.Contains(string(listing), "staging") || !strings.Contains(string(listing), "data/wide") {
		t.Errorf("the bucket holds %s", listing)
	}

	t.Run("a proxy without staging runs large fragments itself", func(t *testing.T) {
		proxy := harness.Start(t, "--config", harness.Config(t, common))
		remote, _ := connections(t, proxy)
		expectSame(t, remote, local, largeReply)
		harness.Eventually(t, "the log asks for staging", func() bool { return strings.Contains(proxy.Log(), "needs staging") })
	})
	t.Run("another token", func(t *testing.T) {
		t.Setenv("SPLITQL_WORKER_TOKEN", token+"2")
		expectLocalBecause(t, harness.Start(t, "--config", config), "the token is wrong")
	})
}

func TestTPCHOnLambda(t *testing.T) {
	harness.OnlyInFull(t)
	dir, queries := tpchLake(t)
	config := harness.Config(t, serveFromS3(t, harness.Install(t, "minio", "minio"), dir)+lambdaWorkers+"staging = 's3://lake/staging'")
	startLambda(t, config)
	if workers := expectTPCH(t, harness.Start(t, "--config", config), queries); !slices.Equal(workers, []string{"lambda"}) {
		t.Errorf("ran on %q", workers)
	}
}
