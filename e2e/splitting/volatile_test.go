package splitting

import "testing"

// volatileQueries have one answer, but for odds below one in a billion, if each call of random() is made once for
// each row of its own query level. Each table has hundreds of rows.
var volatileQueries = []string{
	// A sample keeps or drops all that is later joined to a row.
	"SELECT min(c), max(c) FROM (SELECT count(*) AS c FROM (SELECT t.id FROM t WHERE <coin>) s, dim GROUP BY id) x",
	"SELECT min(c), max(c) FROM (SELECT count(*) AS c FROM (SELECT t.id FROM t WHERE <coin>) s JOIN generate_series(0, 3999) j ON j / 8 = id GROUP BY id) x",
	"SELECT min(c), max(c) FROM (SELECT count(*) AS c FROM (SELECT t.id FROM t TABLESAMPLE BERNOULLI (50)) s, dim GROUP BY id) x",
	"SELECT min(c), max(c) FROM (SELECT count(*) AS c FROM (SELECT t.id FROM t WHERE <coin>) s, generate_series(id, id + 7) GROUP BY id) x",
	"SELECT min(c), max(c) FROM (SELECT count(*) AS c FROM t, dim WHERE t.id * 0 + random() < 0.5 GROUP BY t.id) x",
	"SELECT count(*) FROM (SELECT FROM (SELECT t.id, random() AS r FROM t) s, dim GROUP BY id HAVING min(r) < max(r)) x",
	"SELECT count(*) FROM dim, (SELECT t.id FROM t WHERE <coin>) s GROUP BY pick HAVING count(*) NOT BETWEEN 100 AND 320",
	// A sample of joined, grouped or numbered rows is taken after they are made.
	"SELECT min(c) < max(c) FROM (SELECT count(*) AS c FROM t, dim WHERE random() < 0.5 GROUP BY t.id) x",
	"SELECT min(c) < max(c) FROM (SELECT count(*) AS c FROM t JOIN generate_series(0, 3999) j ON j / 8 = t.id AND random() < 0.5 GROUP BY t.id) x",
	"SELECT min(c) < max(c) FROM (SELECT count(pick) AS c FROM t LEFT JOIN dim ON random() < 0.5 GROUP BY t.id) x",
	"SELECT min(c), max(c) FROM (SELECT count(*) AS c FROM t, dim GROUP BY t.id HAVING <coin>) x",
	"SELECT min(c), max(c) FROM (SELECT t.id, count(*) OVER (PARTITION BY t.id) AS c FROM t, dim) t WHERE <coin>",
	"SELECT count(*) BETWEEN 100 AND 320 FROM (SELECT DISTINCT t.id FROM t, dim) t WHERE <coin>",
	"SELECT count(*) FROM (SELECT t.id FROM t EXCEPT SELECT t.id FROM t) t WHERE <coin>",
	"SELECT min(c) < max(c) FROM (SELECT count(*) AS c FROM (SELECT t.id, generate_series(1, 8) FROM t) t WHERE <coin> GROUP BY id) x",
	// Two calls are two draws, and one call is one.
	"SELECT count(*) BETWEEN 550 AND 1100 FROM t, dim WHERE random() < 0.5 AND random() < 0.5",
	"SELECT count(*) > 0 FROM t WHERE random() < 0.5 AND random() > 0.5",
	"SELECT count(*) FROM (SELECT random() AS r FROM t) s WHERE r < 0.5 AND r + 0 >= 0.5",
	"SELECT max(r) < 0.5 FROM (SELECT random() AS r FROM t) s, dim WHERE r < 0.5",
	"SELECT max(r) < 5 FROM (SELECT floor(random() * 10) AS r FROM t GROUP BY 1) s WHERE r < 5",
	"WITH s AS (SELECT t.id, random() AS r FROM t) SELECT count(*) FROM s a JOIN s b USING (id) WHERE a.r <> b.r",
	"SELECT count(DISTINCT r) FROM (SELECT (SELECT random()) AS r FROM t) s",
	"SELECT count(*) FROM t WHERE CASE (random() < 0.5) WHEN true THEN 1 WHEN false THEN 2 END IS NULL",
	"SELECT sum(random()) = sum(random()), max(random()) = max(random()), avg(random()) = sum(random()) / count(*) FROM t",
	"SELECT bool_or(a <> b) FROM (SELECT count(*) FILTER (WHERE <coin>) AS a, count(*) FILTER (WHERE <coin>) AS b FROM t GROUP BY t.id) s",
	"SELECT count(*) FROM (SELECT sum(random()) OVER () AS a, sum(random()) OVER () AS b FROM t) s WHERE a = b",
	"SELECT count(*) FROM (SELECT DISTINCT max(random()) FROM t GROUP BY t.k ORDER BY max(random())) s",
	// Keys
	"SELECT max(r) = count(*), count(DISTINCT r) = count(*) FROM (SELECT row_number() OVER (ORDER BY <draw>) AS r FROM t) s",
	"SELECT t.k, count(*) FROM (SELECT t.k, row_number() OVER (PARTITION BY t.k ORDER BY <draw>) AS r FROM t) t WHERE r <= 3 GROUP BY 1",
	"SELECT count(*) FILTER (WHERE r = 1) FROM (SELECT row_number() OVER (PARTITION BY random() < 0.5) AS r FROM t) s",
	"SELECT count(*) FROM (SELECT row_number() OVER w AS a, count(*) OVER w AS b FROM t WINDOW w AS (ORDER BY <draw>)) s WHERE a <> b",
	"SELECT count(*), count(DISTINCT k) FROM (SELECT DISTINCT ON (t.k) t.k FROM t ORDER BY t.k, <draw>) s",
	"SELECT count(DISTINCT id) FROM (SELECT t.id FROM t ORDER BY <draw> LIMIT 9) s, dim",
	"SELECT count(*) FROM (SELECT t.id FROM t ORDER BY <draw> FETCH FIRST 9 ROWS WITH TIES) s",
	"SELECT cardinality(array_agg(t.id ORDER BY <draw>)), count(DISTINCT <draw>) = count(*) FROM t",
}

func TestVolatileCallsAreMadeOnceForEachRow(t *testing.T) {
	eachLake(t, 1, 500, func(t *testing.T, g generator, tr trial) {
		g.words = map[string][]string{"draw": {"random()", "gen_random_uuid()", "t.id + random()"}}
		for _, coin := range []string{"random() < 0.5", "t.id + random() < t.id + 0.5"} {
			g.words["coin"] = []string{coin}
			for _, form := range volatileQueries {
				sql := g.expand(form, "t")
				expectAnswer(t, sql, tr.postgres.Must(t, sql), tr.proxies()...)
			}
		}
	})
}
