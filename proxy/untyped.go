package proxy

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/pgtypes"
)

// In INSERT ... SELECT, a bare literal or parameter takes the type of the column that it goes into.

// selected lists a query's values up to its first *, and those after its last.
func selected(query *pg_query.SelectStmt) (leading, trailing []*pg_query.Node) {
	if len(query.ValuesLists) == 1 {
		return query.ValuesLists[0].GetList().Items, nil
	}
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

// literalsOf returns, for each of a query's columns, the literal that it is, or nil.
func literalsOf(query *pg_query.SelectStmt, columns int) []*pg_query.Node {
	leading, trailing := selected(query)
	literals := make([]*pg_query.Node, columns)
	copy(literals, leading)
	copy(literals[columns-len(trailing):], trailing)
	for i, value := range literals {
		if value.GetAConst() == nil {
			literals[i] = nil
		}
	}
	return literals
}

// declareInserted adds to the declared types of parameters those of the columns that bare ones go into.
func (s *session) declareInserted(ctx context.Context, insert *pg_query.InsertStmt, query *pg_query.SelectStmt, declared []pgtypes.OID) ([]pgtypes.OID, error) {
	leading, _ := selected(query)
	var open []int
	values := make([]*pg_query.Node, len(leading))
	for i, value := range leading {
		values[i] = &pg_query.Node{Node: &pg_query.Node_AConst{AConst: &pg_query.A_Const{Isnull: true}}}
		if n := int(value.GetParamRef().GetNumber()); n > 0 && n <= maxParameters && (n > len(declared) || declared[n-1] == 0 || declared[n-1] == pgtypes.Unknown) {
			open = append(open, n-1)
			values[i] = pg_query.MakeParamRefNode(int32(len(open)), -1)
		}
	}
	if insert == nil || open == nil {
		return declared, nil
	}
	probe := &pg_query.InsertStmt{Relation: insert.Relation, Cols: insert.Cols[:min(len(insert.Cols), len(values))], SelectStmt: selectOf(values...), Override: insert.Override}
	declared = append(slices.Clone(declared), make([]pgtypes.OID, max(0, slices.Max(open)+1-len(declared)))...)
	var described pgproto3.ParameterDescription
	err := s.describeInsert(ctx, probe, 't', described.Decode)
	for i, oid := range described.ParameterOIDs {
		if _, known := sqldb.PostgresType(oid, pgtypes.NoMod); known {
			declared[open[i]] = oid
		}
	}
	return declared, err
}

const maxParameters = 65535
