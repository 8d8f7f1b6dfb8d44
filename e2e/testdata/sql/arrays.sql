-- Shape
SELECT a, cardinality(a), array_length(a, 1), array_length(a, 2), array_lower(a, 1), array_upper(a, 1), array_ndims(a), array_dims(a) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a);
SELECT a, n, a[n], a[n:]::text, a[:n]::text, a[n:3]::text, a[2:n]::text FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a), unnest(ARRAY[-1, 0, 1, 2, 4, 9, NULL]) n;
SELECT a, a[1], a[0], a[-1], a[2:3], a[:], a[3:2] FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a);
SELECT id, (ARRAY[amount, 1.25])[1], (ARRAY[note, status])[2:]::text, (string_to_array(note, ' '))[2] FROM orders WHERE id <= 5;

-- Building
SELECT a, x, a || x, x || a, array_append(a, x), array_prepend(x, a), array_remove(a, x), array_replace(a, x, 0), array_replace(a, 3, x) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a), unnest(ARRAY[1, 3, NULL]) x;
SELECT a, b, a || b, array_cat(a, b) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a), (VALUES ('{7}'::int[]), ('{}'), (NULL)) w(b);
SELECT ARRAY[1.5] || 22.5, ARRAY[1] || 2::bigint, ARRAY['a'] || 'b'::text, ARRAY[1] || '{2,3}', array_remove(ARRAY[1.0, 2.5], 1), array_remove(ARRAY['a '::bpchar, 'b'], 'a');
SELECT array_fill(7, ARRAY[3]), array_fill(NULL::text, ARRAY[2]), array_fill('x'::text, ARRAY[0]), trim_array(ARRAY[1, 2, 3], 1), trim_array(ARRAY[1], 1), trim_array(NULL::int[], 1);
SELECT trim_array(ARRAY[1], 2);
SELECT array_fill(1, ARRAY[2000000000]);
SELECT cardinality(array_shuffle(ARRAY[1, 2, 3])), array_sample(ARRAY[4, 4, 4], 2), array_shuffle(ARRAY[1, 2, 3]) @> ARRAY[3, 2, 1];
SELECT array_sample(ARRAY[1], 2);

-- Searching and comparing
SELECT a, x, array_position(a, x), array_position(a, x, 2), array_position(a, x, -1), array_positions(a, x), x = ANY (a), x <> ALL (a) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a), unnest(ARRAY[1, 3, NULL]) x;
SELECT a, b, a @> b, a <@ b, a && b, a = b, a <> b, a < b, a >= b FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a), (VALUES ('{3,3}'::int[]), ('{}'), (NULL), ('{NULL}'), ('{3,1,NULL,3}'), ('{3,1,2}')) w(b);
SELECT a FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a) ORDER BY a;
SELECT min(a), max(a), count(DISTINCT a) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a);
SELECT ARRAY[1.50] @> ARRAY[1.5], ARRAY['1.0'::jsonb] && ARRAY['1'::jsonb], array_position(ARRAY['a '::bpchar], 'a'), ARRAY['NaN'::float8] @> ARRAY['NaN'::float8], ARRAY[interval '1 day'] @> ARRAY[interval '24 hours'];
SELECT ARRAY['1'::json] @> ARRAY['1'::json];
SELECT r, count(*) FROM (SELECT ROW(is_gift, status::char(9)) AS r FROM orders) s GROUP BY r ORDER BY r;

-- Strings
SELECT a, array_to_string(a, ', '), array_to_string(a, '', '*'), array_to_string(a, '-', NULL), array_to_string(a, NULL) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a);
SELECT array_to_string(ARRAY[true, false], ''), array_to_string(ARRAY[1.5::float8, 1e20], ' '), array_to_string(ARRAY['', '', 'a'], ','), array_to_string(ARRAY[date '2024-01-02'], ',');
SELECT s, d, string_to_array(s, d), string_to_array(s, d, 'é'), string_to_array(s, d, ''), string_to_array(s, d, NULL) FROM unnest(ARRAY['a,é,,c', '', ',', NULL]) s, unnest(ARRAY[',', ',,', '', NULL]) d;
SELECT string_to_table('a b  c', ' '), string_to_table('xyz', NULL, 'y');

-- Sets
SELECT a, u FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a), unnest(a) u;
SELECT a, generate_subscripts(a, 1), generate_subscripts(a, 1, true), generate_subscripts(a, 2) FROM (VALUES ('{3,1,NULL,3}'::int[]), ('{}'), (NULL), ('{1}'), ('{1,3}')) v(a);
SELECT * FROM unnest(ARRAY[1.5, 2.5], ARRAY['a']) WITH ORDINALITY;

-- Aggregates
SELECT status, array_agg(id ORDER BY id DESC), array_agg(amount ORDER BY amount DESC, id), array_agg(DISTINCT is_gift), array_agg(DISTINCT qty ORDER BY qty DESC) FROM orders WHERE id <= 40 GROUP BY status;
SELECT array_agg(id), array_agg(DISTINCT id), string_agg(note, ','), string_agg(DISTINCT note, ','), string_agg(note, status) FROM orders WHERE id < 0;
SELECT array_agg(DISTINCT status), array_agg(DISTINCT status::char(9)), array_agg(DISTINCT attrs::jsonb -> 'tags'), array_agg(DISTINCT (is_gift, qty > 5)), array_agg(id ORDER BY id) FILTER (WHERE id % 2000 = 0) FROM orders;
SELECT is_gift, string_agg(note, '|' ORDER BY id), string_agg(note, status ORDER BY id), string_agg(note, NULL ORDER BY id), string_agg(DISTINCT status, ', '), string_agg(DISTINCT status, '' ORDER BY status DESC) FROM orders WHERE id <= 30 GROUP BY 1;
SELECT string_agg(note, ','), string_agg(DISTINCT note, ','), array_agg(DISTINCT note) FROM orders WHERE id = 2;
SELECT id, array_agg(qty) OVER (ORDER BY id ROWS 2 PRECEDING), string_agg(status, '>') OVER (ORDER BY id), json_agg(qty) OVER (ORDER BY id) FROM orders WHERE id <= 5;
SELECT array_position('{1}'::int[], customer_id, customer_id) FROM orders WHERE id = 41;
SELECT ARRAY[1.5, 2.25, 3], ARRAY[amount, 0, NULL], array_to_string(ARRAY[1, 0.125], ','), amount = ANY (ARRAY[79.19, 1.5, 3]) FROM orders WHERE id < 4

-- Ranges
SELECT v FROM (VALUES ('1.2.0'), ('1.10.0'), ('2.0')) t(v) WHERE string_to_array(v, '.')::int[] BETWEEN '{1,3}' AND '{1,99}';
SELECT id FROM products WHERE string_to_array(tags, ',') >= '{eco}' AND string_to_array(tags, ',') < '{sale}' ORDER BY 1;
SELECT id FROM (SELECT id, ROW(category, id) AS r FROM products) s WHERE r > ROW('Home'::text, 5) AND r <= ROW('Toys'::text, 9);
SELECT count(*) FROM products a JOIN products b ON ARRAY[a.id] = ARRAY[b.id] WHERE ARRAY[a.id] > '{3}' AND ARRAY[b.id] < '{9}';
WITH b AS (SELECT '{eco}'::text[] AS low, '{sale}'::text[] AS high) SELECT id FROM products, b WHERE string_to_array(tags, ',') BETWEEN low AND high;
SELECT id FROM (SELECT id, ROW(3, 1) AS low, ROW(5, 1) AS high, ROW(id, 1) AS r FROM products) s WHERE r BETWEEN low AND high;
SELECT array_agg(DISTINCT s * 2 ORDER BY s * 2) FROM (SELECT round(sum(weight)) AS s FROM orders GROUP BY qty) x;
SELECT qty % 2, array_agg(DISTINCT s ORDER BY s DESC) FILTER (WHERE qty < 9) FROM (SELECT qty, round(avg(weight)) AS s FROM orders GROUP BY qty) x GROUP BY ROLLUP (1);
SELECT cardinality(array_agg(DISTINCT random() ORDER BY random())) FROM products;
SELECT string_agg(DISTINCT upper(status), chr(10) || '-' ORDER BY upper(status)) FROM orders;
SELECT string_agg(DISTINCT s::varchar, ',' ORDER BY s::varchar), array_agg(DISTINCT s ORDER BY s) FROM (SELECT round(sum(weight)) AS s FROM orders GROUP BY qty) x;
SELECT array_agg(DISTINCT qty + 1 ORDER BY qty + 1, qty + 1) FROM orders;
