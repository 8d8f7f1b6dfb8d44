-- Queries over the table that large_test.go writes. Each leaves no choice of rows open.

-- all rows
SELECT count(*), sum(bytes), avg(seconds) FROM requests

-- top sessions
SELECT session, count(*) FROM requests GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10

-- top pages
SELECT url, sum(bytes) FROM requests WHERE status = 200 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20

-- top spenders
SELECT email, sum(price), count(*) FROM requests GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 100

-- searches by country
SELECT country, search, count(*) FROM requests WHERE search IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10

-- devices
SELECT count(DISTINCT device) FROM requests

-- sessions by status
SELECT status, count(DISTINCT session) FROM requests GROUP BY 1

-- daily users
SELECT ts::date, count(DISTINCT email) FROM requests GROUP BY 1

-- agents by tag
SELECT agent, tag9, avg(seconds) FROM requests GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2 LIMIT 10

-- by country
SELECT country, status, count(*), max(bytes) FROM requests GROUP BY 1, 2

-- repeat visitors
SELECT count(*) FROM (SELECT device FROM requests GROUP BY 1 HAVING count(*) > 3) d

-- slowest
SELECT id, url, seconds FROM requests ORDER BY seconds DESC, id LIMIT 10

-- newest
SELECT * FROM requests ORDER BY ts DESC, id LIMIT 20

-- first addresses
SELECT url FROM requests WHERE status > 300 ORDER BY url, id LIMIT 1000

-- largest by country
SELECT DISTINCT ON (country) country, id FROM requests ORDER BY country, bytes DESC, id

-- median size
SELECT status, percentile_cont(0.5) WITHIN GROUP (ORDER BY bytes) FROM requests GROUP BY 1
