package lake

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"splitql-proxy/catalog/footer"
)

// partitionValue is the value in a folder name such as day=2026-01-01.
type partitionValue struct {
	text string
	// number is the value in the type that the text looks like.
	number int64
}

const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// partitionsOf reads the key=value folders of a path. Where a key repeats, the deepest counts.
func partitionsOf(path string) (keys []footer.Column, values []partitionValue) {
	folders := strings.Split(path, "/")
	for _, folder := range folders[:len(folders)-1] {
		key, text, ok := strings.Cut(folder, "=")
		if !ok || key == "" {
			continue
		}
		key, text = unescape(key), unescape(text)
		if i := slices.IndexFunc(keys, func(c footer.Column) bool { return footer.FoldName(c.Name) == footer.FoldName(key) }); i >= 0 {
			keys, values = slices.Delete(keys, i, i+1), slices.Delete(values, i, i+1)
		}
		t, number := inferPartition(text)
		keys = append(keys, footer.Column{Name: key, Type: t})
		values = append(values, partitionValue{text: text, number: number})
	}
	return keys, values
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) && !strings.Contains(plain, "\x00") {
		return plain
	}
	return text
}

// inferPartition picks a type only if it prints the value just as it is written: 01234 is text.
func inferPartition(text string) (footer.Type, int64) {
	if text == nullPartition {
		return footer.Type{Kind: footer.Null}, 0
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return footer.Type{Kind: footer.Integer, Bits: 64}, n
	}
	if t, err := time.Parse(time.DateOnly, text); err == nil && t.Year() > 0 {
		return footer.Type{Kind: footer.Date}, t.Unix() / (24 * 60 * 60)
	}
	const instant = "2006-01-02 15:04:05.999999"
	if t, err := time.Parse(instant, text); err == nil && t.Year() > 0 && t.Format(instant) == text {
		return footer.Type{Kind: footer.Timestamp, Unit: time.Microsecond}, t.UnixMicro()
	}
	return footer.Type{Kind: footer.Text}, 0
}

func (v partitionValue) stats() footer.Stats {
	bound := footer.IntegerBound(v.number)
	bound.Bytes = v.text
	return footer.Stats{Min: bound, Max: bound, Exact: true}
}
