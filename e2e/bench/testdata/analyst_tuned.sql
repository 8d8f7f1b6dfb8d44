-- The planner was tuned on these. Each query follows its name, and DuckDB's spelling follows it where that differs.

-- monthly revenue
SELECT to_char(ts, 'YYYY-MM') AS month, sum(price * quantity * (1 - discount)) FROM events WHERE kind = 'purchase' GROUP BY 1 ORDER BY 1
-- DuckDB
SELECT strftime(ts, '%Y-%m') AS month, sum(price * quantity * (1 - discount)) FROM events WHERE kind = 'purchase' GROUP BY 1 ORDER BY 1

-- weekday traffic
SELECT to_char(ts, 'Dy'), count(*), avg(latency) FROM events GROUP BY 1
-- DuckDB
SELECT strftime(ts, '%a'), count(*), avg(latency) FROM events GROUP BY 1

-- heat map
SELECT extract(isodow FROM ts), extract(hour FROM ts), count(*) FROM events GROUP BY 1, 2

-- quarters
SELECT extract(year FROM ts), extract(quarter FROM ts), count(*), sum(price) FROM events GROUP BY 1, 2

-- local days
SELECT (received AT TIME ZONE 'America/New_York')::date, count(*) FROM events GROUP BY 1

-- weekly users
SELECT date_trunc('week', ts)::date, count(DISTINCT user_id) FROM events GROUP BY 1

-- signup cohorts
SELECT date_trunc('month', u.joined)::date, date_trunc('month', e.ts)::date, count(DISTINCT e.user_id) FROM events e JOIN users u USING (user_id) GROUP BY 1, 2

-- retention in days
WITH firsts AS (SELECT user_id, min(ts)::date AS first_day FROM events GROUP BY 1)
SELECT ts::date - first_day AS days, count(DISTINCT user_id) FROM events JOIN firsts USING (user_id) WHERE ts::date - first_day <= 30 GROUP BY 1

-- funnel by user
SELECT count(*), count(*) FILTER (WHERE carted > viewed), count(*) FILTER (WHERE bought > carted AND carted > viewed) FROM (
  SELECT user_id, min(ts) FILTER (WHERE kind = 'view') AS viewed, min(ts) FILTER (WHERE kind = 'cart') AS carted, max(ts) FILTER (WHERE kind = 'purchase') AS bought
  FROM events GROUP BY 1) steps

-- conversion by device
SELECT device, round(100.0 * count(*) FILTER (WHERE kind = 'purchase') / count(*), 2), sum(CASE WHEN kind = 'refund' THEN price ELSE 0 END) FROM events GROUP BY 1

-- referring hosts
SELECT substring(referrer FROM '^https?://(?:www\.)?([^/]+)') AS host, count(*) FROM events WHERE referrer IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20
-- DuckDB
SELECT regexp_extract(referrer, '^https?://(?:www\.)?([^/]+)', 1) AS host, count(*) FROM events WHERE referrer IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20

-- site sections
SELECT split_part(url, '/', 4), count(*), avg(latency) FROM events GROUP BY 1

-- page templates
SELECT regexp_replace(split_part(url, '?', 1), '[0-9]+', ':id', 'g'), count(*), sum(bytes) FROM events GROUP BY 1

-- campaigns
SELECT (regexp_match(url, 'utm_source=([a-z]+)'))[1], count(*), sum(price) FILTER (WHERE kind = 'purchase') FROM events WHERE url LIKE '%utm_source=%' GROUP BY 1
-- DuckDB
SELECT regexp_extract(url, 'utm_source=([a-z]+)', 1), count(*), sum(price) FILTER (WHERE kind = 'purchase') FROM events WHERE url LIKE '%utm_source=%' GROUP BY 1

-- browsers
SELECT CASE WHEN agent ILIKE '%bot%' THEN 'bot' WHEN agent ILIKE '%firefox%' THEN 'Firefox' WHEN agent ILIKE '%chrome%' THEN 'Chrome' ELSE 'other' END, count(*) FROM events GROUP BY 1

-- humans by country
SELECT country, count(*) FROM events WHERE agent !~* '(bot|spider|crawl)' GROUP BY 1
-- DuckDB
SELECT country, count(*) FROM events WHERE NOT regexp_matches(agent, '(bot|spider|crawl)', 'i') GROUP BY 1

-- experiment
SELECT props::jsonb ->> 'experiment', count(*), avg(CASE WHEN kind = 'purchase' THEN 1 ELSE 0 END) FROM events GROUP BY 1
-- DuckDB
SELECT props ->> 'experiment', count(*), avg(CASE WHEN kind = 'purchase' THEN 1 ELSE 0 END) FROM events GROUP BY 1

-- app versions
SELECT props::jsonb -> 'app' ->> 'version', avg((props::jsonb ->> 'position')::int) FROM events GROUP BY 1
-- DuckDB
SELECT props ->> '$.app.version', avg((props ->> 'position')::int) FROM events GROUP BY 1

-- search terms
SELECT lower(trim(search)), count(*) FROM events WHERE search IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20

-- unit price
SELECT country, avg(price / quantity) FROM events GROUP BY 1

-- price bands
SELECT floor(price / 25) * 25, count(*) FROM events GROUP BY 1

-- latency histogram
SELECT width_bucket(latency, 0, 2000, 20), count(*) FROM events GROUP BY 1
-- DuckDB
SELECT floor(latency / 100)::int + 1, count(*) FROM events GROUP BY 1

-- time on page
SELECT kind, avg(extract(epoch FROM ended - ts)) FROM events GROUP BY 1

-- size and speed
SELECT device, corr(ln(latency), ln(bytes) + ln(latency)), stddev(latency) FROM events GROUP BY 1

-- median size
SELECT kind, percentile_cont(0.5) WITHIN GROUP (ORDER BY bytes) FROM events GROUP BY 1

-- basket percentiles
SELECT country, percentile_cont(0.9) WITHIN GROUP (ORDER BY quantity) FROM events GROUP BY 1

-- category margin
SELECT category, sum(price * quantity), sum(cost * quantity) FROM events JOIN products USING (product_id) GROUP BY 1

-- best of each category
SELECT * FROM (SELECT category, name, sum(price) AS revenue, row_number() OVER (PARTITION BY category ORDER BY sum(price) DESC, name) AS place
  FROM events JOIN products USING (product_id) GROUP BY 1, 2) ranked WHERE place <= 3

-- mail domains
SELECT split_part(email, '@', 2), count(*), sum(price) FROM events JOIN users USING (user_id) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

-- top pages of each country
SELECT * FROM (SELECT country, split_part(url, '?', 1) AS page, count(*) AS views, rank() OVER (PARTITION BY country ORDER BY count(*) DESC) AS place
  FROM events WHERE kind = 'view' GROUP BY 1, 2) ranked WHERE place <= 3

-- growth
SELECT month, revenue, revenue / lag(revenue) OVER (ORDER BY month) FROM (SELECT date_trunc('month', ts) AS month, sum(price) AS revenue FROM events GROUP BY 1) months

-- session lengths
SELECT least(views, 10), count(*), avg(seconds) FROM (SELECT session, count(*) AS views, extract(epoch FROM max(ts) - min(ts)) AS seconds FROM events GROUP BY 1) sessions GROUP BY 1
