package formats

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

// TestRealWriters has each library write to a real S3 server, and compares every version with the library's own reading.
func TestRealWriters(t *testing.T) {
	harness.OnlyInFull(t)
	for _, library := range []string{"deltalake", "pyiceberg"} {
		t.Run(library, func(t *testing.T) {
			endpoint, _ := bucket.StartReal(t, harness.Install(t, "minio", "minio"))
			t.Setenv("AWS_ENDPOINT_URL", endpoint)
			scratch := t.TempDir()
			writer := exec.Command(harness.Install(t, library, "python"), "testdata/write.py", library, "s3://lake/root", scratch)
			writer.Env, writer.Stderr = append(os.Environ(), "AWS_ALLOW_HTTP=true", "AWS_REGION=us-east-1", "HOME="+t.TempDir()), t.Output()
			out, err := writer.Output()
			must(t, err)

			versions := slices.Compact(strings.Fields(string(out))) // A change may find nothing to do.
			config, latest := "[storage]\ncache_dir = '"+t.TempDir()+"'\n", "want_"+versions[len(versions)-1]
			wanted := map[string]string{"t": latest}
			if library == "pyiceberg" {
				config, wanted["ns.t"] = config+"[[lakes]]\nformat = 'iceberg'\ncatalog = '"+scratch+"/catalog.db'\n", latest
			}
			for _, version := range versions {
				config += fmt.Sprintf("[[tables]]\nname = 'at_%s'\npath = 's3://lake/root/t'\nsnapshot = %[1]s\n", version)
				wanted["at_"+version] = "want_" + version
			}
			conn := serve(t, config, "s3://lake/root", scratch)
			for table, want := range wanted {
				for _, query := range []string{
					"SELECT to_jsonb(x) FROM %s x ORDER BY id",
					"SELECT region, count(*), count(day), min(id), max(ts), max(amount), max(ratio) FROM %s GROUP BY 1 ORDER BY 1",
					"SELECT count(*) FROM %s WHERE ts >= '2020-01-05 03:00:00.000099+00' AND amount <= 37.25 OR ratio > 1000 OR region = 'x/y=%%'",
				} {
					expect(t, conn, fmt.Sprintf(query, table), conn.Must(t, fmt.Sprintf(query, want)).String())
				}
			}
			t.Setenv("AWS_SECRET_ACCESS_KEY", "not the secret")
			expect(t, serve(t, config, "s3://lake/root"), "TABLE t", "ERROR SignatureDoesNotMatch")
		})
	}
}
