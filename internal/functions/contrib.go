package functions

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	_ "embed"
	"hash"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

// Functions of the extensions unaccent, fuzzystrmatch and pgcrypto.

func init() {
	provide(
		rewriteFunction("pg_unaccent", sqlText, infallible(appendUnaccented)),
		goRow("pg_levenshtein", sqlTypes(sqlText, sqlText, sqlInteger, sqlInteger, sqlInteger), levenshtein),
		go2("pg_digest", digest),
		go3("pg_hmac", keyedDigest),
	)
}

// unaccentTable has a code point and its replacement on each line. planner/signature/generate.sql writes it.
//
//go:embed unaccent.tsv
var unaccentTable string

var unaccented = sync.OnceValue(func() map[rune]string {
	replacements := map[rune]string{}
	for line := range strings.Lines(unaccentTable) {
		code, replacement, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		r, _ := strconv.ParseInt(code, 16, 32)
		replacements[rune(r)] = replacement
	}
	return replacements
})

func appendUnaccented(dst []byte, text string) []byte {
	replacements := unaccented()
	for _, r := range text {
		if r < utf8.RuneSelf {
			dst = append(dst, byte(r))
		} else if replacement, found := replacements[r]; found {
			dst = append(dst, replacement...)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

const maxLevenshteinLength = 255

// levenshtein takes two texts and the costs of an insertion, a deletion and a substitution.
func levenshtein(r argRow) (int32, error) {
	from, to := []rune(r.text(0)), []rune(r.text(1))
	insertion, deletion, substitution := r.integer(2), r.integer(3), r.integer(4)
	if len(from) == 0 || len(to) == 0 {
		return int32(len(to)*insertion + len(from)*deletion), nil
	}
	if max(len(from), len(to)) > maxLevenshteinLength {
		return 0, invalidParameter("levenshtein argument exceeds maximum length of %d characters", maxLevenshteinLength)
	}
	// costs[i] turns the first i characters of from into those of to that have been seen.
	var costs [maxLevenshteinLength + 1]int
	for i := range len(from) + 1 {
		costs[i] = i * deletion
	}
	for _, wanted := range to {
		diagonal := costs[0]
		costs[0] += insertion
		for i, found := range from {
			if found != wanted {
				diagonal += substitution
			}
			diagonal, costs[i+1] = costs[i+1], min(diagonal, costs[i+1]+insertion, costs[i]+deletion)
		}
	}
	return int32(costs[len(from)]), nil
}

var digests = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

func digestNamed(name string) (func() hash.Hash, error) {
	if algorithm := digests[strings.Replace(strings.ToLower(name), "sha-", "sha", 1)]; algorithm != nil {
		return algorithm, nil
	}
	return nil, pgerr.Unsupported(`the hash algorithm "%s"`, name)
}

func digest(data []byte, name string) ([]byte, error) {
	algorithm, err := digestNamed(name)
	if err != nil {
		return nil, err
	}
	h := algorithm()
	h.Write(data)
	return h.Sum(nil), nil
}

func keyedDigest(data, key []byte, name string) ([]byte, error) {
	algorithm, err := digestNamed(name)
	if err != nil {
		return nil, err
	}
	h := hmac.New(algorithm, key)
	h.Write(data)
	return h.Sum(nil), nil
}
