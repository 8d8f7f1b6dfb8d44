SELECT count(*) AS n FROM orders WHERE to_tsvector('english', note) @@ to_tsquery('english', 'door')
SELECT id FROM products WHERE to_tsvector(name) @@ websearch_to_tsquery('kettle -9') ORDER BY 1
SELECT id, ts_rank(to_tsvector('simple', name), to_tsquery('simple', 'lamp')) AS r FROM products WHERE id IN (1, 8) ORDER BY 1
SELECT to_tsvector(name || ' ' || coalesce(email, '')), to_tsvector('pg_catalog.Simple', name) FROM customers
SELECT to_tsvector(note) AS v, count(*) FROM orders GROUP BY 1 ORDER BY 1
SELECT to_tsvector('The generously running foxes'' skies were dying at http://www.example.com:8080/a/b?c=1 and /usr/local/x.txt, v1.2.3 -1.5e3 <b>up-to-date</b> &amp; naïve-café x2-y3')
SELECT to_tsquery('The & Cats:*AB | !(dogs <-> the <2> barking) & ''big-data sets'''), plainto_tsquery('The fat, fat rats'), phraseto_tsquery('cats of the old houses'), to_tsquery('the'), get_current_ts_config()
SELECT websearch_to_tsquery('"sad cat" or "fat rat" -dog'), websearch_to_tsquery('simple', 'a or or b: (c) - "'), websearch_to_tsquery('')
SELECT to_tsquery('fat rat')
SELECT to_tsvector('klingon', 'x')
SELECT to_tsvector('french', 'x') -- refused
SELECT to_tsvector(c::regconfig, 'The dogs'), c::regconfig FROM (VALUES ('english'), ('simple'), (NULL)) t(c)
SELECT 'b:2A,1 ''a b'':3 c b:2C \''x'::tsvector, ''::tsvector, 'a:*B & (b | !c) <3> (d <-> e)'::tsquery, '{a,b:1}'::tsvector[], 'a & (b & c)'::tsquery = 'a & b & c', 'a:A'::tsquery = 'a'
SELECT 'a:0'::tsvector
SELECT q, v, v @@ q, q @@@ v, ts_rank(v, q)::text, ts_rank(v, q, 63)::text, ts_rank_cd(v, q)::text, ts_rank_cd('{0.2,0.3,-1,0.9}', v, q, 63)::text FROM unnest('{"a:1 b:2A c:3,7 ab:5B","a b","b:1,4 a:2,9C",""}'::tsvector[]) v, unnest('{a,a&b,a|c,a<->b,!a<->b,a:*<2>c,b:A,"(a|b)<->c",!c,"a<->!(b&c)"}'::tsquery[]) q
SELECT q, numnode(q), querytree(q), !! q, q && 'x', q || 'x', q <-> 'x', tsquery_phrase(q, 'x', 4), q @> 'a', q <@ 'a & b' FROM unnest('{a,b,cat,!a,a&!b,a|!b,a<->b,a<2>b,b&a}'::tsquery[]) q ORDER BY q
SELECT strip(v), length(v), setweight(v, 'b'), setweight(v, 'A', '{a,NULL}'), ts_filter(v, '{a,b}'), ts_delete(v, 'a'), ts_delete(v, ARRAY['b', 'c']), tsvector_to_array(v), v || 'a:1 z:2C', array_to_tsvector('{b,a,b}') FROM (VALUES ('a:1,3A b:2B c'::tsvector)) t(v)
SELECT * FROM unnest('a:1,3A b:2B c'::tsvector)
SELECT note @@ 'doors'::text, note @@ to_tsquery('door'), count(*) FROM orders GROUP BY 1, 2
SELECT DISTINCT ts_headline(note, to_tsquery('door | leave')), ts_headline('simple', note, 'the', 'StartSel=[, StopSel = "] ", MaxWords=3, MinWords=1') FROM orders
SELECT ts_headline(repeat('Day after day we stuck, nor breath nor <i>motion</i>, as idle as a painted ship upon a deep-blue ocean. ', 4), to_tsquery('painted & ocean'), o) FROM unnest(ARRAY['', 'MaxFragments=2, MaxWords=8, MinWords=2', 'HighlightAll=true', 'MaxWords=5, MinWords=4']) o
SELECT ts_headline('a', 'a'::tsquery, 'MaxWords=1')
SELECT to_tsvector(j), to_tsvector('simple', j::jsonb), json_to_tsvector(j, '["key", "numeric"]'), jsonb_to_tsvector('english', j::jsonb, '"all"'), ts_headline(j, 'cat'), ts_headline(j::jsonb, 'cat') FROM (VALUES ('{"title": "The \"cats\" sat", "n": [1.5, true, null, {"b": "fat cat"}]}'::json)) t(j)
SELECT ts_lexize('english_stem', 'Stars'), ts_lexize('english_stem', 'a'), ts_lexize('simple', 'YeS')
SELECT n, ts_rank(to_tsvector(string_agg('w' || i % 11 || 'x', ' ')), to_tsquery(string_agg('w' || i * n % 11 || CASE WHEN i % 3 = 0 THEN ':*' ELSE '' END, '|' ORDER BY i)))::text FROM generate_series(2, 90) n, generate_series(1, n) i GROUP BY n
SELECT to_tsvector(repeat('/.', 500) || '//a ' || repeat('<!--', 500) || ' /./b')
