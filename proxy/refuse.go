package proxy

import (
	"context"
	"regexp"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/upstream"
)

// elsewhere takes each statement that does not run here. With no other database to send it to,
// it says why not.
func (s *session) elsewhere(ctx context.Context, r request) (*statement, error) {
	name := commandName(r.node)
	for _, target := range writeTargets(r.node) {
		exists, err := s.tableExists(ctx, target)
		switch {
		case err != nil:
			return nil, err
		case exists:
			return nil, errReadOnly(name, target)
		case !r.node.GetDropStmt().GetMissingOk():
			qualified := strings.TrimPrefix(target.Schemaname+"."+target.Relname, ".")
			return nil, pgerr.At(pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, qualified), target.Location)
		}
	}
	return nil, pgerr.Unsupported("%s", name)
}

func errReadOnly(command string, table *pg_query.RangeVar) error {
	return pgerr.New(pgerr.ReadOnlySQLTransaction, `cannot execute %s: table "%s" is read-only`, command, table.Relname).
		WithHint("Change a table by adding, replacing or removing its files.")
}

func (s *session) tableExists(ctx context.Context, table *pg_query.RangeVar) (bool, error) {
	schemas := append([]string{"pg_catalog"}, s.settings.SearchPath...)
	if table.Schemaname != "" {
		schemas = []string{table.Schemaname}
	}
	for _, schema := range schemas {
		if snapshot, err := s.system().Snapshot(ctx, schema, table.Relname); snapshot != nil || err != nil {
			return snapshot != nil, err
		}
	}
	return false, nil
}

// writeTargets lists the existing tables that a statement would change.
func writeTargets(node *pg_query.Node) (targets []*pg_query.RangeVar) {
	for _, table := range []*pg_query.RangeVar{
		node.GetInsertStmt().GetRelation(), node.GetUpdateStmt().GetRelation(), node.GetDeleteStmt().GetRelation(),
		node.GetMergeStmt().GetRelation(), node.GetCopyStmt().GetRelation(), node.GetAlterTableStmt().GetRelation(),
		node.GetIndexStmt().GetRelation(), node.GetRenameStmt().GetRelation(),
	} {
		if table != nil {
			targets = append(targets, table)
		}
	}
	for _, table := range node.GetTruncateStmt().GetRelations() {
		targets = append(targets, table.GetRangeVar())
	}
	for _, cte := range node.GetSelectStmt().GetWithClause().GetCtes() {
		targets = append(targets, writeTargets(cte.GetCommonTableExpr().Ctequery)...)
	}
	return append(targets, upstream.Dropped(node.GetDropStmt())...)
}

// commandNames covers the statements whose node is not named after their first words.
var commandNames = map[string]string{
	"CreateStmt": "CREATE TABLE", "IndexStmt": "CREATE INDEX", "ViewStmt": "CREATE VIEW", "RenameStmt": "RENAME",
	"CreateSeqStmt": "CREATE SEQUENCE", "CreatedbStmt": "CREATE DATABASE", "DropdbStmt": "DROP DATABASE",
	"CreateTrigStmt": "CREATE TRIGGER", "VacuumStmt": "VACUUM or ANALYZE", "GrantStmt": "GRANT or REVOKE",
	"ConstraintsSetStmt": "SET CONSTRAINTS", "CheckPointStmt": "CHECKPOINT", "CopyStmt": "COPY FROM", "SelectStmt": "a SELECT that writes",
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// commandName names a statement's kind, and so repeats none of its text, which may hold a password.
func commandName(node *pg_query.Node) string {
	message := node.ProtoReflect()
	kind := string(message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Message().Name())
	if name, ok := commandNames[kind]; ok {
		return name
	}
	return strings.ToUpper(wordStart.ReplaceAllString(strings.TrimSuffix(kind, "Stmt"), " $0"))
}
