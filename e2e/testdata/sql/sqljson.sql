SELECT t.* FROM orders o, JSON_TABLE(o.attrs::jsonb, '$' COLUMNS (channel text PATH '$.channel', score int PATH '$.score')) t WHERE o.id < 4 ORDER BY 2
SELECT channel, sum(score), count(*) FILTER (WHERE big) FROM orders o LEFT JOIN JSON_TABLE(o.attrs::jsonb, '$ ? (@.score > 10)' PASSING o.id / 100 AS n COLUMNS (channel text, score numeric(5, 1), big bool EXISTS PATH '$.score ? (@ > $n)')) t ON true GROUP BY 1
SELECT * FROM JSON_TABLE('[{"a": 1, "b": [1, "x"], "c": [{"d": [5, 6]}, {}]}, {"a": "no"}]', '$[*]' AS top COLUMNS (n FOR ORDINALITY, NESTED '$.b[*]' COLUMNS (m FOR ORDINALITY, b int PATH '$' DEFAULT -1 ON ERROR), a int, j json PATH '$.b', NESTED PATH '$.c[*]' COLUMNS (e int EXISTS PATH '$.d', ds int[] PATH '$.d', NESTED '$.d[*]' COLUMNS (d text PATH '$'))))
SELECT * FROM JSON_TABLE('1', 'strict $.a' COLUMNS (a int) ERROR ON ERROR) t
SELECT * FROM JSON_TABLE('1', '$' AS a COLUMNS (a int)) t
SELECT id, JSON_VALUE(attrs::jsonb, '$.coupon' DEFAULT 'none' ON EMPTY) AS coupon FROM orders WHERE id < 4 ORDER BY 1
SELECT JSON_VALUE('{"d": "2024-02-29"}'::jsonb, '$.d' RETURNING date) AS d
SELECT count(*) AS n FROM orders WHERE JSON_EXISTS(attrs::jsonb, '$.score ? (@ > $least)' PASSING 95 AS least)
SELECT j, JSON_VALUE(j, '$[*]' RETURNING numeric(3, 1) DEFAULT 0 ON EMPTY DEFAULT -1.5 ON ERROR), JSON_VALUE(j, '$' RETURNING char(3)), JSON_EXISTS(j, 'strict $[0]' UNKNOWN ON ERROR) FROM unnest(ARRAY['1.55', '100', '"ab"', 'true', 'null', '[]', '[1, 2]', '{}']::jsonb[]) j
SELECT j, JSON_QUERY(j, '$[*]' WITH CONDITIONAL WRAPPER EMPTY OBJECT ON EMPTY), JSON_QUERY(j, '$' RETURNING text OMIT QUOTES), JSON_QUERY(j, '$' RETURNING int[] DEFAULT '{0}' ON ERROR), JSON_QUERY(j, '$[*]' RETURNING bytea EMPTY ARRAY ON ERROR) FROM unnest(ARRAY[NULL, '1', '"{1}"', 'null', '[]', '[1, null, "2"]', '{}']::jsonb[]) j
SELECT JSON_VALUE('"a"', '$' RETURNING jsonb), JSON_VALUE(NULL, '$' DEFAULT 'x' ON ERROR)
SELECT JSON_VALUE('[]', '$[0]' ERROR ON EMPTY)
SELECT JSON_VALUE('"x"', '$' RETURNING int ERROR ON ERROR)
SELECT JSON_QUERY('[1, 2]', '$[*]' ERROR ON ERROR)
SELECT JSON_VALUE('1', '$.a' DEFAULT id ON EMPTY) FROM products
SELECT JSON_VALUE('1', '$t' PASSING timestamptz '2024-06-01 12:00' AS t), JSON_QUERY('["2024-01-01", "2025-01-01"]', '$[*] ? (@.date() > $d)' PASSING date '2024-06-01' AS d), JSON_QUERY('1', '$x' PASSING NULL::int AS x), JSON_QUERY('1', '$x.a' PASSING '{"a": 2}' FORMAT JSON AS x)
SELECT JSON_ARRAY(SELECT id FROM products WHERE id < 4 ORDER BY id) AS ids
SELECT JSON_ARRAY(SELECT name FROM products WHERE id < c.id ORDER BY id DESC RETURNING jsonb) FROM customers c WHERE id BETWEEN 2 AND 4
SELECT JSON_SERIALIZE(JSON('{"a": 1}')) AS s, JSON_SCALAR(1.5) AS n
SELECT JSON('{"a" : 1}' WITH UNIQUE KEYS), JSON('\x31'::bytea FORMAT JSON), JSON_SCALAR('a'), JSON_SCALAR(NULL), JSON_SERIALIZE('[1, 2]' RETURNING bytea), JSON_OBJECT('a': 1 RETURNING varchar(20)), '\x31'::bytea IS JSON
SELECT JSON('{"a": 1, "a": 2}' WITH UNIQUE KEYS)
SELECT jsonb_path_query('["2024-01-05", "2023-06-01"]', '$[*] ? (@.datetime() > "2024-01-01".datetime())') AS d
SELECT jsonb_path_query('"12"', '$.integer()') AS i, jsonb_path_query('12', '$.string()') AS s
SELECT j, m, jsonb_path_query_array(j, ('$.' || m)::jsonpath, silent => true) FROM unnest(ARRAY['1', '2.5', '"2.5"', '" 0x1F "', '"yes"', '1e10', 'true', 'null', '[0, "7"]']::jsonb[]) j, unnest('{integer(),bigint(),boolean(),number(),decimal(),"decimal(4,2)",string(),double()}'::text[]) m
SELECT j, m, jsonb_path_query_array_tz(to_jsonb(j), ('$.' || m)::jsonpath, silent => true) FROM unnest('{2024-03-10,2024-03-10 01:02:03.456,2024-03-10T23:02:03+05:30,23:02:03.5-08,soon}'::text[]) j, unnest('{datetime(),datetime().type(),date(),time(1),time_tz(),timestamp(0).string(),timestamp_tz()}'::text[]) m
SELECT jsonb_path_query('"10/03/2024 5 PM"', '$.datetime("DD/MM/YYYY HH12 AM")'), jsonb_path_exists_tz(j, p), jsonb_path_match_tz(j, 'exists($)'), jsonb_path_query_first_tz(j, p), jsonb_path_query_tz(j, p) FROM (VALUES ('["2024-03-10"]'::jsonb, '$[*].date() ? (@ < "2024-03-10 03:00:00+00".datetime())'::jsonpath)) t(j, p)
SELECT jsonb_path_query('"2024-03-10"', '$.timestamp_tz()')
SELECT jsonb_path_query('"2024-03"', '$.datetime("YYYY-MM-DD")')
SELECT jsonb_path_query('[{"a": 1.5, "bb": {"c": "é"}}, "xyz", {"d": [10000, {"e": null}]}]', p) FROM unnest('{"$.** ? (@.type() == \"object\").keyvalue()",$[0].keyvalue().keyvalue()}'::jsonpath[]) p
SELECT '$."\x41\u{42}\v" .decimal( +4, -2).time(3).datetime("HH24")'::jsonpath
SELECT name(p) AS name FROM products p WHERE id = 1
SELECT id, name FROM jsonb_populate_record(NULL::products, '{"id": 7}')
SELECT (NULL::products).id
SELECT (NULL::products).*, JSON_VALUE('{}', '$.a')
SELECT (json_populate_record(p, '{"name": "new", "price": "1.239", "tags": null, "other": 1}')).* FROM products p WHERE id < 4
SELECT * FROM jsonb_populate_recordset(NULL::customers, '[{"id": 1, "signup_date": "2024-01-01"}, {"Region": "x"}]')
SELECT * FROM json_populate_recordset(NULL::record, '[{"a": 1}, {"a": 2}]') t(a int)
SELECT * FROM json_populate_record(ROW(1, 1.5), '{"f2": 22.25}') t(a int, b numeric)
SELECT json_populate_record(NULL::products, '[]')
SELECT (ROW(1, 'a', NULL, NULL, 'u', 1, '2024-01-01', 1.234, NULL)::customers).*
SELECT * FROM unnest(ARRAY[ROW(1, 'a'::text), ROW(2, 'b'::text)]) t(n int, s text)
SELECT * FROM unnest(ARRAY[ROW(1, 2)]) t(n int, s text)
SELECT * FROM ROWS FROM (json_to_recordset('[{"a": 1}, {"a": 2}]') AS (a int), generate_series(1, 3)) WITH ORDINALITY
SELECT pg_input_is_valid('123.456', 'numeric(4,2)') AS fits
SELECT pg_input_is_valid('ab  ', 'char(2)'), pg_input_is_valid('{a,bcd}', 'varchar(2)[]'), pg_input_is_valid('101', 'bit(4)')
