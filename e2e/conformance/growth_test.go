package conformance

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/pgerr"
)

// repeat joins n copies of a pattern, in which # counts from 0 and @ from 1.
func repeat(n int, separator, pattern string) string {
	copies := make([]string, n)
	for i := range copies {
		copies[i] = strings.NewReplacer("#", strconv.Itoa(i), "@", strconv.Itoa(i+1)).Replace(pattern)
	}
	return strings.Join(copies, separator)
}

// grown is a query as programs generate it, with its full size.
type grown struct {
	size int
	sql  func(n int) string
}

func repeating(size int, frame, separator, pattern string) grown {
	return grown{size, func(n int) string { return strings.Replace(frame, "…", repeat(n, separator, pattern), 1) }}
}

func chainOfCTEs(size int, link string) grown {
	return grown{size, func(n int) string {
		return fmt.Sprintf("WITH c0 AS (SELECT id, qty FROM orders WHERE id <= 1000), %s SELECT count(*), sum(qty) FROM c%d",
			repeat(n, ", ", "c@ AS ("+link+")"), n)
	}}
}

const (
	someCustomers = "SELECT id FROM customers c WHERE …"
	someOrders    = "SELECT count(*), sum(id) FROM orders WHERE …"
	eachCustomer  = "SELECT id, … FROM customers c ORDER BY id DESC"
)

var grownQueries = map[string]grown{
	"CTEs that filter the last twice": chainOfCTEs(100, "SELECT * FROM c# WHERE id > #0 UNION ALL SELECT * FROM c# WHERE id <= #0"),
	"CTEs that join the last":         chainOfCTEs(120, "SELECT a.id, b.qty FROM c# a JOIN c# b ON a.id = b.id"),

	"OR EXISTS":              repeating(100, someCustomers, " OR ", "EXISTS (SELECT FROM customers o WHERE o.id = c.id * 2 + # AND o.tier = 1 AND o.id > 200)"),
	"AND NOT EXISTS":         repeating(100, someCustomers, " AND ", "NOT EXISTS (SELECT FROM orders o WHERE o.customer_id = c.id AND o.id = #)"),
	"AND IN":                 repeating(200, someCustomers, " AND ", "id IN (SELECT id + # FROM customers WHERE id > 0 UNION ALL SELECT id FROM products)"),
	"correlated values":      repeating(200, eachCustomer, ", ", "(SELECT name FROM products p WHERE p.id = c.id - #)"),
	"correlated firsts":      repeating(100, eachCustomer, ", ", "(SELECT name FROM products p WHERE p.id % 5 = c.tier AND price > # ORDER BY price LIMIT 1)"),
	"guarded subqueries":     repeating(60, eachCustomer, ", ", "CASE WHEN id <> @ THEN (SELECT 100 / (c.id - @) FROM products WHERE id = 1) END"),
	"scalar subqueries":      repeating(300, eachCustomer, ", ", "(SELECT max(name) FROM products WHERE price > #)"),
	"scalars in a filter":    repeating(200, someOrders, " AND ", "id <> (SELECT count(*) FROM customers WHERE id > #)"),
	"subqueries in a sum":    repeating(60, "SELECT tier, … FROM customers c GROUP BY 1", ", ", "sum((SELECT price FROM products p WHERE p.id = c.id - #))"),
	"nested correlation":     repeating(60, "SELECT id FROM products p WHERE EXISTS (SELECT FROM products c WHERE c.id = p.id + 1 AND (…))", " OR ", "EXISTS (SELECT FROM products o WHERE o.id = c.id * @ + 30)"),
	"lateral values":         repeating(100, "SELECT * FROM products p, LATERAL (SELECT p.id AS x) s0, …", ", ", "LATERAL (SELECT s#.x + 1 AS x) s@"),
	"lateral firsts":         repeating(60, "SELECT * FROM customers c …", " ", "LEFT JOIN LATERAL (SELECT name FROM products WHERE id % 5 = c.tier AND price > # ORDER BY price LIMIT 1) s# ON true"),
	"inner joins":            repeating(140, "SELECT count(*) FROM products p0 …", " ", "JOIN products p@ ON p@.id = p#.id"),
	"left joins":             repeating(140, "SELECT * FROM (SELECT id FROM products) p …", " ", "LEFT JOIN (SELECT id, name FROM products) p# ON p#.id = p.id + #"),
	"DISTINCT aggregates":    repeating(200, "SELECT category, … FROM products GROUP BY 1", ", ", "count(DISTINCT CASE WHEN price > # THEN rating END)"),
	"conditional sums":       repeating(1000, "SELECT category, … FROM products GROUP BY 1", ", ", "sum(CASE WHEN id = # THEN price END)"),
	"OR of equalities":       repeating(5000, someOrders, " OR ", "id = #0 OR note = 'x#'"),
	"OR of pairs":            repeating(2000, someOrders+" OR status = NULL OR qty > 200", " OR ", "(id = # AND status = 'paid' AND amount = 0) OR (id = # AND qty = 3)"),
	"OR of ranges":           repeating(2000, someCustomers, " OR ", "id BETWEEN #0 AND #2"),
	"AND of inequalities":    repeating(3000, someOrders, " AND ", "customer_id <> #0 AND amount <> #.5"),
	"inequalities and NULL":  repeating(100, someOrders+" AND id <> NULL::int", " AND ", "id <> #"),
	"AND of negations":       repeating(2000, someCustomers, " AND ", "NOT (id = # AND tier = 1)"),
	"short IN lists":         repeating(200, eachCustomer, ", ", "referrer_id IN (#, #1, #2, #3, #4, #5, NULL)"),
	"long IN lists":          repeating(200, eachCustomer, ", ", "referrer_id IN (#, "+repeat(40, ", ", "@00")+")"),
	"IN list":                repeating(50000, "SELECT count(*) FROM orders WHERE id IN (…)", ", ", "#0"),
	"VALUES":                 repeating(10000, "SELECT * FROM (VALUES (5000000000, NULL, NULL, 7, false), …) v", ", ", `(#, 'it''s "#"\', date '2024-02-29', #.5, true)`),
	"CASE":                   repeating(3000, "SELECT CASE id … END FROM customers", " ", "WHEN # THEN 'x#'"),
	"UNION ALL of rows":      repeating(3000, "…", " UNION ALL ", "SELECT # AS n, 'x#' AS s"),
	"UNION":                  repeating(400, "…", " UNION ", "SELECT id, # % 7 FROM products WHERE price > #"),
	"UNION ALL of groups":    repeating(300, "…", " UNION ALL ", "SELECT category, count(*) FROM products WHERE price > # GROUP BY 1"),
	"draws among subqueries": repeating(60, "SELECT count(DISTINCT drawn), sum(n) FROM (SELECT (random() * 80)::int IN ("+repeat(40, ", ", "#")+") AS drawn, … AS n FROM customers c) s", " + ", "(SELECT count(*) FROM products p WHERE p.id = c.id + #)"),
	"a list as a guard":      repeating(140, "SELECT count(*) FROM customers WHERE id IN ("+repeat(40, ", ", "@0")+") AND 100 / (id % 10 - 1) < 0 AND id > …", " + ", "(SELECT min(id) - 1 FROM products WHERE id > -#)"),
	"subqueries in LIMIT":    repeating(140, "SELECT id FROM customers ORDER BY id LIMIT 3 + …", " + ", "(SELECT min(id) FROM products WHERE id > -#)"),
	"subqueries of a page":   repeating(60, "SELECT name, … FROM customers c ORDER BY tier, id DESC LIMIT 7 OFFSET 2", ", ", "(SELECT name FROM products p WHERE p.id = c.id % 20 + #)"),
	"subqueries of a sorted": repeating(20, "SELECT id, … FROM (SELECT id FROM customers ORDER BY id DESC) c LIMIT 9", ", ", "(SELECT max(id) FROM products p WHERE p.id < c.id - #)"),
	"chain of sums":          repeating(1800, "SELECT sum(…) FROM customers GROUP BY tier", " + ", "id"),
	"chain of texts":         repeating(900, "SELECT … FROM products", " || ", "category"),
	"CUBE in batches": {11, func(int) string {
		return "SELECT g, count(*), sum(n) FROM (SELECT grouping(id % 2, id % 12) AS g, count(*) AS n FROM products GROUP BY CUBE (id % 2, id % 12, " + repeat(9, ", ", "id % (# + 3)") + ")) s GROUP BY 1"
	}},
	"CUBE": {8, func(int) string {
		return "SELECT count(*), max(note) FROM orders WHERE id <= 1000 GROUP BY CUBE (" + repeat(8, ", ", "id % (# + 2)") + ")"
	}},
}

func startCapped(t *testing.T) *harness.Proxy {
	return harness.Start(t, "--config", harness.Config(t, "[limits]\nmemory = '512MB'\nthreads = 2"), conformanceLake)
}

// The timeout is far above what any query needs, and far below what one takes whose work outgrows it.
func TestWorkGrowsWithTheQuery(t *testing.T) {
	proxy, postgres := startCapped(t), conformancePostgres(t)
	modes := []string{"auto"}
	if harness.Full() {
		modes = append(modes, "always", "off")
	}
	for _, mode := range modes {
		conn := proxy.Connect(t, "statement_timeout = '30s'", "splitql.split = "+mode)
		for name, query := range grownQueries {
			// Half is still enough for each to be divided or rewritten.
			sql := query.sql(query.size / 2)
			if harness.Full() {
				sql = query.sql(query.size)
			}
			t.Run(name, func(t *testing.T) {
				if diff := harness.DiffQuery(sql, conn.Query(t, harness.Text, sql), postgres.Must(t, sql)); diff != "" {
					t.Errorf("with split %s: %s", mode, diff)
				}
			})
		}
	}
}

func TestListsOfParameters(t *testing.T) {
	c := newComparison(t)
	for _, sql := range []string{
		"SELECT id FROM orders WHERE " + repeat(100, " OR ", "(id = $@ AND product_id = $@::bigint)"),
		"SELECT id FROM customers WHERE " + repeat(100, " AND ", "credit_limit <> $@"),
		"SELECT * FROM (VALUES (0.5), " + repeat(100, ", ", "($@::int)") + ") v",
	} {
		for _, pattern := range []string{"#", "@"} {
			params := strings.Fields(repeat(100, " ", pattern))
			if diff := harness.Diff(c.proxy.Must(t, sql, params...), c.postgres.Must(t, sql, params...), false); diff != "" {
				t.Errorf("%.100s: %s", sql, diff)
			}
		}
	}
}

func TestWhatCannotBeDividedIsRefused(t *testing.T) {
	conn := startCapped(t).Connect(t, "statement_timeout = '30s'")
	for _, query := range []grown{
		grownQueries["nested correlation"],
		repeating(1500, someCustomers, " OR ", "id BETWEEN #0 AND #2"),
		repeating(70, "SELECT count(*) FROM …", ", ", "products p#"),
	} {
		sql := query.sql(query.size * 5)
		if got := conn.Query(t, harness.Text, sql); got.SQLState() != pgerr.StatementTooComplex || got.Err.Hint == "" {
			t.Errorf("%.100s: got %.200s", sql, got)
		}
	}
}

// One batch of each would keep a function busy for longer than the harness waits.
func TestFunctionsStop(t *testing.T) {
	conn := startCapped(t).Connect(t, "statement_timeout = '200ms'")
	for _, e := range []string{
		`regexp_count(repeat('a', 9000) || i, 'a(.*b)?')`,
		`gcd(7::numeric ^ 150000 + i, 3::numeric ^ 270000 - i)`,
		`repeat('a', 30000) || i LIKE '%' || repeat('a_', 10000) || 'b'`,
		`(SELECT jsonb_agg(n) FROM generate_series(1, 5000) n) || to_jsonb(i) @> (SELECT jsonb_agg(n) FROM generate_series(1, 5000) n)`,
		`jsonb_path_exists(('[' || repeat('1,', 2000 + i) || '1]')::jsonb, '$[*] ? (exists($[*] ? (@ > 1)))')`,
	} {
		sql := "SELECT count(" + e + ") FROM generate_series(1, 2000) i"
		if got := conn.Query(t, harness.Text, sql); got.SQLState() != pgerr.QueryCanceled {
			t.Errorf("%s: got %s", sql, got)
		}
	}
}

func TestParsingStops(t *testing.T) {
	conn := startCapped(t).Connect(t, "statement_timeout = '10ms'")
	// Were it parsed to its end, it would be a syntax error.
	if got := conn.Query(t, harness.Text, "SELECT 1 IN ("+repeat(200_000, ",", "#")); got.SQLState() != pgerr.QueryCanceled {
		t.Errorf("got %s", got)
	}
}
