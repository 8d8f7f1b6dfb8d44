-- Counts, sums and averages
SELECT status, count(*), count(amount), count(DISTINCT qty), count(DISTINCT amount / 3), count(DISTINCT (qty, is_gift)) FROM orders GROUP BY status;
SELECT status, sum(qty), sum(product_id), sum(id), sum(amount)::text, sum(weight), sum(id * 1000000000000000)::text FROM orders GROUP BY status;
SELECT status, avg(qty)::text, avg(product_id)::text, avg(id)::text, avg(amount)::text, avg(weight) FROM orders GROUP BY status;
SELECT category, sum(rating), avg(rating), stddev(rating), var_pop(rating) FROM products GROUP BY category;
SELECT status, sum(amount / 7)::text, avg(amount / 7)::text, sum(weight::numeric)::text, sum(amount / 7) FILTER (WHERE is_gift)::text FROM orders GROUP BY status;
SELECT sum(DISTINCT qty), sum(DISTINCT amount), avg(DISTINCT qty)::text, sum(DISTINCT qty / 7.0), avg(DISTINCT qty / 7.0), sum(DISTINCT weight), avg(DISTINCT weight) FROM orders;
SELECT sum(x)::text, avg(x)::text FROM unnest('{1e60,1e-60,-3.5,NULL,123456789012345678901234567890.123456789012345678901234567890}'::numeric[]) x;
SELECT g, sum(x::numeric), avg(x::numeric), stddev(x::numeric) FROM (VALUES (1, 'NaN'), (1, '1'), (2, 'Infinity'), (2, '1'), (3, 'Infinity'), (3, '-Infinity'), (4, NULL)) v(g, x) GROUP BY g;
SELECT count(*), sum(qty), sum(amount / 2), sum(DISTINCT amount / 2), avg(amount), stddev(qty), var_pop(weight), min(status), corr(weight, id), regr_count(weight, id) FROM orders WHERE qty > 100;

-- Extremes, booleans and bits
SELECT is_gift, min(amount), max(amount / 7)::text, min(-amount / 7)::text, max(weight), min(note), max(order_date), min(paid_at), max(paid_at - created_at), min(id::oid) FROM orders GROUP BY is_gift;
SELECT min(ARRAY[qty, product_id]), max(ARRAY[amount / 7, 1]), max(status::char(10)), min(status COLLATE "en-x-icu") FROM orders;
SELECT qty, any_value(qty), any_value(qty / 2.0), bool_and(is_gift), every(id > 0), bool_or(is_gift), bit_and(qty), bit_or(product_id), bit_xor(id), bit_xor(DISTINCT product_id) FROM orders GROUP BY qty;

-- Statistics
SELECT status, stddev(qty)::text, stddev_pop(product_id)::text, stddev_samp(id)::text, variance(amount)::text, var_pop(amount / 7)::text, var_samp(id * 1000000000000000)::text FROM orders GROUP BY status;
SELECT stddev(DISTINCT qty - 5)::text, var_pop(DISTINCT (qty - 5) / 4.0), variance(DISTINCT weight), variance(1)::text FROM orders;
SELECT status, stddev(weight), stddev_pop(weight), variance(weight), var_pop(weight), round(var_samp((qty + 1000000000)::float8)::numeric, 3) FROM orders GROUP BY status;
SELECT var_samp(id), var_pop(id), stddev(weight), stddev_pop(weight), var_pop('NaN'::float8), covar_samp(id, id), covar_pop(id, id) FROM orders WHERE id = 1;
SELECT is_gift, corr(weight, qty), covar_pop(weight, qty), covar_samp(weight, qty), regr_slope(weight, weight - qty), regr_intercept(weight, weight - qty), regr_r2(weight, weight - qty) FROM orders GROUP BY is_gift;
SELECT regr_count(weight, amount), regr_avgx(weight, amount), regr_avgy(weight, amount), regr_sxx(weight, amount), regr_syy(weight, amount), regr_sxy(weight, amount) FROM orders;
SELECT corr(weight, 0.1), corr(0.1, weight), regr_slope(weight, 0.5), regr_slope(0.5, weight), regr_intercept(weight, 1), regr_r2(weight, 1), regr_r2(1, weight) FROM orders WHERE id = 1;
SELECT corr(weight, 1), corr(1, weight), regr_slope(weight, 0.5), regr_slope(0.5, weight), regr_intercept(weight, 1), regr_r2(weight, 1), regr_r2(1, weight) FROM orders;

-- Percentiles and modes
SELECT status, percentile_cont(0.9) WITHIN GROUP (ORDER BY amount), percentile_cont(0.33) WITHIN GROUP (ORDER BY weight DESC)::text, percentile_cont(ARRAY[0, 0.25, 1]) WITHIN GROUP (ORDER BY weight) FROM orders GROUP BY status;
SELECT status, percentile_disc(0.9) WITHIN GROUP (ORDER BY amount), percentile_disc(0.5) WITHIN GROUP (ORDER BY note DESC), percentile_disc(ARRAY[0, 0.5, 1]) WITHIN GROUP (ORDER BY order_date) FROM orders GROUP BY status;
SELECT percentile_disc(0.07) WITHIN GROUP (ORDER BY id), percentile_disc(0.95) WITHIN GROUP (ORDER BY id), percentile_disc('{0.55,NULL,0}'::float8[]) WITHIN GROUP (ORDER BY id / 3.0) FROM orders WHERE id <= 100;
SELECT qty, percentile_cont(qty / 11.0) WITHIN GROUP (ORDER BY weight), percentile_disc(qty / 11.0) WITHIN GROUP (ORDER BY amount) FROM orders WHERE qty <= 11 GROUP BY qty;
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY paid_at - created_at), percentile_cont('{0.5,0.75}'::float8[]) WITHIN GROUP (ORDER BY paid_at - created_at) FROM orders;
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id), percentile_disc(ARRAY[0.5]) WITHIN GROUP (ORDER BY id DESC), mode() WITHIN GROUP (ORDER BY id) FROM orders WHERE qty > 100;
SELECT percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY id), percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY id) FROM orders;
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY id) FROM orders;
SELECT product_id, mode() WITHIN GROUP (ORDER BY qty), mode() WITHIN GROUP (ORDER BY status DESC), mode() WITHIN GROUP (ORDER BY qty / 3.0), mode() WITHIN GROUP (ORDER BY status::char(9)) FROM orders WHERE id <= 300 GROUP BY 1;

-- Hypothetical rows
SELECT is_gift, rank(500) WITHIN GROUP (ORDER BY amount), dense_rank(5) WITHIN GROUP (ORDER BY qty DESC), percent_rank(500) WITHIN GROUP (ORDER BY amount NULLS FIRST), cume_dist(5) WITHIN GROUP (ORDER BY qty) FROM orders GROUP BY is_gift;
SELECT rank('paid', 3) WITHIN GROUP (ORDER BY status, qty DESC), dense_rank(NULL, 3) WITHIN GROUP (ORDER BY status, qty), cume_dist(1.5) WITHIN GROUP (ORDER BY qty / 2.0) FROM orders;
SELECT rank(1) WITHIN GROUP (ORDER BY qty), percent_rank(1) WITHIN GROUP (ORDER BY qty), cume_dist(1) WITHIN GROUP (ORDER BY qty) FROM orders WHERE qty > 100;

-- Windows
SELECT id, row_number() OVER (ORDER BY qty, id), rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, ntile(7) OVER (ORDER BY id) FROM orders WHERE id <= 40 WINDOW w AS (ORDER BY qty);
SELECT id, lag(amount) OVER w, lead(status, 2) OVER w, lag(amount, 2, 0.125) OVER w, lead(amount / 7, -1, 0) OVER w, lag(id, qty) OVER w, lag(id, NULL, 0) OVER w FROM orders WHERE id <= 40 WINDOW w AS (ORDER BY id);
SELECT id, first_value(amount) OVER w, last_value(note) OVER w, nth_value(amount / 7, 2) OVER w FROM orders WHERE id <= 40 WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING);
SELECT id, sum(amount / 7) OVER w::text, avg(amount) OVER w::text, stddev(qty) OVER w::text, max(amount / 7) OVER w, count(*) OVER w, sum(qty) OVER w, corr(id, qty) OVER w FROM orders WHERE id <= 40 WINDOW w AS (ORDER BY id ROWS 2 PRECEDING);
SELECT ntile(0) OVER () FROM products;
SELECT nth_value(id, 0) OVER () FROM products;

-- PostgreSQL lacks this aggregate, so TestApproxCountDistinct checks its answer
SELECT approx_count_distinct(id, qty) FROM orders;
SELECT sum(x) FROM (VALUES (1e308::float8), (1e308)) v(x)
SELECT sum(weight * 0 + 1e308) FROM orders
SELECT sum(x), avg(x), sum(x::float4) FROM (VALUES ('Infinity'::float8), (1)) v(x)
SELECT status, sum(amount * (1 - qty) * 1.5), sum(amount * amount * amount), sum(amount / 7) FROM orders GROUP BY 1
SELECT count(*) FROM orders WHERE id < 0 GROUP BY GROUPING SETS ((), ())
SELECT var_samp((id + 1700000000)::float8), stddev_pop((qty + 2000000000)::float8), variance((-id * 7 - 17000000000)::float8) FILTER (WHERE id > 5) FROM orders
SELECT covar_pop(x, y), covar_samp(x, y), corr(x, y), regr_slope(y, x), regr_sxx(y, x), regr_syy(y, x), regr_sxy(y, x), regr_intercept(y, x), regr_r2(y, x) FROM (VALUES (17000000001, 3), (17000000002, 5), (17000000004, 4), (17000000008, 19), (NULL, 7), (1, NULL)) t(x, y)
SELECT id, corr(qty, id) OVER w, regr_r2(qty, product_id) OVER w, regr_intercept(id, qty) OVER w, stddev(id::float8) OVER w FROM orders WHERE id < 40 WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING)
SELECT var_pop(x::float8), corr(x, -1 - x), var_samp(x::float8) FILTER (WHERE x = 0) FROM (VALUES (9223372036854775807), (-9223372036854775807), (2147483648), (NULL)) t(x)
SELECT stddev(random(1000000, 1000001)) BETWEEN 0.45 AND 0.55, stddev(random(1000000, 1000001)::float8) BETWEEN 0.45 AND 0.55, abs(corr(random(), id)) < 0.2 FROM orders
SELECT avg(qty * 0 + 7) FILTER (WHERE random() < 0.5), avg(7.0 + 0 * random()::numeric / (id - 1)) FILTER (WHERE id > 1 AND random() < 0.5), abs(corr(random(), random())) < 0.2 FROM orders
SELECT bool_and(a = 7 AND s < 0.6) FROM (SELECT avg(count(*) * 0 + 7) FILTER (WHERE random() < 0.5) OVER () AS a, stddev(random(1000000, 1000001) + 0 * max(id)) OVER () AS s FROM orders GROUP BY customer_id) t
SELECT count(*) FROM (SELECT DISTINCT avg(random()) FROM orders GROUP BY qty ORDER BY avg(random())) t
