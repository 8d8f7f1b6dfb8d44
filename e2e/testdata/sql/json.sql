-- Reading
SELECT j, j::jsonb, j -> 'a', j ->> 'b', j ->> '', j -> 0, j ->> -1, j -> 7, j #> '{b,3}', j #>> '{b,-1,c}', j #>> '{}', j #> '{b,NULL}', j -> 'b' ->> 2, json_typeof(j) FROM unnest(ARRAY['{"b": [1, "x", null, {"c": 1.50}], "a":{"é\n":"\u00e9\"" }, "a": {"n": null}, "": 1e2}', ' [ 1.0 , [2], "a" ] ', '"a"', '5', 'null', 'true', '{}', '[]', NULL]::json[]) j;
SELECT j, j::json, j::text, j -> 'a', j ->> 'b', j ->> '', j -> 0, j ->> 0, j ->> -1, j #> '{b,3}', j #>> '{0}', j #>> '{}', jsonb_typeof(j), j['b'][1], j[0], j['1'] FROM unnest(ARRAY['{"b": [1, "x", null, {"c": 1.50}], "a":{"é\n":"\u00e9\"" }, "a": {"n": null}, "": 1e2}', ' [ 1.0 , [2], "a" ] ', '"a"', '5', 'null', 'true', '{}', '[]', NULL]::jsonb[]) j;
SELECT id, json_extract_path(attrs::json, 'ship', 'zone'), jsonb_extract_path_text(attrs::jsonb, 'tags', '0'), jsonb_extract_path(attrs::jsonb, VARIADIC ARRAY['ship']), json_array_length(attrs::json -> 'tags'), jsonb_array_length(attrs::jsonb -> 'tags') FROM orders WHERE id BETWEEN 20 AND 24;
SELECT jsonb_array_length('{}');
SELECT json_array_length('1');
SELECT note::json FROM orders WHERE id = 3;
SELECT '"\u0000"'::text::jsonb;
SELECT id, (j -> 'score')::int, (j -> 'rate')::numeric, (j -> 'rate')::float8, (j -> 'rate')::smallint, (j -> 'rate')::numeric(5,1), (j #> '{ship,express}')::bool FROM (SELECT id, attrs::jsonb AS j FROM orders WHERE id <= 4) s;
SELECT '"1"'::jsonb::int;
SELECT 'null'::jsonb::bool;
SELECT json_object_field(j, 'a'), json_object_field_text(j, 'a'), json_array_element(j -> 'a', 0), json_array_element_text(j -> 'a', 0), json_extract_path_text(j, 'a', '0') FROM (VALUES ('{"a": ["x"]}'::json)) v(j);
SELECT jsonb_object_field(j, 'a'), jsonb_object_field_text(j, 'a'), jsonb_array_element(j -> 'a', 0), jsonb_array_element_text(j -> 'a', 0) FROM (VALUES ('{"a": ["x"]}'::jsonb)) v(j);

-- Sets
SELECT id, e.* FROM orders, json_each(attrs::json) e WHERE id IN (3, 23, 37);
SELECT id, e.* FROM orders, jsonb_each_text(attrs::jsonb) e WHERE id IN (1, 3, 23, 37);
SELECT json_each_text('{"a": null, "a": "x\ty"}'), jsonb_each('{"b": [1], "a": 2}');
SELECT json_object_keys('{"bb": 1, "a": 2, "a": 3}'), jsonb_object_keys('{"bb": 1, "a": 2, "a": 3}');
SELECT json_array_elements('[1 , {"a":2}, null]'), json_array_elements_text('["é", null, [ ]]'), jsonb_array_elements('[1e1, null]'), jsonb_array_elements_text('["a", null]');
SELECT jsonb_array_elements('{}');
SELECT json_each('[]');
SELECT r.* FROM orders, jsonb_to_record(attrs::jsonb) AS r(channel text, score int, rate numeric, tags text[], ship jsonb, coupon json, missing date) WHERE id IN (1, 2, 23, 37);
SELECT * FROM json_to_recordset('[{"a": 1, "b": "x", "c": "{1}"}, {"a": "2", "b": {"z" : 1}}]') AS r(a int, b varchar(20), c int[]);
SELECT * FROM jsonb_to_recordset('[{"a": 1.50, "b": "2024-01-02"}, {}]') AS r(a numeric, b date);
SELECT * FROM json_to_record('[1]') AS r(a int);

-- Comparing
SELECT j, k, j @> k, j <@ k, j = k, j < k FROM unnest(ARRAY['{"b": [1, "x", null, {"c": 1.50}], "a":{"é\n":"\u00e9\"" }, "a": {"n": null}, "": 1e2}', ' [ 1.0 , [2], "a" ] ', '"a"', '5', 'null', 'true', '{}', '[]', NULL]::jsonb[]) j, unnest(ARRAY['{"b": [{}, 1.00]}', '{"c": 1.5}', '[[2], 1]', '[2]', '"a"', '5.0', '[]', '{}', '{"a": {}, "": 100}']::jsonb[]) k;
SELECT j, j ? 'a', j ? '', j ? '5', j ?| ARRAY['z', 'b', NULL], j ?& ARRAY['a', 'b', NULL], j ?& '{}', j ?| '{}' FROM unnest(ARRAY['{"b": [1, "x", null, {"c": 1.50}], "a":{"é\n":"\u00e9\"" }, "a": {"n": null}, "": 1e2}', ' [ 1.0 , [2], "a" ] ', '"a"', '5', 'null', 'true', '{}', '[]', NULL]::jsonb[]) j;
SELECT j FROM unnest(ARRAY['[]', 'null', '"b"', '"aa"', '""', '-10', '-9.5', '-9', '0', '0.5', '10', '9', 'true', 'false', '[9]', '[[]]', '[null]', '[1, 1]', '{}', '{"b": 1}', '{"aa": 1}', '{"a": 1, "b": 1}']::jsonb[]) j ORDER BY j;
SELECT count(DISTINCT j) FROM unnest(ARRAY['[1.0, "1.0"]', '[1, "1.0"]', '[1, "1"]', '[10]', '[1]']::jsonb[]) j;
SELECT attrs::jsonb -> 'rate', count(*) FROM orders GROUP BY 1 ORDER BY 1;
SELECT DISTINCT attrs::json FROM orders;
SELECT attrs::json FROM orders ORDER BY 1;
SELECT jsonb_contains(j, '{}'), jsonb_contained(j, '{}'), jsonb_exists(j, 'a'), jsonb_exists_any(j, '{a,z}'), jsonb_exists_all(j, '{a,z}') FROM (VALUES ('{"a": 1}'::jsonb)) v(j);

-- Changing
SELECT jsonb_concat(j, j), jsonb_delete(j, 'a'), jsonb_delete(j, 'a', 'b'), jsonb_delete_path(j, '{b}') FROM (VALUES ('{"a": 1, "b": 2}'::jsonb)) v(j);
SELECT j, j || '{"a": 0, "zz": 1}', j || '[1]', '2' || j, j || '[]', jsonb_strip_nulls(j), jsonb_pretty(j) FROM unnest(ARRAY['{"b": [1, "x", null, {"c": 1.50}], "a":{"é\n":"\u00e9\"" }, "a": {"n": null}, "": 1e2}', ' [ 1.0 , [2], "a" ] ', '"a"', '5', 'null', 'true', '{}', '[]', NULL]::jsonb[]) j;
SELECT json_strip_nulls(j), json_strip_nulls('{"a": null, "b" : [null, {"c":null}], "d": null, "e": "null", "f": null}') FROM unnest(ARRAY['{"b": [1, "x", null, {"c": 1.50}], "a":{"é\n":"\u00e9\"" }, "a": {"n": null}, "": 1e2}', ' [ 1.0 , [2], "a" ] ', '"a"', '5', 'null', 'true', '{}', '[]', NULL]::json[]) j;
SELECT j, j - 'a', j - ARRAY['a', 'b', NULL], j #- '{1,0}', j #- '{}' FROM unnest('{"{\"a\": 1, \"b\": [1, 2, {\"c\": 3}]}","[1, [2, 3], \"a\"]","{}","[]"}'::jsonb[]) j;
SELECT n, '[1, 2, 3]'::jsonb - n FROM generate_series(-4, 3) n;
SELECT p, jsonb_set(j, p, '"v"'), jsonb_set(j, p, '"v"', false), j #- p FROM (VALUES ('{"a": 1, "b": [1, 2, {"c": 3}], "e": []}'::jsonb)) v(j), (VALUES ('{a}'::text[]), ('{z}'), ('{z,y}'), ('{a,b}'), ('{b,0}'), ('{b,-1,c}'), ('{b,9}'), ('{b,-9}'), ('{b,9,x}'), ('{e,0}'), ('{}'), (NULL)) w(p);
SELECT n, jsonb_insert('{"b": [1, 2]}', ARRAY['b', n::text], '0'), jsonb_insert('[1, 2]', ARRAY[n::text], '0', true), jsonb_insert('{}', '{k}', '0') FROM generate_series(-3, 2) n;
SELECT jsonb_set_lax('{"a": 1}', '{a}', NULL), jsonb_set_lax('{"a": 1}', '{a}', NULL, true, 'delete_key'), jsonb_set_lax('{"a": 1}', '{a}', NULL, true, 'return_target'), jsonb_set_lax('{}', '{b}', '2', true, 'delete_key');
SELECT jsonb_set_lax('{}', '{a}', NULL, null_value_treatment => 'raise_exception');
SELECT jsonb_insert('{"a": 1}', '{a}', '2');
SELECT jsonb_set('[1]', '{x}', '2');
SELECT jsonb_set('[1]', '{NULL}', '2');
SELECT jsonb_set('1', '{a}', '2');
SELECT '1'::jsonb - 'a';
SELECT '{}'::jsonb - 0;

-- Building
SELECT id, row_to_json(o), to_jsonb(o), row_to_json(o, true) FROM orders o WHERE id <= 19;
SELECT to_json(1e20::float8), to_jsonb(1e20::float8), to_json('NaN'::float8), to_json('-Infinity'::numeric), to_json('a'::char(3)), to_json('\x01'::bytea), to_json(interval '1 day'), to_json(time '01:02'), to_json(NULL::int), to_json('{"b" : 1}'::json), to_jsonb('{"b" : 1}'::json);
SELECT to_json(timestamp '0044-03-15 12:00 BC'), to_json(timestamptz '0044-03-15 12:00 BC'), to_json(timestamptz 'infinity'), to_json(date '-infinity'), to_json(timestamp '2024-01-01 01:02:03.5');
SELECT array_to_json(ARRAY[1, NULL]), array_to_json(ARRAY['a', 'b'], true), to_json('{}'::int[]), to_json(ROW(1, ROW('a', NULL::int), ARRAY[true])), to_jsonb(ARRAY[ROW(1, 'x'::text)]);
SELECT id, json_build_object('id', id, qty, note, 'at', paid_at, 'n', NULL, 'o', json_build_array(amount, is_gift, NULL, 'x')), jsonb_build_object('zz', id, 'a', ARRAY[note], 'zz', weight), jsonb_build_array(note, attrs::json -> 'ship') FROM orders WHERE id <= 7;
SELECT json_build_object(), jsonb_build_object(), json_build_array(), jsonb_build_array(), json_object('{a,1,b,NULL}'), jsonb_object('{b,a}', '{1,2}'), json_object('{}');
SELECT json_build_object('a');
SELECT json_build_object(NULL, 1);
SELECT jsonb_build_object(NULL, 1);
SELECT json_build_object(ARRAY[1], 1);
SELECT json_object('{a}');

-- Aggregates
SELECT is_gift, json_agg(note ORDER BY id), jsonb_agg(amount ORDER BY id DESC), json_agg(DISTINCT status), jsonb_agg(DISTINCT qty ORDER BY qty DESC), json_agg_strict(note ORDER BY id), jsonb_agg_strict(note ORDER BY id) FROM orders WHERE id <= 14 GROUP BY 1;
SELECT json_agg(p ORDER BY id), jsonb_agg(p ORDER BY id), json_agg(string_to_array(tags, ',') ORDER BY id), json_agg(json_build_object('id', id) ORDER BY id) FROM products p WHERE id <= 6;
SELECT json_object_agg(id, note ORDER BY id), jsonb_object_agg(status, qty ORDER BY id), json_object_agg_strict(id, note ORDER BY id), jsonb_object_agg_unique(id, is_gift), json_object_agg(DISTINCT status, 1) FROM orders WHERE id <= 8;
SELECT json_object_agg_unique_strict(id, note ORDER BY id), jsonb_object_agg_strict(id, note), jsonb_object_agg_unique_strict(id, note) FROM orders WHERE id <= 3;
SELECT json_agg(id), jsonb_agg(id), json_object_agg(id, id), coalesce(jsonb_object_agg(id, id), '{}') FROM orders WHERE id < 0;
SELECT json_object_agg(status, id) FROM orders;
SELECT jsonb_object_agg(status, id) FROM orders;
SELECT json_object_agg_unique(qty, id) FROM orders;

-- Paths
SELECT p, jsonb_path_query_array(j, p, '{"x": 4}'), jsonb_path_query_first(j, p, '{"x": 4}'), jsonb_path_exists(j, p, '{"x": 4}'), jsonb_path_match(j, p, '{"x": 4}', true) FROM (VALUES ('{"a": [1, 2.5, {"b": "xy"}, [4]], "s": "Abc", "n": null, "o": {"k": -3, "t": true}}'::jsonb)) v(j), unnest(ARRAY['$', '$.a', '$.a[*]', '$.a[1 to last]', '$.a[last - 1, 0]', '$.a.b', '$.*', '$.**', '$.**{2}', '$.**{last}', '$.s[0]', '$.x', '$.a[9]', '$.a[*] ? (@ > 1)', '$.a ? (@ >= 1 && @ < 2 || @.b == "xy")', '$.a[*] ? ((@ > 1) is unknown)', '$ ? (exists (@.o.k)).s', '$ ? (!(@.n != null)).s', '$.s ? (@ starts with "Ab")', '$.s ? (@ like_regex "^a.c$" flag "i")', '$.a[0] + $.a[1] * 2', '-$.o.k.abs() % 2', '$.a[1] / 3', '$.*.type()', '$.*.size()', '$.a[1].floor()', '$.a[1].ceiling()', '"1.50".double()', '$.a[*] > 2', '$.s == 1', 'strict $.a[*] > 2', 'strict $.**.k', '$.a[*] ? (@ == $x)', '$."o"."t" == true']::jsonpath[]) p;
SELECT p, j @? p, j @@ p, jsonb_path_query_array(j, p, silent => true) FROM (VALUES ('{"a": [1, 2.5, {"b": "xy"}, [4]], "s": "Abc", "n": null, "o": {"k": -3, "t": true}}'::jsonb)) v(j), unnest(ARRAY['strict $.x', 'strict $.a[9]', 'strict $.a.b', '$.s + 1', '$.a[*].abs()', '1 / 0', '$.o.t', '-$.s']::jsonpath[]) p;
SELECT id, jsonb_path_query(attrs::jsonb, '$.tags[*] ? (@ != "b")') FROM orders WHERE id <= 5;
SELECT count(*) FILTER (WHERE attrs::jsonb @? '$.ship ? (@.zone > 3)'), count(*) FILTER (WHERE attrs::jsonb @@ '$.score < 10') FROM orders;
SELECT jsonb_path_query('{}', 'strict $.a');
SELECT jsonb_path_query('[]', 'strict $[0]');
SELECT jsonb_path_query('1', '$x');
SELECT jsonb_path_match('1', '$');
SELECT '$.'::jsonpath;
SELECT '@'::jsonpath;
SELECT note IS JSON, attrs IS JSON OBJECT, attrs::jsonb IS NOT JSON ARRAY, qty::text IS JSON SCALAR, attrs::json IS JSON WITH UNIQUE KEYS FROM orders WHERE id < 50
SELECT '' IS JSON, ' [1] ' IS JSON ARRAY, '[{"a": 1, "\u0061": 2}]' IS JSON WITH UNIQUE, '{"a": 1, "a": 2}' IS JSON, NULL IS JSON, 'null' IS JSON SCALAR
SELECT 1 IS JSON
SELECT json_value(attrs::jsonb, '$.score' RETURNING int), json_value(attrs, '$.rate' RETURNING int), json_value(attrs::json, '$.rate' RETURNING numeric), json_value(attrs, '$.channel'), json_value(attrs, '$.coupon' NULL ON ERROR), json_value(attrs, '$.tags'), json_value(attrs, '$.tags[*]'), json_value(attrs, '$.ship.express'), json_value(attrs, '$.ship.express' RETURNING bool), json_value(attrs, 'strict $.no') FROM orders WHERE id < 80
SELECT json_exists(attrs, '$.coupon'), json_exists(attrs, 'strict $.coupon'), json_query(attrs, '$.tags'), json_query(attrs, '$.tags[*]'), json_query(attrs, '$.tags[*]' WITH WRAPPER), json_query(attrs, '$.ship' RETURNING text), json_query(attrs, '$.coupon' RETURNING json) FROM orders WHERE id < 80 AND attrs IS NOT NULL
SELECT json_object('a': id, 'b' VALUE status), json_object('n': note ABSENT ON NULL), json_object('j': attrs::jsonb), json_object('j': attrs FORMAT JSON RETURNING text), json_object(), json_array(id, note), json_array(note NULL ON NULL RETURNING jsonb), json_array() FROM orders WHERE id < 50
SELECT json_object('a': 1, 'a': 2 WITH UNIQUE KEYS)
SELECT json_arrayagg(note ORDER BY id), json_arrayagg(note ORDER BY id NULL ON NULL RETURNING jsonb) FILTER (WHERE id > 1), json_objectagg(id: note ABSENT ON NULL RETURNING jsonb), json_objectagg(id: qty) FILTER (WHERE id = 1) FROM orders WHERE id < 5
SELECT jsonb_extract_path_text(attrs::jsonb, VARIADIC '{ship,zone}'), json_extract_path(attrs::json, VARIADIC string_to_array('tags,' || qty % 2, ',')) FROM orders WHERE id < 50
SELECT '1_0.2_5e0_1'::jsonpath, '0x1_F + 0o17 - 0b1_1'::jsonpath, '1_0.'::jsonpath, '.5_0'::jsonpath
SELECT '01'::jsonpath
SELECT '0x_1'::jsonpath
SELECT '1._5'::jsonpath
SELECT JSON_ARRAY('[1 ]'::jsonb FORMAT JSON, '[2 ]' FORMAT JSON), JSON_ARRAYAGG('{}'::jsonb FORMAT JSON)
SELECT JSON_ARRAY(1 FORMAT JSON)
SELECT JSON_ARRAY('1' FORMAT JSON ENCODING UTF8)
SELECT JSON_ARRAY('1' FORMAT JSON ENCODING ebcdic)
SELECT JSON_VALUE('1', '$' RETURNING text FORMAT JSON)
SELECT JSON_OBJECT(true: 1, 'true': 2 WITH UNIQUE)
SELECT JSON_EXISTS('[1]', 1)
SELECT '$.**{0x2 to 1_0}'::jsonpath
SELECT t::jsonb ->> 'a', t::jsonb -> 'a', t::jsonb #>> '{b,0,c}', t::jsonb #> '{b}', t::json -> 'b', t::json ->> 'a', t::jsonb #>> '{0}', t::jsonb ->> '0' FROM (VALUES ('{"a": 1, "b": [{"z": 1,"c": 1e2}], "\u0061": "x\ny"}'), (' {"a": null, "0": 1} '), ('["a"]'), ('"a"'), (NULL)) v(t)
SELECT t::jsonb ->> 'a', count(*) FROM (VALUES (1, '{"a": 1, "b": 2}'), (2, 'oops'), (1, '{"a": 2}')) v(k, t) WHERE k = 1 AND t::jsonb ->> 'b' IS NULL GROUP BY 1
SELECT CASE WHEN t LIKE '{%' THEN (t::jsonb ->> 'a') || (t::jsonb ->> 'b') END FROM (VALUES ('{"a": 1, "b": 2}'), ('oops'), ('{"a": "3", "b": true}')) v(t)
SELECT t::jsonb ->> 'a', t::jsonb ->> 'b' FROM (VALUES ('{"a": 1, "b": 2}'), ('{"a": 1, "b": 2, oops')) v(t)
SELECT t::jsonb ->> 'a', t::jsonb ->> 'b' FROM (VALUES ('{"a": 1, "b": 2}'), ('{"a": 1, "c": "\u0000"}')) v(t)
SELECT j ->> 'a', j -> 'b' FROM (VALUES ('{"a": "it''s $1", "b": {}}'::jsonb), ('[]')) v(j) WHERE j ->> 'it''s $1' IS NULL
SELECT t::jsonb ->> 'a' FROM (VALUES ('{"a": 1, "b": 1e999999}')) v(t)
