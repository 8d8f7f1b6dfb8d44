package functions

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"splitql-proxy/internal/regex"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		regexpFunction("like", sqlBoolean, regexpLike),
		regexpFunction("match", sqlTextList, regexpMatch),
		regexpFunction("matches", vector.ListOf(sqlTextList), regexpMatches),
		regexpFunction("split", sqlTextList, regexpSplit),
		regexpFunction("substring", sqlText, regexpSubstring),
		regexpFunction("count", sqlInteger, regexpCount, sqlInteger),
		regexpFunction("substr", sqlText, regexpSubstr, sqlInteger, sqlInteger, sqlInteger),
		regexpFunction("instr", sqlInteger, regexpInstr, sqlInteger, sqlInteger, sqlInteger, sqlInteger),
		regexpFunction("replace", sqlText, regexpReplace, sqlText),
		regexpFunction("replace_at", sqlText, regexpReplaceAt, sqlInteger, sqlInteger, sqlText),
	)
}

type regexpKey struct {
	pattern, flags string
	ascii          bool
}

// regexpWorker runs one batch at a time, and keeps the patterns that it met.
type regexpWorker struct {
	*regex.Regex // of the present row
	argRow
	key      regexpKey
	compiled map[regexpKey]*regex.Regex
	buffer   []byte
}

const maxCompiled = 32

var regexpWorkers = sync.Pool{New: func() any { return &regexpWorker{compiled: map[regexpKey]*regex.Regex{}} }}

// regexpFunction takes the text, the pattern, its flags, any extra arguments, and whether the collation is "C".
func regexpFunction(name string, result vector.Type, run func(*regexpWorker, *vector.Vector) error, extra ...vector.Type) vector.Function {
	params := slices.Concat(sqlTypes(sqlText, sqlText, sqlText), extra, sqlTypes(sqlBoolean))
	global := name == "matches" || strings.HasPrefix(name, "replace")
	return goWrite("pg_regexp_"+name, params, result, func() (rowWriter, func()) {
		w := regexpWorkers.Get().(*regexpWorker)
		return func(r argRow, out *vector.Vector) error {
			w.argRow = r
			if key := (regexpKey{r.text(1), r.text(2), r.flag(len(params) - 1)}); key != w.key || w.Regex == nil {
				if err := w.use(key); err != nil {
					return err
				}
			}
			w.Stop = r.stop
			if w.Global && !global {
				return invalidParameter(`regexp_%s() does not support the "global" option`, name)
			}
			return run(w, out)
		}, func() { regexpWorkers.Put(w) }
	})
}

func (w *regexpWorker) use(key regexpKey) error {
	w.key = regexpKey{strings.Clone(key.pattern), strings.Clone(key.flags), key.ascii}
	if w.Regex = w.compiled[key]; w.Regex != nil {
		return nil
	}
	options, err := regex.ParseFlags(key.flags)
	if err != nil {
		return err
	}
	options.ASCII = key.ascii
	re, err := regex.Compile(w.key.pattern, options)
	if err != nil {
		return err
	}
	if len(w.compiled) >= maxCompiled {
		clear(w.compiled)
	}
	w.Regex, w.compiled[w.key] = re, re
	return nil
}

// seek stops at the nth match from a byte offset. It returns errNull if there is none.
func (w *regexpWorker) seek(from, n int, groups bool) error {
	err := w.Each(w.text(0), from, groups, func() bool { n--; return n > 0 })
	if err == nil && n > 0 {
		return errNull
	}
	return err
}

// start checks the extra integer arguments, of which the first is a position, and returns its byte offset.
func (w *regexpWorker) start(least ...int) (int, error) {
	for i, name := range []string{"start", "n", "subexpr"}[:len(least)] {
		if value := w.integer(3 + i); value < least[i] {
			return 0, invalidParameter("invalid value for parameter \"%s\": %d", name, value)
		}
	}
	text, skipped := w.text(0), w.integer(3)-1
	if skipped > 0 && skipped > utf8.RuneCountInString(text) {
		return len(text) + 1, nil
	}
	return charOffset(text, skipped), nil
}

func regexpLike(w *regexpWorker, out *vector.Vector) error {
	found, err := w.Matches(w.text(0))
	vector.Append(out, found)
	return err
}

func (w *regexpWorker) appendGroup(out *vector.Vector, group int) {
	text, ok := w.Group(group)
	appendNullable(out, text, ok)
}

// appendGroups appends the list of a match's groups, or of the match itself if it has none.
func (w *regexpWorker) appendGroups(out *vector.Vector) {
	for group := min(1, w.Groups()); group <= w.Groups(); group++ {
		w.appendGroup(&out.Children[0], group)
	}
	out.EndList(max(1, w.Groups()))
}

func regexpMatch(w *regexpWorker, out *vector.Vector) error {
	err := w.seek(0, 1, true)
	if err == nil {
		w.appendGroups(out)
	}
	return err
}

func regexpMatches(w *regexpWorker, out *vector.Vector) error {
	count := 0
	err := w.Each(w.text(0), 0, true, func() bool {
		w.appendGroups(&out.Children[0])
		count++
		return w.Global
	})
	out.EndList(count)
	return err
}

func regexpSplit(w *regexpWorker, out *vector.Vector) error {
	text, parts := w.text(0), &out.Children[0]
	before, partStart, lastEnd := parts.Len, 0, 0
	err := w.Each(text, 0, false, func() bool {
		from, to := w.Span(0)
		if from < len(text) && to > lastEnd {
			parts.AppendText(text[partStart:from])
			partStart = to
		}
		lastEnd = to
		return true
	})
	parts.AppendText(text[partStart:])
	out.EndList(parts.Len - before)
	return err
}

func regexpSubstring(w *regexpWorker, out *vector.Vector) error {
	err := w.seek(0, 1, true)
	if err == nil {
		w.appendGroup(out, min(1, w.Groups()))
	}
	return err
}

func regexpCount(w *regexpWorker, out *vector.Vector) error {
	from, err := w.start(1)
	if err != nil {
		return err
	}
	count := &vector.Extend[int32](out, 1)[0]
	return w.Each(w.text(0), from, false, func() bool { *count++; return true })
}

// seekGroup finds the match that the arguments start, n and subexpr ask for, and returns the group's number.
func (w *regexpWorker) seekGroup() (int, error) {
	from, err := w.start(1, 1, 0)
	if err != nil {
		return 0, err
	}
	group := w.integer(5)
	if group == 1 && w.Groups() == 0 {
		group = 0
	}
	return group, w.seek(from, w.integer(4), group > 0)
}

func regexpSubstr(w *regexpWorker, out *vector.Vector) error {
	group, err := w.seekGroup()
	if err == nil {
		w.appendGroup(out, group)
	}
	return err
}

func regexpInstr(w *regexpWorker, out *vector.Vector) error {
	end := w.integer(6)
	if end != 0 && end != 1 {
		return invalidParameter("invalid value for parameter \"endoption\": %d", end)
	}
	position := &vector.Extend[int32](out, 1)[0]
	group, err := w.seekGroup()
	if errors.Is(err, errNull) {
		return nil
	}
	if from, to := w.Span(group); err == nil && from >= 0 {
		*position = int32(utf8.RuneCountInString(w.text(0)[:[]int{from, to}[end]]) + 1)
	}
	return err
}

func regexpReplace(w *regexpWorker, out *vector.Vector) error {
	if w.Global {
		return w.replace(out, 0, 0, w.text(3))
	}
	return w.replace(out, 0, 1, w.text(3))
}

func regexpReplaceAt(w *regexpWorker, out *vector.Vector) error {
	from, err := w.start(1, 0)
	if err != nil {
		return err
	}
	return w.replace(out, from, w.integer(4), w.text(5))
}

// replace replaces the nth match from a byte offset, or every one for 0.
func (w *regexpWorker) replace(out *vector.Vector, from, n int, replacement string) error {
	text, dst, copied, seen := w.text(0), w.buffer[:0], 0, 0
	err := w.Each(text, from, strings.Contains(replacement, `\`), func() bool {
		if seen++; seen >= n {
			start, end := w.Span(0)
			dst, copied = w.AppendExpanded(append(dst, text[copied:start]...), replacement), end
		}
		return seen != n && len(dst) <= maxValueBytes
	})
	if err == nil {
		err = checkSize(len(dst))
	}
	if err == nil {
		w.buffer = append(dst, text[copied:]...)
		out.AppendBytes(w.buffer)
	}
	return err
}
