SELECT id, id::bit(8) AS bits FROM products WHERE id < 3 ORDER BY 1
SELECT B'101', X'1F', B'', '10'::bit(4), B'10110'::varbit(3), '101'::bit, (-2)::bit(40), 5::bigint::bit(2), B'1'::text, '{101,1}'::varbit[], pg_typeof(B'1' || B'0')
SELECT b & B'0110', b | B'0110', b # B'0110', ~ b, b << 1, b >> 2, b << -9, b || B'1', b::int, b::bigint, length(b), bit_length(b), octet_length(b), bit_count(b), get_bit(b, 0), set_bit(b, 3, 1) FROM (SELECT nullif(id, 3)::bit(4) FROM products) t(b)
SELECT substring(B'110010' FROM 2 FOR 3), substring(B'110010' FROM 5), overlay(B'110010' PLACING B'11' FROM 3), position(B'01' IN B'110010'), position(B'' IN B''), position(B'' IN B'1'), X'FFFFFFFF'::int
SELECT substring(id::bit(6) FROM 1 + id % 6) AS b, count(*), bit_and(id::bit(6)), bit_or(id::bit(6)), bit_xor(id::bit(6)) FROM products GROUP BY 1 ORDER BY 1
SELECT B'1' & B'10'
SELECT B'102'
SELECT get_bit(B'1', 1)
SELECT X'1FFFFFFFF'::int
SELECT '10.0.0.1'::inet + 5 AS next
SELECT broadcast('10.1.2.0/24') AS b, netmask('10.1.2.0/24') AS m
SELECT a + 300, 1 + a, a - 2, a - (a - 77), ~ a, a & netmask(a), a | hostmask(a), broadcast(a), abbrev(a), inet_merge(a, a + 999), inet_same_family(a, '::1') FROM unnest('{10.1.2.3/20,192.168.0.255,2001:db8::ff/64,NULL}'::inet[]) a
SELECT abbrev('10.1.0.0/16'::cidr), abbrev('0.0.0.0/0'::cidr), abbrev('10.1.128.0/17'::cidr)
SELECT '255.255.255.255'::inet + 1
SELECT '::1'::inet - '1.1.1.1'::inet
SELECT int4pl(1, 2), texteq('a', 'b'), booleq(true, true), numeric_mul(1.5, 2), date_lt('2024-01-01', '2024-01-02')
WITH RECURSIVE t(n) AS (VALUES ('01'::varbit) UNION SELECT n FROM t) SELECT n FROM t
