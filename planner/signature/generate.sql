-- Writes the signature tables from a PostgreSQL 17 server. Run from the repository's root by `make generate`.
\pset format unaligned
\pset fieldsep '\t'
\pset tuples_only on

\o internal/pgtypes/types.tsv
SELECT t.oid, t.typname, format_type(t.oid, NULL), t.typlen, t.typtype, t.typcategory, t.typispreferred, t.typelem, t.typarray
FROM pg_type t LEFT JOIN pg_type e ON e.oid = t.typelem
WHERE t.typnamespace = 'pg_catalog'::regnamespace AND t.typtype <> 'c' AND e.typtype IS DISTINCT FROM 'c'
ORDER BY 1;

\o planner/signature/casts.tsv
SELECT castsource, casttarget, castcontext FROM pg_cast ORDER BY 1, 2;

\o planner/signature/operators.tsv
SELECT oprname, concat_ws(' ', nullif(oprleft, 0), oprright), oprresult, p.proisstrict, p.provolatile, p.proname
FROM pg_operator JOIN pg_proc p ON p.oid = oprcode ORDER BY 1, 2;

\o planner/signature/functions.tsv
SELECT proname, proargtypes, prorettype, proisstrict, provolatile, coalesce(nullif(aggkind, 'n'), prokind), proretset, provariadic,
  (SELECT string_agg(coalesce(n, ''), ' ' ORDER BY i) FROM unnest(proargnames, proargmodes) WITH ORDINALITY a(n, m, i)
   WHERE m IS NULL OR m IN ('i', 'b', 'v')),
  (SELECT string_agg(n || ':' || t, ' ' ORDER BY i) FROM unnest(proargnames, proargmodes, proallargtypes) WITH ORDINALITY a(n, m, t, i)
   WHERE m IN ('o', 'b', 't')),
  pg_get_expr(proargdefaults, 0)
FROM pg_proc p LEFT JOIN pg_aggregate ON aggfnoid = p.oid
WHERE pronamespace = 'pg_catalog'::regnamespace
  AND NOT (proargtypes::oid[] || prorettype) && '{internal,trigger}'::regtype[]::oid[]
ORDER BY 1, proargtypes::text;

-- The extension is made last and undone, so that no table lists what it adds.
BEGIN;
CREATE EXTENSION unaccent;
\o internal/functions/unaccent.tsv
SELECT to_hex(code), unaccent(chr(code)) FROM generate_series(128, 0x1ffff) code
WHERE CASE WHEN code NOT BETWEEN 0xd800 AND 0xdfff THEN unaccent(chr(code)) <> chr(code) END ORDER BY code;
ROLLBACK;
