-- One statement a line, run in order on one connection. The answers must be PostgreSQL's.
SELECT 'orders'::regclass, 'sales.regions'::regclass::text, '"Odd Name"'::regclass, 'pg_class'::regclass::oid, ' PUBLIC . Orders '::regclass, 0::regclass, 7::regclass
SELECT 'nothing'::regclass WHERE false
SELECT 'nowhere.orders'::regclass
SELECT 'a b'::regclass
SELECT to_regclass('nothing'), to_regclass('orders'), to_regtype('nothing'), to_regtype('varchar(3)[]'), to_regnamespace('sales'), to_regrole('reader'), to_regproc('now')
SELECT 'int'::regtype, 'double precision'::regtype::oid, 'pg_catalog.timestamptz'::regtype, '"char"'::regtype, 'char'::regtype, pg_typeof(1.5)::text, 'array_in'::regproc::oid
SELECT 'nothing'::regtype
SELECT 'abs'::regproc
SELECT '{orders,sales.regions}'::regclass[], '{orders,NULL}'::regclass[]::text, ARRAY['int4', 'text']::regtype[], array_to_string('{kinds}'::regclass[], ',')
SELECT format('%s!', oid::regclass), concat(oid::regclass), oid::regclass || '?', to_json(oid::regclass), ROW(1, oid::regclass)::text, relnamespace::regnamespace, relowner::regrole FROM pg_class WHERE relname IN ('orders', 'regions')
SELECT (schemaname || '.' || quote_ident(tablename))::regclass FROM pg_tables WHERE schemaname IN ('public', 'sales')
SELECT oid::regclass::text, count(*) FROM pg_class WHERE relname = 'orders' GROUP BY 1
SELECT oid, typname, typlen, typtype, typcategory, typelem, typarray, typinput, typreceive, typnotnull, typbasetype, typtypmod, typdelim, typdefault FROM pg_type WHERE oid IN (16, 19, 23, 1007, 1700, 2950)
SELECT format_type(t, m) FROM (VALUES (1700, 655366), (1700, -1), (1043, 7), (1042, -1), (1042, NULL), (1015, 7), (1184, 3), (1186, 458751), (1186, 2147418114), (0, -1), (1, -1), (NULL, 1), (22, -1), (18, -1)) v(t, m)
SELECT relname, relkind, relnatts, relhasindex, relhastriggers, relpersistence, relam, relreplident, relacl, reloptions, relispartition FROM pg_class WHERE relnamespace = 'public'::regnamespace
SELECT reltuples FROM pg_class WHERE relname = 'orders'
SELECT attrelid::regclass, attname, atttypid, attlen, attnum, atttypmod, attndims, attbyval, attalign, attstorage, attnotnull, atthasdef, attidentity, attgenerated, attisdropped, attcollation, attstattarget FROM pg_attribute WHERE attrelid IN ('orders'::regclass, 'kinds'::regclass, 'big_orders'::regclass) AND attnum > 0
SELECT * FROM information_schema.columns WHERE table_name = 'nothing'
SELECT table_schema, table_name, column_name, ordinal_position, column_default, is_nullable, data_type, character_maximum_length, character_octet_length, numeric_precision, numeric_precision_radix, numeric_scale, datetime_precision, udt_schema, udt_name, is_identity, is_generated FROM information_schema.columns WHERE table_schema IN ('public', 'sales')
SELECT table_catalog, table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN ('public', 'sales')
SELECT * FROM information_schema.key_column_usage WHERE table_schema IN ('public', 'sales')
SELECT table_name, privilege_type, grantor FROM information_schema.table_privileges WHERE grantee = current_user AND table_schema = 'public'
SELECT conname, contype, conrelid::regclass, confrelid::regclass, conindid::regclass, conkey, confkey, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace <> 11 AND conrelid <> 0
SELECT indkey, indkey[0], indclass, indcollation, array_lower(indkey, 1), array_upper(indkey, 1), array_dims(indkey), ARRAY(SELECT generate_subscripts(indkey, 1) ORDER BY 1), 2 = ANY (indkey), pg_get_indexdef(indexrelid), pg_get_indexdef(indexrelid, 2, true) FROM pg_index WHERE indrelid = 'sales.regions'::regclass
SELECT * FROM pg_indexes WHERE schemaname IN ('public', 'sales')
SELECT * FROM pg_tables WHERE schemaname IN ('public', 'sales')
SELECT obj_description('orders'::regclass), obj_description('orders'::regclass, 'pg_class'), obj_description('orders'::regclass, 'pg_type'), col_description('orders'::regclass, 3), col_description('orders'::regclass, 9)
SELECT has_table_privilege('orders', 'select'), has_table_privilege('orders', 'INSERT'), has_table_privilege(current_user, 'sales.regions', 'update, select'), has_table_privilege(7::oid, 'select'), has_table_privilege('orders', 'select with grant option')
SELECT has_column_privilege('orders', 'id', 'select'), has_column_privilege('orders', 9::int2, 'select'), has_any_column_privilege('orders', 'update'), has_schema_privilege('sales', 'usage'), has_schema_privilege('public', 'create'), has_database_privilege(current_database(), 'connect'), pg_has_role('reader', 'member'), pg_has_role('splitql', 'usage')
SELECT has_table_privilege('orders', 'fly')
SELECT has_table_privilege('nobody', 'orders', 'select')
SELECT has_table_privilege('nothing', 'select')
SELECT count(*), count(*) FILTER (WHERE catcode = 'R') FROM pg_get_keywords()
SELECT 1::information_schema.cardinal_number, 'a'::information_schema.sql_identifier, pg_encoding_to_char(6), pg_is_in_recovery(), pg_get_userbyid(7), pg_sleep(0.001), pg_postmaster_start_time() < clock_timestamp()
SELECT utc_offset, is_dst FROM pg_timezone_names WHERE name = 'Asia/Kathmandu'
SELECT name, setting, unit FROM pg_settings WHERE name IN ('work_mem', 'max_index_keys', 'TimeZone')

-- Joins with what is empty, or is once it has been sifted.
SELECT count(*), max(relname) FROM pg_class JOIN pg_inherits ON inhrelid = oid
SELECT inhrelid, count(*) FROM pg_inherits GROUP BY ROLLUP (1)
SELECT relname, inhparent, (SELECT 1 FROM pg_enum), EXISTS (TABLE pg_policy), oid NOT IN (SELECT inhrelid FROM pg_inherits), ARRAY(SELECT oid FROM pg_enum) FROM pg_class LEFT JOIN pg_inherits ON inhrelid = oid WHERE relname LIKE 'ord_rs'
SELECT c.relname, i.inhrelid FROM pg_inherits i FULL JOIN (SELECT * FROM pg_class WHERE relname = 'kinds') c ON inhrelid = c.oid
SELECT c.relname, i.inhrelid, i IS NULL FROM (SELECT * FROM pg_class WHERE relname = 'kinds') c FULL JOIN pg_inherits i ON inhrelid = c.oid
SELECT relname, attname FROM pg_class c LEFT JOIN pg_attribute a ON attrelid = c.oid AND attname = 'total' WHERE relnamespace = 2200
SELECT relname FROM pg_class c WHERE relnamespace = 2200 AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indnatts = 1)
SELECT enumlabel FROM pg_enum UNION SELECT relname FROM pg_class WHERE relname = 'orders'
SELECT n.nspname, count(*) FROM orders o, pg_namespace n WHERE o.id <= 11 AND n.oid = 11 GROUP BY 1

-- The search path and other settings.
SELECT current_schema, current_schema(), current_schemas(true), current_schemas(false), pg_table_is_visible('sales.regions'::regclass)
SELECT set_config('search_path', 'nowhere, sales, public', false), current_setting('search_path')
SELECT current_schema, current_schemas(true), 'sales.regions'::regclass, pg_table_is_visible('regions'::regclass), (SELECT count(*) FROM regions)
SELECT pg_catalog.set_config('search_path', '', false)
SELECT current_schema, current_schemas(false), 'public.orders'::regclass, (SELECT count(*) FROM public.big_orders)
SELECT set_config('search_path', NULL, false)
SELECT set_config('app.a', 'never', false) WHERE false
SELECT current_setting('app.a', true)
SELECT current_setting('app.a')
SELECT set_config('bytea_output', 'escape', false) FROM pg_show_all_settings() WHERE name = 'bytea_output'
SHOW bytea_output
SELECT set_config('timezone', 'Nowhere/Land', false)
SELECT set_config('app.a', 'local', true)
SELECT current_setting('app.a')
BEGIN
SELECT set_config('app.a', 'undone', false)
SELECT current_setting('app.a')
ROLLBACK
SELECT current_setting('app.a')
