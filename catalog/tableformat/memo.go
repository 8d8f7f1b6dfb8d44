package tableformat

import (
	"context"

	"splitql-proxy/catalog/store"
)

// Memo keeps what was read for the last version of a table, most of which the next needs again.
type Memo[V any] struct{ known map[string]V }

// All returns n values, and forgets all others. Those whose keys are new are loaded in parallel.
func (m *Memo[V]) All(ctx context.Context, n int, key func(i int) string, load func(ctx context.Context, i int) (V, error)) ([]V, error) {
	keys, values := make([]string, n), make([]V, n)
	var missing []int
	for i := range n {
		keys[i] = key(i)
		if value, ok := m.known[keys[i]]; ok {
			values[i] = value
		} else {
			missing = append(missing, i)
		}
	}
	err := store.Each(ctx, len(missing), func(ctx context.Context, i int) (err error) {
		values[missing[i]], err = load(ctx, missing[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	m.known = make(map[string]V, n)
	for i, key := range keys {
		m.known[key] = values[i]
	}
	return values, nil
}
