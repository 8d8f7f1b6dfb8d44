package functions

import (
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/textsearch"
	"splitql-proxy/internal/vector"
)

// The similarities of the extension pg_trgm.

func init() {
	provide(
		go2("pg_similarity", total2(similarity)),
		goWrite("pg_word_similarity", sqlTypes(sqlText, sqlText, sqlBoolean), vector.Of(vector.Float32), func() (rowWriter, func()) {
			return func(r argRow, out *vector.Vector) error {
				vector.Append(out, wordSimilarity(r.text(0), r.text(1), r.flag(2), r.stop))
				return r.stopped()
			}, func() {}
		}),
		goList("pg_trigrams", sqlTypes(sqlText), sqlText, showTrigrams),
	)
}

// A trigram holds three bytes. Three characters that need more are hashed, as in PostgreSQL.
type trigram [3]int8

// placedTrigram knows where in its word it is.
type placedTrigram struct {
	trigram
	first, last bool
}

// trigramsOf pads each word with two spaces before it and one after.
func trigramsOf(text string) (all []placedTrigram) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !textsearch.IsAlnum(r) }) {
		padded := []rune("  " + strings.ToLower(word) + " ")
		for i := range len(padded) - 2 {
			three := string(padded[i : i+3])
			t := trigram{int8(three[0]), int8(three[1]), int8(three[2])}
			if len(three) > 3 {
				sum := textsearch.Checksum(three)
				t = trigram{int8(sum), int8(sum >> 8), int8(sum >> 16)}
			}
			all = append(all, placedTrigram{t, i == 0, i == len(padded)-3})
		}
	}
	return all
}

func compareTrigrams(a, b trigram) int { return slices.Compare(a[:], b[:]) }

// trigramSet is sorted.
type trigramSet []trigram

func trigramSetOf(text string) (set trigramSet) {
	for _, t := range trigramsOf(text) {
		set = append(set, t.trigram)
	}
	slices.SortFunc(set, compareTrigrams)
	return slices.Compact(set)
}

func (s trigramSet) has(t trigram) bool {
	_, found := slices.BinarySearchFunc(s, t, compareTrigrams)
	return found
}

// overlap counts the distinct trigrams of a text, and those of them that the wanted set has too.
type overlap struct{ distinct, shared int }

func (o *overlap) add(wanted trigramSet, t trigram, sign int) {
	if o.distinct += sign; wanted.has(t) {
		o.shared += sign
	}
}

func (o overlap) similarityTo(wanted trigramSet) float32 {
	return float32(o.shared) / float32(max(1, len(wanted)+o.distinct-o.shared))
}

func similarity(a, b string) float32 {
	var o overlap
	wanted := trigramSetOf(a)
	for _, t := range trigramSetOf(b) {
		o.add(wanted, t, 1)
	}
	return o.similarityTo(wanted)
}

// wordSimilarity is the greatest similarity of a to a run of b's trigrams. Like PostgreSQL it moves the run's start
// only forwards, so it may miss the best.
func wordSimilarity(a, b string, wholeWords bool, stop *interrupt.Flag) (best float32) {
	wanted, text := trigramSetOf(a), trigramsOf(b)
	var run overlap
	start, latest := 0, map[trigram]int{}
	for end, t := range text {
		if !wholeWords && run.distinct == 0 && !wanted.has(t.trigram) {
			start = end + 1
			continue
		}
		if at, seen := latest[t.trigram]; !seen || at < start {
			run.add(wanted, t.trigram, 1)
		}
		if latest[t.trigram] = end; wholeWords && !t.last || !wholeWords && !wanted.has(t.trigram) {
			continue
		}
		shorter := run
		for i := start; i <= end && !stop.Raised(); i++ {
			if (!wholeWords || text[i].first) && shorter.similarityTo(wanted) > run.similarityTo(wanted) {
				run, start = shorter, i
			}
			if latest[text[i].trigram] == i {
				shorter.add(wanted, text[i].trigram, -1)
			}
		}
		best = max(best, run.similarityTo(wanted))
	}
	return best
}

func showTrigrams(r argRow, out *vector.Vector) error {
	for _, t := range trigramSetOf(r.text(0)) {
		text := string([]byte{byte(t[0]), byte(t[1]), byte(t[2])})
		if slices.ContainsFunc(t[:], func(c int8) bool { return c < 0 || c != ' ' && !textsearch.IsAlnum(rune(c)) }) {
			text = fmt.Sprintf("0x%x", text)
		}
		out.AppendText(text)
	}
	return nil
}
