-- LATERAL subqueries that only name values
SELECT count(*), sum(s.x) FROM orders o JOIN orders c ON c.id = o.id::text::int, LATERAL (SELECT o.qty / c.id AS x) s WHERE o.id IN (SELECT id FROM orders)
SELECT count(*), sum(s.x) FROM orders o JOIN orders c ON c.id = o.id::text::int, LATERAL (SELECT max(p.id) AS x FROM products p WHERE p.id = o.product_id + c.qty) s
SELECT o.id, a.x, b.y FROM orders o, LATERAL (SELECT 100 / o.qty AS x) a, LATERAL (SELECT a.x + 1 AS y) b WHERE o.qty <> 0 AND b.y > 90 AND o.id < 200 ORDER BY 1
SELECT c.id, s, p.name FROM customers c LEFT JOIN LATERAL (SELECT c.tier + 1 AS x) s ON true JOIN products p ON p.id = s.x WHERE c.id < 30 ORDER BY 1
SELECT c.id, s FROM customers c LEFT JOIN LATERAL (SELECT c.tier + 1 AS x) s ON s.x > 2 WHERE c.id < 30 ORDER BY 1
SELECT p.id, (SELECT sum(s.x) FROM customers c, LATERAL (SELECT c.id + p.id AS x) s) FROM products p ORDER BY 1
SELECT p.id, (SELECT sum(s.x) FROM customers c, LATERAL (SELECT p.id AS x) s) FROM products p ORDER BY 1
-- More grouping sets than DuckDB is given
SELECT status, is_gift, qty % 2, id % 2, product_id % 2, grouping(status, qty % 2), count(*), sum(amount), avg(qty), max(note) FILTER (WHERE qty > 9) FROM orders GROUP BY CUBE (1, 2, 3, 4, 5)
SELECT category, active, id % 2, id % 3, price / 3 > 20, count(DISTINCT tags), string_agg(name, ',' ORDER BY id), array_agg(DISTINCT rating ORDER BY rating), percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM products GROUP BY CUBE (1, 2, 3, 4, 5)
SELECT id, tier, count(*), sum(id) FROM customers WHERE id * 2 = 3 GROUP BY GROUPING SETS (CUBE (id, tier, name, email, signup_date), ())
SELECT id, tier, count(DISTINCT id), array_agg(id), sum(1 / coalesce(id, 0)) FROM customers WHERE id * 2 = 3 GROUP BY CUBE (id, tier, name, email, signup_date)
SELECT p.id, (SELECT count(*) FROM (SELECT FROM customers c WHERE c.id < p.id GROUP BY CUBE (tier, id % 2, id % 3, id % 4, id % 5)) s) FROM products p WHERE p.id < 6 ORDER BY 1
-- Chains of UNION
SELECT 1 UNION SELECT 1 UNION SELECT 1.5 UNION SELECT 2 UNION ALL SELECT 2 ORDER BY 1
(SELECT tier FROM customers UNION SELECT 1 ORDER BY 1 LIMIT 2) UNION SELECT 7::smallint ORDER BY 1
-- Subqueries that run after LIMIT keep the order of its input
SELECT array_agg(id), sum(a + b + c + d + e + f) FROM (SELECT id, (SELECT max(id) FROM products p WHERE p.id < c.id - 0) AS a, (SELECT max(id) FROM products p WHERE p.id < c.id - 1) AS b, (SELECT max(id) FROM products p WHERE p.id < c.id - 2) AS c, (SELECT max(id) FROM products p WHERE p.id < c.id - 3) AS d, (SELECT max(id) FROM products p WHERE p.id < c.id - 4) AS e, (SELECT max(id) FROM products p WHERE p.id < c.id - 5) AS f FROM (SELECT id FROM customers ORDER BY id DESC) c LIMIT 9) s
