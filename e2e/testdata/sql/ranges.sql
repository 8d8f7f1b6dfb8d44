SELECT daterange(min(order_date), max(order_date), '[]') AS span FROM orders
SELECT count(*) AS n FROM orders o JOIN (VALUES (numrange(0, 100)), (numrange(500, 600))) b(r) ON o.amount <@ b.r
SELECT range_agg(daterange(order_date, order_date + 30)) AS covered FROM orders WHERE customer_id = 7
SELECT customer_id, range_agg(int8range(id, id + 500)), range_intersect_agg(numrange(amount - 900, amount + 0.5)) FROM orders GROUP BY 1 ORDER BY 1
SELECT range_agg(r), range_intersect_agg(r), range_agg(multirange(r)) FROM (VALUES (NULL::int4range)) t(r)
SELECT int4range(1, 5, '(]'), int8range(NULL, 5, '[]'), numrange(1.50, NULL, '()'), daterange('2024-01-01', 'infinity', '(]'), int4range(3, 4, '()'), numrange(1, 1.0, '[]')
SELECT tsrange('2024-01-01 10:00', '2024-03-31 02:30'), tstzrange('2024-01-01 10:00', NULL), '["2024-06-01 12:00+02",infinity]'::tstzrange::text
SELECT ' ( 1 , "5" ] '::int4range, 'EMPTY'::numrange, '(,)'::daterange, '{ [1,2), empty, [2,4], (7,) }'::int4multirange, '{}'::nummultirange, '{"[1,2)",empty,NULL}'::int4range[]
SELECT int4multirange(), int4multirange(int4range(1, 2)), int8multirange(int8range(5, 9), int8range(1, 5)), nummultirange(numrange(1, 2), numrange(2.5, 3)), datemultirange(), tsmultirange(), tstzmultirange(tstzrange(NULL, '2024-01-01'))
SELECT int4range(2, 1)
SELECT int4range(1, 2147483647, '[]')
SELECT int4range(1, 2, '[x')
SELECT '[1,2'::int4range
SELECT '{[1,2),}'::int4multirange
SELECT int4range(1, 2) + int4range(3, 4)
SELECT numrange(1, 9) - numrange(3, 4)
SELECT isempty('[1,2)')
SELECT id, int4range(id, id + 3, CASE WHEN id % 2 = 0 THEN '[]' ELSE '()' END) @> 5, int4range(id, (SELECT 90)) @> 7 FROM products
WITH r(r) AS (SELECT unnest('{empty,"(,)","(,2)","(,2]","[1,2)","(1,2]","[1.0,2.00]","[2,3)","(2,)","[-5.5,10)",NULL}'::numrange[])) SELECT a.r, b.r, a.r @> b.r, a.r <@ b.r, a.r && b.r, a.r << b.r, a.r >> b.r, a.r &< b.r, a.r &> b.r, a.r -|- b.r, a.r = b.r, a.r < b.r, a.r * b.r, range_merge(a.r, b.r) FROM r a, r b
WITH r(r) AS (SELECT unnest(ARRAY['{}', '{(,)}', '{[1,3),[5,7)}', '{[3,5)}', '{(,2),[6,)}', '{[1,3)}', '{[7,9),[11,12)}']::int4multirange[])) SELECT a.r, b.r, a.r + b.r, a.r - b.r, a.r * b.r, a.r @> b.r, a.r && b.r, a.r -|- b.r, a.r << range_merge(b.r), a.r >= b.r, a.r @> 6, range_contains_multirange(range_merge(a.r), b.r) FROM r a, r b
SELECT r, lower(r), upper(r), isempty(r), lower_inc(r), upper_inc(r), lower_inf(r), upper_inf(r), r::nummultirange, to_json(r) FROM unnest('{empty,"(,)","(1.50,2]","[-3,)",NULL}'::numrange[]) r ORDER BY r
SELECT lower(daterange(order_date, NULL)), upper(tsrange(NULL, order_date)), upper(int8range(id, id, '[]')), lower(tstzrange(order_date, NULL)) FROM orders WHERE id < 20
SELECT int4range(id / 1000 * 1000, id / 1000 * 1000 + 1000) AS bucket, count(*) FROM (SELECT id::int - 3000 AS id FROM orders) t GROUP BY 1 ORDER BY 1 DESC
SELECT count(DISTINCT r), count(DISTINCT multirange(r)) FROM unnest('{"[1,2)","[1.0,2.00)","[1,2]"}'::numrange[]) r
SELECT unnest(datemultirange(daterange('2024-01-01', '2025-01-01')) - range_agg(daterange(order_date, order_date + 7))) FROM orders WHERE customer_id = 7
SELECT int4range(1, 5) + int4range(5, 8), int4range(1, 5) - int4range(3, 8), int4range(1, 5) @> '[2,3)', int4range(1, 5) IN ('[1,4]', 'empty')
SELECT numrange(coalesce(nullif(price, 34.21), 0), NULL), ARRAY[nummultirange(numrange(id, greatest(price, 100)))] FROM products
SELECT d, daterange('-infinity', 'infinity', '()') @> d, daterange('infinity', NULL, '()') @> d, daterange(d, NULL, '(]') && daterange(NULL, d, '[]') FROM (VALUES ('-infinity'::date), ('2024-01-01'), ('infinity')) v(d)
SELECT a, b, int4range(a, 4, '()') && int4range(0, b), int4range(a, 4, '(]') && int4range(0, b, '(]'), int4range(a, 4, '()') @> b FROM generate_series(0, 4) a, generate_series(0, 5) b
SELECT int4multirange(VARIADIC ARRAY[[int4range(1, 2)], [int4range(4, 5)]])
