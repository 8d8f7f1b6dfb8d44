package bench

import (
	"fmt"
	"path/filepath"
	"slices"

	"splitql-proxy/e2e/harness"
)

const nestedFiles = 20

// nestedRows are one file's, given its number and its rows. Values are skewed, and some structs and fields are NULL.
const nestedRows = `SELECT id, TIMESTAMP '2026-01-01' + to_days(%[1]d) + to_seconds(i * 86399 // %[2]d) AS ts,
	CASE WHEN a %% 50 > 0 THEN {
		os: ['android', 'ios', 'windows', 'macos', 'linux'][1 + floor(5 * skew)::INTEGER], browser: 'browser ' || floor(40 * skew)::INTEGER, version: (b %% 130)::INTEGER, mobile: a %% 3 > 0,
		screen: {width: (320 + b %% 200 * 8)::INTEGER, height: (480 + a %% 100 * 8)::INTEGER}, raw: 'Mozilla/5.0 (compatible; build ' || a %% 5000 || ')'
	} END AS agent,
	{country: 'C' || floor(200 * skew)::INTEGER, city: CASE WHEN b %% 10 > 0 THEN 'city ' || a %% 20000 END, lat: a %% 18000 / 100 - 90} AS geo,
	{total: (b %% 100000 / 100)::DECIMAL(10, 2), paid: ts + to_seconds(a %% 600), number: id} AS payment,
	MAP {'source': 'source ' || a %% 12, 'campaign': 'campaign ' || b %% 300, 'variant ' || a %% 3: 'on'} AS labels,
	MAP {'load': a %% 3000, 'paint': b %% 900} AS timings,
	list_transform(range(a %% 4), lambda n: {sku: 'sku ' || (b + n) %% 1000, quantity: (1 + (a + n) %% 5)::INTEGER, note: 'note ' || (a + n) %% 50000}) AS items
	FROM (SELECT i, %[1]d * %[2]d + i AS id, (hash(id) >> 8)::BIGINT AS a, (hash(-id) >> 8)::BIGINT AS b, pow(a %% 1000 / 1000, 3) AS skew FROM range(%[2]d) t(i))`

// textRows have JSON in text. The number of rows follows.
const textRows = `SELECT i AS id, to_json({event: 'event ' || i % 17, "user": {id: hash(i) % 100000, plan: 'plan ' || i % 4}, path: '/page/' || hash(-i) % 5000, ms: i % 977, ok: i % 9 > 0})::VARCHAR AS body FROM range(`

// nestedQueries gives each query as a client of PostgreSQL writes it, and as one of DuckDB does.
var nestedQueries = []query{
	{name: "group by a field", sql: "SELECT agent ->> 'os', count(*) FROM visits GROUP BY 1", peer: "SELECT agent.os, count(*) FROM visits GROUP BY 1"},
	{name: "filter on a field", sql: "SELECT count(*), max(ts) FROM visits WHERE agent ->> 'browser' = 'browser 7'", peer: "SELECT count(*), max(ts) FROM visits WHERE agent.browser = 'browser 7'"},
	{
		name: "deep fields", sql: "SELECT (agent #>> '{screen,width}')::int / 100, sum((agent['screen'] ->> 'height')::int) FROM visits GROUP BY 1",
		peer: "SELECT agent.screen.width // 100, sum(agent.screen.height) FROM visits GROUP BY 1",
	},
	{
		name: "two structs", sql: "SELECT geo ->> 'country', agent ->> 'os', count(*) FROM visits WHERE (agent ->> 'mobile')::bool GROUP BY 1, 2",
		peer: "SELECT geo.country, agent.os, count(*) FROM visits WHERE agent.mobile GROUP BY 1, 2",
	},
	{
		name: "containment", sql: `SELECT count(*) FROM visits WHERE agent @> '{"os": "ios", "version": 17}'`,
		peer: "SELECT count(*) FROM visits WHERE agent.os = 'ios' AND agent.version = 17",
	},
	{
		name: "sum of a decimal", sql: "SELECT geo ->> 'country', sum((payment ->> 'total')::numeric) FROM visits WHERE (payment ->> 'total')::numeric > 100 GROUP BY 1",
		peer: "SELECT geo.country, sum(payment.total) FROM visits WHERE payment.total > 100 GROUP BY 1",
	},
	{name: "average of a double", sql: "SELECT agent ->> 'os', avg((geo ->> 'lat')::float8 + 100) FROM visits GROUP BY 1", peer: "SELECT agent.os, avg(geo.lat + 100) FROM visits GROUP BY 1"},
	{name: "cast of a jsonb", sql: "SELECT sum((agent -> 'version')::int) FROM visits", peer: "SELECT sum(agent.version) FROM visits"},
	{
		name: "days by a field", sql: "SELECT (payment ->> 'paid')::date, count(*) FROM visits WHERE (payment ->> 'paid')::timestamp >= '2026-01-18' GROUP BY 1",
		peer: "SELECT payment.paid::DATE, count(*) FROM visits WHERE payment.paid >= '2026-01-18' GROUP BY 1",
	},
	{name: "one row by a field", sql: "SELECT id, geo ->> 'city' FROM visits WHERE payment ->> 'number' = '1234'", peer: "SELECT id, geo.city FROM visits WHERE payment.number = 1234"},
	{name: "distinct values", sql: "SELECT count(DISTINCT geo ->> 'city') FROM visits", peer: "SELECT count(DISTINCT geo.city) FROM visits"},
	{name: "key of a map", sql: "SELECT labels ->> 'campaign', count(*) FROM visits GROUP BY 1", peer: "SELECT labels['campaign'], count(*) FROM visits GROUP BY 1"},
	{
		name: "keys of two maps", sql: "SELECT labels ->> 'source', max((timings ->> 'load')::bigint) FROM visits WHERE labels ? 'variant 1' GROUP BY 1",
		peer: "SELECT labels['source'], max(timings['load']) FROM visits WHERE map_contains(labels, 'variant 1') GROUP BY 1",
	},
	{
		name: "unnest", sql: "SELECT item ->> 'sku', sum((item ->> 'quantity')::int) FROM visits, unnest(items) item GROUP BY 1",
		peer: "SELECT item.sku, sum(item.quantity) FROM (SELECT unnest(items) AS item FROM visits) GROUP BY 1",
	},
	{name: "first element", sql: "SELECT items[1] ->> 'sku', count(*) FROM visits GROUP BY 1", peer: "SELECT items[1].sku, count(*) FROM visits GROUP BY 1"},
}

var textQueries = []query{
	{name: "one field of text", sql: "SELECT body::jsonb ->> 'event', count(*) FROM logs GROUP BY 1", peer: "SELECT body ->> 'event', count(*) FROM logs GROUP BY 1"},
	{
		name: "four fields of the rows",
		sql:  "SELECT body::jsonb ->> 'event', body::jsonb #>> '{user,plan}', sum((body::jsonb ->> 'ms')::int) FROM logs WHERE body::jsonb ->> 'ok' = 'true' GROUP BY 1, 2",
		peer: "SELECT body ->> 'event', body ->> '$.user.plan', sum((body ->> 'ms')::int) FROM logs WHERE (body ->> 'ok') = 'true' GROUP BY 1, 2",
	},
}

// nestedSuite times first runs on structs, maps, lists of structs, and JSON in text.
func nestedSuite(r *run) {
	rows := r.largeRows / 2 / nestedFiles
	dir := r.generate(fmt.Sprint("nested-", rows), func(dir string) error {
		for file := range nestedFiles {
			harness.WriteParquet(r, filepath.Join(dir, "visits", fmt.Sprintf("%02d.parquet", file)), fmt.Sprintf(nestedRows, file, rows))
		}
		harness.WriteParquet(r, filepath.Join(dir, "logs", "0.parquet"), fmt.Sprint(textRows, rows*4, ") t(i)"))
		return nil
	})
	p, queries := r.openPeer(dir), r.selected(slices.Concat(nestedQueries, textQueries))
	for i := range queries {
		queries[i].unordered = true
	}
	r.firstRuns(fmt.Sprintf("Nested columns in %d files of %d rows, and JSON in %d texts", nestedFiles, rows, rows*4), dir, p, queries)
}
