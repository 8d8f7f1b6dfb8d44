-- Writes builtin/ from a PostgreSQL 17 server. Run from the repository's root by `make generate`.
-- relations.tsv gives the shape of each system relation. The other files hold the fixed rows of one.
\pset format unaligned
\pset fieldsep '\t'
\pset tuples_only on

SET allow_system_table_mods = on;
CREATE EXTENSION pg_stat_statements SCHEMA pg_catalog;

\o proxy/pgcatalog/builtin/relations.tsv
SELECT nspname, relname, CASE WHEN c.oid < 10000 THEN c.oid ELSE 0 END, relkind,
  string_agg(attname || ':' || coalesce(nullif(t.typbasetype, 0), t.oid), ' ' ORDER BY attnum)
    -- psql 15 and 16 ask for these columns, which PostgreSQL 17 has renamed.
    || CASE relname WHEN 'pg_database' THEN ' daticulocale:25' WHEN 'pg_collation' THEN ' colliculocale:25' ELSE '' END
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 JOIN pg_type t ON t.oid = atttypid
-- Left out: what holds secrets, and what would be untrue if it were empty.
WHERE nspname = 'pg_catalog' AND (
    relkind = 'r' AND relname !~ '^pg_(authid|statistic|statistic_ext_data|amop|amproc|operator|ts_.*)$'
    OR relname = ANY ('{pg_roles,pg_user,pg_group,pg_settings,pg_tables,pg_views,pg_matviews,pg_indexes,pg_sequences,pg_policies,
      pg_rules,pg_stats,pg_locks,pg_available_extensions,pg_available_extension_versions,pg_prepared_xacts,pg_seclabels,
      pg_publication_tables,pg_user_mappings,pg_replication_slots,pg_stat_replication,pg_stat_activity,pg_stat_all_tables,
      pg_stat_user_tables,pg_timezone_names,pg_stat_statements,pg_stat_statements_info}'))
  OR nspname = 'information_schema' AND relname = ANY ('{information_schema_catalog_name,schemata,tables,columns,views,
      table_constraints,key_column_usage,constraint_column_usage,referential_constraints,check_constraints,table_privileges,
      role_table_grants,column_privileges,enabled_roles,applicable_roles,character_sets,sequences,triggers,foreign_tables,
      routines,parameters,domains,user_defined_types,attributes}')
GROUP BY 1, 2, 3, 4 ORDER BY 1, 2;

\o proxy/pgcatalog/builtin/primary_keys.tsv
COPY (
  SELECT conrelid::regclass::text AS relname, attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
  WHERE contype = 'p' AND connamespace = 11 ORDER BY 1, attnum
) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_type.tsv
COPY (
  SELECT t.oid, t.typname, t.typlen, t.typbyval, t.typtype, t.typcategory, t.typispreferred, t.typdelim, t.typsubscript::oid, t.typelem,
    t.typarray, t.typinput::oid, t.typoutput::oid, t.typreceive::oid, t.typsend::oid, t.typmodin::oid, t.typmodout::oid, t.typalign,
    t.typstorage, t.typcollation
  FROM pg_type t LEFT JOIN pg_type e ON e.oid = t.typelem
  WHERE t.typnamespace = 11 AND t.typtype <> 'c' AND e.typtype IS DISTINCT FROM 'c' ORDER BY 1
) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_proc.tsv
COPY (
  SELECT oid, proname, prokind, proisstrict, proretset, provolatile, provariadic, pronargs, prorettype, proargtypes
  FROM pg_proc WHERE pronamespace = 11 AND oid < 10000 ORDER BY 1
) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_aggregate.tsv
COPY (SELECT aggfnoid::oid, aggkind, aggnumdirectargs FROM pg_aggregate ORDER BY 1) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_cast.tsv
COPY (SELECT * FROM pg_cast ORDER BY 1) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_range.tsv
COPY (SELECT rngtypid, rngsubtype, rngmultitypid FROM pg_range ORDER BY 1) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_opclass.tsv
COPY (SELECT oid, opcmethod, opcname, opcintype, opcdefault FROM pg_opclass WHERE opcmethod = 403 AND opcdefault ORDER BY 1) TO STDOUT (HEADER);

\o proxy/pgcatalog/builtin/pg_get_keywords.tsv
COPY (SELECT word, catcode, barelabel, catdesc, baredesc FROM pg_get_keywords() ORDER BY 1) TO STDOUT (HEADER);
