package conformance

import (
	"cmp"
	"path/filepath"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/vector"
)

const expressionRows = `SELECT i AS id, (hash(i) % 10 + 1)::INTEGER AS qty,
	(hash(i, 1) % 10000000 / 100)::DECIMAL(12,2) AS amount, (hash(i, 2) % 11 / 100)::DECIMAL(15,2) AS discount,
	hash(i, 3) % 100000 / 1000 AS weight, TIMESTAMP '2023-01-01' + to_seconds(i * 13) AS created_at,
	created_at::TIMESTAMPTZ AS paid_at, created_at::DATE AS day,
	['new', 'paid', 'shipped', 'on_hold'][(hash(i, 4) % 4)::INTEGER + 1] AS status,
	'user' || hash(i, 5) % 100000 || '@example.com' AS email, '{"plan": "p' || i % 7 || '", "seats": ' || i % 1000 || '}' AS attrs
FROM range(2000000) r(i)`

// commonExpressions are aggregates over expressions that people write, and the nearest plain DuckDB form where that differs.
var commonExpressions = []struct{ name, postgres, plain string }{
	{"integers", "sum(id / 7 + qty % 3)", "sum(id // 7 + qty % 3)"},
	{"numeric_sum", "sum(amount)", ""},
	{"numeric_avg", "avg(amount)", ""},
	{"numeric_product", "sum(amount * discount)", ""},
	{"numeric_by_integer", "sum(amount * qty)", ""},
	{"numeric_charge", "sum(amount * (1 - discount) * (1 + discount))", ""},
	{"numeric_quotient", "sum(amount / qty)", ""},
	{"numeric_cents", "sum(amount / 100.0)", ""},
	{"numeric_compared_quotient", "count(*) FILTER (WHERE amount / qty > 5000)", ""},
	{"numeric_root", "sum(sqrt(amount))", ""},
	{"numeric_logarithm", "sum(ln(amount + 1))", ""},
	{"numeric_rounded_quotient", "sum(round(amount / qty, 2))", ""},
	{"numeric_bins", "max(floor(amount / 0.1) * 0.1)", ""},
	{"numeric_round", "sum(round(amount, 1))", ""},
	{"numeric_stddev", "stddev(amount)", ""},
	{"numeric_from_float", "sum(weight::numeric(8,2))", ""},
	{"float_arithmetic", "sum(weight * 2.5 + qty)", ""},
	{"float_functions", "sum(round(sqrt(weight)))", ""},
	{"float_corr", "corr(weight, qty)", ""},
	{"percentile", "percentile_cont(0.9) WITHIN GROUP (ORDER BY weight)", ""},
	{"width_bucket", "sum(width_bucket(weight, 0, 100, 10))", "sum(floor(weight / 10)::INTEGER + 1)"},
	{"number_to_text", "max(amount::text)", ""},
	{"number_to_char", "max(to_char(amount, 'FM999,990.00'))", "max(format('{:,.2f}', amount))"},
	{"date_trunc", "max(date_trunc('month', created_at))", ""},
	{"date_trunc_zoned", "max(date_trunc('day', paid_at))", ""},
	{"extract", "sum(extract(year FROM day))", ""},
	{"epoch_bins", "max(floor(extract(epoch FROM paid_at) / 3600) * 3600)", ""},
	{"add_interval", "max(created_at + interval '1 month')", ""},
	{"timestamp_to_date", "max(created_at::date)", ""},
	{"time_to_char", "max(to_char(created_at, 'YYYY-MM-DD'))", "max(strftime(created_at, '%Y-%m-%d'))"},
	{"case", "sum(CASE WHEN status IN ('paid', 'shipped') THEN amount ELSE 0 END)", ""},
	{"like", "count(*) FILTER (WHERE email LIKE '%99@%')", ""},
	{"ilike", "count(*) FILTER (WHERE email ILIKE 'USER9%')", ""},
	{"regex", "count(*) FILTER (WHERE email ~ '[0-4]{3}@')", "count(*) FILTER (WHERE regexp_matches(email, '[0-4]{3}@'))"},
	{"upper", "max(upper(email))", ""},
	{"substring", "max(substr(email, 3, 5))", ""},
	{"split_part", "max(split_part(email, '@', 1))", ""},
	{"concatenation", "max(status || '-' || id)", ""},
	{"json_field", "max(attrs::json ->> 'plan')", ""},
	{"jsonb_field", "sum((attrs::jsonb ->> 'seats')::int)", "sum((attrs::json ->> 'seats')::int)"},
}

// BenchmarkExpressions reports how many times longer a scan takes through the proxy than in plain DuckDB.
func BenchmarkExpressions(b *testing.B) {
	lake := b.TempDir()
	file := filepath.Join(lake, "events.parquet")
	harness.WriteParquet(b, file, expressionRows)
	conn := harness.Start(b, lake).Connect(b)
	conn.Must(b, "SET splitql.cache = off")
	conn.Must(b, "SET splitql.split = off")
	for _, e := range commonExpressions {
		b.Run(e.name, func(b *testing.B) {
			// The filter keeps either side from answering out of the file's statistics.
			const filter = " WHERE qty <> 5"
			proxied, plain := time.Hour, time.Hour
			for b.Loop() {
				start := time.Now()
				conn.Must(b, "SELECT "+e.postgres+" FROM events"+filter)
				middle := time.Now()
				harness.Duck(b, "SELECT "+cmp.Or(e.plain, e.postgres)+" FROM read_parquet("+vector.Quote(file)+")"+filter)
				proxied, plain = min(proxied, middle.Sub(start)), min(plain, time.Since(middle))
			}
			b.ReportMetric(float64(proxied), "ns/op")
			b.ReportMetric(float64(proxied)/float64(plain), "x-duckdb")
		})
	}
}
