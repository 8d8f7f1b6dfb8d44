package proxy

import (
	"context"
	"strconv"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/proxy/upstream"
)

// bothSides adds the upstream's tables to the local ones, as the session's own transaction sees them.
type bothSides struct {
	local   catalog.Source
	session *session
}

func (s *session) withUpstreamTables(local catalog.Source) catalog.Source {
	if s.up == nil {
		return local
	}
	return bothSides{local, s}
}

func (b bothSides) Snapshot(ctx context.Context, schema, name string) (*catalog.Snapshot, error) {
	snapshot, err := b.local.Snapshot(ctx, schema, name)
	if snapshot != nil || err != nil {
		return snapshot, err
	}
	return b.session.upstreamTable(ctx, schema, name)
}

// described holds the upstream's tables for the length of one statement.
type described struct {
	at     time.Time
	tables map[catalog.Name]*catalog.Snapshot
}

// upstreamTable returns nil if the upstream has no such table. It does not ask where it can tell that.
func (s *session) upstreamTable(ctx context.Context, schema, name string) (*catalog.Snapshot, error) {
	switch schema {
	case "pg_catalog", "information_schema", "splitql":
		return nil, nil
	case upstream.TemporarySchema:
		if !s.up.IsTemporary(name) {
			return nil, nil
		}
	}
	if !s.described.at.Equal(s.started) {
		s.described = described{s.started, map[catalog.Name]*catalog.Snapshot{}}
	}
	key := catalog.Name{Schema: schema, Name: name}
	if snapshot, known := s.described.tables[key]; known {
		return snapshot, nil
	}
	snapshot, err := s.describeUpstream(ctx, key)
	if upstream.Unreachable(err) && s.up.State() == upstream.Disconnected && s.router.Screen().Maps("", name) {
		snapshot, err = nil, nil // mapped tables must not go down with the upstream
	}
	if err == nil {
		s.described.tables[key] = snapshot
	}
	return snapshot, err
}

// columnsSQL gives a table with no columns a row of NULLs. Domains count as their base types.
const columnsSQL = `SELECT attname, coalesce(nullif(typbasetype, 0), atttypid), greatest(atttypmod, typtypmod), typtype = 'e',
	CASE WHEN collisdeterministic THEN collname ELSE collname || '?' END, pg_catalog.format_type(atttypid, NULL),
	attnum = ANY (SELECT pg_catalog.unnest(conkey) FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND NOT condeferrable)
	FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
	LEFT JOIN pg_catalog.pg_type t ON t.oid = atttypid LEFT JOIN pg_catalog.pg_collation o ON o.oid = attcollation
	WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relname = `

func (s *session) describeUpstream(ctx context.Context, name catalog.Name) (*catalog.Snapshot, error) {
	namespace := "(SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = " + sqldb.QuotePostgres(name.Schema) + ")"
	if name.Schema == upstream.TemporarySchema {
		namespace = "pg_catalog.pg_my_temp_schema()"
	}
	rows, err := s.up.Lookup(ctx, columnsSQL+sqldb.QuotePostgres(name.Name)+" AND relnamespace = "+namespace+" ORDER BY attnum")
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	from := vector.QuoteName(name.Schema) + "." + vector.QuoteName(name.Name)
	t := &upstreamRows{sqldb.NewPostgresRelation(name, from, s.settings.Text("server_encoding")), s, map[int]string{}}
	for i, row := range rows {
		if row[0] == nil {
			break
		}
		oid, _ := strconv.ParseUint(*row[1], 10, 32)
		mod, _ := strconv.ParseInt(*row[2], 10, 32)
		known := t.AddPostgresColumn(*row[0], pgtypes.OID(oid), int32(mod))
		if t.Fields[i].Unranked = *row[3] == "t"; !known && !t.Fields[i].Unranked {
			// A row of NULLs IS NULL, and its text is not.
			t.refused[i], t.Fields[i].Opaque, t.Fields[i].SQL = "type "+*row[5], true, vector.QuoteName(*row[0])
		}
		if *row[6] == "t" {
			t.Table.PrimaryKey = append(t.Table.PrimaryKey, i)
		}
		if collation := row[4]; collation != nil {
			if t.Table.Columns[i].Type.Collation, err = collate.Canonical(*collation); err != nil {
				t.refused[i], t.Fields[i].Opaque = "a collation of the upstream's own", true
			}
		}
	}
	return &catalog.Snapshot{Table: t.Table, Remote: t}, nil
}

// upstreamRows reads one of the upstream's tables over the client's own connection. It implements catalog.Remote.
type upstreamRows struct {
	*sqldb.Relation
	session *session
	// refused says, for each column that would not behave here as it does there, why not.
	refused map[int]string
}

func (*upstreamRows) Streams() bool { return false }

func (t *upstreamRows) Plan(_ context.Context, _ *catalog.Visit, request catalog.Request) (catalog.Reading, error) {
	for _, column := range request.Columns {
		if why := t.refused[column]; why != "" {
			return nil, pgerr.Unsupported(`reading column "%s", which has %s, together with mapped tables`, t.Table.Columns[column].Name, why).
				WithHint("Read it through an upstream view that casts it to text.")
		}
	}
	return upstreamReading{t.session, t.Select(request), request.Types(t.Table)}, nil
}
