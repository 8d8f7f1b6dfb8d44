package sqldb

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

const (
	// sampledKeys is how many keys place the cuts, and keysPerRange the fewest that a range needs to be trusted.
	sampledKeys  = 20_000
	keysPerRange = 500
	// rowsPerRange is the least that is worth a connection of its own, unless partitions is set.
	rowsPerRange = 100_000
	maxReaders   = 8
)

// rangeCount returns how many ranges to aim for. Unless told otherwise it leaves alone a database
// whose readers cannot share a snapshot, and a request that returns few rows.
func (s *source) rangeCount(request catalog.Request) int {
	_, isFenced := s.db.database.(fenced)
	switch {
	case s.key < 0 || request.Limit > 0 || s.unversioned:
		return 1
	case s.Count > 0:
		return s.Count
	case isFenced || len(request.Totals) > 0:
		return 1
	}
	return min(max(2, runtime.GOMAXPROCS(0)), maxReaders)
}

// ranges returns conditions that between them hold for every row exactly once, or none if one reader will do.
func (s *source) ranges(ctx context.Context, r reader, request catalog.Request) ([]string, error) {
	count := s.rangeCount(request)
	if count < 2 {
		return nil, nil
	}
	keys, rows, err := s.sample(ctx, r, request.Where, count)
	if s.Count == 0 {
		count = min(count, int(rows/rowsPerRange))
	}
	key := s.Fields[s.key].SQL
	var ranges []string
	lower := key + " IS NULL OR "
	for _, start := range catalog.Cuts(len(keys), count, func(i int) bool { return keys[i] == nil || keys[i-1] != nil && *keys[i-1] == *keys[i] }) {
		cut := *keys[start]
		// A number in quotes could be compared as a float. The rest is the database's own text for a value.
		if _, err := strconv.ParseUint(strings.TrimPrefix(cut, "-"), 10, 64); err != nil {
			if family(s.Table.Columns[s.key].Type) == pgtypes.Int8 {
				continue // It is not of the key's type, and in quotes might sort elsewhere.
			}
			cut = vector.Quote(cut)
		}
		ranges, lower = append(ranges, "("+lower+key+" < "+cut+")"), key+" >= "+cut+" AND "
	}
	if ranges != nil {
		ranges = append(ranges, strings.TrimSuffix(lower, " AND "))
	}
	return ranges, err
}

// sample returns keys of the rows that pass the filter, in order with NULLs first, and estimates the number of those rows.
func (s *source) sample(ctx context.Context, r reader, where []catalog.Condition, count int) (keys []*string, rows float64, err error) {
	field, from, share := s.Fields[s.key], s.From, 1.0
	if s.Spec.Table != "" {
		clause, part, err := r.sampled(ctx, s.Spec.Table)
		if err != nil {
			return nil, 0, err
		}
		if clause != "" {
			from, share = from+clause, part
		}
	}
	for {
		counted, err := r.texts(ctx, "SELECT count(*) FROM "+from+s.where(where))
		if err != nil {
			return nil, 0, err
		}
		found, _ := strconv.ParseFloat(*counted[0], 64)
		if s.Count == 0 && found/share < 2*rowsPerRange {
			return nil, 0, nil
		}
		// A narrow filter leaves too little of a sample of pages.
		if share < 1 && found < float64(count*keysPerRange)*10 {
			from, share = s.From, 1
			continue
		}
		thinned := fmt.Sprintf("%s < %f", s.dialect.random, max(sampledKeys, float64(count*keysPerRange))/max(found, 1)+1e-6)
		keys, err = r.texts(ctx, "SELECT "+field.ifPresent(field.Read)+" FROM "+from+s.where(where, thinned)+" ORDER BY "+field.SQL+" IS NOT NULL, "+field.SQL)
		return keys, found / share, err
	}
}
