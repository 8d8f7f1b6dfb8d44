-- The planner was not tuned on these, and must not be. Each query follows its name, and DuckDB's spelling follows it where that differs.

-- weekly cohorts
WITH cohorts AS (SELECT user_id, date_trunc('week', min(ts))::date AS week FROM events GROUP BY 1)
SELECT week, (date_trunc('week', ts)::date - week) / 7 AS age, count(DISTINCT user_id) FROM events JOIN cohorts USING (user_id) GROUP BY 1, 2
-- DuckDB
WITH cohorts AS (SELECT user_id, date_trunc('week', min(ts))::date AS week FROM events GROUP BY 1)
SELECT week, (date_trunc('week', ts)::date - week) // 7 AS age, count(DISTINCT user_id) FROM events JOIN cohorts USING (user_id) GROUP BY 1, 2

-- revenue by signup year
SELECT extract(year FROM joined), plan, sum(price * quantity), count(*) FROM events JOIN users USING (user_id) WHERE kind = 'purchase' GROUP BY 1, 2

-- next month's return
WITH active AS (SELECT DISTINCT user_id, date_trunc('month', ts) AS month FROM events)
SELECT a.month, count(*), count(b.user_id) FROM active a LEFT JOIN active b ON b.user_id = a.user_id AND b.month = a.month + interval '1 month' GROUP BY 1

-- days since last seen
SELECT CASE WHEN days < 7 THEN 'this week' WHEN days < 30 THEN 'this month' ELSE 'lapsed' END, count(*), avg(spent)
FROM (SELECT user_id, DATE '2025-02-04' - max(ts)::date AS days, sum(price) AS spent FROM events GROUP BY 1) last GROUP BY 1

-- repeat buyers
SELECT least(purchases, 5), count(*) FROM (SELECT user_id, count(*) AS purchases FROM events WHERE kind = 'purchase' GROUP BY 1) buyers GROUP BY 1

-- funnel by country
SELECT country, count(DISTINCT user_id) FILTER (WHERE kind = 'cart'), count(DISTINCT user_id) FILTER (WHERE kind = 'checkout'),
  count(DISTINCT user_id) FILTER (WHERE kind = 'purchase') FROM events GROUP BY 1

-- abandoned carts
SELECT count(*) FILTER (WHERE carted), count(*) FILTER (WHERE carted AND NOT bought)
FROM (SELECT session, bool_or(kind = 'cart') AS carted, bool_or(kind = 'purchase') AS bought FROM events GROUP BY 1) sessions

-- next steps
SELECT kind, next, count(*) FROM (SELECT kind, lead(kind) OVER (PARTITION BY user_id ORDER BY ts) AS next FROM events WHERE ts >= '2024-11-01') steps GROUP BY 1, 2

-- articles
SELECT substring(url FROM '/blog/([0-9]+)')::int AS article, count(*) FROM events WHERE url LIKE '%/blog/%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
-- DuckDB
SELECT regexp_extract(url, '/blog/([0-9]+)', 1)::int AS article, count(*) FROM events WHERE url LIKE '%/blog/%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

-- referrers by device
SELECT device, coalesce(replace(split_part(referrer, '/', 3), 'www.', ''), 'direct'), count(*) FROM events GROUP BY 1, 2

-- browser versions
SELECT substring(agent FROM '\) (\w+)/'), substring(agent FROM '/(\d+)\.0$')::int, count(*) FROM events GROUP BY 1, 2
-- DuckDB
SELECT regexp_extract(agent, '\) (\w+)/', 1), regexp_extract(agent, '/(\d+)\.0$', 1)::int, count(*) FROM events GROUP BY 1, 2

-- mobile share
SELECT ts::date, avg((agent ~ 'iPhone|Android')::int) FROM events GROUP BY 1
-- DuckDB
SELECT ts::date, avg(regexp_matches(agent, 'iPhone|Android')::int) FROM events GROUP BY 1

-- search words
SELECT word, count(*) FROM events, regexp_split_to_table(lower(trim(search)), '\s+') word WHERE word <> 'and' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
-- DuckDB
SELECT word, count(*) FROM (SELECT unnest(regexp_split_to_array(lower(trim(search)), '\s+')) AS word FROM events) WHERE word <> 'and' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

-- dark mode
SELECT device, count(*), count(DISTINCT user_id) FROM events WHERE (props::jsonb #>> '{app,dark}')::boolean GROUP BY 1
-- DuckDB
SELECT device, count(*), count(DISTINCT user_id) FROM events WHERE (props ->> '$.app.dark')::boolean GROUP BY 1

-- carts by position
SELECT (props::json ->> 'position')::int, count(*), count(*) FILTER (WHERE kind = 'cart') FROM events GROUP BY 1
-- DuckDB
SELECT (props ->> 'position')::int, count(*), count(*) FILTER (WHERE kind = 'cart') FROM events GROUP BY 1

-- one variant by month
SELECT date_trunc('month', ts), sum(price) FROM events WHERE props::jsonb @> '{"experiment": "b"}' AND kind = 'purchase' GROUP BY 1
-- DuckDB
SELECT date_trunc('month', ts), sum(price) FROM events WHERE (props ->> 'experiment') = 'b' AND kind = 'purchase' GROUP BY 1

-- weekends
SELECT CASE WHEN extract(dow FROM ts) IN (0, 6) THEN 'weekend' ELSE 'weekday' END, kind, count(*), avg(price) FROM events GROUP BY 1, 2

-- office hours in Berlin
SELECT extract(hour FROM received AT TIME ZONE 'Europe/Berlin'), count(*), avg(latency) FROM events GROUP BY 1

-- ISO weeks
SELECT to_char(ts, 'IYYY-IW'), country, sum(price * quantity) FROM events GROUP BY 1, 2
-- DuckDB
SELECT strftime(ts, '%G-%V'), country, sum(price * quantity) FROM events GROUP BY 1, 2

-- quarter hours
SELECT date_bin('15 minutes', ts, timestamp '2024-01-01'), count(*), max(latency) FROM events WHERE ts >= '2024-10-01' GROUP BY 1
-- DuckDB
SELECT time_bucket(interval '15 minutes', ts), count(*), max(latency) FROM events WHERE ts >= '2024-10-01' GROUP BY 1

-- days to deliver
SELECT country, avg(due - ts::date), count(*) FILTER (WHERE due > ts::date + 7) FROM events GROUP BY 1

-- moving average
SELECT day, avg(revenue) OVER (ORDER BY day ROWS 6 PRECEDING) FROM (SELECT date_trunc('day', ts) AS day, sum(price * quantity) AS revenue FROM events GROUP BY 1) days

-- share of revenue
SELECT category, sum(price) / sum(sum(price)) OVER () FROM events JOIN products USING (product_id) GROUP BY 1

-- discount given
SELECT device, sum(price * quantity * discount) / nullif(sum(price * quantity), 0), avg(discount) FROM events GROUP BY 1

-- throughput
SELECT country, avg(bytes / 1024.0 / (latency / 1000)), max(bytes / latency) FROM events GROUP BY 1

-- markup
SELECT category, avg((price - cost) / price) FROM events JOIN products USING (product_id) WHERE kind = 'purchase' GROUP BY 1

-- sizes by order of magnitude
SELECT floor(log(bytes)), count(*), avg(latency) FROM events GROUP BY 1

-- order values
SELECT floor(price * quantity / 100) * 100, count(*), sum(quantity) FROM events WHERE kind IN ('purchase', 'checkout') GROUP BY 1

-- latency percentiles
SELECT device, percentile_cont(0.5) WITHIN GROUP (ORDER BY latency), percentile_cont(0.99) WITHIN GROUP (ORDER BY latency) FROM events GROUP BY 1

-- best customers of each plan
SELECT * FROM (SELECT plan, user_id, sum(price) AS spent, dense_rank() OVER (PARTITION BY plan ORDER BY sum(price) DESC) AS place
  FROM events JOIN users USING (user_id) GROUP BY 1, 2) ranked WHERE place <= 5

-- largest order of each country
SELECT DISTINCT ON (country) country, id, price * quantity FROM events ORDER BY country, price * quantity DESC, id

-- top products of each month
SELECT * FROM (SELECT date_trunc('month', ts) AS month, product_id, sum(quantity) AS sold, rank() OVER (PARTITION BY date_trunc('month', ts) ORDER BY sum(quantity) DESC) AS place
  FROM events GROUP BY 1, 2) ranked WHERE place <= 3
