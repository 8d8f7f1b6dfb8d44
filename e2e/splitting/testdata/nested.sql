-- Fields of structs.
agent ->> 'os'
agent -> 'os'
agent ->> 'OS'
agent ->> 'v'
agent -> 'v'
agent ->> 'bot'
agent -> 'geo'
agent ->> 'geo'
agent -> 'geo' -> 'city'
agent -> 'geo' ->> 'lat'
agent #>> '{geo,alt}'
agent #> '{geo,zip}'
agent['geo']['city']
jsonb_extract_path_text(agent, 'geo', 'city')
agent #>> ARRAY['geo', 'city']
concat_ws('|', agent ->> 'price', agent ->> 'big', agent ->> 'seen', agent ->> 'sent', agent ->> 'day', agent ->> 'fine', agent ->> 'clock')
concat_ws('|', agent ->> 'tiny', agent ->> 'huge', agent ->> 'raw', agent ->> 'span', agent ->> 'key', agent ->> 'odd', agent ->> 'a.b', agent ->> 'os2')
agent -> 'mixed'
agent -> 'mixed' ->> 'deep'
agent -> 'note' -> 'a' ->> 0
agent -> 'geo' ->> 'none'
jsonb_typeof(agent -> 'geo')
agent ->> 'none' -- whole
agent -> 0 -- whole
agent ->> (labels ->> 'a') -- whole
agent::text || (agent ->> 'os') || (agent -> 'geo' ->> 'alt') -- whole

-- Casts.
(agent ->> 'v')::bigint
(agent ->> 'v')::int
(agent ->> 'v')::numeric / 3
(agent ->> 'v')::float4
(agent -> 'v')::bigint
CASE WHEN id % 5 > 0 THEN (agent -> 'v')::bigint END
(agent ->> 'bot')::bool
(agent -> 'bot')::bool
(agent -> 'tiny')::int > 3
(agent -> 'geo' ->> 'lat')::float8
(agent -> 'geo' ->> 'lat')::float8 = 0
(agent -> 'geo' ->> 'lat')::numeric
(agent -> 'geo' ->> 'alt')::float4
(agent -> 'geo' ->> 'alt')::float8
(agent ->> 'odd')::float8 > 5
(agent -> 'odd')::float8
(agent ->> 'price')::numeric
(agent ->> 'price')::numeric > 20
(agent ->> 'price')::numeric(5, 1)
(agent ->> 'price')::float8
(agent ->> 'price')::int
(agent -> 'price')::int
(agent ->> 'huge')::numeric
(agent ->> 'seen')::timestamp
(agent ->> 'seen')::timestamptz
(agent ->> 'sent')::timestamptz
(agent ->> 'sent')::timestamp
(agent ->> 'sent')::date = '2024-03-10'
(agent ->> 'day')::date + 1
(agent ->> 'fine')::timestamp
(agent ->> 'key')::uuid
SELECT sum((agent ->> 'price')::numeric * (agent ->> 'tiny')::int), avg((agent ->> 'v')::numeric), count((agent ->> 'v')::bigint), min(agent ->> 'os') FROM t
SELECT sum((agent ->> 'price')::numeric)::text FROM t WHERE id = 2

-- Tests.
agent ->> 'os' = 'mac'
agent ->> 'os' IS NULL
agent -> 'os' IS NULL
agent -> 'geo' IS NOT NULL
agent IS NULL
agent ->> 'geo' IS NULL
agent ->> 'v' = '3'
agent ->> 'v' = '03'
agent ->> 'v' <> '3'
agent ->> 'v' IN ('3', '301')
agent ->> 'v' > '3'
agent ->> 'bot' = 'true'
agent -> 'os' = '"mac"'
NOT agent -> 'os' = '"mac"'
agent -> 'v' = '3.0'
agent -> 'os' = 'null'
agent ? 'os'
NOT agent ? 'extra'
agent -> 'geo' ? 'zip'
agent ?| '{extra,bot}'
agent ?& ARRAY['os', 'bot']
agent ? 'none' -- whole
agent @> '{"os": "mac", "bot": true}'
NOT agent @> '{"geo": {"city": "c1"}}'
agent @> '{"os": null}'
agent @> '{"v": "3"}'
agent @> '{"v": 3.0}'
agent @> '{"price": 5}'
agent @> '{"geo": {}}'
agent @> '{"tags": ["a", "b"]}'
agent @> '{"tags": "a"}'
agent @> '{"tags": []}'
agent @> '{"hops": [{"host": "h1"}]}'
agent -> 'tags' @> '"a"'
'{"extra": "e"}' <@ agent
agent @> '{}' -- whole

-- Maps.
labels ->> 'a'
labels -> 'k1'
labels ->> ('k' || id % 2)
(labels ->> 'k0')::int
labels ? 'k1'
labels ? (agent ->> 'os')
labels @> '{"a": "x1"}'
labels @> '{"k0": null}'
labels -> 'k1' IS NULL
(scores -> 'm' ->> 'n')::int
scores #> '{m}'
agent -> 'env' -> 'k'

-- Lists.
items[1] ->> 'sku'
items[2] -> 'qty'
items[1][1] ->> 'sku' -- whole
items[1] ? 'gift'
items[id % 3] IS NULL
items[1] -- whole
cardinality(items)
array_length(items, 1)
agent -> 'tags' -> 0
agent -> 'tags' -> -1 IS NULL
agent -> 'tags' ->> 1
agent #> '{tags,0}'
agent['tags'][-1]
agent -> 'tags' ? 'a'
agent -> 'hops' -> 1
agent #>> '{hops,0,ms}'
grid -> 0 ->> 0
grid -> 1
jsonb_array_length(agent -> 'hops')
jsonb_array_length(agent -> 'tags')
SELECT id, i ->> 'sku', i -> 'qty', i -> 'parts', i ? 'gift' FROM t, unnest(items) i
SELECT i ->> 'sku', sum((i ->> 'qty')::int) FROM t CROSS JOIN LATERAL unnest(items) i WHERE id > 2 AND i ->> 'qty' <> '4' GROUP BY 1
SELECT count(*) FROM t, unnest(items)
SELECT id, n, i ->> 'qty' FROM t LEFT JOIN LATERAL unnest(items) WITH ORDINALITY u(i, n) ON true
SELECT id, array_agg(i ->> 'qty' ORDER BY n) FROM t, unnest(items) WITH ORDINALITY u(i, n) GROUP BY 1
SELECT id, unnest(items) ->> 'sku' FROM t
SELECT id, i, i ->> 'sku' FROM t, unnest(items) i -- whole
SELECT id FROM t WHERE EXISTS (SELECT FROM unnest(items) i WHERE i ->> 'sku' = 's0')
SELECT id, (SELECT sum((i ->> 'qty')::int) FROM unnest(items) i) FROM t
SELECT a.id, b.id, i ->> 'qty' FROM t a, t b, unnest(a.items) i WHERE a.id = b.id + 1 AND b.agent ->> 'os' = 'mac'
SELECT id, p FROM t, unnest(items) i, jsonb_array_elements(i -> 'parts') p WHERE jsonb_typeof(i -> 'parts') = 'array'
SELECT id, h ->> 'host', h FROM t, jsonb_array_elements(agent -> 'hops') h
SELECT tag, count(*) FROM t, jsonb_array_elements_text(agent -> 'tags') tag GROUP BY 1
SELECT tag, count(*) FROM t, jsonb_array_elements_text(agent -> 'tags') tag WHERE jsonb_typeof(agent -> 'tags') = 'array' GROUP BY 1

-- Through other operators.
SELECT g ->> 'city', v::bigint FROM (SELECT agent -> 'geo' AS g, agent ->> 'v' AS v FROM t ORDER BY id LIMIT 9) s
WITH c AS (SELECT * FROM t WHERE id > 1) SELECT a.agent ->> 'os', b.agent ->> 'v' FROM c a JOIN c b USING (id) UNION ALL SELECT labels ->> 'a', NULL FROM c
SELECT agent ->> 'os' FROM (SELECT agent FROM t UNION ALL SELECT agent FROM t WHERE id > 3) u
SELECT agent ->> 'os' FROM (SELECT agent FROM t UNION ALL SELECT '{"os": 1}') u -- whole
SELECT a.id, b.agent ? 'os', b.agent -> 'os' FROM t a LEFT JOIN t b ON a.id = b.id + 2 AND b.agent ->> 'bot' = 'true'
SELECT agent ->> 'os', rank() OVER (PARTITION BY agent ->> 'bot' ORDER BY id) FROM t
SELECT agent ->> 'os', count(*) FROM t GROUP BY agent -- whole
SELECT agent -> 'os', count(*) FROM t GROUP BY ROLLUP (1)
SELECT id FROM t WHERE agent ->> 'os' IN (SELECT agent ->> 'os' FROM t ORDER BY (agent ->> 'v')::bigint, id LIMIT 2)
SELECT DISTINCT ON (agent ->> 'os') id FROM t ORDER BY agent ->> 'os', id
