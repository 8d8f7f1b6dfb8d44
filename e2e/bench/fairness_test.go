package bench

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/e2e/harness"
)

const (
	// thinkTime spaces the short queries, as a person's would be.
	thinkTime = 10 * time.Millisecond
	// samplesPerRun is how many short queries are timed for each of -runs.
	samplesPerRun = 20
)

// load is what other clients do while a short query is timed.
type load struct {
	name, sql string
	// stalls makes the clients read nothing.
	stalls bool
}

var loads = []load{
	{name: "full scans", sql: "SELECT user_id, count(DISTINCT product_id), sum(amount) FROM events GROUP BY 1 ORDER BY 3 DESC LIMIT 5"},
	{name: "cross joins of series", sql: "SELECT count(*) FROM generate_series(1, 30000) a, generate_series(1, 30000) b WHERE a + b = 7"},
	{name: "exports", sql: "SELECT * FROM events"},
	{name: "stalled readers", sql: "SELECT * FROM events", stalls: true},
}

// fairnessSuite times a short query on an idle server, and then beside each load.
func fairnessSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	proxy := harness.Start(r, lake.Dir)
	conn := r.uncached(proxy)
	short := query{name: "short", sql: "SELECT country, count(*), sum(amount) FROM events WHERE ts >= " + since(lake, r.days, 1) + " GROUP BY 1 ORDER BY 1"}
	want := r.peerAnswer(r.openPeer(lake.Dir), short)
	sample := func() (middle, worst time.Duration) {
		times := make([]time.Duration, r.runs*samplesPerRun)
		for i := range times {
			time.Sleep(thinkTime)
			took, got := r.timeProxy(conn, short)
			r.check(short, got, want)
			times[i] = took
		}
		slices.Sort(times)
		return median(times), times[len(times)*95/100]
	}
	settle(proxy)
	idle, idleWorst := sample()
	r.printf("\nA short query beside %d heavy clients, caches off. Here a ratio is to the idle time, and lower is better.\n", r.clients)
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintf(table, "\tmedian\t95%%\tratio\t\nidle\t%s\t%s\t\t\n", milliseconds(idle), milliseconds(idleWorst))
	for _, l := range loads {
		stop := r.startLoad(proxy, l)
		time.Sleep(time.Duration(r.clients) * 30 * time.Millisecond) // All arriving at once is not what is measured.
		middle, worst := sample()
		stop()
		settle(proxy)
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%.1f×\t\n", l.name, milliseconds(middle), milliseconds(worst), float64(middle)/float64(idle))
	}
	r.must(table.Flush())
}

// startLoad has each client repeat a statement. They drop what they get unread, to leave the processors to the server.
func (r *run) startLoad(proxy *harness.Proxy, l load) (stop func()) {
	const repeats = 1000
	var clients sync.WaitGroup
	sockets := make([]net.Conn, r.clients)
	message, err := (&pgproto3.Query{String: strings.Repeat(l.sql+";", repeats)}).Encode(nil)
	r.must(err)
	for i := range sockets {
		sockets[i] = r.uncached(proxy).Conn()
		_, err := sockets[i].Write(message)
		r.must(err)
		if !l.stalls {
			clients.Go(func() { discard(sockets[i]) })
		}
	}
	return func() {
		for _, socket := range sockets {
			_ = socket.Close()
		}
		clients.Wait()
		if strings.Contains(proxy.Log(), "statement failed") {
			r.Errorf("%s failed:\n%.2000s", l.name, proxy.Log())
		}
	}
}

// discard reads in larger pieces than io.Discard does.
func discard(socket net.Conn) {
	for buffer := make([]byte, 1<<18); ; {
		if _, err := socket.Read(buffer); err != nil {
			return
		}
	}
}
