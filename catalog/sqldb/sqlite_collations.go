package sqldb

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"splitql-proxy/internal/collate"
)

var (
	noCase = sync.OnceValue(func() string {
		return collate.ByWeights("SQLite's collation NOCASE", asciiWeights(unicode.ToLower), collate.SpacesCount)
	})
	rightTrim = sync.OnceValue(func() string {
		return collate.ByWeights("SQLite's collation RTRIM", asciiWeights(func(r rune) rune { return r }), collate.SpacesTrimmed)
	})
)

func asciiWeights(weigh func(rune) rune) map[rune]string {
	weights := map[rune]string{}
	for r := range rune(unicode.MaxASCII + 1) {
		weights[r] = string(weigh(r))
	}
	return weights
}

// sqliteCollation tells a column's collation by which texts it takes to be the same, since SQLite does not name that of a view's.
func sqliteCollation(ctx context.Context, r genericReader, from, name string) (string, error) {
	const probe = "SELECT count(*) FROM (SELECT %s FROM %s WHERE 0 UNION SELECT 'a' UNION SELECT 'A' UNION SELECT 'a ' UNION SELECT 'a  ')"
	distinct, err := r.texts(ctx, fmt.Sprintf(probe, name, from))
	switch {
	case err != nil && strings.Contains(err.Error(), "no such collation sequence"):
		return collate.Foreign{Kind: collate.Nondeterministic, Name: "a collation that an application added to SQLite"}.Collation(), nil
	case err != nil:
		return "", err
	case *distinct[0] == "3":
		return noCase(), nil
	case *distinct[0] == "2":
		return rightTrim(), nil
	}
	return "", nil
}
