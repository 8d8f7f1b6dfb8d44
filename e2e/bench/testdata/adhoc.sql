-- Each query follows its name. All mean the same to PostgreSQL and to DuckDB.

-- all users
SELECT count(DISTINCT user_id) FROM events

-- users by country
SELECT country, count(DISTINCT user_id) FROM events GROUP BY 1 ORDER BY 2 DESC

-- top users
SELECT user_id, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

-- top pairs
SELECT user_id, product_id, count(*) FROM events GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10

-- top averages
SELECT user_id, avg(amount) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

-- one user
SELECT id, ts, kind, amount FROM events WHERE user_id = 4242

-- largest rows
SELECT id, ts, user_id, kind, amount FROM events ORDER BY amount DESC, id LIMIT 10

-- a page
SELECT id, ts, user_id, kind, amount FROM events ORDER BY ts LIMIT 50 OFFSET 500

-- no match
SELECT id FROM events WHERE country = 'XX' LIMIT 10

-- percentile
SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY latency_ms) FROM events

-- medians
SELECT kind, percentile_disc(0.5) WITHIN GROUP (ORDER BY amount) FROM events GROUP BY 1

-- first visits
SELECT count(*) FROM (SELECT user_id, row_number() OVER (PARTITION BY user_id ORDER BY ts) r FROM events) x WHERE r = 1

-- gaps
SELECT avg(extract(epoch FROM ts - p)) FROM (SELECT ts, lag(ts) OVER (PARTITION BY user_id ORDER BY ts) p FROM events) x

-- latest of each
SELECT count(*) FROM (SELECT DISTINCT ON (user_id) user_id, ts, kind FROM events ORDER BY user_id, ts DESC) x WHERE kind = 'cart'

-- two joins
SELECT plan, category, sum(amount) FROM events JOIN users USING (user_id) JOIN products USING (product_id) GROUP BY 1, 2

-- not exists
SELECT count(*) FROM users u WHERE NOT EXISTS (SELECT 1 FROM events e WHERE e.user_id = u.user_id AND kind = 'purchase')

-- not in
SELECT count(*) FROM users WHERE user_id NOT IN (SELECT user_id FROM events WHERE kind = 'purchase')

-- correlated max
SELECT u.user_id, (SELECT max(ts) FROM events e WHERE e.user_id = u.user_id) FROM users u WHERE u.user_id < 50

-- cohorts
WITH f AS (SELECT user_id, min(ts::date) d FROM events GROUP BY 1) SELECT date_trunc('month', d)::date, least(ts::date - d, 30), count(DISTINCT user_id) FROM events JOIN f USING (user_id) GROUP BY 1, 2

-- by hour
SELECT date_trunc('hour', ts), count(*), sum(amount) FROM events GROUP BY 1 ORDER BY 1

-- hour of day
SELECT extract(hour FROM ts), kind, count(*) FROM events GROUP BY 1, 2

-- cube
SELECT country, kind, sum(amount) FROM events GROUP BY CUBE (country, kind)

-- conditional sums
SELECT sum(CASE WHEN kind = 'purchase' THEN amount ELSE 0 END), count(*) FILTER (WHERE mobile), avg(latency_ms) FROM events

-- intersect
SELECT count(*) FROM (SELECT user_id FROM events WHERE kind = 'cart' INTERSECT SELECT user_id FROM events WHERE kind = 'purchase') x

-- lists
SELECT product_id, string_agg(DISTINCT country, ',' ORDER BY country) FROM events GROUP BY 1

-- correlation
SELECT corr(amount, amount + latency_ms), regr_slope(amount + latency_ms, latency_ms) FROM events

-- moving sum
SELECT d, sum(s) OVER (ORDER BY d ROWS 6 PRECEDING) FROM (SELECT ts::date d, sum(amount) s FROM events GROUP BY 1) x

-- funnel
SELECT count(*) FROM events a JOIN events b ON a.user_id = b.user_id AND b.ts > a.ts AND b.ts < a.ts + interval '1 day' WHERE a.kind = 'cart' AND b.kind = 'purchase'

-- histogram
SELECT floor(latency_ms / 100), count(*) FROM events GROUP BY 1

-- left join
SELECT name, sum(amount) FROM products LEFT JOIN events USING (product_id) GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 5

-- top of each
SELECT * FROM (SELECT category, name, sum(amount) s, rank() OVER (PARTITION BY category ORDER BY sum(amount) DESC) r FROM events JOIN products USING (product_id) GROUP BY 1, 2) x WHERE r <= 3

-- above average
SELECT count(*) FROM events WHERE amount > (SELECT avg(amount) FROM events)

-- in subquery
SELECT count(*) FROM events WHERE user_id IN (SELECT user_id FROM users WHERE plan = 'business' AND joined > DATE '2023-06-01')

-- distinct
SELECT DISTINCT country, kind FROM events

-- top tenth
SELECT sum(amount) FROM (SELECT amount, ntile(10) OVER (ORDER BY amount) n FROM events) x WHERE n = 10

-- lateral
SELECT p.name, x.* FROM products p, LATERAL (SELECT ts, amount FROM events e WHERE e.product_id = p.product_id ORDER BY ts DESC LIMIT 2) x WHERE p.product_id < 20

-- correlated average
SELECT count(*) FROM events e WHERE amount > (SELECT 1.9 * avg(amount) FROM events x WHERE x.product_id = e.product_id)

-- small table
SELECT * FROM users ORDER BY joined DESC, user_id LIMIT 10

-- every user
SELECT user_id, sum(amount), max(ts) FROM events GROUP BY 1

-- union
SELECT country, sum(amount) FROM events GROUP BY 1 UNION ALL SELECT 'all', sum(amount) FROM events
