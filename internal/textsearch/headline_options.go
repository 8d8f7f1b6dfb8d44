package textsearch

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// HeadlineOptions are those of ts_headline.
type HeadlineOptions struct {
	minWords, maxWords, shortWord, maxFragments int
	startMark, stopMark, delimiter              string
	highlightAll                                bool
}

var optionPattern = regexp.MustCompile(`^("(?:[^"]|"")*"|[^\s="][^\s=]*)\s*=\s*("(?:[^"]|"")*"|E?'(?:[^']|'')*'|[^\s'"][^\s,]*)`)

func unquoteOption(text string) string {
	switch {
	case text[0] == '"':
		return strings.ReplaceAll(text[1:len(text)-1], `""`, `"`)
	case strings.HasPrefix(strings.TrimPrefix(text, "E"), "'") && strings.HasSuffix(text, "'"):
		_, quoted, _ := strings.Cut(text[:len(text)-1], "'")
		return strings.NewReplacer(`''`, `'`, `\\`, `\`).Replace(quoted)
	}
	return text
}

// ParseHeadlineOptions reads a list such as "MaxWords=10, StartSel=<em>".
func ParseHeadlineOptions(text string) (HeadlineOptions, error) {
	o := HeadlineOptions{minWords: 15, maxWords: 35, shortWord: 3, startMark: "<b>", stopMark: "</b>", delimiter: " ... "}
	const separators = ", \t\r\n"
	for rest := strings.TrimLeft(text, separators); rest != ""; {
		match := optionPattern.FindStringSubmatch(rest)
		if match == nil {
			return o, pgerr.New(pgerr.SyntaxError, `invalid parameter list format: "%s"`, text)
		}
		if err := o.set(unquoteOption(match[1]), unquoteOption(match[2])); err != nil {
			return o, err
		}
		rest = strings.TrimLeft(rest[len(match[0]):], separators)
	}
	return o, o.check()
}

func (o *HeadlineOptions) set(name, value string) error {
	numbers := map[string]*int{"minwords": &o.minWords, "maxwords": &o.maxWords, "shortword": &o.shortWord, "maxfragments": &o.maxFragments}
	texts := map[string]*string{"startsel": &o.startMark, "stopsel": &o.stopMark, "fragmentdelimiter": &o.delimiter}
	switch key := strings.ToLower(name); {
	case numbers[key] != nil:
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil {
			return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type integer: "%s"`, value)
		}
		*numbers[key] = int(n)
	case texts[key] != nil && len(value) >= 1<<15:
		return pgerr.New(pgerr.InvalidParameterValue, `value for "%s" is too long`, name)
	case texts[key] != nil:
		*texts[key] = value
	case key == "highlightall":
		o.highlightAll = slices.Contains([]string{"1", "on", "true", "t", "y", "yes"}, strings.ToLower(value))
	default:
		return pgerr.New(pgerr.InvalidParameterValue, `unrecognized headline parameter: "%s"`, name)
	}
	return nil
}

func (o *HeadlineOptions) check() error {
	var problem string
	switch {
	case o.highlightAll:
		return nil
	case o.minWords >= o.maxWords:
		problem = "MinWords must be less than MaxWords"
	case o.minWords <= 0:
		problem = "MinWords must be positive"
	case o.shortWord < 0:
		problem = "ShortWord must be >= 0"
	case o.maxFragments < 0:
		problem = "MaxFragments must be >= 0"
	default:
		return nil
	}
	return pgerr.New(pgerr.InvalidParameterValue, "%s", problem)
}
