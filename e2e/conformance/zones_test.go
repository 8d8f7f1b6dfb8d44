package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestAWorkerWithOtherZoneRulesChangesNoAnswer(t *testing.T) {
	// A zone file with one period, five hours east. Go looks in ZONEINFO before the machine's own database.
	file := "TZif" + strings.Repeat("\x00", 35) + "\x01\x00\x00\x00\x04" + "\x00\x00\x46\x50\x00\x00" + "ODD\x00"
	zones := t.TempDir()
	if err := os.WriteFile(filepath.Join(zones, "Poland"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SPLITQL_WORKER_TOKEN", "a-token-for-tests-only")
	t.Setenv("ZONEINFO", zones)
	worker := harness.StartWorker(t, conformanceLake)
	t.Setenv("ZONEINFO", "")
	proxy := harness.Start(t, "--workers", "http://"+worker.Addr, conformanceLake)
	c := comparison{proxy.Connect(t, "splitql.split = always"), conformancePostgres(t)}

	const declined = "other rules for a time zone"
	c.check(t, harness.Text, "UTC", "SELECT max(paid_at AT TIME ZONE 'Asia/Tokyo') FROM orders WHERE qty > 1")
	if strings.Contains(proxy.Log(), declined) {
		t.Errorf("the worker declined a zone on which both agree:\n%s", proxy.Log())
	}
	c.check(t, harness.Text, "UTC", "SELECT max(paid_at AT TIME ZONE 'Poland') FROM orders WHERE qty > 1")
	harness.Eventually(t, "the proxy logs why the worker declined", func() bool { return strings.Contains(proxy.Log(), declined) })
}
