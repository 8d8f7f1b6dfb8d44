-- Trailing zeros that become part of text, JSON, an array or a record
SELECT id, coalesce(amount,0)::text FROM orders;
SELECT 'x' || CASE WHEN is_gift THEN 1 ELSE 0.125 END FROM orders;
SELECT length(coalesce(sum(amount),0)::text) FROM orders GROUP BY status;
SELECT to_json(greatest(amount, 100)) FROM orders;
SELECT json_build_object('a', least(amount,5.5)) FROM orders;
SELECT x::text FROM (SELECT amount x FROM orders UNION ALL SELECT 1 UNION ALL SELECT 2.5) s;
SELECT x::text FROM (SELECT amount x FROM orders UNION SELECT 1.2345) s;
SELECT x::text FROM (SELECT amount x FROM orders INTERSECT SELECT amount/1 FROM orders) s;
SELECT x::text FROM (SELECT amount/2 x FROM orders EXCEPT SELECT 1) s;
SELECT x::text FROM (VALUES (1),(2.5),(3.25)) v(x);
SELECT lag(amount,1,0) OVER (ORDER BY id)::text FROM orders;
SELECT array_append(ARRAY[amount], 1)::text, array_cat(ARRAY[1.5],ARRAY[amount]), array_prepend(0, array[amount]), array_replace(array[amount], 79.19, 1) FROM orders;
SELECT array_agg(coalesce(amount,0) ORDER BY id) FROM orders WHERE id < 70;
SELECT row(coalesce(amount,0), 1) FROM orders;
SELECT scale(coalesce(amount,0)), format('%s', coalesce(amount,0)), concat(coalesce(amount,0)), quote_literal(coalesce(amount,0)) FROM orders;
SELECT (amount/4)::text, count(*) FROM orders GROUP BY ROLLUP(amount/4);
SELECT x::text FROM (SELECT amount x FROM orders WHERE id<20) a FULL JOIN (SELECT 1.5 x) b USING (x);
SELECT extract(epoch from order_date)::text, extract(second from created_at)::text, extract(epoch from paid_at - created_at)::text, extract(julian from created_at)::text, extract(milliseconds from created_at)::text FROM orders;
SELECT sum(DISTINCT amount/4)::text, avg(DISTINCT amount/4)::text, string_agg(DISTINCT (qty/4.0)::text, ',' ORDER BY (qty/4.0)::text), array_agg(DISTINCT qty/4.0)::text FROM orders;
SELECT mode() WITHIN GROUP (ORDER BY amount/4)::text, percentile_disc(0.5) WITHIN GROUP (ORDER BY amount/4)::text FROM orders;
SELECT g::text FROM generate_series(1, 2, 0.25) g;
SELECT nullif(amount, 0.000)::text, (amount % 1.5)::text, sign(amount)::text, trunc(amount,4)::text, round(amount,-1)::text FROM orders;
SELECT (sum(CASE WHEN is_gift THEN amount ELSE 0 END) / 3)::text FROM orders GROUP BY customer_id;
SELECT json_agg(t ORDER BY status) FROM (SELECT status, coalesce(sum(amount),0) total FROM orders GROUP BY 1) t;
SELECT to_char(coalesce(amount,0), 'FM999999990.999'), pg_size_pretty(coalesce(amount,0)) FROM orders;
SELECT x::text FROM (SELECT qty/4.0 x FROM orders EXCEPT ALL SELECT qty/4.0 FROM orders WHERE id > 10) s;
SELECT x::text, y FROM (SELECT qty/4.0 x, status::char(9) y FROM orders INTERSECT ALL SELECT qty/4.0, status::char(9) FROM orders WHERE id < 100) s;
SELECT status::char(12), attrs::jsonb->'rate', count(*) FROM orders GROUP BY CUBE(1, 2);
SELECT stddev(DISTINCT amount/4)::text, variance(DISTINCT amount)::text, extract(julian from max(paid_at))::text, extract(julian from max(order_date))::text FROM orders;
SELECT f, pg_catalog.extract(f, timestamp '2020-01-02 03:04:05.6')::text FROM unnest(array['year','second','epoch']) f; -- refused
WITH RECURSIVE r(n) AS (SELECT 1.0 UNION SELECT n*1.5 FROM r WHERE n < 10) SELECT n::text FROM r; -- refused
