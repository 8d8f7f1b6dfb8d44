package settings

import (
	"regexp"
	"strconv"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
)

var (
	listItem   = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s,"][^\s,]*))\s*(,|$)`)
	plainName  = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
	customName = regexp.MustCompile(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)+$`)
	optionWord = regexp.MustCompile(`(?s)(?:\\.|[^\s\\])+`)
	escaped    = regexp.MustCompile(`(?s)\\(.)`)
)

// splitNames reads a list of identifiers with commas between them.
func splitNames(list string) (names []string, ok bool) {
	for more := strings.TrimSpace(list) != ""; more; {
		m := listItem.FindStringSubmatch(list)
		if m == nil {
			return nil, false
		}
		names = append(names, strings.ReplaceAll(m[1], `""`, `"`)+strings.Map(lowerASCII, m[2]))
		list, more = list[len(m[0]):], m[3] == ","
	}
	return names, true
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func quoteName(name string) string {
	if plainName.MatchString(name) {
		scanned, err := pg_query.Scan(name)
		if err == nil && scanned.Tokens[0].KeywordKind <= pg_query.KeywordKind_UNRESERVED_KEYWORD {
			return name
		}
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Flatten turns the arguments of SET into the setting's text.
func Flatten(name string, args []*pg_query.Node) (string, error) {
	d := byName[strings.ToLower(name)]
	if len(args) > 1 && (d == nil || !d.list) {
		return "", pgerr.New(pgerr.InvalidParameterValue, "SET %s takes only one argument", name)
	}
	words := make([]string, len(args))
	for i, arg := range args {
		constant := arg.GetAConst()
		switch {
		case arg.GetTypeCast() != nil: // SET TIME ZONE INTERVAL '...'
			words[i] = "INTERVAL '" + intervalText(arg.GetTypeCast()) + "'"
		case constant == nil:
			return "", pgerr.New(pgerr.SyntaxError, "SET takes only constants")
		case constant.GetIval() != nil:
			words[i] = strconv.Itoa(int(constant.GetIval().Ival))
		case constant.GetFval() != nil:
			words[i] = constant.GetFval().Fval
		case d != nil && d.quoted:
			words[i] = quoteName(constant.GetSval().GetSval())
		default:
			words[i] = constant.GetSval().GetSval()
		}
	}
	return strings.Join(words, ", "), nil
}

// intervalText spells out the unit that INTERVAL '2' HOUR leaves to its type.
func intervalText(cast *pg_query.TypeCast) string {
	const hourOnly = 1 << 10
	text, fields := cast.Arg.GetAConst().GetSval().GetSval(), cast.TypeName.Typmods
	if hours, err := strconv.ParseFloat(text, 64); err == nil && len(fields) > 0 && fields[0].GetAConst().GetIval().GetIval() == hourOnly {
		return strconv.Itoa(int(hours)) + " hours"
	}
	return text
}

// Pair is a setting's name and value.
type Pair struct{ Name, Value string }

// ParseOptions reads the startup parameter "options": words such as -c name=value and --name=value.
func ParseOptions(options string) ([]Pair, error) {
	var pairs []Pair
	words := optionWord.FindAllString(options, -1)
	for i := 0; i < len(words); i++ {
		word := words[i]
		if word == "-c" && i+1 < len(words) {
			i++
			word += words[i]
		}
		name, value, ok := strings.Cut(escaped.ReplaceAllString(word, "$1"), "=")
		if !ok || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, pgerr.New(pgerr.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Write each option as -c name=value.")
		}
		pairs = append(pairs, Pair{strings.ReplaceAll(name[2:], "-", "_"), value})
	}
	return pairs, nil
}
