-- Set-returning functions come after DISTINCT ON, unless a key needs them or nothing is sorted.
SELECT DISTINCT ON (category) category, id, unnest(string_to_array(tags, ',')) FROM products ORDER BY category, id DESC LIMIT 5
SELECT DISTINCT ON (category) category, max(id), generate_series(1, 2) * 3 FROM products GROUP BY category, active ORDER BY category, 2
SELECT DISTINCT ON (g) generate_series(1, 3) AS g, id FROM products ORDER BY g, id
SELECT DISTINCT ON (active) active, generate_series(1, 3) AS g FROM products ORDER BY active, g DESC
SELECT count(*) FROM (SELECT DISTINCT ON (active) active, generate_series(1, 3) FROM products) t
-- The level that an aggregate belongs to.
SELECT (SELECT max(p.id) FILTER (WHERE sum(p.id) > 0) FROM customers) FROM products p
SELECT (SELECT max(c.id + min(p.id)) FROM customers c) FROM products p
SELECT (SELECT count(*) FROM customers a JOIN customers b ON a.id = b.id AND a.id < max(p.id)) FROM products p
SELECT 1 FROM products p JOIN customers c ON c.id = (SELECT max(p.id))
SELECT 1 FROM products p, generate_series(1, (SELECT max(p.id)))
SELECT (SELECT percentile_disc(f) WITHIN GROUP (ORDER BY p.id) FROM (VALUES (0.5)) v(f)) FROM products p
SELECT percentile_cont(max(rating)) WITHIN GROUP (ORDER BY id) FROM products
SELECT rank(id) WITHIN GROUP (ORDER BY id) FROM products
SELECT 1 FROM products WHERE 1 / (id - 1) = 1 HAVING true
SELECT id FROM products HAVING true
-- The direct arguments of a hypothetical row are those of the group.
SELECT tier, dense_rank(tier, 'x') WITHIN GROUP (ORDER BY id % 4 DESC, name), cume_dist(tier) WITHIN GROUP (ORDER BY id % 5 NULLS FIRST), percent_rank(tier + 1) WITHIN GROUP (ORDER BY referrer_id) FILTER (WHERE id > 9) FROM customers GROUP BY CUBE (tier)
SELECT tier, rank(tier) WITHIN GROUP (ORDER BY id) FILTER (WHERE id < 0), dense_rank(tier) WITHIN GROUP (ORDER BY id) FILTER (WHERE id < 0) FROM customers GROUP BY tier
-- DISTINCT sorts by the arguments that ORDER BY leaves out.
SELECT string_agg(DISTINCT category, active::text ORDER BY category DESC), json_object_agg(DISTINCT id % 2, category ORDER BY category) FROM products WHERE category IS NOT NULL
SELECT string_agg(DISTINCT name::varchar, ',' ORDER BY name::varchar::text) FROM products
-- Outputs that are written alike are separate grouping keys.
SELECT id % 2 AS a, id % 2 AS b, count(*) FROM products GROUP BY CUBE (a, b)
SELECT active, active, count(*) FROM products GROUP BY GROUPING SETS (1, 2)
SELECT active, active, count(*) FROM products GROUP BY 1, 2
SELECT tier AS a, tier AS b, grouping(tier), tier + 1 FROM customers GROUP BY ROLLUP (b), a
-- Locking clauses.
SELECT p.id FROM products p LEFT JOIN customers c ON c.id = p.id + 1000 WHERE p.id < 3 FOR NO KEY UPDATE OF p SKIP LOCKED
SELECT id FROM (SELECT id FROM products ORDER BY id LIMIT 2) t FOR SHARE NOWAIT
SELECT p.id, n FROM products p, (SELECT count(*) AS n FROM customers) c WHERE id = 1 FOR KEY SHARE OF p
SELECT 1 FROM products p LEFT JOIN customers c USING (id) FOR UPDATE
SELECT 1 FROM (SELECT DISTINCT category FROM products) t FOR UPDATE
SELECT count(*) FROM products FOR UPDATE
SELECT 1 FROM products p FOR UPDATE OF products
SELECT 1 FROM products FOR UPDATE OF public.products
SELECT 1 FROM generate_series(1, 2) g FOR UPDATE OF g
(SELECT id FROM products FOR UPDATE) UNION SELECT 1
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3 FOR UPDATE) TABLE r
-- Whole rows, and fields written as calls.
SELECT to_jsonb(p), (p).a, a(p), p.row_to_json::text, (p).* FROM products p(a, b) WHERE a = 2
SELECT row_to_json(t) FROM (SELECT id, name FROM products WHERE id = 2) t(a)
SELECT name(p), (name).upper, (id).text FROM products p WHERE id = 2
SELECT p.count FROM products p
SELECT (p).id FROM products p(a)
SELECT p.text FROM products p
SELECT ctid FROM products -- refused
SELECT p.tableoid::regclass::text, count(p.xmin), count(xmax) FROM products p GROUP BY 1
SELECT xmin FROM (SELECT 1) t
-- An explicit collation beats an implicit one.
SELECT a < 'B' COLLATE "C", upper(a || 'é' COLLATE "default") FROM (SELECT 'a' COLLATE "unicode" AS a) t
SELECT a < 'B', a COLLATE "default" < 'B' FROM (SELECT 'a' COLLATE "unicode" AS a) t
SELECT lower(name COLLATE "C") || 'x' = coalesce(tags COLLATE "POSIX", '') FROM products
SELECT max(name COLLATE "C") < 'm' COLLATE "ucs_basic" FROM products
SELECT name COLLATE "C" < name COLLATE "default" FROM products
SELECT a = b FROM (SELECT 'a' COLLATE "unicode", 'b' COLLATE "C") t(a, b) -- refused
SELECT name COLLATE "C" FROM products UNION ALL SELECT 'a' COLLATE "POSIX"
SELECT x FROM (SELECT name COLLATE "C" AS x FROM products) t UNION SELECT 'a' COLLATE "unicode" ORDER BY 1
SELECT CASE name COLLATE "C" WHEN 'a' COLLATE "POSIX" THEN 1 END FROM products
SELECT upper(name COLLATE "C"), max(id) FROM customers GROUP BY name ORDER BY name COLLATE "unicode"
-- Faults of form.
SELECT 1 FROM products JOIN customers USING (id) AS customers
SELECT make_interval(days => 1, days => 2)
SELECT name <@ 'x' FROM products
SELECT ('[1]'::jsonb)[0::bigint]
SELECT ('[1]'::jsonb)[0::smallint], ('{"a": 1}'::jsonb)['a'::varchar]
SELECT count(*) FROM products TABLESAMPLE BERNOULLI (50) REPEATABLE (nullif(1, 1))
WITH p AS (TABLE products) SELECT 1 FROM p TABLESAMPLE SYSTEM (50)
WITH RECURSIVE a AS (TABLE b), b AS (TABLE a) TABLE a
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2 LIMIT (SELECT max(n) FROM r)) TABLE r
SELECT U&'\12'
SELECT E'\u12'
SELECT '[2:1]={}'::int[]
SELECT int4out(1) -- refused
-- Computed limits.
SELECT id FROM products ORDER BY id FETCH FIRST (nullif(1, 1)) ROWS WITH TIES
SELECT id FROM products ORDER BY id OFFSET (SELECT 9000000000000000000)
SELECT id FROM products ORDER BY id LIMIT nullif(1, 1) OFFSET (SELECT 37)
SELECT id FROM products LIMIT (SELECT 9000000000000000000) OFFSET nullif(1, 1)
SELECT p.id, c.id FROM products p, LATERAL (SELECT id FROM customers WHERE id < 4 ORDER BY id LIMIT nullif(p.id, 1) OFFSET nullif(p.id, 2)) c
