package proxy

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/proxy/encode"
	"splitql-proxy/proxy/relay"
	"splitql-proxy/proxy/upstream"
)

// A load is a write whose rows come from mapped tables. They are copied into a temporary table, and
// the upstream runs the client's statement over that, so casts, defaults, ON CONFLICT, triggers and
// row security are all its own.
const stagingTable = "splitql_staging"

// routeLoad takes the statements that name a mapped table and are no query.
func (s *session) routeLoad(ctx context.Context, r request) (*statement, error) {
	st := newStaging(proto.Clone(r.node).(*pg_query.Node))
	if st == nil {
		return nil, s.refuseLoad(ctx, r, r.node)
	}
	if err := s.refuseLoad(ctx, r, st.outer); err != nil {
		return nil, err
	}
	var err error
	if r.declared, err = s.declareInserted(ctx, st, r.declared); err != nil {
		return nil, err
	}
	inner, err := s.routeInner(ctx, r, proto.Clone(st.query()).(*pg_query.Node))
	if err != nil {
		return nil, err
	}
	if len(st.parts(inner.query.Columns)) != 1+len(st.shared) {
		return nil, pgerr.Unsupported("loading a column named %q", rowNumber)
	}
	st.outline(inner.query.Columns)
	returned, err := s.describeReturning(ctx, st.outer.GetInsertStmt())
	if err != nil {
		return nil, err
	}
	columns, err := s.retypeEnums(ctx, st, inner.query.Columns)
	if err != nil {
		return nil, err
	}
	st.finish(columns)
	sql, err := deparse(st.outer)
	load := &statement{params: inner.params, columns: func() ([]catalog.Column, bool) { return returned.columns, returned.columns != nil }}
	load.run = func(ctx context.Context, params []pgvalue.Value) (outcome, error) {
		if err := s.stage(ctx, inner, params, st.outer.GetCreateTableAsStmt()); err != nil {
			return outcome{}, err
		}
		return s.runLoad(ctx, sql, returned)
	}
	return load, err
}

func deparse(node *pg_query.Node) (string, error) {
	tree, err := pg_query.Parse("") // for the version that the deparser insists on
	if err != nil {
		return "", err
	}
	tree.Stmts = []*pg_query.RawStmt{{Stmt: node}}
	return pg_query.Deparse(tree)
}

// refuseLoad says why a part of a statement cannot go upstream, or returns nil if it can.
func (s *session) refuseLoad(ctx context.Context, r request, part *pg_query.Node) error {
	refs := upstream.Find(part)
	mapped, err := s.router.MappedIn(ctx, part, refs)
	if err != nil {
		return err
	}
	for _, table := range mapped {
		isIt := func(t *pg_query.RangeVar) bool { return proto.Equal(t, table) }
		if table == relay.Created(part) {
			return pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, table.Relname).WithHint("It is a mapped table.")
		}
		if slices.ContainsFunc(writeTargets(part), isIt) {
			return errReadOnly(commandName(r.node), table)
		}
	}
	switch {
	case len(mapped) > 0 || part == r.node:
		return pgerr.Unsupported("%s over mapped tables", commandName(r.node)).
			WithHint("Copy the rows with CREATE TEMP TABLE ... AS first. Only that, SELECT INTO and INSERT ... SELECT can write what mapped tables hold.")
	case refs.Params:
		return pgerr.Unsupported("a parameter outside the SELECT of an INSERT that reads mapped tables")
	}
	return nil
}

// returning describes the rows of an INSERT. It has no columns if there are none.
type returning struct {
	columns []catalog.Column
	// sent holds the types that the upstream says they have. The bytes of an enum or a citext are those of its text.
	sent []pgtypes.Type
}

func (s *session) describeReturning(ctx context.Context, insert *pg_query.InsertStmt) (r returning, _ error) {
	if len(insert.GetReturningList()) == 0 {
		return r, nil
	}
	var described pgproto3.RowDescription
	probe := &pg_query.InsertStmt{WithClause: insert.WithClause, Relation: insert.Relation, ReturningList: insert.ReturningList}
	if err := s.describeInsert(ctx, probe, 'T', func(body []byte) error { return described.Decode(slices.Clone(body)) }); err != nil {
		return r, err
	}
	var fields []sqldb.PostgresColumn
	for _, field := range described.Fields {
		fields = append(fields, sqldb.PostgresColumn{Name: string(field.Name), Type: field.DataTypeOID, Mod: field.TypeModifier})
		r.sent = append(r.sent, pgtypes.Of(field.DataTypeOID).WithMod(field.TypeModifier))
	}
	relation, err := s.upstreamCatalog(ctx).Describe(catalog.Name{}, "", fields)
	if err != nil {
		return r, err
	}
	r.columns = relation.Table.Columns
	for i, column := range r.columns {
		if t := column.Type; t.OID != r.sent[i].OID && (t.IsArray() || collate.KindOf(t.Collation) == collate.Opaque) {
			return r, pgerr.Unsupported(`the type of "%s" in RETURNING of an INSERT that reads mapped tables`, column.Name).WithHint("Cast it to text.")
		}
	}
	return r, nil
}

// describeInsert passes one kind of message of a statement's description to decode.
func (s *session) describeInsert(ctx context.Context, insert *pg_query.InsertStmt, wanted byte, decode func([]byte) error) error {
	sql, err := deparse(&pg_query.Node{Node: &pg_query.Node_InsertStmt{InsertStmt: insert}})
	if err != nil {
		return err
	}
	return s.up.Describe(ctx, sql, func(kind byte, body []byte) error {
		if kind != wanted {
			return nil
		}
		return decode(body)
	})
}

// collateClause names a new table's collation as PostgreSQL does.
func collateClause(column catalog.Column) (string, error) {
	switch collation := column.Type.Collation; {
	case collation == "" || collate.KindOf(collation).IsType() || collate.KindOf(collation) == collate.Weighted:
		return "", nil
	case collate.KindOf(collation) != collate.Native:
		return "", dialect.RefuseForeign("creating a column of", collation)
	case collate.ByCodePoint(collation):
		return " COLLATE " + vector.QuoteName(collation), nil
	default:
		return " COLLATE " + vector.QuoteName(strings.ReplaceAll(collate.Locale(collation), "_", "-")+"-x-icu"), nil
	}
}

// stage runs a query into the staging table. create is nil for an INSERT.
func (s *session) stage(ctx context.Context, inner *statement, params []pgvalue.Value, create *pg_query.CreateTableAsStmt) error {
	var types []string
	for _, column := range inner.query.Columns {
		types = append(types, fmt.Sprintf("pg_catalog.format_type(%d, %d)", column.Type.OID, column.Type.Mod))
	}
	var named [][]*string
	if err := s.up.Query(ctx, "SELECT "+strings.Join(types, ", "), false, upstream.TextRows(&named)); err != nil {
		return err
	}
	for i, name := range named[0] {
		types[i] = stagedName(i) + " " + *name
		if create != nil {
			clause, err := collateClause(inner.query.Columns[i])
			if err != nil {
				return err
			}
			types[i] += clause
		}
	}
	if err := s.up.Exec(ctx, "CREATE TEMP TABLE "+stagingTable+" ("+strings.Join(types, ", ")+")"); err != nil || create.GetInto().GetSkipData() {
		return err
	}
	// By the time that it has started, the query has fetched all that it needs from the upstream.
	rows, err := s.start(ctx, inner.query, params)
	if err != nil {
		return err
	}
	defer rows.close()
	encoder := encode.NewCopy(rows.columns(), &encode.CopyOptions{Format: encode.CopyBinary}, s.settings.Style)
	appendRow := encoder.NewRow()
	return s.up.CopyFrom(ctx, "COPY "+upstream.TemporarySchema+"."+stagingTable+" FROM STDIN (FORMAT binary)", func(out []byte) ([]byte, bool, error) {
		run, err := rows.next(ctx, math.MaxInt64)
		if run.len() == 0 {
			return encoder.Trailer(out), false, err
		}
		for row := run.from; row < run.to; row++ {
			out = appendRow(out, run.batch.Columns, row)
		}
		return out, true, nil
	})
}

func (s *session) runLoad(ctx context.Context, sql string, returned returning) (result outcome, err error) {
	types := make([]pgtypes.Type, len(returned.columns))
	for i, column := range returned.columns {
		types[i] = column.Type
	}
	kept := newBatch(returned.columns)
	batcher := sqldb.NewBatcher(types, func(batch *vector.Batch) error {
		if kept.AppendRows(batch, 0, batch.Len); kept.Size() > maxScrollBytes {
			return pgerr.New(pgerr.ProgramLimitExceeded, "an INSERT that reads mapped tables may return %d MB of rows", maxScrollBytes>>20)
		}
		return nil
	})
	if result.tag, err = (upstreamReading{s, sql, returned.sent}).eachRow(ctx, batcher.AddBinary); err != nil {
		return outcome{}, err
	}
	if err := batcher.Flush(); err != nil {
		return outcome{}, err
	}
	if returned.columns != nil {
		result.rows = &cursor{fields: returned.columns, ahead: span{kept, 0, kept.Len}}
	}
	return result, s.up.Exec(ctx, "DROP TABLE "+upstream.TemporarySchema+"."+stagingTable)
}
