-- Infinite RANGE offsets, and infinite keys.
SELECT x, count(*) OVER (ORDER BY x RANGE 'inf' PRECEDING), count(*) OVER (ORDER BY x DESC RANGE BETWEEN 'inf' PRECEDING AND 1 FOLLOWING), count(*) OVER (ORDER BY x RANGE BETWEEN 2 PRECEDING AND 'inf' FOLLOWING) FROM unnest('{-inf,-inf,1,2,5,inf,nan,null}'::float8[]) x
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING), count(*) OVER (ORDER BY x DESC RANGE BETWEEN 'inf' FOLLOWING AND UNBOUNDED FOLLOWING) FROM unnest('{-inf,1,2,inf,inf,nan,null}'::float4[]) x
SELECT count(*) OVER (ORDER BY rating RANGE 'NaN' PRECEDING) FROM products
SELECT id, sum(qty) OVER (ORDER BY order_date RANGE BETWEEN 'infinity' PRECEDING AND '1 month' FOLLOWING), sum(qty) OVER (ORDER BY paid_at DESC RANGE BETWEEN '1 day' PRECEDING AND 'infinity' FOLLOWING) FROM orders WHERE id % 40 = 0
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 'infinity' FOLLOWING AND 'infinity' FOLLOWING), count(*) OVER (ORDER BY x DESC RANGE BETWEEN UNBOUNDED PRECEDING AND 'infinity' PRECEDING) FROM unnest('{-infinity,1960-01-01,2020-01-01,infinity,infinity,null}'::timestamp[]) x
SELECT x::text, count(*) OVER (ORDER BY x RANGE BETWEEN '1 month' PRECEDING AND '25 hours' FOLLOWING), count(*) OVER (ORDER BY x DESC RANGE 'infinity' PRECEDING) FROM unnest('{-infinity,-1 day,-1 hour,1 mon -1 hour,720 hours,31 days,infinity,null}'::interval[]) x
SELECT count(*) OVER (ORDER BY created_at RANGE '1 month -31 days' PRECEDING) FROM orders
SELECT id, count(*) OVER (ORDER BY created_at - '2024-01-01' RANGE '-1 day +49 hours' PRECEDING) FROM orders WHERE id < 50
-- A partitioned window leaves its rows sorted.
SELECT customer_id, array_agg(id) FROM (SELECT customer_id, id, row_number() OVER (PARTITION BY customer_id ORDER BY id DESC) AS n FROM orders) t WHERE n <= 3 GROUP BY 1
SELECT id, lag(n) OVER (PARTITION BY status) FROM (SELECT id, status, sum(qty) OVER (PARTITION BY status ORDER BY id DESC) AS n FROM orders WHERE id < 200) t
SELECT id, count(*) OVER (ORDER BY price / 3 RANGE BETWEEN 12 PRECEDING AND 12 FOLLOWING) AS n FROM products WHERE id < 6 ORDER BY 1
SELECT customer_id, count(*) OVER (ORDER BY avg(amount) DESC RANGE 10 / 3.0 PRECEDING) FROM orders GROUP BY 1
SELECT count(*) OVER (ORDER BY price / 3 * 1e20 RANGE 1 PRECEDING) FROM products -- refused
