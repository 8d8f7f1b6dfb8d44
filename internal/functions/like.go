package functions

import (
	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/regex"
)

func init() {
	provide(
		go2("pg_like_escape", regex.LikeEscape),
		go2("pg_similar", regex.Similar),
		goTest("pg_like_bytes", sqlBlob, func(data, pattern string, stop *interrupt.Flag) (bool, error) {
			return regex.Like(data, pattern, true, stop)
		}),
		go2("pg_like_escape_bytes", func(pattern, escape []byte) ([]byte, error) {
			escaped, err := regex.LikeEscape(viewText(pattern), viewText(escape))
			return []byte(escaped), err
		}),
		goTest("pg_like", sqlText, func(text, pattern string, stop *interrupt.Flag) (bool, error) {
			return regex.Like(text, pattern, false, stop)
		}),
	)
}
