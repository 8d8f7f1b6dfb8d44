package functions

import "splitql-proxy/internal/regex"

func init() {
	provide(
		go2("pg_like_escape", regex.LikeEscape),
		go2("pg_similar", regex.Similar),
		go2("pg_like_bytes", func(data, pattern []byte) (bool, error) {
			return regex.Like(viewText(data), viewText(pattern), true)
		}),
		go2("pg_like_escape_bytes", func(pattern, escape []byte) ([]byte, error) {
			escaped, err := regex.LikeEscape(viewText(pattern), viewText(escape))
			return []byte(escaped), err
		}),
		go2("pg_like", func(text, pattern string) (bool, error) { return regex.Like(text, pattern, false) }),
	)
}
