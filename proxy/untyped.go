package proxy

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/pgtypes"
)

// In INSERT ... SELECT, a bare literal or parameter takes the type of the column that it goes into.

// selected lists a query's values up to its first *, and those after its last.
func selected(query *pg_query.SelectStmt) (leading, trailing []*pg_query.Node) {
	starred := false
	for _, target := range query.TargetList {
		value := target.GetResTarget().Val
		parts := append(slices.Clip(value.GetColumnRef().GetFields()), value.GetAIndirection().GetIndirection()...)
		switch {
		case len(parts) > 0 && parts[len(parts)-1].GetAStar() != nil:
			starred, trailing = true, nil
		case starred:
			trailing = append(trailing, value)
		default:
			leading = append(leading, value)
		}
	}
	return leading, trailing
}

// writtenValues returns, for each of a query's columns, what was written for it, or nil if that was a *.
func writtenValues(query *pg_query.SelectStmt, columns int) []*pg_query.Node {
	leading, trailing := selected(query)
	values := make([]*pg_query.Node, columns)
	copy(values, leading)
	copy(values[columns-len(trailing):], trailing)
	return values
}

// declareInserted adds to the declared types of parameters those of the columns that bare ones go into.
func (s *session) declareInserted(ctx context.Context, st *staging, declared []pgtypes.OID) ([]pgtypes.OID, error) {
	insert, rows := st.outer.GetInsertStmt(), insertedRows(st.source)
	if rows == nil {
		leading, _ := selected(st.source)
		rows = [][]*pg_query.Node{leading}
	}
	// The probe has each such parameter once, in its place, and DEFAULT for all else.
	var open []int
	values := valuesOf()
	values.GetSelectStmt().ValuesLists = nil
	isOpen := map[int]bool{}
	for _, row := range rows {
		cells := make([]*pg_query.Node, len(row))
		for i, value := range row {
			cells[i] = &pg_query.Node{Node: &pg_query.Node_SetToDefault{SetToDefault: &pg_query.SetToDefault{}}}
			n := int(value.GetParamRef().GetNumber())
			if n > 0 && n <= maxParameters && !isOpen[n] && (n > len(declared) || declared[n-1] == 0 || declared[n-1] == pgtypes.Unknown) {
				open, isOpen[n] = append(open, n), true
				cells[i] = pg_query.MakeParamRefNode(int32(len(open)), -1)
			}
		}
		values.GetSelectStmt().ValuesLists = append(values.GetSelectStmt().ValuesLists, pg_query.MakeListNode(cells))
	}
	if insert == nil || open == nil {
		return declared, nil
	}
	probe := &pg_query.InsertStmt{Relation: insert.Relation, Cols: insert.Cols[:min(len(insert.Cols), len(rows[0]))], SelectStmt: values, Override: insert.Override}
	var described pgproto3.ParameterDescription
	if err := s.describeInsert(ctx, probe, 't', described.Decode); err != nil {
		return nil, err
	}
	params := make([]sqldb.PostgresColumn, len(described.ParameterOIDs))
	for i, oid := range described.ParameterOIDs {
		params[i] = sqldb.PostgresColumn{Type: oid, Mod: pgtypes.NoMod}
	}
	targets, err := s.upstreamCatalog(ctx).Describe(catalog.Name{}, "", params)
	if err != nil {
		return nil, err
	}
	declared = append(slices.Clone(declared), make([]pgtypes.OID, max(0, slices.Max(open)-len(declared)))...)
	st.paramTypes = map[int32]pgtypes.Type{}
	for i, target := range targets.Table.Columns {
		declared[open[i]-1], st.paramTypes[int32(open[i])] = target.Type.OID, target.Type
	}
	return declared, nil
}

const maxParameters = 65535
