package splitting

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

type generator struct {
	*rand.Rand
	// words adds to the grammar.
	words map[string][]string
}

func newGenerator(stream uint64) generator {
	return generator{Rand: rand.New(rand.NewPCG(*seed, stream))}
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// grammar gives the choices for each <word>. The columns of a fact table are written @.column.
var grammar = map[string][]string{
	"op":     {"=", "<>", "<", "<=", ">", ">="},
	"small":  {"0", "1", "2", "3", "4"},
	"id":     {"0", "7", "28", "56", "99", "150", "201", "280", "399", "1000"},
	"date":   {"'2025-10-28'", "'2025-11-01'", "'2025-11-02'", "'2025-11-03'", "'2025-11-08'"},
	"moment": {"<date>", "'2025-11-02 01:30'", "'2025-11-02 06:10'", "'2025-10-30 23:20'"},
	"unit":   {"'hour'", "'day'", "'week'", "'month'"},
	"atom": {
		"@.id <op> <id>", "<id> <op> @.id", "@.id BETWEEN <id> AND <id>", "@.id IN (<id>, <id>, <id>)", "@.id NOT IN (<id>, <id>)", "@.id + 10 <op> <id>",
		"@.id <op> 99.5", "@.id / 28 <op> <small>", "@.id = ANY ('{3,57,250}')", "@.k <op> <small>", "@.k IN (<small>, <small>, NULL)", "@.k NOT IN (<small>, NULL)",
		"@.k IS NULL", "@.k IS NOT NULL", "@.k % 2 = 0", "@.k <op> @.n", "@.k IS DISTINCT FROM <small>", "@.k = NULL", "@.n <op> 0", "@.d <op> 120.25", "@.f <op> <small>", "@.f <op> 9.75", "@.f = 'NaN'",
		"@.s <op> 'b'", "@.s LIKE 'ab%'", "@.s LIKE 'ab1_'", "@.s NOT LIKE 'ab%'", "upper(@.s) = 'B'", "@.s IS NULL", "@.b", "@.b IS NOT TRUE", "@.b IS FALSE",
		"@.ts <op> <moment>", "@.tz <op> <moment>", "@.day <op> <date>", "@.ts::date <op> <date>", "@.tz::date <op> <date>", "@.day <op> timestamptz <moment>",
		"@.ts <op> timestamptz <moment>", "@.tz::timestamp <op> <moment>", "date_trunc(<unit>, @.ts) <op> <date>", "date_trunc(<unit>, @.tz) <op> <date>",
		"extract(year FROM @.tz) = 2025", "extract(month FROM @.ts) <op> 11", "extract(dow FROM @.tz) = <small>", "@.ts + interval '1 day' <op> <moment>",
		"@.tz - interval '1 day' <op> <moment>", "@.ts + interval '1 month' <op> '2025-11-30 12:00'", "@.tz AT TIME ZONE 'America/New_York' <op> <moment>", "@.tz < now()",
		"@.tz + interval '128 days' <op> '2026-03-08 03:10'", "@.tz - interval '240 days' <op> '2025-03-09 03:20'", "@.wide <op> 987654321098760.0025",
	},
	"where": {"<atom>", "<atom>", "<atom>", "true", "<atom> AND <atom>", "(<atom> OR <atom>)", "NOT (<atom>)", "NOT (<atom> AND <atom>)", "NOT (<atom> OR <atom>)", "(<atom>) IS NOT TRUE", "(<where> OR <atom>) AND <atom>"},
	"key":   {"@.k", "@.k", "@.s", "@.b", "@.day", "@.f", "@.n % 3", "@.ord", "date_trunc(<unit>, @.tz)", "date_trunc('month', @.ts)", "extract(day FROM @.ts)", "@.tz::date", "coalesce(@.k, 9)"},
	"value": {"@.k", "@.n", "@.d", "@.f", "@.s", "@.id", "@.ts", "@.n + @.k", "@.wide"},
	"plain": {
		"count(*)", "count(*)", "count(<value>)", "min(<value>)", "max(<value>)", "sum(@.n)", "sum(@.d * @.k)", "sum(@.f)", "sum(@.d / 7)", "sum(@.d * @.d * 100)", "avg(@.d)", "avg(@.f)", "avg(@.id)",
		"sum(@.wide)", "avg(@.wide)", "sum(@.id * 987654321098765)",
		"bool_and(@.b)", "bit_or(@.k)", "count(DISTINCT <value>)", "count(DISTINCT @.n)", "sum(DISTINCT @.d)", "avg(DISTINCT @.n)", "stddev(@.d)", "regr_count(@.n, @.k)",
		"percentile_cont(0.25) WITHIN GROUP (ORDER BY @.n)", "percentile_disc(0.5) WITHIN GROUP (ORDER BY <value>)", "mode() WITHIN GROUP (ORDER BY @.k)",
	},
	"agg": {
		"<plain>", "<plain>", "<plain>", "<plain>", "<plain> FILTER (WHERE <atom>)", "sum(@.n) - count(*)", "round(var_pop(@.n + 1e9::float8)::numeric + 0.00013717, 2)",
		"round(covar_samp(@.n, @.id)::numeric + 0.00013717, 2)", "string_agg(@.s, ',' ORDER BY @.id DESC)", "array_agg(@.n ORDER BY @.id)", "array_agg(DISTINCT @.k)",
	},
	"direction": {"", "DESC", "NULLS FIRST", "DESC NULLS LAST"},
	"limit":     {"LIMIT 1", "LIMIT 5", "LIMIT 40", "LIMIT 7 OFFSET 3"},
	"join":      {"JOIN", "LEFT JOIN"},
	"anyjoin":   {"<join>", "<join>", "RIGHT JOIN", "FULL JOIN"},
	"ktest":     {"@.k <op> <small>", "@.k IN (<small>, <small>)", "(@.k = <small> OR @.k > <small>)", "(@.k IS NULL OR @.k = <small>)", "@.k IS NOT NULL"},
	"kgroups":   {"u.k", "ROLLUP (u.k)"},
	"clause":    {"AND", "WHERE"},
	"member":    {"u.ord", "u.k", "u.n"},
	"except":    {"EXCEPT", "INTERSECT"},
	"not":       {"", "NOT"},
	"outer":     {"LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"},
	"floats":    {"sum(@.f)", "avg(@.f)", "sum(@.n::float4)", "avg(@.d::float8)", "max(@.f)", "round(avg(@.n::float8)::numeric, 2)"},
	"ranking":   {"rank()", "dense_rank()", "percent_rank()", "count(*)", "sum(sum(@.f))"},
	"frame":     {"", "ROWS 2 PRECEDING", "ROWS BETWEEN 1 PRECEDING AND 3 FOLLOWING", "RANGE BETWEEN 5 PRECEDING AND CURRENT ROW"},
}

// Each form of a query has one right answer, in one order if it has an ORDER BY. <word:x> reads table x.
var queries = slices.Concat(splittableQueries, otherQueries)

// splittableQueries must all be split under splitql.split = always.
var splittableQueries = []string{
	"SELECT <agg>, <agg>, <agg> FROM t WHERE <where>",
	"SELECT count(*), min(t.id), max(t.d), count(t.k), max(t.f), min(t.s) FROM t WHERE <where>",
	"SELECT <key>, count(*), max(t.ts) FROM t WHERE <where> GROUP BY 1",
	"SELECT <key>, <agg>, <agg> FROM t WHERE <where> GROUP BY 1 ORDER BY 1 <direction>",
	"SELECT <key>, <floats> FROM t WHERE <where> GROUP BY 1 ORDER BY 2 <direction>, 1 <limit>",
	"SELECT <key> AS x, <key> AS y, <agg> FROM t WHERE <where> GROUP BY x, y HAVING count(*) > <small>",
	"SELECT t.k, t.b, grouping(t.k, t.b), <agg>, <agg> FROM t WHERE <where> GROUP BY ROLLUP (t.k, t.b)",
	"SELECT t.day, t.s, <agg> FROM t WHERE <where> GROUP BY GROUPING SETS ((t.day), (t.s), ())",
	"SELECT DISTINCT <key>, <key> FROM t WHERE <where>",
	"SELECT t.id, <value>, <value> FROM t WHERE <where>",
	"SELECT t.id, t.wide, t.d FROM t WHERE <where> ORDER BY <value> <direction>, t.id DESC",
	"SELECT t.id, <value> FROM t WHERE <where> ORDER BY 2 <direction>, t.id <limit>",
	"SELECT <value> FROM t WHERE <where> ORDER BY 1 <direction> <limit>",
	"SELECT * FROM (SELECT t.id, t.k FROM t WHERE <where> ORDER BY <value> <direction> FETCH FIRST 3 ROWS WITH TIES) x",
	"SELECT count(*) FROM (SELECT t.n FROM t WHERE <where> <limit>) x",
	"SELECT DISTINCT ON (1) <key>, t.id FROM t WHERE <where> ORDER BY 1, <value> <direction>, t.id",
	"SELECT DISTINCT ON (1) <key>, <value> FROM t WHERE <where> ORDER BY 1, 2 <direction>",
	"SELECT DISTINCT ON (1) <key>, t.*, label FROM t LEFT JOIN dim ON pick = t.id WHERE <where> ORDER BY 1, t.id <direction>",
	"SELECT * FROM (SELECT t.*, row_number() OVER (PARTITION BY <key> ORDER BY t.id <direction>) AS r FROM t WHERE <where>) x WHERE r <= <small>",
	"SELECT t.id FROM (SELECT DISTINCT ON (t.ord) * FROM t WHERE <where> ORDER BY t.ord, t.id <direction>) t WHERE <where>",
	"SELECT x, v FROM (SELECT x, v, row_number() OVER (PARTITION BY x ORDER BY v <direction>) AS r FROM (SELECT <key> AS x, <value> AS v FROM t WHERE <where>) y) z WHERE r <= 2",
	"SELECT u.id FROM t <anyjoin> u ON u.id = t.id + 200 ORDER BY u.id <direction> <limit>",
	"SELECT t.ord FROM t WHERE <where> GROUP BY ROLLUP (t.ord) ORDER BY 1 <direction> <limit>",
	"SELECT t.id, sum(t.n) OVER (PARTITION BY <key> ORDER BY t.id), rank() OVER (PARTITION BY t.ord ORDER BY t.k) FROM t WHERE <where>",
	"SELECT sum(r), count(*) FROM (SELECT row_number() OVER (PARTITION BY t.ord ORDER BY t.id) * t.n AS r FROM t WHERE <where>) x WHERE r > 0",
	"SELECT c, count(*) FROM (SELECT t.ord, count(*) AS c FROM t WHERE <where> GROUP BY 1 HAVING sum(t.n) > 0) x GROUP BY 1",
	"WITH a AS (SELECT * FROM t WHERE <where>), c AS (SELECT * FROM a t WHERE <where>) SELECT <key>, <agg> FROM (SELECT * FROM c) t GROUP BY 1",
	"WITH a AS (SELECT <key> AS x, count(*) AS c FROM t WHERE <where> GROUP BY 1) SELECT * FROM a WHERE c >= (SELECT avg(c) FROM a)",
	"SELECT <key>, <agg> FROM (SELECT * FROM t WHERE <where> UNION ALL SELECT * FROM t WHERE <where>) t WHERE <where> GROUP BY 1",
	"SELECT x, count(*), sum(n) FROM (SELECT t.k AS x, t.n FROM t WHERE <where> UNION ALL SELECT u.ord, 1 FROM u WHERE <where:u> UNION ALL SELECT key, 5 FROM dim) y GROUP BY 1",
	"WITH a AS (SELECT t.k, t.day, count(*) AS c FROM t WHERE <where> GROUP BY 1, 2) SELECT t.c, u.c FROM a t LEFT JOIN a u ON u.day = t.day AND u.k <op> <small> WHERE t.k <op> <small>",
	"SELECT t.k FROM t WHERE <where> UNION SELECT u.k FROM u WHERE <where:u>",
	"SELECT t.k, t.b FROM t WHERE <where> <except> SELECT u.k, u.b FROM u WHERE <where:u>",
	"SELECT t.n FROM t WHERE <where> EXCEPT ALL SELECT u.n FROM u WHERE <where:u>",
	"SELECT label, <plain> FROM t <join> dim ON key = t.k AND <atom> WHERE <where> GROUP BY 1",
	"SELECT key IS NULL, <plain> FROM t LEFT JOIN dim ON key = t.k WHERE label IS NULL OR <atom> GROUP BY 1",
	"SELECT label, count(*), <plain> FROM dim LEFT JOIN t ON key = t.k AND <where> GROUP BY 1",
	"SELECT label, t.b, count(*), sum(coalesce(t.n, 1)) FROM t RIGHT JOIN dim ON key = t.k AND <atom> WHERE t.id IS NULL OR <atom> GROUP BY 1, 2",
	"SELECT label, count(*), count(t.id) FROM t FULL JOIN dim ON key = t.k WHERE <where> GROUP BY 1",
	"SELECT t.id, label FROM t JOIN dim ON pick = t.id WHERE label <> 'g1' AND <where>",
	"SELECT <key>, count(*), sum(u.n), count(u.id) FROM t <join> u ON u.ord = t.ord AND <where:u> WHERE <where> GROUP BY 1",
	"SELECT count(*), count(t.id), count(u.k) FROM t <anyjoin> (SELECT u.k FROM u WHERE <ktest:u> GROUP BY <kgroups>) u ON u.k = t.k <clause> <ktest>",
	"SELECT count(*), count(t.k), count(u.k), count(key) FROM (SELECT t.k FROM t WHERE <ktest> ORDER BY t.id <limit>) t <anyjoin> u ON u.k = t.k AND <ktest:u> <anyjoin> dim ON key = u.k",
	"SELECT count(*), sum(u.d) FROM t JOIN u ON u.n = t.n WHERE <where> AND <where:u>",
	"SELECT count(*), sum(x.id) FROM t JOIN (SELECT id, k FROM u ORDER BY n, id LIMIT 5) x ON x.k = t.k WHERE <where>",
	"SELECT <agg> FROM t WHERE <not> EXISTS (SELECT FROM u WHERE u.id = t.id AND <where:u>) AND <where>",
	"SELECT <agg> FROM t WHERE <not> EXISTS (SELECT FROM u WHERE u.n = t.n AND u.k <op> t.k AND <where:u>)",
	"SELECT <agg> FROM t WHERE t.ord <not> IN (SELECT <member> FROM u WHERE <where:u>)",
	"SELECT t.id FROM t WHERE t.id <op> (SELECT max(u.id) - 30 FROM u WHERE <where:u>) AND <where>",
	"WITH m AS (SELECT max(u.id) AS hi, min(u.k) AS lo FROM u) SELECT lo, <agg> FROM t, m WHERE t.id <op> hi - <id> AND (t.k <op> lo OR <atom>) GROUP BY 1",
	"WITH m AS (SELECT max(u.day) AS d FROM u) SELECT count(*), count(key), max(b.d) FROM t JOIN m ON t.day <op> m.d - <small> <anyjoin> dim ON key = t.k, m b WHERE <where>",
	"SELECT count(*) FROM t WHERE t.n <op> ALL (SELECT u.n FROM u WHERE <where:u>)",
	"SELECT count(*) FROM t WHERE t.d > (SELECT avg(u.d) FROM u WHERE u.k = t.k AND <where:u>)",
	"SELECT key, (SELECT <plain> FROM t WHERE t.k <op> key AND <where>) FROM dim WHERE label <> 'g0'",
	"SELECT pick, key IN (SELECT t.k FROM t WHERE <where>), EXISTS (SELECT FROM t WHERE t.id = pick AND <where>) FROM dim",
	"SELECT key, x.* FROM dim, LATERAL (SELECT count(*) AS c, max(t.n) FROM t WHERE t.k = key AND <where>) x",
}

var otherQueries = []string{
	// Floats under windows
	"SELECT t.id, sum(t.f) OVER w, avg(t.f) OVER w, max(t.f) OVER w FROM t WHERE <where> WINDOW w AS (PARTITION BY <key> ORDER BY t.id <frame>) ORDER BY 1",
	"SELECT t.id, rank() OVER (ORDER BY t.f <direction>), count(*) OVER (PARTITION BY t.f) FROM t WHERE <where>",
	"SELECT <key>, <ranking> OVER (ORDER BY <floats> <direction>) FROM t WHERE <where> GROUP BY 1 ORDER BY 1",
	"SELECT <key>, <ranking> OVER (PARTITION BY <floats> > 4 ORDER BY <floats>) FROM t WHERE <where> GROUP BY 1",
	"SELECT pick, rank() OVER (ORDER BY (SELECT <floats> FROM t WHERE t.k = key AND <where>)) FROM dim ORDER BY 1",
	// Outer joins with no key
	"SELECT count(*), count(t.id), <plain> FROM dim LEFT JOIN t ON <where> AND t.id <op> <id>",
	"SELECT label, count(*), max(t.n) FROM dim <outer> (SELECT * FROM t WHERE <atom> AND <atom>) t ON true GROUP BY 1 ORDER BY 1",
	"SELECT count(*), count(u.id), sum(t.n) FROM t LEFT JOIN u ON u.id > 280 AND <where:u> WHERE <where>",
	"SELECT count(*), count(key), count(t.id) FROM dim <outer> t ON false",
	"SELECT label, count(*), min(t.id) FROM dim LEFT JOIN t ON t.id <op> pick AND <where> GROUP BY 1",
}

var word = regexp.MustCompile(`<([a-z]+)(?::([a-z]))?>`)

func (g generator) expand(form, table string) string {
	return word.ReplaceAllStringFunc(strings.ReplaceAll(form, "@", table), func(match string) string {
		parts := word.FindStringSubmatch(match)
		if parts[2] != "" {
			return g.expand("<"+parts[1]+">", parts[2])
		}
		return g.expand(g.pick(slices.Concat(grammar[parts[1]], g.words[parts[1]])...), table)
	})
}

func (g generator) query(i int) string { return g.expand(queries[i%len(queries)], "t") }
