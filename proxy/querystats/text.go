package querystats

import (
	"hash/fnv"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"
)

const (
	// longestNormalized bounds the work of normalising. A longer statement keeps its constants.
	longestNormalized = 64 << 10
	// longestShown is how much of a statement's text is kept.
	longestShown = 16 << 10
)

// Text is a statement with parameters in place of its constants.
type Text struct {
	// ID is the same for statements that differ only in constants, comments, spacing and case.
	ID  int64
	SQL string
}

// Normalize takes one statement that has been parsed before.
func Normalize(sql string) Text {
	sql = strings.TrimSpace(sql)
	tokens := []*pg_query.ScanToken{{End: int32(len(sql))}}
	if len(sql) <= longestNormalized {
		if normalized, err := pg_query.Normalize(sql); err == nil {
			scanned, _ := pg_query.Scan(normalized) // the parser has written it
			sql, tokens = normalized, scanned.GetTokens()
		}
	}
	if len(sql) <= longestShown {
		return Text{hashTokens(sql, tokens), strings.Clone(sql)}
	}
	return Text{hashTokens(sql, tokens), strings.ToValidUTF8(sql[:longestShown], "") + "..."}
}

func hashTokens(sql string, tokens []*pg_query.ScanToken) int64 {
	words := make([]byte, 0, len(sql)+len(tokens))
	for _, token := range tokens {
		word := sql[token.Start:token.End]
		switch {
		case token.Token == pg_query.Token_SQL_COMMENT || token.Token == pg_query.Token_C_COMMENT:
			continue
		case !strings.ContainsAny(word, `"'`):
			word = strings.ToLower(word)
		}
		words = append(append(words, word...), 0)
	}
	hash := fnv.New64a()
	_, _ = hash.Write(words) // it never fails
	return int64(hash.Sum64())
}
