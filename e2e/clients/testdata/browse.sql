-- What pgAdmin, DBeaver, DataGrip and schema generators need to connect and browse. One statement a line, as in catalog.sql.

-- The session and the server.
SELECT ssl, version, bits, gss_authenticated, encrypted FROM pg_stat_ssl JOIN pg_stat_gssapi USING (pid) WHERE pid = pg_backend_pid()
SELECT inet_client_addr(), inet_server_addr(), inet_client_port() = client_port, inet_server_port() > 0, pg_blocking_pids(pid), wait_event FROM pg_stat_activity WHERE pid = pg_backend_pid()
SELECT numbackends > 0, xact_commit > 0, xact_rollback >= 0, tup_deleted >= 0, deadlocks, checksum_failures FROM pg_stat_database WHERE datname = current_database()
SELECT pg_stat_get_db_numbackends(oid) > 0, pg_stat_get_db_deadlocks(oid), pg_stat_get_db_checksum_last_failure(oid), pg_encoding_to_char(encoding), has_database_privilege(oid, 'create') FROM pg_database WHERE datname = current_database()
SELECT confl_lock, archived_count, last_archived_wal FROM pg_stat_database_conflicts, pg_stat_archiver WHERE datname = current_database()
SELECT count(*) FROM pg_stat_bgwriter, pg_stat_checkpointer, pg_stat_wal, pg_stat_recovery_prefetch
SELECT (SELECT count(*) FROM pg_replication_slots), (SELECT count(*) FROM pg_stat_replication), (SELECT count(*) FROM pg_prepared_xacts), (SELECT count(*) FROM pg_stat_progress_vacuum), (SELECT count(*) FROM pg_listening_channels())
SELECT pg_is_wal_replay_paused()
SELECT pg_is_in_recovery(), pg_export_snapshot() ~ '^[0-9A-F-]+$', (SELECT count(*) FROM pg_stat_wal_receiver), 5::bit(8)
SELECT CASE WHEN pg_is_in_recovery() THEN pg_is_wal_replay_paused() END, pg_conf_load_time() < clock_timestamp(), pg_trigger_depth(), pg_last_xact_replay_timestamp()
SELECT name, setting, unit, category, vartype, min_val, max_val, enumvals, context, reset_val FROM pg_show_all_settings() WHERE name IN ('bytea_output', 'lock_timeout', 'work_mem', 'max_index_keys', 'enable_sort')
SELECT abbrev, utc_offset, is_dst FROM pg_timezone_abbrevs() WHERE abbrev ~ '^(CES?T|P[DS]T)$'
SELECT * FROM (SELECT name, default_version, installed_version FROM pg_available_extensions) e JOIN (SELECT name, version, relocatable FROM pg_available_extension_versions()) v USING (name) WHERE version = installed_version
SELECT spcname, pg_tablespace_location(oid), spcoptions FROM pg_tablespace
SELECT count(*) FROM pg_tablespace_databases(1663) d JOIN pg_database ON oid = d WHERE datname = current_database()
WITH RECURSIVE held AS (SELECT oid FROM pg_roles WHERE rolname = 'pg_monitor' UNION SELECT roleid FROM pg_auth_members JOIN held ON member = held.oid) SELECT oid::regrole, pg_has_role(oid, 'member') FROM held
SELECT groname, grolist FROM pg_group WHERE groname ~ '^pg_'

-- Transaction ids, by which a tool finds what has changed.
BEGIN
SELECT txid_current_if_assigned(), pg_current_xact_id_if_assigned()
SELECT txid_current() = txid_current(), pg_current_xact_id()::text = txid_current()::text, age(pg_current_xact_id()::xid), age('2'::xid), age(NULL::xid)
SELECT nspname, age(xmin) >= 0, xmin::varchar::bigint > 0, xmin = xmin, cmax::text ~ '^\d+$', tableoid::regclass FROM pg_namespace WHERE nspname = 'sales'
COMMIT
SELECT c.relname, c.tableoid, i.tableoid, i.xmin IS NULL FROM pg_class c LEFT JOIN pg_index i ON indrelid = c.oid WHERE relname IN ('orders', 'kinds')
SELECT tableoid::regclass, xmax, count(*) FROM orders GROUP BY 1, 2
SELECT xmin FROM pg_class, pg_type
SELECT xmin FROM pg_class JOIN pg_type ON reltype = pg_type.oid
SELECT xmin FROM big_orders
SELECT sum(n) FROM (SELECT count(*) FROM orders WHERE ctid BETWEEN '(0,0)'::tid AND '(2,0)'::tid UNION ALL SELECT count(*) FROM orders o WHERE o.ctid BETWEEN '(2,0)'::tid AND '(4294967295,0)'::tid) parts(n)
SELECT (SELECT count(*) FROM orders WHERE ctid >= '(0,0)' AND ctid < '(3,0)') + (SELECT count(*) FROM orders WHERE ctid >= '(3,0)')

-- A session's own statements and cursors.
PREPARE one(int, text) AS SELECT $1 + 1.5, $2
SELECT name, statement, parameter_types, result_types, from_sql FROM pg_prepared_statements
BEGIN
DECLARE rows SCROLL CURSOR FOR TABLE orders
SELECT name, statement, is_holdable, is_binary, is_scrollable FROM pg_cursors WHERE name = 'rows'
LOCK TABLE orders, sales.regions IN ACCESS SHARE MODE
LOCK TABLE nothing IN ACCESS SHARE MODE
ROLLBACK
LOCK TABLE orders IN ACCESS SHARE MODE

-- Names of objects.
SELECT oid::regproc, oid::regprocedure, oid::regprocedure::text::regprocedure::oid, oid::regprocedure::regproc FROM pg_proc WHERE oid < 10000
SELECT oid::regoper, oid::regoperator, oid::regoperator::text::regoperator::oid, oprcode::varchar, oprcom::regoper::varchar FROM pg_operator
SELECT 'round(numeric(4, 2), int)'::regprocedure, 'pg_catalog.now()'::regprocedure, '||/'::regoper, '-(none, int4)'::regoperator, '"C"'::regcollation, 811::regcollation, 'information_schema._pg_expandarray'::regproc, 0::regprocedure
SELECT to_regprocedure('abs(text)'), to_regoper('+'), to_regoperator('+(int,int)'), to_regcollation('nothing'), to_regtypemod('varchar(3)'), to_regtypemod('nothing'), to_regproc('abs')
SELECT 'abs(text)'::regprocedure
SELECT 'abs'::regprocedure
SELECT '+'::regoper
SELECT 'nothing'::regcollation
SELECT n, pg_encoding_to_char(n), pg_encoding_max_length(n), pg_char_to_encoding(pg_encoding_to_char(n)) FROM generate_series(-1, 44) n
SELECT conname, pg_encoding_to_char(conforencoding), pg_encoding_to_char(contoencoding), conproc, pg_conversion_is_visible(oid) FROM pg_conversion
SELECT n[0], n[1], n[2]::int, n[3], n[63], n[64], n[-1] FROM (VALUES ('_é'::name), (''), (NULL)) v(n)

-- Types, those of tables' rows among them.
SELECT typname, typtype, typcategory, typlen, typrelid::regclass, typarray::regtype, typelem::regtype::text, typinput, typoutput, typanalyze, typsubscript, typalign, typstorage, format_type(oid, NULL), pg_type_is_visible(oid) FROM pg_type WHERE typnamespace::regnamespace::text IN ('public', 'sales')
SELECT typname, typbasetype::regtype, typtypmod, format_type(oid, NULL), pg_type_is_visible(oid) FROM pg_type WHERE typnamespace = 'information_schema'::regnamespace AND typtype = 'd'
SELECT relname, reltype::regtype FROM pg_class WHERE relname IN ('pg_class', 'pg_roles', 'orders', 'orders_pkey', 'regions', 'big_orders')
SELECT 'orders'::regtype, 'sales.regions[]'::regtype::text, '"Odd Name"'::regtype, to_regtype('orders_pkey'), 'pg_class'::regtype::oid, format_type(1560, 8)
SELECT attname, attnum, atttypid::regtype, attlen, attnotnull FROM pg_attribute WHERE attrelid IN ('customers'::regclass, 'big_orders'::regclass)

-- Functions, operators and access methods.
SELECT oid, pg_get_function_arguments(oid), pg_get_function_identity_arguments(oid), pg_get_function_result(oid), pg_get_expr(proargdefaults, 0), pg_get_function_arg_default(oid, 3), pg_function_is_visible(oid) FROM pg_proc WHERE oid < 10000
SELECT pg_get_functiondef(oid) FROM pg_proc WHERE oid < 10000 AND prokind <> 'a' AND prolang <> 14
SELECT pg_get_functiondef('count()'::regprocedure)
SELECT lanname, lanpltrusted, lanplcallfoid::regproc, lanvalidator::regproc FROM pg_language
SELECT proname, array_to_string(proargtypes::int[], ','), proallargtypes::int[], proargmodes, aggtransfn::text, aggsortop::regoper::varchar, agginitval FROM pg_aggregate JOIN pg_proc p ON p.oid = aggfnoid
SELECT opfname, amopopr::regoperator::varchar, amopstrategy, amname FROM pg_amop JOIN pg_opfamily f ON f.oid = amopfamily JOIN pg_am a ON a.oid = opfmethod WHERE opfname = 'text_ops'
SELECT amname, amhandler::oid, property, pg_indexam_has_property(oid, property) FROM pg_am, unnest('{can_order,CAN_INCLUDE,can_unique,can_fly}'::text[]) property
SELECT cfgname, prsname, alias, dictname FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = cfgparser JOIN pg_ts_config_map ON mapcfg = c.oid JOIN pg_ts_dict d ON d.oid = mapdict JOIN ts_token_type(cfgparser) ON tokid = maptokentype WHERE cfgname = 'english'

-- Indexes, grants and options.
SELECT k, attname, opcname, ordered, indoption[k - 1], pg_index_column_has_property(indexrelid, k::int, 'desc'), pg_index_has_property(indexrelid, 'backward_scan'), information_schema._pg_index_position(indexrelid, n) FROM pg_index CROSS JOIN unnest(indkey) WITH ORDINALITY u(n, k) JOIN pg_attribute ON attrelid = indrelid AND attnum = n JOIN pg_opclass o ON o.oid = indclass[k - 1] CROSS JOIN pg_indexam_has_property(opcmethod, 'can_order') ordered WHERE indrelid = 'sales.regions'::regclass
SELECT kind, acldefault(kind::"char", 'reader'::regrole) FROM unnest('{c,r,s,d,f,l,L,n,p,t,F,S,T}'::text[]) kind
SELECT relname, grantor::regrole, grantee::regrole, privilege_type, is_grantable FROM pg_class, aclexplode(relacl) WHERE relname IN ('orders', 'orders_pkey')
SELECT (a).grantee::regrole, (a).privilege_type FROM (SELECT aclexplode(coalesce(NULL, acldefault('d', 'reader'::regrole))) AS a) grants
SELECT privilege_type, is_grantable FROM (SELECT (aclexplode('{reader=r*w/splitql,=a/splitql}')).*) grants
SELECT count(*) FROM aclexplode(NULL)
SELECT aclexplode('{nobody=r/splitql}')
SELECT * FROM pg_options_to_table('{a=1,b,"c=x=y z"}')
SELECT relname, ARRAY(SELECT option_name FROM pg_options_to_table(reloptions)), (SELECT count(*) FROM pg_partition_tree(oid)), (SELECT count(*) FROM pg_partition_ancestors(oid)), row_security_active(oid), pg_get_replica_identity_index(oid) FROM pg_class WHERE relname IN ('orders', 'kinds')

-- What depends on what.
SELECT pg_describe_object(classid, objid, objsubid), pg_describe_object(refclassid, refobjid, refobjsubid), deptype FROM pg_depend WHERE refobjid IN (SELECT oid FROM pg_class WHERE relnamespace = 2200 UNION SELECT oid FROM pg_constraint WHERE connamespace = 2200) AND classid <> 'pg_trigger'::regclass AND (classid <> 'pg_class'::regclass OR refclassid <> classid)
SELECT o.* FROM pg_depend, pg_identify_object(classid, objid, objsubid) o WHERE refobjid = 'orders'::regclass AND classid <> 'pg_class'::regclass
SELECT pg_identify_object(class::regclass, id, part), pg_describe_object(class::regclass, id, part) FROM (VALUES ('pg_class', 1259, 2), ('pg_class', 7, 0), ('pg_namespace', 11, 0), ('pg_type', 1007, 0), ('pg_type', 25, 0), ('pg_proc', 750, 0), ('pg_proc', 2147, 0), ('pg_authid', 3373, 0)) v(class, id, part)
SELECT rulename, ev_class::regclass, ev_type, is_instead FROM pg_rewrite WHERE ev_class = 'big_orders'::regclass

-- Statistics.
SELECT relname, indexrelname, idx_scan >= 0, pg_stat_get_numscans(indexrelid) >= 0, idx_blks_hit >= 0 FROM pg_stat_user_indexes JOIN pg_statio_user_indexes USING (relid, indexrelid, schemaname, relname, indexrelname)
SELECT relname, s.idx_scan IS NULL, s.n_tup_del, last_vacuum, heap_blks_hit >= 0, x.n_tup_upd, pg_stat_get_dead_tuples(relid) FROM pg_stat_user_tables s JOIN pg_statio_user_tables USING (relid, relname) JOIN pg_stat_xact_user_tables x USING (relid, relname)
SELECT relname FROM pg_stat_sys_tables WHERE schemaname <> 'pg_toast'

-- information_schema.
SELECT object_name, collection_type_identifier, data_type, udt_name, numeric_precision, dtd_identifier FROM information_schema.element_types WHERE object_schema = 'public'
SELECT specific_name, routine_type, data_type, type_udt_name, routine_body, external_language, is_deterministic, is_null_call FROM information_schema.routines WHERE routine_name IN ('abs', 'max', 'lag', 'regexp_match', 'obj_description')
SELECT * FROM information_schema.parameters WHERE specific_name ~ '^(json_each|concat|regexp_match)_\d+$'
SELECT * FROM information_schema.domains
SELECT * FROM information_schema.collations JOIN information_schema.collation_character_set_applicability USING (collation_catalog, collation_schema, collation_name) WHERE collation_name IN ('C', 'default')
SELECT table_name, column_name, privilege_type FROM information_schema.role_column_grants WHERE table_schema = 'sales'
SELECT attname, information_schema._pg_numeric_precision(information_schema._pg_truetypid(a.*, t.*), information_schema._pg_truetypmod(a, t)) FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid WHERE attrelid = 'orders'::regclass AND attnum > 0
SELECT t, m, information_schema._pg_char_max_length(t, m), information_schema._pg_char_octet_length(t, m), information_schema._pg_numeric_precision_radix(t, m), information_schema._pg_numeric_scale(t, m), information_schema._pg_datetime_precision(t, m), information_schema._pg_interval_type(t, m) FROM (VALUES (1043, 14), (25, -1), (1700, 655366), (1700, -1), (21, -1), (701, -1), (1082, -1), (1114, 3), (1186, 458751), (1186, -1), (16, -1)) v(t, m)
SELECT attname, has_column_privilege(attrelid, attname, 'select'), has_column_privilege(attrelid, attnum, 'select'), pg_describe_object(1259, attrelid, attnum) FROM pg_attribute WHERE attrelid = 'orders'::regclass
SELECT has_function_privilege('nope()', 'execute')
SELECT has_type_privilege('nope', 'usage')
SELECT has_function_privilege('lower(text)', 'execute'), has_type_privilege('orders', 'usage'), has_language_privilege('sql', 'usage')
SELECT pg_get_serial_sequence('orders', 'nope')
SELECT to_regtype('_orders'), to_regtype('_pg_class'), to_regtype('__orders'), to_regtype('information_schema.sql_identifier'), 'information_schema.yes_or_no[]'::regtype, to_regtype('yes_or_no')
SELECT to_regclass('123'), to_regtype('23'), to_regproc('1242'), to_regclass('-'), to_regclass('orders')
SELECT 'simple'::regconfig::oid, 3748::regconfig, 3765::regdictionary, 7::regconfig, 0::regdictionary
SELECT cfgname, oid::regconfig::text FROM pg_ts_config
SELECT DISTINCT mapdict::regdictionary::text FROM pg_ts_config_map
SELECT pg_collation_is_visible(1), pg_collation_is_visible(950), pg_operator_is_visible(1), pg_operator_is_visible(551), pg_ts_config_is_visible(3748), pg_stat_get_function_calls(1)
SELECT max(age(relfrozenxid)) < 1e8, (SELECT max(age(datfrozenxid)) < 1e8 FROM pg_database) FROM pg_class WHERE relkind = 'r'
SELECT information_schema._pg_char_max_length(t, 5), information_schema._pg_char_octet_length(t, 5) FROM (VALUES (1560), (1562), (1042)) v(t)
