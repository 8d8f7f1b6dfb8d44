-- Arithmetic
SELECT id, qty + qty, qty - id, qty * 10000, id / 7, -id / 4, -id % 4, mod(qty, -3), qty % -1, +qty, -qty, @ -qty, abs(3 - id) FROM orders WHERE id <= 15;
SELECT a % b, mod(a::int8 * 4294967296, b::int8) FROM (VALUES (-2147483647 - 1, -1), (7, -2147483647 - 1)) v(a, b);
SELECT max(qty * 10000::int2) FROM orders;
SELECT max(product_id + 2147483647) FROM orders;
SELECT max(id * 9223372036854775807) FROM orders;
SELECT -a FROM (VALUES (-2147483647 - 1), (1)) v(a);
SELECT abs(a) FROM (VALUES ('-32768'::int2), (1::int2)) v(a);
SELECT a / -1 FROM (VALUES (-2147483647 - 1), (1)) v(a);
SELECT sum(id / qty) FROM orders;
SELECT sum(id % qty) FROM orders;
SELECT id, CASE WHEN qty <> 0 THEN id / qty END, id / nullif(qty, 0) FROM orders WHERE id <= 15;
SELECT id, gcd(product_id, -12), lcm(product_id, -12), gcd(id, 0), lcm(id, qty::int8) FROM orders WHERE id <= 15;
SELECT lcm(2147483647, 2);
SELECT lcm(9223372036854775807, 2);
SELECT gcd(-9223372036854775807 - 1, 0);

-- Bits
SELECT id, id & 6, qty | 8::int2, product_id # -1, ~qty, qty << 14, product_id << 33, id << 62, -id >> 1, qty >> 1, product_id >> -1 FROM orders WHERE id <= 15;

-- Casts
SELECT id::int2, id::int4, qty::int8, is_gift::int, product_id::bool, (-product_id)::oid, (-product_id)::oid::int4, id::oid::int8, id::float4, id::float8 FROM orders WHERE id <= 15;
SELECT max((id * 100)::int2) FROM orders;
SELECT max((-id)::oid) FROM orders;

-- Comparison
SELECT id, qty < id, id <= 3, qty = 5::int8, qty <> product_id, is_gift > false, id::oid >= 4::oid, amount > qty, weight < amount, qty = 5.0 FROM orders WHERE id <= 15;
SELECT count(*) FILTER (WHERE rating = 2.7), count(*) FILTER (WHERE rating = 2.7::real), count(*) FILTER (WHERE rating < 2.7::float8) FROM products;
SELECT ARRAY[1.0, 2.50] = ARRAY[1, 5 / 2.0], ARRAY[1, NULL] > ARRAY[1, 2], ARRAY[1.5] < ARRAY[1.25, 1e30], 'a '::char(2) = 'a'::char(5), 'a'::name < 'B'::text;
SELECT a = b, a < b FROM (SELECT ROW(1.50, 'x'::text) a, ROW(3 / 2.0, 'y'::text) b) r;
SELECT a = b FROM (SELECT ROW(1, 2) a, ROW(1, 2.0) b) r;
SELECT id, num_nulls(customer_id, amount, weight, paid_at), num_nonnulls(note, NULL, 1) FROM orders WHERE id IN (1, 13, 78, 1271);

-- Series and random numbers
SELECT * FROM generate_series(1, 10, 4), generate_series(3::int8, 1, -1) b;
SELECT id, generate_series(id::int, qty) FROM orders WHERE id <= 5;
SELECT * FROM generate_series(3, 1);
SELECT * FROM generate_series(1, 3, 0);
SELECT min(random(1, 3)), max(random(1, 3)), max(random(-1::int8, 0)), min(random(0.1, 0.3)), max(random(0.1, 0.3)), count(DISTINCT random()) FROM orders;
SELECT min(random_normal(5, 0)), abs(round(avg(random_normal()))), round(stddev(random_normal(0, 2))) FROM orders;
SELECT random(2, 1);
SELECT count(*) FROM orders WHERE product_id + 2147483647 > 5;
SELECT count(*) FROM orders WHERE product_id * 2147483647 > 2147483647;
SELECT sum(product_id + 2147483647) FROM orders;
SELECT count(*) FROM orders WHERE -2147483647 - product_id < -5;
SELECT a, b, count(n), min(n), max(n), sum(n) FROM (VALUES (1, 0), (1, 1), (1, 512), (1, 513), (-700, 900), (NULL, 3), (3, NULL), (2147483000, 2147483647)) v(a, b) LEFT JOIN LATERAL generate_series(a, b) n ON true GROUP BY 1, 2 ORDER BY 1, 2
SELECT a, b, c, n, place FROM (VALUES (1, 2000, 700), (2000, 1, -700), (1, 2000, -1), (5, 5, -3), (1, 9, NULL), (-2147483648, 2147483647, 2147483647)) v(a, b, c), generate_series(a, b, c) WITH ORDINALITY s(n, place) ORDER BY 1, 2, 3, 5
SELECT generate_series(a, b, b) FROM (VALUES (-9000000000000000000, 9000000000000000000)) v(a, b)
SELECT generate_series(1, k), generate_series(k * 2, 1, -1), generate_series(9223372036854775805, 9223372036854775807) FROM (VALUES (0), (1), (2), (NULL)) v(k)
SELECT n FROM (VALUES (1100), (3)) v(k), generate_series(1, k) n
SELECT n FROM (VALUES (0)) v(k), generate_series(1, 1000, k) n
SELECT k, (SELECT sum(n) FROM generate_series(1, k) n), ARRAY(SELECT generate_series(k - 1, k)) FROM (VALUES (1100), (3), (0)) v(k) ORDER BY 1
SELECT a, g FROM (VALUES (NULL::int), (NULL)) v(a), generate_series(a, 1000, 0) g;
