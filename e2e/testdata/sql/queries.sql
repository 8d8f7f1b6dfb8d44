-- Names and types of results
SELECT 1, 'a', NULL, 1.5, 1e3, 3000000000, true, -qty, qty::text, (SELECT max(id) FROM products), EXISTS (SELECT 1), CASE WHEN true THEN 1 END, CASE WHEN false THEN 1 ELSE qty END, ARRAY[1], ROW(1) FROM orders WHERE id = 1;
SELECT coalesce(qty, 0), nullif(qty, 0), greatest(qty, id), trim(note), substring(note, 1, 2), position('a' IN note), note COLLATE "C", (ARRAY[qty])[1], 1::float, 1::decimal, 'a'::character varying, paid_at AT TIME ZONE 'UTC' FROM orders WHERE id = 1;
SELECT pg_typeof(current_date), pg_typeof(localtimestamp(0)), pg_typeof(current_time), current_date = now()::date, localtimestamp = now()::timestamp, age(current_date), current_schema, 'today'::date = current_date;
SELECT "Region", c."user", c.*, 1 AS "a b", 2 AS MixedCase FROM customers c WHERE id = 1;
SELECT (p).name, to_json(p), p IS NULL, p::text FROM products p WHERE id IN (1, 7);
SELECT * FROM (VALUES (1, 'a'), (2.5, NULL)) v ORDER BY column1;
SELECT FROM products WHERE id < 3;
VALUES (2), (1) ORDER BY 1 LIMIT 1;
TABLE products ORDER BY id LIMIT 2;
SELECT count, max FROM (SELECT count(*), max(id) FROM public.products);
SELECT pg_catalog.count(*), pg_catalog.max(public.products.id) OPERATOR(pg_catalog.+) 1 FROM public.products;

-- Untyped literals and type resolution
SELECT pg_typeof(qty) = 'smallint'::regtype, '_int4'::regtype, pg_typeof(ARRAY[paid_at]), pg_typeof(NULL), pg_typeof(note::varchar)::text FROM orders WHERE id = 1;
SELECT id FROM orders WHERE id IN ('1', 2, 3.0) AND qty BETWEEN SYMMETRIC '12' AND 0 AND is_gift IS NOT UNKNOWN ORDER BY id;
SELECT '1' + 1, '1' || '2', '1.5' * 2.0, coalesce(NULL, '3', 4), CASE WHEN 'yes' THEN '1' ELSE 2.5 END, NULL = NULL, 'a' < 'B', -2147483648, - 2 ^ 2, 0x1F, 1_000;
SELECT 1 UNION SELECT '2' UNION SELECT 2.5 ORDER BY 1;
SELECT NULL UNION ALL SELECT NULL;
SELECT order_date FROM orders WHERE id = 1 UNION SELECT created_at FROM orders WHERE id = 2 UNION SELECT paid_at FROM orders WHERE id = 3;
SELECT count(*) FROM products WHERE rating = 2.7 OR rating IN (4.4, 2.0) OR price = '34.21';
SELECT status::varchar(3), status::char(9), status::char(9) = status, coalesce(status::varchar, 'x'), status::name FROM orders WHERE id < 4;
SELECT (qty, status) > (5, 'paid'), (qty, status) IN ((5, 'shipped'), (10, 'new')), (qty, amount) IS NOT NULL, (qty, status) IS DISTINCT FROM (5, NULL) FROM orders WHERE id < 32;
SELECT 1 = ANY (ARRAY[2, NULL]), 1 <> ALL ('{}'::int[]), NULL::int = ANY ('{}'), 1 < ALL (ARRAY[2, NULL]), 1 = ANY (NULL::int[]), 1 NOT IN (2, NULL);
SELECT greatest('a'::bpchar, 'a '::bpchar), least(status::char(9), status::bpchar, NULL), greatest(NULL::jsonb, NULL), least(ARRAY[amount / 3], ARRAY[1.0]), greatest((SELECT 1 / 3.0), amount / 7) FROM orders WHERE id < 4;
SELECT '{1,2.50}'::numeric[], count(*) FROM orders WHERE amount = ANY ('{0,79.19}');

-- Grouping
SELECT qty % 3 AS k, count(*) FROM orders GROUP BY k HAVING sum(amount) > 0 ORDER BY sum(id) DESC;
SELECT (qty + 1) * 2, max(id) FROM orders o GROUP BY o.qty + 1;
SELECT status AS qty, count(*) FROM orders GROUP BY status, qty ORDER BY qty, 2 LIMIT 9;
SELECT 1 FROM orders HAVING true;
SELECT count(*) FROM orders WHERE false GROUP BY ();
SELECT status, is_gift, qty > 5, grouping(is_gift), count(*) FROM orders GROUP BY GROUPING SETS ((status, is_gift), (qty > 5), (), ());
SELECT coalesce(status, 'all'), count(status), sum(count(*)) OVER () FROM orders GROUP BY DISTINCT ROLLUP (status), ROLLUP (status);
SELECT count(DISTINCT (status, qty)), count(DISTINCT amount / 3), sum(DISTINCT qty) FILTER (WHERE is_gift), string_agg(DISTINCT status, ','), array_agg(DISTINCT is_gift) FROM orders;
SELECT x, count(*) FROM (VALUES (1.0), (1.00), (2 / 3.0), (NULL)) v(x) GROUP BY x;
SELECT count(*) FROM (SELECT DISTINCT x FROM (VALUES (0::float8), ('-0'), ('NaN'), ('NaN')) v(x)) s;
SELECT (SELECT count(p.id) FROM customers LIMIT 1) FROM products p;

-- Ordering and limits
SELECT * FROM (SELECT id FROM orders ORDER BY qty DESC FETCH FIRST 2 ROWS WITH TIES) s;
SELECT id FROM orders ORDER BY amount USING >, id LIMIT ALL OFFSET 5995;
SELECT id FROM products ORDER BY -id LIMIT NULL OFFSET 37.5;
SELECT id FROM products ORDER BY id LIMIT (SELECT count(*) FROM products WHERE id < 3);
SELECT DISTINCT ON (qty % 2) qty % 2, id FROM orders ORDER BY 1, id DESC;
SELECT DISTINCT ON (id % 97) id FROM orders ORDER BY id % 97, status DESC, qty NULLS FIRST, note COLLATE "C" DESC NULLS LAST, amount, id;
SELECT DISTINCT ON (id % 31) id FROM orders ORDER BY id % 31, (ARRAY['-0', '0', 'NaN', '-Infinity', NULL])[1 + id % 3 + id % 31 % 3]::float8 DESC, NULL::int, amount / 7, id;
SELECT DISTINCT ON (id % 31) id FROM orders ORDER BY id % 31, (ARRAY['1 day', '24 hours', '23 hours 60 minutes'])[1 + id % 3]::interval, id DESC;
SELECT status, sum(qty + 1), sum(2 + qty), sum(DISTINCT qty + 3), sum(qty + 4) FILTER (WHERE id % 2 = 0), sum(qty + NULL), sum(id + qty), sum(qty + -5) FROM orders GROUP BY ROLLUP (1);
SELECT sum(qty + 1), sum(id + 2), avg(qty + 3) FROM orders WHERE id % 7 = 9;
SELECT p.id, sum(o.qty + 1) FROM products p LEFT JOIN orders o ON o.product_id = p.id AND o.id < 20 GROUP BY 1;
SELECT sum(qty + 2147483647) FROM orders;
SELECT sum(id + 9223372036854775000) FROM orders;
SELECT DISTINCT lower("Region") FROM customers ORDER BY lower("Region") DESC;
SELECT name FROM customers ORDER BY name COLLATE "en-x-icu", id LIMIT 30;
SELECT count(*) FROM orders TABLESAMPLE BERNOULLI (100), (SELECT count(*) FROM products TABLESAMPLE SYSTEM (0)) s;

-- Windows
SELECT id, sum(qty) OVER w, first_value(id) OVER (w ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING), last_value(id) OVER w, ntile(3) OVER w, lead(amount, 2, 0) OVER w FROM orders WHERE id < 30 WINDOW w AS (PARTITION BY is_gift ORDER BY id);
SELECT id, count(*) OVER (ORDER BY qty GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES), sum(id) OVER (ORDER BY amount DESC RANGE BETWEEN 100.5 PRECEDING AND 3 FOLLOWING) FROM orders WHERE id < 40;
SELECT id, count(*) OVER (ORDER BY paid_at RANGE '1 day' PRECEDING), count(*) FILTER (WHERE is_gift) OVER (ORDER BY created_at RANGE BETWEEN CURRENT ROW AND '2 hours' FOLLOWING) FROM orders WHERE id BETWEEN 2200 AND 2330;
SELECT id, count(*) OVER (ORDER BY created_at DESC RANGE BETWEEN '1 mon 1 day' PRECEDING AND '1 mon' FOLLOWING), count(*) OVER (PARTITION BY is_gift ORDER BY paid_at RANGE BETWEEN '1 mon' PRECEDING AND '1 day' PRECEDING), count(*) OVER (ORDER BY order_date RANGE '1 mon' PRECEDING) FROM orders WHERE id % 3 = 1;
SELECT date_trunc('day', paid_at), sum(count(*)) OVER (ORDER BY date_trunc('day', paid_at) RANGE interval '6 days' PRECEDING), avg(sum(qty)) OVER (ORDER BY max(paid_at) RANGE BETWEEN '1 day' FOLLOWING AND '3 mons' FOLLOWING) FROM orders GROUP BY 1;
SELECT t, count(*) OVER (ORDER BY t RANGE BETWEEN '1 mon' PRECEDING AND '1 mon' FOLLOWING) FROM unnest('{-infinity,2024-01-31,2024-02-29,infinity,infinity,NULL}'::timestamptz[]) t;
SELECT id FROM products ORDER BY row_number() OVER (ORDER BY price DESC) LIMIT 3;
SELECT DISTINCT category, avg(price) OVER (PARTITION BY category) FROM products;

-- Joins
SELECT * FROM (SELECT id, name FROM products WHERE id < 3) a FULL JOIN (SELECT id, qty FROM orders WHERE id IN (2, 3)) b USING (id);
SELECT * FROM (SELECT id AS product_id, price FROM products) p NATURAL RIGHT JOIN (SELECT product_id, qty FROM orders WHERE id < 4) o;
SELECT j.id, u.id FROM (products p JOIN (SELECT 1 AS id) q USING (id)) j JOIN customers USING (id) AS u;
SELECT count(*) FROM products a JOIN products b ON a.price < b.price AND a.category IS NOT DISTINCT FROM b.category LEFT JOIN customers c ON c.id = a.id + b.id AND c.tier = 1 WHERE c.id IS NULL;
SELECT p.id, o.n FROM products p LEFT JOIN LATERAL (SELECT count(*) n FROM orders WHERE product_id = p.id GROUP BY product_id) o ON o.n > 160 WHERE p.id > 30;
SELECT p.id, t.* FROM products p LEFT JOIN LATERAL unnest(string_to_array(tags, ',')) WITH ORDINALITY t(tag, n) ON true WHERE id < 7;
SELECT d::date, count(o.id) FROM generate_series(date '2024-11-28', date '2024-12-02', interval '1 day') d LEFT JOIN orders o ON o.order_date = d GROUP BY 1 ORDER BY 1;
SELECT * FROM unnest(ARRAY[1, 2], ARRAY['a']) t(x, y), ROWS FROM (generate_series(1, 2), generate_series(5, 7)) r;
SELECT id, generate_series(1, id), unnest(ARRAY['a', 'b']) FROM products WHERE id < 4;
SELECT unnest(array_agg(id ORDER BY id)) + 1 FROM products WHERE id < 3 ORDER BY 1 DESC;

-- Subqueries and CTEs
SELECT id, ARRAY(SELECT o.id FROM orders o WHERE product_id = p.id ORDER BY o.id DESC LIMIT 2), price > ALL (SELECT price FROM products WHERE category = p.category AND id <> p.id) FROM products p WHERE id > 33;
SELECT count(*) FROM orders WHERE (product_id, amount) IN (SELECT product_id, max(amount) FROM orders GROUP BY 1);
SELECT id, (id, tier) NOT IN (SELECT id, tier FROM customers WHERE id IN (1, 23)), (id, tier) = (SELECT 1, 2) FROM customers WHERE id IN (1, 2, 23);
SELECT category, (SELECT count(*) FROM products q WHERE q.category = p.category) FROM products p GROUP BY category;
SELECT id, CASE WHEN id > 100 THEN (SELECT id FROM customers WHERE tier = p.id) END FROM products p WHERE id > 37;
WITH a(x) AS MATERIALIZED (SELECT id FROM products), b AS NOT MATERIALIZED (SELECT x + 1 AS y FROM a) SELECT count(*) FROM a JOIN b ON x = y WHERE x IN (WITH a AS (SELECT 5) TABLE a);
WITH RECURSIVE chain AS (SELECT id, referrer_id, 0 AS depth, ARRAY[id] AS path FROM customers WHERE id = 199 UNION ALL SELECT c.id, c.referrer_id, depth + 1, path || c.id FROM customers c JOIN chain ON c.id = chain.referrer_id) TABLE chain ORDER BY depth;
WITH RECURSIVE n(x) AS (SELECT 1.0 UNION SELECT x * 1.5 FROM n WHERE x < 100) SELECT sum(x) FROM n;
WITH RECURSIVE d(day) AS (SELECT date '2024-02-27' UNION ALL SELECT day + 1 FROM d WHERE day < '2024-03-02') SELECT day, (SELECT count(*) FROM orders WHERE order_date = day) FROM d;
(SELECT tier FROM customers EXCEPT ALL SELECT qty FROM orders WHERE id < 500) INTERSECT SELECT id FROM products ORDER BY tier;

-- Errors
SELECT (SELECT id FROM products);
SELECT (SELECT id, name FROM products);
SELECT id FROM orders, products;
SELECT orders.id FROM orders o;
SELECT region FROM customers;
SELECT 1 FROM products, products;
SELECT id FROM products WHERE count(*) > 1;
SELECT sum(count(*)) FROM products;
SELECT id FROM products WHERE row_number() OVER () = 1;
SELECT rank() FROM products;
SELECT id FROM products ORDER BY 2;
SELECT DISTINCT name FROM products ORDER BY id;
SELECT DISTINCT ON (name) id FROM products ORDER BY id;
SELECT count(*) AS n FROM products HAVING n > 1;
SELECT id FROM products WHERE id;
SELECT id FROM products LIMIT -1;
SELECT id FROM products OFFSET -1;
SELECT id, name FROM products UNION SELECT 1;
SELECT id FROM products UNION SELECT name FROM products;
SELECT CASE WHEN active THEN id ELSE name END FROM products;
SELECT name = 5 FROM products;
SELECT round(weight, 2) FROM orders;
SELECT sum(name) FROM products;
SELECT id = 'one' FROM products;
SELECT order_date::int FROM orders;
SELECT order_date + '1' FROM orders;
SELECT date_trunc('day', '2024-01-01');
SELECT 1::money2;
SELECT attrs::json FROM orders GROUP BY 1;
SELECT * FROM products p JOIN customers c USING (price);
SELECT * FROM products p, (SELECT p.id) s;
SELECT sum(id) OVER (ORDER BY id ROWS -1 PRECEDING) FROM products;
SELECT ARRAY[];
SELECT attrs::json IS DISTINCT FROM NULL::json FROM orders;
SELECT count(*) FILTER (WHERE daterange('2024-01-01', '2024-02-01') @> order_date), count(*) FILTER (WHERE created_at <@ tsrange('2024-01-01', NULL, '(]')), count(*) FILTER (WHERE tstzrange(paid_at, paid_at + '1 day') && tstzrange('2024-01-01', '2024-02-01', '[]')) FROM orders
SELECT numrange(0, 100.5, '(]') @> amount, int4range(qty, qty + product_id % 3, '()') && int4range(3, 5, '[]'), int4range(qty, qty + product_id % 2) && int4range(NULL, 5) FROM orders WHERE id < 300
SELECT int4range(5, 1) @> 3
SELECT int4range(1, 5)

-- Forms that PostgreSQL rejects, and their neighbours
SELECT count(DISTINCT qty ORDER BY qty + 1) FROM orders;
SELECT string_agg(DISTINCT status, ',' ORDER BY lower(status)) FROM orders;
SELECT 1 FROM orders WINDOW w AS (ORDER BY nope);
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT p.id FROM products p LEFT JOIN r ON false WHERE false) SELECT * FROM r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT 2 WHERE 5 IN (SELECT n FROM r)) SELECT * FROM r;
WITH RECURSIVE r(n) AS (SELECT 'a'::varchar(3) UNION ALL SELECT n||'b' FROM r WHERE length(n)<3) SELECT * FROM r;
SELECT string_agg(DISTINCT status::varchar, ',' ORDER BY status::varchar), array_agg(DISTINCT qty ORDER BY qty DESC), string_agg(DISTINCT status, ',' ORDER BY status COLLATE "C") FROM orders;
SELECT string_agg(DISTINCT status::varchar, ',' ORDER BY status::varchar), array_agg(DISTINCT qty ORDER BY qty DESC), jsonb_agg(DISTINCT jsonb_build_object('a', qty) ORDER BY jsonb_build_object('a', qty)) FROM orders;
WITH RECURSIVE r(n, p) AS (SELECT id, price FROM products WHERE id = 1 UNION ALL SELECT n+1, p.price FROM r JOIN products p ON p.id = n+1) SELECT * FROM r;
WITH RECURSIVE r(n, p) AS (SELECT id, price FROM products WHERE id = 1 UNION ALL SELECT n+1, p+1 FROM r WHERE n < 3) SELECT * FROM r;
WITH RECURSIVE r(n, p) AS (SELECT id, price::numeric FROM products WHERE id = 1 UNION ALL SELECT n+1, p.price FROM r JOIN products p ON p.id = n+1) SELECT * FROM r;
WITH RECURSIVE r(n, p) AS (SELECT id, price FROM products WHERE id = 1 UNION ALL SELECT n+1, p FROM r WHERE n < 3) SELECT * FROM r;
SELECT status, rank() OVER w FROM orders GROUP BY 1 WINDOW w AS (ORDER BY sum(amount)), v AS (w ROWS 1 PRECEDING);
SELECT DISTINCT pg_typeof(o)::text FROM orders o;
