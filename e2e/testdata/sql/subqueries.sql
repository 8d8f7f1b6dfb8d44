-- The order of sorted subqueries and of lists reaches whatever can observe it.
SELECT id, unnest(string_to_array(tags, ',')) FROM products ORDER BY id
SELECT id, generate_series(1, 5) FROM orders ORDER BY id DESC
SELECT name, string_agg(x, '|') FROM products, unnest(string_to_array(tags || ',z,b', ',')) x GROUP BY name
SELECT id, (SELECT x FROM unnest(ARRAY[note, status, attrs, id::text]) x LIMIT 1) FROM orders
SELECT id, (SELECT array_agg(n) FROM (SELECT row_number() OVER () * length(x) n FROM unnest(ARRAY[note, status, attrs]) x) t) FROM orders
SELECT DISTINCT ON (customer_id) customer_id, id FROM (SELECT * FROM orders ORDER BY customer_id, amount, id) t
SELECT id, row_number() OVER (PARTITION BY qty), lag(id) OVER (PARTITION BY qty) FROM (SELECT * FROM orders ORDER BY qty, amount, id) t
SELECT id, (SELECT name FROM customers c WHERE c.id = customer_id) FROM (SELECT * FROM orders ORDER BY amount, id) t LIMIT 10
-- A branch that is not taken does not fail.
SELECT id, CASE WHEN qty <> 0 THEN (SELECT count(*) FROM products p WHERE p.price > o.amount / o.qty) END FROM orders o
SELECT id, CASE WHEN qty = 0 THEN 0 WHEN EXISTS (SELECT FROM products p WHERE p.id = 30 / qty) THEN 1 ELSE (SELECT 100 / qty) END FROM orders
SELECT id, coalesce(amount, 0, (SELECT 1 / (qty - qty))) FROM orders
SELECT CASE jsonb_typeof(j) WHEN 'array' THEN ARRAY(SELECT jsonb_array_elements_text(j)) END FROM (VALUES ('[1]'::jsonb), ('{}'), ('3')) v(j)
SELECT CASE WHEN qty > 0 THEN 100 / qty IN (1, 2, 3, 4, 5, 10, 20) END, CASE WHEN qty > 0 THEN 100 / qty IN (SELECT id FROM products) END FROM orders
SELECT CASE WHEN qty + 1 > 1 THEN (SELECT 100 / max(o.qty)) END FROM orders o GROUP BY qty + 1
-- A subquery that is written twice is one expression.
SELECT (SELECT name FROM customers WHERE id = o.customer_id), count(*) FROM orders o GROUP BY (SELECT name FROM customers WHERE id = o.customer_id)
SELECT (SELECT name FROM customers WHERE id = o.customer_id), count(*) FROM orders o GROUP BY (SELECT email FROM customers WHERE id = o.customer_id)
SELECT DISTINCT (SELECT max(tier) FROM customers WHERE id = o.customer_id) FROM orders o ORDER BY (SELECT max(tier) FROM customers WHERE id = o.customer_id)
SELECT CASE WHEN customer_id IN (SELECT id FROM customers WHERE tier = 1) THEN 'a' END, count(*) FROM orders GROUP BY CASE WHEN customer_id IN (SELECT id FROM customers WHERE tier = 1) THEN 'a' END
SELECT sum((SELECT id FROM products ORDER BY id LIMIT 1)), sum((SELECT id FROM products ORDER BY id DESC LIMIT 1)), sum((SELECT id FROM products ORDER BY id OFFSET 39)), sum((SELECT id FROM customers ORDER BY id DESC LIMIT 1)) FROM products
-- LIMIT and OFFSET may depend on the outer row.
SELECT c.id, o.id FROM customers c, LATERAL (SELECT id FROM orders WHERE customer_id = c.id ORDER BY id LIMIT c.tier) o
SELECT id, ARRAY(SELECT id FROM orders WHERE customer_id = c.id ORDER BY id DESC LIMIT 3 OFFSET c.tier) FROM customers c
SELECT c.id, o.qty FROM customers c, LATERAL (SELECT qty FROM orders WHERE customer_id = c.id ORDER BY qty OFFSET 1 FETCH FIRST (c.id % 3) ROWS WITH TIES) o
SELECT (SELECT id FROM products LIMIT -c.id) FROM customers c
SELECT * FROM orders JOIN customers USING (id, id)
-- A long list of rows is a join.
SELECT id FROM orders WHERE (qty, order_date) IN ((NULL, NULL), (2.0, '2023-10-01'), (0, '2023-10-01'), (1, '2023-10-02'), (2, '2023-10-03'), (3, '2023-10-04'), (4, '2023-10-05'), (5, '2023-10-06'), (6, '2023-10-07'), (7, '2023-10-08'), (8, '2023-10-09'), (9, '2023-10-10'), (10, '2023-10-11'), (11, '2023-10-12'), (0, '2023-10-13'), (1, '2023-10-14'), (2, '2023-10-15'), (3, '2023-10-16'), (4, '2023-10-17'), (5, '2023-10-18'), (6, '2023-10-19'), (7, '2023-10-20'), (8, '2023-10-21'), (9, '2023-10-22'), (10, '2023-10-23'), (11, '2023-10-24'), (0, '2023-10-25'), (1, '2023-10-26'), (2, '2023-10-27'), (3, '2023-10-28'), (4, '2023-10-01'), (5, '2023-10-02'), (6, '2023-10-03'), (7, '2023-10-04'), (8, '2023-10-05'))
SELECT qty FROM orders ORDER BY qty OFFSET 1 FETCH FIRST 0 ROWS WITH TIES
-- Pruning gives up on a long chain of calls.
SELECT count(*) FROM orders WHERE id + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 > 3000
-- A row of constants is joined as its values.
WITH p AS (SELECT date '2024-11-01' AS d, 3 AS n) SELECT n, count(*), (SELECT count(*) FROM customers, p WHERE tier = n) FROM orders, p WHERE order_date >= d - n GROUP BY n
WITH p(d, n) AS (VALUES (date '2024-11-01', NULL::int)) SELECT c.id, count(x.d) FROM customers c LEFT JOIN (orders JOIN p ON order_date > d AND n IS NULL) x ON customer_id = c.id GROUP BY 1
SELECT count(*) FROM orders, (SELECT 1 AS n) a, (SELECT 2 AS m) b WHERE n = m OR EXISTS (SELECT FROM products WHERE id = qty + n + m * 15)
SELECT count(*) FROM (SELECT 1 AS n) a, (SELECT 2 AS m) b WHERE n = m
