-- + drop needless checks
SELECT sum(n + 1), sum(size - 200), sum(signed * n), sum(size * size), sum(signed >> 2), sum(wide >> n) FROM sales
SELECT count(*) FROM sales WHERE signed * 3 + 1 > 8 AND 5 - n < 2 AND signed * -2 <> 7
SELECT sum(m + 1) FROM (SELECT shop, max(n) AS m FROM sales GROUP BY 1) s
SELECT x + 1, x - swing, x * n, x / 1000, n / x, (x - 100) * (x - 100), r * x, zeroed / 3, 0.5 * zeroed, swing * x FROM sales WHERE id < 700
SELECT sqrt(zeroed), ln(x), log(x + 1), exp(-x / 10), power(x, 2), x ^ 0.3, radians(x), ln(n), sqrt(abs(swing)) FROM sales WHERE id < 700
SELECT x + 1, x * 2, 1 / x, sqrt(x), ln(x), log(x), exp(x), x ^ 2, radians(x) FROM readings
SELECT x FROM readings WHERE sqrt(x) > 100 AND x + 1 > 100 AND ln(x) > 100
SELECT count(*) FROM readings WHERE x * 2 < 100 OR -x + 1 > 100
SELECT sum(tiny / 1000) FROM sales
SELECT sum(tiny * 0.1) FROM sales
SELECT sum(tiny * n) FROM sales
SELECT day + n, day - signed, day - ts::date, ts - old, old - ts, day::timestamp, ts::time, old::time FROM sales WHERE id % 97 = 0
SELECT ts + interval '1 month 3 days 4 hours', ts - interval '1 year -2 days', day + interval '1 month', day - interval '36 hours', old + interval '-1 month 1 microsecond' FROM sales WHERE id % 97 = 0
SELECT extract(year FROM ts), date_part('year', day), extract(epoch FROM old)::text, date_part('epoch', ts), extract(epoch FROM old - ts)::text, date_part('epoch', old - ts), date_part('epoch', ts - old) FROM sales WHERE id % 97 = 0
SELECT count(*) FROM sales WHERE ts + interval '1 month' > '2024-02-29 12:00' AND day + 3 < '2024-03-01' AND extract(year FROM ts) = 2024

-- - drop needless checks
SELECT sum(near + 1) FROM sales
SELECT count(*) FROM sales WHERE near + n > 5
SELECT sum(wide * n) FROM sales
SELECT sum(n >> 33) FROM sales
SELECT sum(ln(zeroed)) FROM sales
SELECT sum(sqrt(swing)) FROM sales
SELECT sum(x / zeroed) FROM sales
SELECT sum(x / swing) FROM sales
SELECT max(vast * 10) FROM sales
SELECT max(vast + vast) FROM sales
SELECT max(tiny * tiny) FROM sales
SELECT max(tiny ^ 2) FROM sales
SELECT max(swing ^ 0.5) FROM sales
SELECT max(exp(size)) FROM sales
SELECT DISTINCT endless + interval '1 day', date_part('year', endless), date_part('epoch', endless) FROM sales
SELECT max(ts + interval '300000 years') FROM sales
SELECT max(day + near) FROM sales
SELECT sum(v + 1) FROM (SELECT n AS v FROM sales UNION ALL SELECT near FROM sales) s

-- + avoid quotients
SELECT floor(price / 25) * 25, count(*) FROM sales GROUP BY 1
SELECT floor(balance / 7), ceil(balance / 0.3), count(*) FROM sales GROUP BY ROLLUP (1, 2)
SELECT floor(balance / 2.5)::text, (2.5 * floor(balance / 2.5))::text, (ceil(balance / 3) * 3)::text, trunc(balance / 0.375), ceiling(price / n), floor(size / 1000.0), floor(signed / 3.0) FROM sales WHERE id < 3100
SELECT floor(balance / n), count(*) FROM sales GROUP BY 1
SELECT count(*) FILTER (WHERE price / n > 10), count(*) FILTER (WHERE price / n = 2.5), count(*) FILTER (WHERE balance / price <= -0.125), count(*) FILTER (WHERE n / 3.0 <> 0.333333) FROM sales
SELECT count(*) FROM sales WHERE size / 1024.0 >= 1000
SELECT (size / 1000.0)::float8, x + balance / 8 FROM sales WHERE id < 700
SELECT width_bucket(price, 0, 200, 7), width_bucket(balance, -100, 100.5, 401), count(*) FROM sales GROUP BY 1, 2

-- - avoid quotients
SELECT count(*) FROM sales WHERE n / 3.0 = 0.33333333333333333333
SELECT count(*) FROM sales WHERE price / signed > 1
SELECT sum(floor(wide / 7.0)), sum(floor(price / -3)) FROM sales
SELECT max((size / 3.0)::float8) FROM sales
SELECT sum(width_bucket(price, 200, 0, 7)) FROM sales
SELECT sum(width_bucket(price, 0, 200, signed)) FROM sales

-- + lighten aggregate calls
SELECT kind, sum(price / n)::text, avg(balance / price)::text, sum(size::numeric / n)::text, sum(balance / nullif(signed, 0))::text FROM sales GROUP BY 1
SELECT sum(price / signed) FROM sales
SELECT sum(price / n), avg(price / n), stddev(size), corr(size, n), corr(x, swing) FROM sales WHERE id < 0 OR n > 99
SELECT kind, stddev(size)::text, var_pop(wide)::text, variance(signed)::text, stddev(size) FILTER (WHERE n > 3) FROM sales GROUP BY 1
SELECT corr(size, id), regr_slope(wide, id), covar_pop(size, signed), regr_intercept(id, size) FROM sales
SELECT kind, corr(x, x + swing), regr_slope(x + swing, x), regr_r2(x * 2 + swing, x), regr_sxx(swing, x), regr_syy(swing, x), corr(x, 1), regr_sxy(x, x) FILTER (WHERE n > 99) FROM sales GROUP BY 1
SELECT corr(x, x), regr_sxx(1, x), regr_syy(1, x), regr_slope(x, 1) FROM readings
SELECT x, corr(x, x), regr_sxx(1, x), regr_sxx(x, 1), regr_syy(x, 1), regr_syy(1, x), regr_slope(x, x), regr_r2(x, x), regr_sxx(x, x) FILTER (WHERE x < 5) FROM readings GROUP BY 1
SELECT kind, percentile_cont(0.37) WITHIN GROUP (ORDER BY size), percentile_cont(ARRAY[0.25, 0.5]) WITHIN GROUP (ORDER BY signed) FROM sales GROUP BY 1
SELECT kind, sum(extract(epoch FROM ts - old))::text, avg(extract(epoch FROM old)), sum(DISTINCT extract(epoch FROM ts)) FROM sales GROUP BY 1
SELECT sum(price * n) FILTER (WHERE kind = 'cart'), count(n + 1) FILTER (WHERE signed > 0) FROM sales
SELECT shop, round(stddev(size) / avg(size), 3), stddev(size) / avg(size) > 0.57 FROM sales GROUP BY 1

-- - lighten aggregate calls
SELECT kind, sum(size / 1024.0)::text, sum(price / 100)::text, sum(balance / 8)::text, sum(greatest(price * balance * n, nullif(price * balance, 0))) FROM sales GROUP BY 1
SELECT sum(near + n) FILTER (WHERE near < 2147483645 AND n < 3) FROM sales
SELECT sum(wide / price)::text, sum(price / nullif(wide, 0))::text FROM sales
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY wide), stddev(wide)::text FROM sales

-- + group before computing
SELECT regexp_replace(url, '[0-9]+', 'n'), count(*), count(n), sum(price), avg(x), min(ts), stddev(x), bool_or(n > 12), bit_xor(size) FROM sales GROUP BY 1
SELECT to_char(ts, 'YYYY-MM'), kind, sum(price) FILTER (WHERE n > 3) FROM sales GROUP BY CUBE (1, 2)
SELECT to_char(old, 'Dy IW'), extract(hour FROM old), grouping(extract(hour FROM old)), count(*) FROM sales GROUP BY 1, ROLLUP (2)
SELECT sum(code::int), avg(code::int), count(code::int), max(code::int), count(DISTINCT code::int), sum(DISTINCT code::numeric(5, 1)) FROM sales WHERE code <> 'none'
SELECT sum(code::int) FROM sales
SELECT sum(code::int) FILTER (WHERE code ~ '^\d+$'), count(*) FILTER (WHERE code ~ 'o.e'), sum(code::numeric(9, 2)) FILTER (WHERE code <> 'none') FROM sales
SELECT sum(code::int), count(code::int), count(*), max(code::int) FROM sales WHERE code || '' LIKE '%z%'
SELECT sum(sqrt(n::numeric))::text, avg(1 / 3.0 ^ n)::text, sum(n * 10::numeric ^ 40)::text FROM sales
SELECT substring(url FROM '/(\w)/'), sum(ln(n::numeric)), min(size) FROM sales GROUP BY 1
SELECT max(price / n)::text, min(balance / n)::text, max(size::numeric / (n * 1000))::text, max(price), min(size / (n + 0.5))::text FROM sales
SELECT kind, max(id / (n * 3.0))::text, min(-id::numeric / n)::text, count(*) FROM sales GROUP BY ROLLUP (1)
SELECT count(*) FROM sales WHERE id % 5 = 0 AND size::numeric / n >= (SELECT max(size::numeric / n) - 9000 FROM sales)

-- - group before computing
SELECT max(size::numeric / (signed * 2 + 1))::text, min(wide::numeric / n)::text FROM sales
SELECT to_char(ts, 'YYYY-MM-DD HH24:MI:SS') AS second, count(*) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 3
SELECT regexp_replace(url, '[0-9]+', 'n'), percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM sales GROUP BY 1
SELECT (zeroed * 0 * (1 - 2 * (id % 2)))::text, count(*) FROM sales GROUP BY 1
SELECT count(*) FILTER (WHERE url ~ 'a.*7' AND random() < 2) FROM sales

-- + group before joining
SELECT region, name, count(*), sum(price), avg(size), max(ts), count(n), sum(price * n) FROM sales JOIN shops USING (shop) GROUP BY 1, 2
SELECT region, name, count(*), count(fee), sum(fee), min(fee), count(DISTINCT shop), sum(price) FROM sales LEFT JOIN shops USING (shop) GROUP BY 1, 2
SELECT region, name, sum(fee * n), sum(price) FILTER (WHERE n > 3) FROM sales JOIN shops USING (shop) GROUP BY 1, 2
SELECT region, name, max(size / (fee + 1))::text, min(balance / (sales.shop + 1))::text FROM sales LEFT JOIN shops USING (shop) GROUP BY 1, 2
SELECT region, name, sum(100 / (sales.shop - 7)) FROM sales JOIN shops USING (shop) GROUP BY 1, 2
SELECT part, place, count(*), sum(price) FROM sales, unnest(string_to_array(url, '/')) WITH ORDINALITY u(part, place) GROUP BY 1, 2
SELECT part, sum(100 / length(code)), count(*) FROM sales, regexp_split_to_table(nullif(code, '7'), '1') part GROUP BY 1

-- - group before joining
SELECT region, name, sum(id / (sales.shop - 7)) FROM sales JOIN shops USING (shop) GROUP BY 1, 2
SELECT region, name, sum(price) FROM sales JOIN shops ON id = shops.shop GROUP BY 1, 2
SELECT region, name, count(*) FROM sales FULL JOIN shops USING (shop) GROUP BY 1, 2
SELECT region, name, count(DISTINCT id) FROM sales JOIN shops USING (shop) GROUP BY 1, 2
