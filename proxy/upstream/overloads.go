package upstream

import (
	"context"
	"time"

	"splitql-proxy/planner/signature"
)

// overloadsMarkSQL costs little, and changes when a routine is made or search_path is set. It is ” if the database has added none.
const overloadsMarkSQL = `coalesce(nullif(greatest((SELECT max(oid) FROM pg_catalog.pg_proc), (SELECT max(oid) FROM pg_catalog.pg_operator), 16383::pg_catalog.oid),
	16383::pg_catalog.oid)::pg_catalog.text || pg_catalog.current_schemas(true)::pg_catalog.text, '')`

// overloadsLifetime bounds how long one that was dropped, which need not change the mark, is still taken to exist.
const overloadsLifetime = time.Second

// knownOverloads is the list as it was last read, and the mark then and now.
type knownOverloads struct {
	list         signature.Overloads
	at           time.Time
	mark, latest string
}

func (s *Session) refreshOverloads(ctx context.Context) error {
	known := &s.known.overloads
	if known.latest == known.mark && (known.list == "" || time.Since(known.at) < overloadsLifetime) {
		return nil
	}
	rows, err := s.Lookup(ctx, overloadsSQL)
	if err == nil {
		known.list, known.at, known.mark = signature.Overloads(*rows[0][0]), time.Now(), known.latest
	}
	return err
}

// overloadsSQL selects signature.Overloads: what search_path shows of the functions and operators that were added to the
// database under a built-in name. One that takes an extension's type is left out, since no value here has that.
const overloadsSQL = `SELECT coalesce(pg_catalog.json_agg(pg_catalog.json_build_object('name', name, 'signature', signature, 'args', args,
		'argnames', names, 'defaults', defaults, 'variadic', element::pg_catalog.int8) ORDER BY signature)::pg_catalog.text, '')
	FROM (SELECT proname, oid::pg_catalog.regprocedure::pg_catalog.text, proargtypes::pg_catalog.oid[], proargnames, pronargdefaults, provariadic
			FROM pg_catalog.pg_proc p WHERE oid >= 16384 AND prokind <> 'p'
			AND CASE WHEN EXISTS (SELECT FROM pg_catalog.pg_proc WHERE proname = p.proname AND oid < 16384) THEN pg_catalog.pg_function_is_visible(oid) END
		UNION ALL SELECT oprname, oid::pg_catalog.regoperator::pg_catalog.text, pg_catalog.array_remove(ARRAY[oprleft, oprright], 0::pg_catalog.oid), NULL, 0, 0
			FROM pg_catalog.pg_operator WHERE oid >= 16384 AND pg_catalog.pg_operator_is_visible(oid)) r (name, signature, types, names, defaults, element),
	LATERAL (SELECT pg_catalog.json_agg(pg_catalog.json_build_object('oid', oid::pg_catalog.int8, 'as', builtin::pg_catalog.int8, 'kind', typtype) ORDER BY place) AS args,
			pg_catalog.bool_or(builtin >= 16384) AS is_foreign
		FROM pg_catalog.unnest(types) WITH ORDINALITY a (type, place) JOIN pg_catalog.pg_type ON oid = type,
		LATERAL (SELECT CASE typtype WHEN 'd' THEN typbasetype WHEN 'e' THEN 25 WHEN 'c' THEN 2249 ELSE oid END AS builtin) b) a
	WHERE is_foreign IS NOT TRUE`

// Overloads returns the upstream's own versions of built-in routines, as of the last Refresh.
func (s *Session) Overloads() signature.Overloads { return s.known.overloads.list }
