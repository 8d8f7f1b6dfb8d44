-- Writes builtin/ from a new PostgreSQL 17 server. Run from the repository's root by `make generate`.
-- relations.tsv gives the shape of each system relation. The other files hold the built-in rows of one.
-- They are facts alone: PostgreSQL's comments, and the SQL of its views and functions, are left out.
\pset format unaligned
\pset fieldsep '\t'
\pset tuples_only on
\cd proxy/pgcatalog/builtin

-- Spells a COPY of a relation's built-in rows, with OIDs in place of functions' names.
CREATE FUNCTION pg_temp.copy(relation text, condition text DEFAULT 'true', replaced jsonb DEFAULT '{}') RETURNS text LANGUAGE sql AS $$
  SELECT format('COPY (SELECT %s FROM %s t WHERE %s AND %s ORDER BY 1, 2, t::text) TO STDOUT (HEADER)',
    string_agg(format('%s AS %I', coalesce(replaced ->> attname, quote_ident(attname) || CASE atttypid WHEN 24 THEN '::oid' ELSE '' END), attname), ', ' ORDER BY attnum),
    relation, condition, CASE WHEN bool_or(attname = 'oid') THEN 'oid < 16384' ELSE 'true' END)
  FROM pg_attribute
  WHERE attrelid = relation::regclass AND attnum > 0 AND atttypid <> 'aclitem[]'::regtype AND replaced -> attname IS DISTINCT FROM 'null'
$$;

SELECT pg_temp.copy('pg_aggregate') \o pg_aggregate.tsv \gexec
SELECT pg_temp.copy('pg_am') \o pg_am.tsv \gexec
SELECT pg_temp.copy('pg_amop') \o pg_amop.tsv \gexec
SELECT pg_temp.copy('pg_amproc') \o pg_amproc.tsv \gexec
SELECT pg_temp.copy('pg_auth_members') \o pg_auth_members.tsv \gexec
SELECT pg_temp.copy('pg_cast') \o pg_cast.tsv \gexec
-- The other collations are those of the machine.
SELECT pg_temp.copy('pg_collation', 'oid < 10000', '{"collversion": null}') \o pg_collation.tsv \gexec
SELECT pg_temp.copy('pg_conversion') \o pg_conversion.tsv \gexec
SELECT pg_temp.copy('pg_extension') \o pg_extension.tsv \gexec
SELECT pg_temp.copy('pg_language') \o pg_language.tsv \gexec
SELECT pg_temp.copy('pg_namespace', $$nspname <> 'pg_toast'$$) \o pg_namespace.tsv \gexec
SELECT pg_temp.copy('pg_opclass') \o pg_opclass.tsv \gexec
SELECT pg_temp.copy('pg_operator') \o pg_operator.tsv \gexec
SELECT pg_temp.copy('pg_opfamily') \o pg_opfamily.tsv \gexec
SELECT pg_temp.copy('pg_proc', replaced => $${
  "prosrc": "CASE WHEN prolang = 14 THEN '' ELSE prosrc END", "prosqlbody": null, "proargdefaults": "pg_get_expr(proargdefaults, 0)"
}$$) \o pg_proc.tsv \gexec
SELECT pg_temp.copy('pg_range') \o pg_range.tsv \gexec
SELECT pg_temp.copy('pg_tablespace') \o pg_tablespace.tsv \gexec
SELECT pg_temp.copy('pg_timezone_abbrevs') \o pg_timezone_abbrevs.tsv \gexec
SELECT pg_temp.copy('pg_ts_config') \o pg_ts_config.tsv \gexec
SELECT pg_temp.copy('pg_ts_config_map') \o pg_ts_config_map.tsv \gexec
SELECT pg_temp.copy('pg_ts_dict') \o pg_ts_dict.tsv \gexec
SELECT pg_temp.copy('pg_ts_parser') \o pg_ts_parser.tsv \gexec
SELECT pg_temp.copy('pg_ts_template') \o pg_ts_template.tsv \gexec
-- Row types follow from relations.tsv.
SELECT pg_temp.copy('pg_type', 'typrelid = 0 AND typelem NOT IN (SELECT reltype FROM pg_class WHERE reltype > 0)', '{"typdefaultbin": null}') \o pg_type.tsv \gexec
SELECT pg_temp.copy('pg_wait_events', replaced => '{"description": null}') \o pg_wait_events.tsv \gexec
SELECT pg_temp.copy('information_schema.sql_features', replaced => '{"comments": null}') \o sql_features.tsv \gexec
SELECT pg_temp.copy('information_schema.sql_implementation_info', replaced => '{"comments": null}') \o sql_implementation_info.tsv \gexec
SELECT pg_temp.copy('information_schema.sql_parts', replaced => '{"comments": null}') \o sql_parts.tsv \gexec
SELECT pg_temp.copy('information_schema.sql_sizing', replaced => '{"comments": null}') \o sql_sizing.tsv \gexec

\o pg_get_keywords.tsv
COPY (SELECT * FROM pg_get_keywords() ORDER BY 1) TO STDOUT (HEADER);

\o ts_token_type.tsv
COPY (SELECT * FROM ts_token_type('default') ORDER BY 1) TO STDOUT (HEADER);

\o roles.tsv
COPY (SELECT oid, rolname FROM pg_roles WHERE rolname ~ '^pg_' ORDER BY 1) TO STDOUT (HEADER);

\o settings.tsv
COPY (SELECT name, unit, category, vartype, min_val, max_val, enumvals FROM pg_settings WHERE context IN ('user', 'superuser', 'internal') ORDER BY 1) TO STDOUT (HEADER);

\o encodings.tsv
COPY (SELECT n AS oid, name, pg_encoding_max_length(n) AS max_length FROM generate_series(0, 63) n, pg_encoding_to_char(n) name WHERE name <> '') TO STDOUT (HEADER);

\o index_properties.tsv
COPY (
  SELECT oid, string_agg(property, ' ' ORDER BY property) FILTER (WHERE pg_indexam_has_property(oid, property)) AS properties
  FROM pg_am, unnest('{can_order,can_unique,can_multi_col,can_exclude,can_include}'::text[]) property WHERE amtype = 'i' GROUP BY 1 ORDER BY 1
) TO STDOUT (HEADER);

\o primary_keys.tsv
COPY (
  SELECT conrelid::regclass::text AS relname, attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
  WHERE contype = 'p' AND connamespace = 11 ORDER BY 1, attnum
) TO STDOUT (HEADER);

SET allow_system_table_mods = on;
CREATE EXTENSION pg_stat_statements SCHEMA pg_catalog;

\o relations.tsv
SELECT nspname, relname, CASE WHEN c.oid < 16384 THEN concat_ws(' ', c.oid, r.oid, r.typarray) ELSE '0' END, relkind,
  string_agg(attname || ':' || coalesce(nullif(t.typbasetype, 0), t.oid), ' ' ORDER BY attnum)
    -- psql 15 and 16 ask for these columns, which PostgreSQL 17 has renamed.
    || CASE relname WHEN 'pg_database' THEN ' daticulocale:25' WHEN 'pg_collation' THEN ' colliculocale:25' ELSE '' END
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_type r ON r.oid = reltype
  JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid
WHERE nspname IN ('pg_catalog', 'information_schema')
GROUP BY 1, 2, 3, 4 ORDER BY 1, 2;

\o
\cd ../../..
