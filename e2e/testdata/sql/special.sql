-- Money
SELECT status, sum(amount)::money, sum(amount::money), max(amount::money)::text, avg(amount)::money::numeric::text, count(*)::money, to_json(min(amount::money)) FROM orders GROUP BY 1;
SELECT m + m - '1', m * qty, 2 * m, m / 7, m * weight, m / 0.3::real, m / '3'::money, m > '$500' FROM (SELECT amount::money m, * FROM orders WHERE id < 300) s ORDER BY m, id;
SELECT t::money FROM unnest(ARRAY['$1,234.565', '(12)', ' - $ 3.1', '5-', '', '.5', '1.', '-92233720368547758.08']) t;
SELECT '1.2.3'::money;
SELECT '12 EUR'::money;
SELECT '92233720368547758.08'::money;
SELECT amount::money / 0 FROM orders;
SELECT 1e20::money;

-- Network addresses
SELECT a, a::text, a || '', concat(a), to_json(a), host(a), text(a), masklen(a), family(a), network(a), a::cidr, set_masklen(a, 12), set_masklen(a::cidr, -1), ARRAY[a] FROM unnest('{10.1.2.3,10.1.2.3/8,10.0.0.0/16,9.255.0.1/0,::1,::1.2.3.4,::ffff:1.2.3.4/100,2001:DB8:0:0:1::/48,1:0:2:3:4:5:6:7}'::inet[]) a ORDER BY 1;
SELECT a, b, a << b, a <<= b, a >> b, a >>= b, a && b, a < b, a = b FROM unnest('{10.1.2.3,10.1.2.3/8,10.0.0.0/8,::ffff:10.1.2.3,::/0}'::inet[]) a, unnest('{10.0.0.0/8,10.1.2.3/32,0.0.0.0/0,::/0,::ffff:0:0/96}'::cidr[]) b;
SELECT network(set_masklen(ip, 20)), count(*), min(ip), max(ip) FROM (SELECT ('10.0.' || qty || '.' || product_id)::inet ip FROM orders) s WHERE ip << '10.0.0.0/8' GROUP BY 1;
SELECT '10.0.0.1/8'::cidr;
SELECT '10.0.0.256'::inet;
SELECT '10.1'::inet;
SELECT set_masklen('10.0.0.1'::inet, 33);
SELECT '10/8'::cidr; -- refused
SELECT '010.0.0.1'::inet; -- refused

-- Hashes
SELECT hashtext(note), hashtext(left(md5(id::text), id::int % 30)), hashtextextended(note, id - 5), hashint4(-customer_id), hashint8(id * -3000000000), hashint8(id) FROM orders WHERE id < 200;

-- Testing input
SELECT pg_input_is_valid(left(note, 2), 'integer'), pg_input_is_valid(note, 'json'), pg_input_is_valid('2023-' || qty || '-31', 'date'), pg_input_is_valid(amount::text, 'double precision'), pg_input_is_valid('{1,' || qty * 200 || '}', 'int2[]'), pg_input_is_valid(note, 'inet') FROM orders WHERE id < 600;
SELECT pg_input_is_valid('1', 'nope');
SELECT pg_input_is_valid('1', 'int; SELECT 1');

-- Ranges as literals
SELECT count(*) FILTER (WHERE order_date <@ '(2024-01-01,2024-02-01]'::daterange), count(*) FILTER (WHERE '["2024-01-01 10:00",)'::tstzrange @> paid_at), count(*) FILTER (WHERE numrange '(,5.5)' && numrange(amount, amount + 1)) FROM orders;
SELECT 1 <@ '[2,1]'::int4range;
