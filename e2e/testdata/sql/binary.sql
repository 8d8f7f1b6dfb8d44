-- bytea
SELECT id, b, length(b), bit_length(b), b || '\x00ff', md5(b), bit_count(b), position('\x65' IN b), b < '\x70' FROM orders, convert_to(note, 'UTF8') b WHERE id <= 6;
SELECT n, substr('\x01020304'::bytea, n), substr('\x01020304'::bytea, n, 2), overlay('\x01020304'::bytea PLACING '\xff' FROM n + 2) FROM generate_series(-1, 5) n;
SELECT substr('\x01'::bytea, 1, -1);
SELECT btrim('\x00ff0100'::bytea, '\x00ff'), ltrim('\x0001'::bytea, '\x00'), rtrim('\x0100'::bytea, '\x00'), overlay('\x010203'::bytea PLACING '\xff' FROM 2 FOR 0);
SELECT get_byte('\x12ff', 1), get_bit('\x12ff'::bytea, 4), set_byte('\x1234', 0, 511), set_bit('\x1234'::bytea, 9, 1), set_bit('\x1234'::bytea, 1, 0);
SELECT get_byte('\x12', 1);
SELECT set_bit('\x12'::bytea, 1, 2);
SELECT sha224('abc'), sha256(''), sha384('abc'), encode(sha512('abc'), 'hex');
SELECT '\xc3a9'::bytea LIKE '__', '\x00ff'::bytea NOT LIKE '\x25ff', 'a%'::bytea LIKE 'a!%' ESCAPE '!';
SELECT string_agg(convert_to(note, 'UTF8'), '\x00' ORDER BY id) FROM orders WHERE id <= 4;

-- Encodings
SELECT id, encode(b, 'hex'), encode(b, 'base64'), encode(b, 'escape'), convert_from(decode(encode(b, 'base64'), 'base64'), 'utf-8'), decode(encode(b, 'escape'), 'escape') FROM orders, convert_to(note, 'UTF8') b WHERE id <= 8;
SELECT n, encode(convert_to(repeat('x', n), 'UTF8'), 'base64') FROM unnest(ARRAY[55, 56, 57, 58, 114, 120]) n;
SELECT decode('DE ad', 'HEX'), decode(E'YW\nJj', 'base64'), decode('', 'hex');
SELECT decode('abc', 'hex');
SELECT decode('YQ', 'base64');
SELECT decode('\9', 'escape');
SELECT encode('a', 'rot13');
SELECT convert_to('é€', 'WIN1252'), convert_from('\xe9', 'LATIN1'), convert('\xe9', 'LATIN1', 'UTF8'), length('\xc3a9', 'UTF8');
SELECT convert_to('東', 'LATIN1');
SELECT convert_from('\xff', 'UTF8');

-- uuid
SELECT u, u::text, u < 'b0000000-0000-0000-0000-000000000000', uuid_extract_version(u), uuid_extract_timestamp(u) FROM unnest('{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,C232AB00-9414-11EC-B3C8-9F6BDECED846,00000000-0000-0000-0000-000000000000,NULL}'::uuid[]) u ORDER BY u;
SELECT id, md5(id::text)::uuid FROM orders WHERE id <= 3;
SELECT count(DISTINCT gen_random_uuid()), min(uuid_extract_version(gen_random_uuid())) FROM products;
