package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestLargeBuildsGoToWorkers(t *testing.T) {
	dir := t.TempDir()
	for day := range 24 {
		writeDay(t, dir, day, 1000)
	}
	_, worker, _ := startPair(t, dir)
	var fragments atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: worker.Addr})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodPost {
			fragments.Add(1)
		}
		forward.ServeHTTP(w, request)
	}))
	defer front.Close()
	proxy := harness.Start(t, dir, "--workers", front.URL, "--config", harness.Config(t, "[workers]\nmin_rows = 20000"))
	conn := proxy.Connect(t)
	_, local := connections(t, proxy)
	const sql = "SELECT count(*), sum(amount) FROM sales WHERE shop = %d AND day < %d"
	// These read too few rows to be sent themselves.
	conn.Must(t, fmt.Sprintf(sql, 1, 17))
	conn.Must(t, fmt.Sprintf(sql, 2, 18))
	conn.AwaitBuilder(t)
	if fragments.Load() == 0 {
		t.Error("nothing was sent")
	}
	third := fmt.Sprintf(sql, 3, 7)
	if plan := conn.Must(t, "EXPLAIN "+third).String(); !strings.Contains(plan, "7 of them derived") {
		t.Error(plan)
	}
	expectSame(t, conn, local, third)
}
