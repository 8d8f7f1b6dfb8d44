package functions

import (
	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		collatedFunction("pg_lower", collate.Lower),
		collatedFunction("pg_upper", collate.Upper),
		collatedFunction("pg_initcap", collate.Title),
		collatedFunction("pg_without_punctuation", collate.WithoutPunctuation),
		rewriteFunction("pg_punctuation_key", sqlText, infallible(collate.AppendPunctuationKey)),
	)
}

// collatedFunction's second argument, the collation, is a constant.
func collatedFunction(name string, mapperOf func(string) collate.Mapper) vector.Function {
	return goWrite(name, sqlTypes(sqlText, sqlText), sqlText, func() (rowWriter, func()) {
		var mapper collate.Mapper
		return buffered(func(dst []byte, r argRow) ([]byte, error) {
			if mapper == nil {
				mapper = mapperOf(r.text(1))
			}
			return mapper(dst, r.text(0)), nil
		}), func() {}
	})
}
