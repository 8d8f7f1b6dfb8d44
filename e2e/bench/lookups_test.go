package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/sample"
)

// ordersPerCustomer is how many orders a customer has on average, anywhere in time.
const ordersPerCustomer = 10

// orderKeys gives the unique keys of the order i: a number, a text and a uuid.
const orderKeys = "(hash(i) >> 1)::BIGINT AS id, 'R-' || hex(hash(i, 1) >> 12) AS reference, (hex(hash(i, 2) | (1::UBIGINT << 63)) || hex(hash(i, 3) | (1::UBIGINT << 63)))::UUID AS token"

// orders writes rows in the order of time, which none of their keys follows.
func (r *run) orders() string {
	return r.generate(fmt.Sprintf("orders-%d-%d", r.clickRows, r.clickFiles), func(dir string) error {
		db, err := duck.Open(nil)
		if err != nil {
			return err
		}
		defer db.Close()
		d, customers := &draws{}, r.clickRows/ordersPerCustomer
		list := fmt.Sprintf("%s, %s AS customer, make_timestamp(%d + i * 1000000) AS ts, ['paid', 'sent', 'returned'][1 + %s] AS status, (%s * 0.01)::DECIMAL(10, 2) AS amount",
			orderKeys, d.even(customers), firstVisit.UnixMicro(), d.even(3), d.even(50_000))
		for file := range r.clickFiles {
			rows := fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", list, file*r.clickRows/r.clickFiles, (file+1)*r.clickRows/r.clickFiles)
			if err := sample.WriteFile(r.Context(), db, filepath.Join(dir, "orders", fmt.Sprintf("%04d.parquet", file)), rows); err != nil {
				return err
			}
		}
		return sample.WriteFile(r.Context(), db, filepath.Join(dir, "customers.parquet"),
			fmt.Sprintf("SELECT i AS customer, hex(hash(i) >> 20) || '@example.org' AS email FROM range(%d) t(i)", customers))
	})
}

// lookups returns queries whose values no other round has.
func (r *run) lookups(round int) []query {
	const perRound = 20
	keys := harness.Duck(r, fmt.Sprintf(`SELECT COLUMNS(*)::VARCHAR FROM (
		SELECT %s, i // %d AS customer, hex(hash(customer) >> 20) || '@example.org' FROM (SELECT (hash(n, 7) %% %d)::BIGINT AS i FROM range(%d, %d) t(n)))`,
		orderKeys, ordersPerCustomer, r.clickRows, round*perRound, (round+1)*perRound))
	const id, reference, token, customer, email = 0, 1, 2, 3, 4
	some := func(column, from, to int) string {
		var values []string
		for row := from; row < to; row++ {
			values = append(values, keys.Columns[column].Text(row))
		}
		if column == id || column == customer {
			return strings.Join(values, ", ")
		}
		return "'" + strings.Join(values, "', '") + "'"
	}
	return []query{
		{name: "number", sql: "SELECT * FROM orders WHERE id = " + some(id, 0, 1)},
		{name: "text", sql: "SELECT * FROM orders WHERE reference = " + some(reference, 1, 2)},
		{name: "uuid", sql: "SELECT id, status, amount FROM orders WHERE token = " + some(token, 2, 3)},
		{name: "absent", sql: fmt.Sprintf("SELECT * FROM orders WHERE reference = 'R-80%dZ'", round)},
		{name: "ten of a list", sql: "SELECT id, amount FROM orders WHERE id IN (" + some(id, 3, 13) + ") ORDER BY id"},
		{name: "five of an array", sql: "SELECT id, amount FROM orders WHERE reference = ANY (ARRAY[" + some(reference, 13, 18) + "]) ORDER BY id"},
		{name: "customer's total", sql: "SELECT count(*), sum(amount) FROM orders WHERE customer = " + some(customer, 0, 1)},
		{name: "customer's latest", sql: "SELECT ts, status, amount FROM orders WHERE customer = " + some(customer, 1, 2) + " ORDER BY ts DESC LIMIT 20"},
		{name: "join by email", sql: "SELECT status, count(*), sum(amount) FROM orders JOIN customers USING (customer) WHERE email = " + some(email, 2, 3) + " GROUP BY 1 ORDER BY 1"},
		{name: "same customer", sql: "SELECT id, amount FROM orders WHERE customer IN (SELECT customer FROM orders WHERE id = " + some(id, 19, 20) + ") ORDER BY id"},
	}
}

// lookupsSuite looks each kind of key up twice, lets the builder finish, and then times lookups of values that are all new.
func lookupsSuite(r *run) {
	dir := r.orders()
	config := harness.Config(r, fmt.Sprintf("[limits]\n%s\n[storage]\ncache_dir = %q", r.limits, r.TempDir()))
	proxy := harness.Start(r, "--config", config, dir)
	conn := proxy.Connect(r)
	for round := range 2 {
		for _, q := range r.lookups(round) {
			conn.Must(r, q.sql)
		}
	}
	before, started := cpuTime(proxy), time.Now()
	for conn.Must(r, "SELECT building FROM splitql.cache").String() == "t" {
		time.Sleep(r.pause/50 + 20*time.Millisecond)
	}
	r.printf("\nThe builder took %s, and %s of processor time. MB of each kind: %s\n", time.Since(started).Round(time.Millisecond), cpuTime(proxy)-before,
		conn.Must(r, "SELECT kind, sum(bytes)::int8 / 1000000 FROM splitql.cached GROUP BY 1 ORDER BY 1"))
	later := r.lookUp(conn, 2)
	proxy.Kill()
	proxy = harness.Start(r, "--config", config, dir)
	conn = proxy.Connect(r)
	conn.AwaitBuilder(r)
	restarted := r.lookUp(conn, 2+r.runs)
	proxy.Kill()
	p := r.openPeer(dir)
	r.reportLookups(p, later, fmt.Sprintf("Lookups of new values in %d rows in %d files", r.clickRows, r.clickFiles))
	r.reportLookups(p, restarted, "The same after kill -9")
}

// lookUp times rounds of lookups, from the given one on.
func (r *run) lookUp(conn *harness.Conn, first int) (rounds []clicked) {
	for round := range r.runs {
		c := clicked{queries: r.lookups(first + round)}
		for _, q := range c.queries {
			took, result := r.timeProxy(conn, q)
			c.timings, c.results = append(c.timings, timing{proxy: []time.Duration{took}}), append(c.results, result)
		}
		rounds = append(rounds, c)
	}
	return rounds
}

func (r *run) reportLookups(p *peer, rounds []clicked, title string) {
	timings := make([]timing, len(rounds[0].queries))
	for _, c := range rounds {
		for i, q := range c.queries {
			r.check(q, c.results[i], r.peerAnswer(p, q))
			timings[i].proxy, timings[i].peer = append(timings[i].proxy, c.timings[i].proxy...), append(timings[i].peer, r.timePeer(p, q))
		}
	}
	r.report(title, rounds[0].queries, timings)
}
