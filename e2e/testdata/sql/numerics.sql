-- Casts to text show every digit, and the scale
SELECT id, (amount + 0.001)::text, (amount - qty)::text, (amount * 1.5)::text, (amount % 7)::text, mod(amount, -0.3)::text, (-amount)::text, +amount, abs(amount), @ amount FROM orders WHERE id <= 25;
SELECT id, (amount / 3)::text, (amount / nullif(qty, 0))::text, (1 / amount)::text, (amount / 0.1)::text, (id / 7.0)::text, div(amount, 0.7)::text FROM orders WHERE id <= 25;
SELECT id, (amount / 7 * 100 + 1 - amount)::text, (amount / 7 % 2)::text, (-(amount / 7))::text, abs(amount / 7)::text, sign(amount / 7) FROM orders WHERE id <= 25;
SELECT sum(amount * amount)::text, max(amount * 1000000 * qty)::text, sum(amount * (1 - amount) * (1 + amount))::text, max(amount * amount * amount * amount * amount * id)::text FROM orders;
SELECT (1e20 * 1e20)::text, (99999999999999999999999999999999999999 + 1)::text, (1e-30 * 1e-30)::text, (1e60 / 7)::text, (1e38 % 0.7)::text, max(amount * 1e30 * 1000000)::text FROM orders;
SELECT a, b, a + b, a - b, a * b, a / b, a % b, div(a, b), a < b, a = b FROM unnest('{NaN,Infinity,-Infinity,0,2.5}'::numeric[]) a, unnest('{NaN,Infinity,-2}'::numeric[]) b;
SELECT sum(amount / qty) FROM orders;
SELECT sum(amount % qty) FROM orders;
SELECT div(1, 0.0);
SELECT 1e131071 * 10;
SELECT id, gcd(amount, 0.15)::text, lcm(amount, 0.15)::text, factorial(id)::text FROM orders WHERE id <= 25;
SELECT factorial(-1);

-- Rounding
SELECT id, round(amount)::text, round(amount, 1)::text, round(amount, 4)::text, round(amount, -1)::text, round(amount, qty - 3)::text, round(qty, 2)::text FROM orders WHERE id <= 25;
SELECT id, trunc(amount)::text, trunc(amount, 1)::text, trunc(amount, 3)::text, trunc(amount, -2)::text, ceil(amount), ceiling(amount), floor(amount), sign(amount) FROM orders WHERE id <= 25;
SELECT id, round(amount / 7)::text, round(amount / 8, 3)::text, trunc(amount / 7, 2)::text, ceil(amount / 7)::text, floor(amount / 7)::text FROM orders WHERE id <= 25;
SELECT round(9.99, 1)::text, round(-0.5)::text, ceil(0.01)::text, floor(-0.01)::text, round(0.004, 2)::text, round(1.5, 50)::text, round(5.0, -1)::text, round(1.5, -1000000)::text;
SELECT qty, sum(round(amount / qty, 2))::text, sum(floor(amount / 0.1))::text FROM orders WHERE qty > 0 GROUP BY qty;
SELECT id, round(amount / 7, qty)::text, round(amount / -8, 2)::text, floor(amount / -0.3)::text, ceil(id / 0.7)::text, round(amount * 1e20 / 7, 1)::text, round(weight::numeric, 1)::text FROM orders WHERE id <= 40;
SELECT floor(amount / 250), count(*), sum(round(amount / nullif(qty, 0), 1)) FROM orders GROUP BY amount / 250 HAVING count(*) > 1;
SELECT floor(0.99999999999999999999 / x)::text, round(100000000000000000 / (200000000000000001 * x))::text FROM (VALUES (1.0), (NULL)) v(x);
SELECT max(round(amount / qty, 2)) FROM orders;
SELECT max((amount / 0.01)::numeric(5,1)) FROM orders;
SELECT id, scale(amount), scale(amount / 4), min_scale(amount / 4), trim_scale(amount / 4)::text, scale('NaN'::numeric) FROM orders WHERE id <= 15;

-- Powers and logarithms
SELECT id, sqrt(abs(amount))::text, exp(amount / 100)::text, ln(abs(amount))::text, log(abs(amount))::text, log10(abs(amount))::text, log(2, abs(amount))::text FROM orders WHERE id <= 25;
SELECT id, (amount ^ 2)::text, power(amount, -3)::text, pow(abs(amount), 0.37)::text, (1.05 ^ qty::numeric)::text, (1.001 ^ (id * 100)::numeric)::text FROM orders WHERE id <= 25;
SELECT a, b, a ^ b FROM unnest('{NaN,Infinity,-Infinity,1,-0.5}'::numeric[]) a, unnest('{NaN,-Infinity,0,3}'::numeric[]) b;
SELECT sqrt(-1.0);
SELECT ln(0.0);
SELECT log(1.0, 2.0);
SELECT exp(10000.0);
SELECT 0.0 ^ -1.0;
SELECT (-2.0) ^ 0.5;

-- Casts
SELECT id, amount::int2, amount::int8, (amount / 4)::int, amount::real::text, amount::float8::text, (amount / 7)::float8::text, (amount * id)::float8::text FROM orders WHERE id <= 25;
SELECT id, amount::numeric(6,1), (amount / 7)::numeric(10,3), weight::numeric(6,2), id::numeric(30,10), (amount / 7)::numeric(30,20), qty::numeric(3) FROM orders WHERE id <= 25;
SELECT id, amount::numeric(50,40)::text, amount::numeric(5,-1)::text, (amount / 1e7)::numeric(3,5)::text, ARRAY[amount, 1 / 3.0]::numeric(8,1)[] FROM orders WHERE id <= 25;
SELECT 9.995::numeric(3,2);
SELECT (1000 / 3.0)::numeric(4,2);
SELECT 'Infinity'::numeric::numeric(4,2);
SELECT (1e6 / 3)::int2;
SELECT 'NaN'::numeric::int;
SELECT 1e400::float8;

-- Values of different storage compare, group and sort as numbers
SELECT count(*) FILTER (WHERE amount / 4 > 100), count(*) FILTER (WHERE amount / 1 = amount), count(*) FILTER (WHERE amount < 1e37), count(*) FILTER (WHERE amount / 2 IN (93.91, 1)) FROM orders;
SELECT count(*) FROM orders WHERE amount > (SELECT avg(amount) FROM orders);
SELECT round(amount / 500, qty % 2) * 0, count(*), count(DISTINCT round(amount / 500, qty % 2)) FROM orders GROUP BY 1;
SELECT x FROM unnest('{1e70,-1e70,1e-70,-1e-70,0,NaN,Infinity,-Infinity,1.10,1.09999999999999999999999,-1.1,-1.11}'::numeric[]) x ORDER BY x;
SELECT count(*) FROM orders o JOIN products p ON o.amount / 2 = p.price / 2;

-- Buckets and series
SELECT width_bucket(amount, 0, 1000, 8), width_bucket(amount, 700.5, -3, 7), count(*) FROM orders GROUP BY 1, 2;
SELECT width_bucket('NaN'::numeric, 0, 1, 2);
SELECT x::text FROM generate_series(0, 1, 0.25) x;
SELECT generate_series(1.5, 4)::text, generate_series(1, -1, -0.7)::text;
SELECT generate_series(1, 2, 0.0);
SELECT generate_series(1, 'Infinity'::numeric);

-- Formatting
SELECT f, x, to_char(x, f), to_char(x::float8, f), to_char(x::real, f), to_char(x::int, f), to_char(x::int8, f) FROM unnest('{0,0.5,-0.004,12,-12.345,999.996,1234.5,-7654321}'::numeric[]) x, unnest(ARRAY['999', '000', '9.99', 'FM9.99', 'FM990.09', '9,999,999.00', 'FM9G999G990D00', 'S999', '999S', 'FM999.9S', 'MI999', '999MI', 'FM999MI', 'PL999', 'SG999', '999PR', 'FM999.9PR', 'L999', '$999.9%', '"n9="999', '999th', 'FM9999TH', '99V99', '9.99EEEE', 'RN', 'FMrn', '']) f;
SELECT to_char(x, '999.9'), to_char(x, '9.9EEEE'), to_char(x::float8, '999.9') FROM unnest('{NaN,Infinity,1e20}'::numeric[]) x;
SELECT to_char(0.1::float8, '0.99999999999999999999'), to_char(avg(amount), 'FM999.00') FROM orders;
SELECT to_char(1, '9.9.9');
SELECT to_char(1, 'S9MI');
SELECT t, f, to_number(t, f)::text FROM unnest(ARRAY['12', ' -3.5', '1,234.567', '12,454.8-', '$1,2', '<12>']) t, unnest(ARRAY['9999', '99.9', '9,999.99', '99G999D9S', 'L9,999', '999PR', '999MI', '999V9', '']) f;
SELECT to_number('abc', '999');
SELECT pg_size_pretty(x), pg_size_pretty(-x + 0.0) FROM unnest('{0,10239,10240,10485247,10485248,123456789012,9223372036854775807}'::int8[]) x;

-- Formulas, estimates, and arithmetic that the files' bounds narrow
SELECT id, (amount / nullif(qty, 0) * 100 - 1)::text, round(100.0 * amount / (qty + 1), 2)::text, floor(amount / 0.1)::text, ceil(-amount / 3 * 3)::text, (amount / 7)::float8::text, (amount / 2)::int FROM orders;
SELECT count(*) FILTER (WHERE amount / (qty + 1) > 100), count(*) FILTER (WHERE amount / 3 * 3 = amount), count(*) FILTER (WHERE qty / 3.0 * 3 >= 1), count(*) FILTER (WHERE (amount - 50.5) / 2 = 0) FROM orders;
SELECT id, floor(log(amount))::text, round(ln(amount), 3)::text, round(sqrt(amount), 1)::text, sqrt(amount)::text, round(power(amount, 0.5), 2)::text, round(weight::numeric, 2)::text FROM orders WHERE amount > 0 AND id < 900;
SELECT round(amount / qty, 2) FROM orders;
SELECT count(*) FROM orders WHERE 1 / (1 / qty::numeric) > 0;
SELECT status, sum(amount / 100)::text, avg(qty / 8.0)::text, sum(id / 1000.0)::text, (sum(amount / qty) FILTER (WHERE qty > 0))::text, (avg(amount / 2) FILTER (WHERE qty > 250))::text FROM orders GROUP BY status;
SELECT sum(amount / 100)::text, sum((amount + 20000) / -0.25)::text, sum(amount / 3)::text FROM orders WHERE amount > 900;
SELECT status, sum(amount::numeric(38,9) * qty)::text, avg(amount::numeric(38,18) * id)::text, stddev(amount::numeric(38,2))::text FROM orders GROUP BY status;
SELECT id, round(amount * amount * qty, 1)::text, (amount * amount)::bigint, (amount * id * 1.005)::float8::text, (amount * id * 0.5)::numeric(20,1)::text, trunc(amount * amount * 1.5, 1)::text, floor(-amount * amount)::text FROM orders WHERE amount * id * qty > 1000.5;
SELECT max(amount * id)::text, sum(CASE WHEN is_gift THEN amount * id * 1.5 ELSE 0.000 END)::text, sum(coalesce(amount * id, 0.00))::text FROM orders;
SELECT x::text, count(*) FILTER (WHERE amount > x), count(*) FILTER (WHERE x >= amount), count(*) FILTER (WHERE amount < x), count(*) FILTER (WHERE qty >= x), count(*) FILTER (WHERE amount = x) FROM orders, unnest('{79.19,79.191,-61.515,-0.001,0,3,1e30,-1e30,NaN,-Infinity,NULL}'::numeric[]) x GROUP BY 1;
SELECT count(*) FROM orders WHERE amount > (SELECT avg(amount) FROM orders) OR qty <= 10 / 3.0;
SELECT round(CASE WHEN qty > 0 THEN amount / qty WHEN is_gift THEN 0 END, 2)::text, CASE WHEN qty > 0 THEN amount / qty END BETWEEN 2 / 3.0 AND 100, (1 / CASE WHEN id > 0 THEN id / 3.0 ELSE 0 END)::text FROM orders;
SELECT ln(amount)::text, log(amount)::text, exp(-amount / 100)::text, power(amount, 0.37)::text, log(qty + 2, amount)::text FROM orders WHERE amount BETWEEN 0.01 AND 1000 AND id < 1500;
SELECT (amount * amount * amount)::numeric(38,20) FROM orders;
SELECT round((1 + 2e-400) ^ 3e400, 20), round((1 - 1e-320) ^ 5e321, 30)
SELECT variance(x) FROM (VALUES (1e-9000), (1)) t(x) -- refused
SELECT pg_size_bytes('1.5 GB') AS n, pg_size_bytes(' -.5kb '), pg_size_bytes('1e3'), pg_size_bytes('2 Bytes')
SELECT pg_size_bytes('1 XB')
SELECT pg_size_bytes('1e9 PB')
