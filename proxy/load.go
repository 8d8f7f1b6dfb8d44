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
	outer := proto.Clone(r.node).(*pg_query.Node)
	outer, slot := loadedQuery(outer)
	if slot == nil {
		return nil, s.refuseLoad(ctx, r, r.node)
	}
	query := *slot
	*slot = nil
	if err := s.refuseLoad(ctx, r, outer); err != nil {
		return nil, err
	}
	var err error
	if r.declared, err = s.declareInserted(ctx, outer.GetInsertStmt(), query.GetSelectStmt(), r.declared); err != nil {
		return nil, err
	}
	inner, err := s.routeInner(ctx, r, query)
	if err != nil {
		return nil, err
	}
	returned, err := s.describeReturning(ctx, outer.GetInsertStmt())
	if err != nil {
		return nil, err
	}
	*slot = stagedQuery(query.GetSelectStmt(), inner.query.Columns)
	sql, err := deparse(outer)
	load := &statement{params: inner.params, columns: func() ([]catalog.Column, bool) { return returned, returned != nil }}
	load.run = func(ctx context.Context, params []pgvalue.Value) (outcome, error) {
		if err := s.stage(ctx, inner, params, outer.GetCreateTableAsStmt().GetInto().GetSkipData()); err != nil {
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

// loadedQuery finds the query in INSERT, CREATE TABLE AS or SELECT INTO. It may change the statement's form.
func loadedQuery(node *pg_query.Node) (_ *pg_query.Node, slot **pg_query.Node) {
	if query := node.GetSelectStmt(); query.GetIntoClause() != nil {
		create := &pg_query.CreateTableAsStmt{Query: node, Into: query.IntoClause, Objtype: pg_query.ObjectType_OBJECT_TABLE}
		query.IntoClause, node = nil, &pg_query.Node{Node: &pg_query.Node_CreateTableAsStmt{CreateTableAsStmt: create}}
	}
	if create := node.GetCreateTableAsStmt(); create.GetObjtype() == pg_query.ObjectType_OBJECT_TABLE && create.Query.GetSelectStmt() != nil {
		return node, &create.Query
	}
	insert := node.GetInsertStmt()
	query := insert.GetSelectStmt().GetSelectStmt()
	if query == nil {
		return node, nil
	}
	if query.WithClause == nil {
		query.WithClause, insert.WithClause = insert.WithClause, nil
	}
	if insert.WithClause != nil {
		return node, nil
	}
	return node, &insert.SelectStmt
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

// stagedQuery selects the staged rows. Literals stay literals, so that they take their column's type.
func stagedQuery(original *pg_query.SelectStmt, columns []catalog.Column) *pg_query.Node {
	query := selectOf()
	staged := query.GetSelectStmt()
	for i, value := range literalsOf(original, len(columns)) {
		if value == nil {
			value = pg_query.MakeColumnRefNode([]*pg_query.Node{pg_query.MakeStrNode(fmt.Sprint("c", i))}, -1)
		}
		staged.TargetList = append(staged.TargetList, pg_query.MakeResTargetNodeWithNameAndVal(columns[i].Name, value, -1))
	}
	staged.FromClause = []*pg_query.Node{pg_query.MakeFullRangeVarNode(upstream.TemporarySchema, stagingTable, "staged", -1)}
	return query
}

// describeReturning returns nil for a statement that returns no rows.
func (s *session) describeReturning(ctx context.Context, insert *pg_query.InsertStmt) (columns []catalog.Column, _ error) {
	if len(insert.GetReturningList()) == 0 {
		return nil, nil
	}
	var described pgproto3.RowDescription
	err := s.describeInsert(ctx, &pg_query.InsertStmt{Relation: insert.Relation, ReturningList: insert.ReturningList}, 'T', func(body []byte) error {
		return described.Decode(slices.Clone(body))
	})
	for _, field := range described.Fields {
		t, known := sqldb.PostgresType(field.DataTypeOID, field.TypeModifier)
		if columns = append(columns, catalog.Column{Name: string(field.Name), Type: t}); !known {
			return nil, pgerr.Unsupported(`the type of "%s" in RETURNING of an INSERT that reads mapped tables`, field.Name).WithHint("Cast it to text.")
		}
	}
	return columns, err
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

// collateClause names a collation of the proxy's as PostgreSQL does.
func collateClause(collation string) string {
	switch {
	case collation == "" || collate.KindOf(collation) != collate.Native:
		return ""
	case collate.ByCodePoint(collation):
		return " COLLATE " + vector.QuoteName(collation)
	}
	return " COLLATE " + vector.QuoteName(strings.ReplaceAll(collate.Locale(collation), "_", "-")+"-x-icu")
}

// stage runs a query into the staging table.
func (s *session) stage(ctx context.Context, inner *statement, params []pgvalue.Value, empty bool) error {
	var types []string
	for _, column := range inner.query.Columns {
		types = append(types, fmt.Sprintf("pg_catalog.format_type(%d, %d)", column.Type.OID, column.Type.Mod))
	}
	var named [][]*string
	if err := s.up.Query(ctx, "SELECT "+strings.Join(types, ", "), false, upstream.TextRows(&named)); err != nil {
		return err
	}
	for i, name := range named[0] {
		types[i] = fmt.Sprint("c", i, " ", *name, collateClause(inner.query.Columns[i].Type.Collation))
	}
	if err := s.up.Exec(ctx, "CREATE TEMP TABLE "+stagingTable+" ("+strings.Join(types, ", ")+")"); err != nil || empty {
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

func (s *session) runLoad(ctx context.Context, sql string, returned []catalog.Column) (result outcome, err error) {
	types := make([]pgtypes.Type, len(returned))
	for i, column := range returned {
		types[i] = column.Type
	}
	kept := newBatch(returned)
	result.tag, err = upstreamReading{s, sql, types}.runTagged(ctx, func(batch *vector.Batch) error {
		if kept.AppendRows(batch, 0, batch.Len); kept.Size() > maxScrollBytes {
			return pgerr.New(pgerr.ProgramLimitExceeded, "an INSERT that reads mapped tables may return %d MB of rows", maxScrollBytes>>20)
		}
		return nil
	})
	if err != nil {
		return outcome{}, err
	}
	if returned != nil {
		result.rows = &cursor{fields: returned, ahead: span{kept, 0, kept.Len}}
	}
	return result, s.up.Exec(ctx, "DROP TABLE "+upstream.TemporarySchema+"."+stagingTable)
}
