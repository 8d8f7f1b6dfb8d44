// Package endurance checks, through the wire, that faults and load cost no more than they must.
// With SPLITQL_TEST_FULL set, its runs have their full size.
package endurance

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

var (
	seed        = flag.Uint64("seed", 1, "seed of the random runs")
	soakFor     = flag.Duration("soak", sized(3*time.Second, 10*time.Minute), "length of the soak")
	soakClients = flag.Int("clients", sized(8, 64), "busy clients in the soak")
	damaged     = flag.Int("damaged", sized(60, 2000), "damaged files to serve")
)

func TestMain(m *testing.M) { harness.Main(m) }

func sized[T any](usual, full T) T {
	if harness.Full() {
		return full
	}
	return usual
}

func onlyInFull(t *testing.T) {
	if !harness.Full() {
		t.Skip("a long run: set SPLITQL_TEST_FULL")
	}
}

// server is a proxy with its monitor on.
type server struct {
	*harness.Proxy
	monitor string
}

var monitorURL = regexp.MustCompile(`url=(\S+)/metrics`)

// start serves a folder under the given lines of [limits].
func start(t *testing.T, dir string, limits ...string) server {
	t.Helper()
	return startWith(t, dir, "[limits]\n"+strings.Join(limits, "\n"))
}

// startWith takes the configuration that follows the monitor's address.
func startWith(t *testing.T, dir, toml string) server {
	t.Helper()
	config := harness.Config(t, "[monitor]\nlisten = '127.0.0.1:0'\n"+toml)
	proxy := harness.Start(t, "--config", config, dir)
	return server{proxy, monitorURL.FindStringSubmatch(proxy.Log())[1]}
}

func (s server) get(t *testing.T, path string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.monitor+path, nil)
	must(t, err)
	response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}).Do(request)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

// metric returns a series by its name and labels, as the page writes them.
func (s server) metric(t *testing.T, series string) float64 {
	t.Helper()
	_, page := s.get(t, "/metrics")
	_, rest, _ := strings.Cut(page, "\n"+series+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	if err != nil {
		t.Fatalf("there is no %s in:\n%s", series, page)
	}
	return value
}

func (s server) residentMB(t *testing.T) float64 {
	return s.metric(t, "process_resident_memory_bytes") / 1e6
}

func expect(t *testing.T, conn *harness.Conn, sql, want string) {
	t.Helper()
	if got := conn.Query(t, harness.Text, sql); got.String() != want && got.SQLState() != want {
		t.Errorf("%s\ngot %.300s, want %s", sql, got, want)
	}
}

// wideLake has a table of incompressible rows, about 150 bytes each.
func wideLake(t *testing.T, rows int) string {
	dir := t.TempDir()
	harness.WriteParquet(t, dir+"/wide.parquet", fmt.Sprintf("SELECT i AS id, repeat(md5(i::VARCHAR), 4) AS s FROM range(%d) t(i)", rows))
	return dir
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
