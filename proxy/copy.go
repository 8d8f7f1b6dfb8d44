package proxy

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/proxy/encode"
)

// routeCopy takes COPY TO.
func (s *session) routeCopy(ctx context.Context, r request, node *pg_query.CopyStmt) (*statement, error) {
	if node.Filename != "" || node.IsProgram {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to COPY to a file or program").
			WithHint(`Anyone can COPY to stdout. psql's \copy command also works for anyone.`)
	}
	query, err := copiedQuery(node)
	if err != nil {
		return nil, err
	}
	inner, err := s.routeInner(ctx, r, query)
	if err != nil {
		return nil, err
	}
	options, err := encode.ParseCopyOptions(node.Options, inner.query.Columns)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, params []pgvalue.Value) (outcome, error) {
		rows, err := s.start(ctx, inner.query, params)
		if err != nil {
			return outcome{}, err
		}
		defer rows.close()
		sent, err := s.sendCopy(ctx, rows, options)
		return outcome{tag: "COPY " + strconv.FormatInt(sent, 10)}, err
	}
	return &statement{params: inner.params, columns: noColumns, run: run}, nil
}

// copiedQuery spells COPY of a table as a SELECT.
func copiedQuery(node *pg_query.CopyStmt) (*pg_query.Node, error) {
	if node.Query != nil {
		return node.Query, nil
	}
	var columns []*pg_query.Node
	seen := map[string]bool{}
	for _, column := range node.Attlist {
		name := column.GetString_().Sval
		if seen[name] {
			return nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		seen[name] = true
		columns = append(columns, pg_query.MakeColumnRefNode([]*pg_query.Node{column}, -1))
	}
	if columns == nil {
		columns = append(columns, pg_query.MakeColumnRefNode([]*pg_query.Node{pg_query.MakeAStarNode()}, -1))
	}
	query := selectOf(columns...)
	query.GetSelectStmt().FromClause = []*pg_query.Node{{Node: &pg_query.Node_RangeVar{RangeVar: node.Relation}}}
	return query, nil
}

func (s *session) sendCopy(ctx context.Context, rows stream, options *encode.CopyOptions) (int64, error) {
	format := byte(encode.Text)
	if options.Format == encode.CopyBinary {
		format = encode.Binary
	}
	s.conn.Send(&pgproto3.CopyOutResponse{OverallFormat: format, ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, len(rows.columns()))})
	encoder := encode.NewCopy(rows.columns(), options, s.style())
	out := s.conn.Buffer()
	*out = encoder.Header(*out)
	sent, err := s.sendRows(ctx, rows, math.MaxInt64, encoder.NewRow)
	if err != nil {
		return sent, err
	}
	out = s.conn.Buffer()
	*out = encoder.Trailer(*out)
	s.conn.Send(&pgproto3.CopyDone{})
	return sent, nil
}
