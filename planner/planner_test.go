package planner_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/planner"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/parse"
)

func TestBindingStopsWhenCancelled(t *testing.T) {
	statements, err := parse.Statements("SELECT 1 FROM t")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	lookup := func(schema, name string) (*catalog.Table, error) {
		cancel()
		return &catalog.Table{Schema: schema, Name: name}, nil
	}
	_, err = planner.Bind(bind.Input{Select: statements[0].Stmt, Session: planner.NewSession(time.Now()), Tables: lookup, Context: ctx}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
