SELECT array_agg(ARRAY[id, tier] ORDER BY id) AS pairs FROM customers WHERE id < 4
SELECT (ARRAY[[1, 2], [3, 4]])[2][1] AS x
SELECT jsonb_object('{{a,1},{b,2}}'::text[]) AS j
SELECT * FROM jsonb_to_record('{"g": [[1,2],[3,4]]}') r(g int[])
SELECT * FROM json_to_recordset('[{"g": [[["a"]]], "h": [1]}, {"g": []}, {"g": null}]') r(g text[], h int[])
SELECT ' [1:2][1:2] = { {"a b", c}, {NULL, ""} }'::text[], '{{},{}}'::int[], '{{{1.5}},{{2}}}'::numeric[]::float8[], ARRAY[['1', '2']]::int[], ARRAY[ARRAY[1.5], ARRAY[2.25]]::text, ARRAY[NULL::int[], '{}'], ARRAY[ARRAY[1], '{2}']
SELECT '{{1},{2,3}}'::int[]
SELECT ARRAY[[1], [2, 3]]
SELECT ARRAY[ARRAY[1], NULL]
SELECT ARRAY[[[[[[[1]]]]]]]
SELECT a[2][1], a[1], a[1][1][1], a[0][1], a[i][i], a[1:1], a[2:][:2], a[i][2:3], a[1:2][5:6], a[1:1][1:1][1:1], a[1:NULL][1:1] FROM (SELECT ARRAY[[id, 2, 3], [4, 5, 6]], id FROM products WHERE id < 4) t(a, i)
SELECT a, array_ndims(a), array_dims(a), array_length(a, 2), array_length(a, 3), array_length(a, -1), array_lower(a, 2), array_upper(a, 1), cardinality(a), array_to_string(a, '-', '?'), to_json(a), array_to_json(a, true), 3 = ANY (a), 0 < ALL (a), a @> '{1}', a && '{{6}}', trim_array(a, 0), concat(VARIADIC a) FROM (VALUES ('{{1,2,3},{4,NULL,6}}'::int[]), ('{}'), (NULL)) t(a)
SELECT generate_subscripts(a, 2), generate_subscripts(a, 1, true), unnest(a) FROM (VALUES (ARRAY[['a', 'b', 'c'], ['d', 'e', 'f']])) t(a)
SELECT a || a, a || ARRAY[5, 6], array_cat(ARRAY[0.5, 1], a), a || NULL::int[], a || '{}'::int[] FROM (VALUES (ARRAY[[1, 2], [3, 4]])) t(a)
SELECT ARRAY[[1, 2]] || ARRAY[3]
SELECT ARRAY[[1, 2]] || 3
SELECT a, count(*), a = '{1,2,3,4}', a > '{1,2,3,4}', a <= '{{1,2},{3,4}}', lag(a, 1, '{}') OVER (ORDER BY a) FROM (VALUES ('{{1,2},{3,4}}'::int[]), ('{{1,2,3,4}}'), ('{{1},{2},{3},{4}}'), ('{{1,3}}'), ('{{1},{2}}'), ('{{1},{2}}'), ('{}'), (NULL)) t(a) GROUP BY a ORDER BY a
SELECT tier, max(ARRAY[[id], [tier]]), array_agg(DISTINCT ARRAY["Region"]), coalesce(array_agg(ARRAY[[id]] ORDER BY id) FILTER (WHERE id < 3), '{}') FROM customers GROUP BY 1
SELECT ARRAY(SELECT ARRAY[id, id * price] FROM products WHERE id < 4 ORDER BY id), ARRAY(SELECT ARRAY[id] FROM products WHERE false)
SELECT array_agg(string_to_array(name, ' ')) FROM products
SELECT array_agg(NULL::int[]) FROM products
SELECT array_fill(id, ARRAY[2, id - 1]), array_fill('a'::text, '{1,2,1}') FROM products WHERE id < 4
SELECT json_object(ARRAY[['a', 'b', 'c']])
SELECT CASE WHEN id = 1 THEN ARRAY[1] ELSE ARRAY[[1]] END FROM products -- refused
SELECT ('{{' || id || '}}')::int[] FROM products -- refused
SELECT array_replace(ARRAY[[1]], 1, 2) -- refused
SELECT format('%s-%s', VARIADIC string_to_array(tags, ',')) AS s FROM products WHERE id = 6
SELECT num_nulls(VARIADIC a), num_nonnulls(VARIADIC a), json_build_array(VARIADIC a), jsonb_build_object(VARIADIC a), format('x', VARIADIC a) FROM (VALUES ('{{1,NULL},{3,4}}'::int[]), ('{}'), (NULL)) t(a)
SELECT int4multirange(VARIADIC array_agg(int4range(id, id + 1))) FROM customers
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY ARRAY[[id], [1]]) FROM products
SELECT lag(ARRAY[[id]], 1, ARRAY[1]) OVER (ORDER BY id) FROM products -- refused
