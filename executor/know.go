package executor

import (
	"slices"

	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// statistics holds what the pieces' statistics have said of a stage.
type statistics struct {
	// known has the partial of each Known piece.
	known *vector.Batch
	// keyValues is parallel to ConstantKeys, and has their values by a candidate's Row.
	keyValues []*vector.Vector
}

// askStatistics asks for the group keys of the missing pieces and, with calls, for their aggregates.
// A piece for which all are known needs no reading.
func (a *assessment) askStatistics(agg *tree.Aggregate, calls bool) error {
	if len(a.facts.Missing) == 0 || a.run.planner.Portable {
		return nil
	}
	facts := prune.New(a.driver, a.facts.Snapshot, &a.run.session.Session)
	// Questions alternate between "it is known" and a column of the partial.
	var questions []tree.Expr
	var keys []int
	for i, key := range agg.Keys {
		// The keys of one grouping set are NULL in the others.
		shared := !slices.ContainsFunc(agg.Sets, func(set []int) bool { return !slices.Contains(set, i) })
		if holds, value := facts.Constant(key.Expr); holds != nil && shared && key.Column.Of.OID != 0 && len(tree.Uses(key.Expr)) > 0 {
			questions, keys = append(questions, holds, tree.When(holds, value)), append(keys, i)
		}
	}
	complete := calls && len(keys) == len(agg.Keys)
	for _, f := range agg.Funcs {
		holds, value := facts.Aggregate(f)
		if complete = complete && holds != nil; !complete {
			questions = questions[:2*len(keys)]
			break
		}
		questions = append(questions, holds, value)
	}
	asked, answers, err := a.run.pruner.Ask(facts, a.facts.Missing, nil, questions, a.run.planner.WorthAsking(a.facts.Missing))
	if answers == nil {
		return err
	}
	a.facts.Missing, a.facts.ConstantKeys = asked, keys
	for i := range keys {
		a.keyValues = append(a.keyValues, &answers[2*i+1])
	}
	for i, c := range asked {
		asked[i].KeysKnown = allKnown(answers[:2*len(keys)], c.Row)
	}
	if complete {
		a.takeKnown(answers)
	}
	return nil
}

func allKnown(answers []vector.Vector, row int) bool {
	for i := 0; i < len(answers); i += 2 {
		if !vector.Values[bool](&answers[i])[row] {
			return false
		}
	}
	return true
}

func (a *assessment) takeKnown(answers []vector.Vector) {
	a.facts.Known, a.facts.Missing = tree.Partition(a.facts.Missing, func(c prune.Candidate) bool {
		// A piece with deletes may have no row left, and then adds no group either.
		return allKnown(answers, c.Row) && !c.Piece.Inexact && len(c.Needs.Of(a.driver.Where)) == 0
	})
	values := &vector.Batch{}
	for i := 1; i < len(answers); i += 2 {
		values.Columns = append(values.Columns, answers[i])
	}
	a.known = vector.NewBatch(values.Types())
	for _, c := range a.facts.Known {
		a.known.AppendRows(values, c.Row, c.Row+1)
	}
}

// keysOf lists the values of the constant keys in each of parts.
func (a *assessment) keysOf(parts []prune.Candidate) map[int]tree.Expr {
	keys := map[int]tree.Expr{}
	for i, values := range a.keyValues {
		list := vector.New(vector.ListOf(values.Type))
		for _, c := range parts {
			list.Children[0].AppendRows(values, c.Row, c.Row+1)
		}
		list.EndList(len(parts))
		keys[a.facts.ConstantKeys[i]] = &tree.Const{Value: pgvalue.Value{Vector: list}}
	}
	return keys
}

// askFirsts asks for the first value that each missing piece can have in a top-k's order.
func (a *assessment) askFirsts(sort *tree.Sort) error {
	if len(sort.Keys) == 0 || len(a.facts.Missing)+len(a.facts.Cached) < 2 || a.run.planner.Portable {
		return nil
	}
	facts, key := prune.New(a.driver, a.facts.Snapshot, &a.run.session.Session), sort.Keys[0]
	key.Expr = split.OverDriver(sort, key.Expr)
	first := facts.First(key)
	if first == nil {
		return nil
	}
	asked, answers, err := a.run.pruner.Ask(facts, a.facts.Missing, nil, []tree.Expr{first}, a.run.planner.WorthAsking(a.facts.Missing))
	if answers != nil && vector.Comparable(answers[0].Type, answers[0].Type) {
		a.facts.Missing, a.facts.Firsts = asked, &answers[0]
	}
	return err
}
