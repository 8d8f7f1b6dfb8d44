package executor

import (
	"slices"

	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// knownKey holds, by candidate's row, where a group key is constant and its value there.
type knownKey struct {
	key           int
	holds, values *vector.Vector
}

// know asks statistics for the group keys of the missing pieces and, with calls, for their
// aggregates. A piece for which all are known needs no reading.
func (s *stageRun) know(agg *tree.Aggregate, calls bool) error {
	facts := prune.New(s.driver, s.snap, &s.session.Session)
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
	asked, answers, err := s.pruner.Ask(facts, s.missing, nil, questions)
	if answers == nil {
		return err
	}
	s.missing = asked
	for i, key := range keys {
		s.knownKeys = append(s.knownKeys, knownKey{key, &answers[2*i], &answers[2*i+1]})
	}
	if !complete {
		return nil
	}
	return s.answerFromStatistics(answers)
}

// answerFromStatistics takes answers that alternate between "it is known" and a partial's column.
func (s *stageRun) answerFromStatistics(answers []vector.Vector) error {
	values := &vector.Batch{}
	for i := 1; i < len(answers); i += 2 {
		values.Columns = append(values.Columns, answers[i])
	}
	known := vector.NewBatch(values.Types())
	s.missing = slices.DeleteFunc(s.missing, func(c skip.Candidate) bool {
		for i := 0; i < len(answers); i += 2 {
			if !vector.Values[bool](&answers[i])[c.Row] {
				return false
			}
		}
		// A piece with deletes may have no row left, and then adds no group either.
		if c.Piece.Inexact || len(c.Needs.Of(s.driver.Where)) > 0 {
			return false
		}
		known.AppendRows(values, c.Row, c.Row+1)
		return true
	})
	if s.report.Files.FromStatistics = known.Len; known.Len == 0 {
		return nil
	}
	return s.out.Add(s.ctx, 0, known)
}

// knows reports whether all known keys are constant in a piece.
func (s *stageRun) knows(c skip.Candidate) bool {
	return !slices.ContainsFunc(s.knownKeys, func(k knownKey) bool { return !vector.Values[bool](k.holds)[c.Row] })
}

// keysOf lists the values of the group keys that are constant in each of parts.
func (s *stageRun) keysOf(parts []skip.Candidate) map[int]tree.Expr {
	keys := map[int]tree.Expr{}
	for _, k := range s.knownKeys {
		if len(parts) == 0 || slices.ContainsFunc(parts, func(c skip.Candidate) bool { return !vector.Values[bool](k.holds)[c.Row] }) {
			continue
		}
		list := vector.New(vector.ListOf(k.values.Type))
		for _, c := range parts {
			list.Children[0].AppendRows(k.values, c.Row, c.Row+1)
		}
		list.EndList(len(parts))
		keys[k.key] = &tree.Const{Value: pgvalue.Value{Vector: list}}
	}
	return keys
}
