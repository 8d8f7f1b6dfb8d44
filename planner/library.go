package planner

import (
	"errors"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/parse"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
)

// NewSession returns a session with PostgreSQL's defaults, whose clock stands at now.
func NewSession(now time.Time) *bind.Session {
	return &bind.Session{
		SearchPath: []string{"public"}, TransactionStart: now, StatementStart: now,
		Setting: func(string) (string, bool) { return "", false },
	}
}

func bindText(sql string, session *bind.Session, tables bind.Lookup) (*Query, error) {
	statements, err := parse.Statements(sql)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, errors.New("there must be exactly one statement")
	}
	return Bind(bind.Input{Select: statements[0].Stmt, Session: session, Tables: tables}, nil)
}

// TypeOf resolves a type's name as written in SQL, such as "numeric(12,2)".
func TypeOf(name string) (pgtypes.Type, error) {
	q, err := bindText("SELECT NULL::"+name, NewSession(time.Time{}), func(string, string) (*catalog.Table, error) { return nil, nil })
	if err != nil || len(q.Columns) != 1 {
		return pgtypes.Type{}, pgerr.New(pgerr.UndefinedObject, "%q is not a supported type", name)
	}
	t := q.Columns[0].Type
	if t.OID == pgtypes.Numeric && t.Mod == pgtypes.NoMod {
		t.Precision = 0
	}
	return t, nil
}

// Split plans a SELECT without parameters over the given tables, and splits it wherever it can.
func Split(sql string, session *bind.Session, tables ...*catalog.Snapshot) (*split.Plan, error) {
	snapshots := map[*catalog.Table]*catalog.Snapshot{}
	q, err := bindText(sql, session, func(schema, name string) (*catalog.Table, error) {
		for _, s := range tables {
			if s.Table.Schema == schema && s.Table.Name == name {
				snapshots[s.Table] = s
				return s.Table, nil
			}
		}
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	if len(q.Params) > 0 {
		return nil, pgerr.New(pgerr.UndefinedParameter, "there is no parameter $1")
	}
	root, err := q.With(session, nil, nil)
	if err != nil {
		return nil, err
	}
	snapshot := func(t *catalog.Table) *catalog.Snapshot { return snapshots[t] }
	passes := rewrite.NewStatistics(snapshot, &cost.Default, nil)
	plan := split.Split(passes.BeforeSplitting(root), split.Options{Mode: split.Always, Params: &cost.Default, Snapshot: snapshot})
	for _, step := range plan.Steps {
		step.Rel = passes.Specialize(step.Rel)
	}
	plan.Root = passes.Specialize(plan.Root)
	return plan, nil
}
