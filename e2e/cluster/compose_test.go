package cluster

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/cmd/splitql-proxy/config"
	"splitql-proxy/e2e/harness"
)

func TestComposeConfigurationsLoad(t *testing.T) {
	t.Setenv("SPLITQL_PASSWORD", token)
	for _, name := range []string{"lake", "upstream", "s3", "ray"} {
		if _, err := config.Load(filepath.Join(harness.Root(), "compose", "config", name+".toml")); err != nil {
			t.Error(err)
		}
	}
}

func TestComposeWritesTheDemoLakeOnce(t *testing.T) {
	harness.OnlyInFull(t)
	dir := filepath.Join(t.TempDir(), "demo")
	for _, want := range []string{"Moving it", "nothing was written"} {
		if out, err := exec.Command(harness.Program(t), "demo", "--write", dir).CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Fatalf("%v: %s", err, out)
		}
	}
	if rows := harness.Start(t, dir).Connect(t).Must(t, "SELECT count(*) FROM events").String(); rows != "7300000" {
		t.Errorf("the sample has %s events", rows)
	}
}
