package physical

import (
	"slices"
	"testing"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/tree"
)

func TestTheArraysOfAllAggregatesFitInMemory(t *testing.T) {
	const rows, threads, memory = 100_000_000, 2, 8 << 30
	planner := &Planner{Model: cost.New(&cost.Default, threads, nil), Settings: Settings{Memory: memory}}
	groupBy := func(key pgtypes.OID, calls int) tree.Rel {
		column := &tree.Column{Of: pgtypes.Of(key)}
		step := &tree.Shared{Step: true, Rel: &tree.Values{Columns: []*tree.Column{tree.Fresh(column)}}}
		planner.SetRows(step, rows)
		return &tree.Aggregate{
			In:    &tree.Read{Source: step, Columns: []*tree.Column{column}, Indexes: []int{0}},
			Keys:  []tree.Item{tree.Define("", column)},
			Funcs: slices.Repeat([]tree.Func{{Name: aggregate.CountRows, Column: &tree.Column{}}}, calls),
		}
	}
	narrow := groupBy(pgtypes.Int4, 1)
	if bits := planner.PerfectHashBits(narrow, rows); bits <= smallRangeBits {
		t.Errorf("got %d bits for one aggregate, want more than DuckDB's default", bits)
	}
	for name, c := range map[string]struct {
		inputs []tree.Rel
		states int
	}{
		"a wide one that gains nothing": {[]tree.Rel{narrow, groupBy(pgtypes.Text, 200)}, 203},
		"many narrow ones":              {slices.Repeat([]tree.Rel{narrow}, 40), 80},
	} {
		bits := planner.PerfectHashBits(&tree.Join{Inputs: c.inputs}, rows)
		if bytes := c.states * stateBytes * threads << bits; bytes > memory/arrayMemoryShare {
			t.Errorf("%s: %d bits take %d bytes", name, bits, bytes)
		}
	}
}
