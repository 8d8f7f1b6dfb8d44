package dialect

import (
	"regexp"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// identity is the template that leaves its argument as it is.
const identity = "$1"

var (
	quotedOrPlaceholder = regexp.MustCompile(`'[^']*'|\$\d+`)
	singleToken         = regexp.MustCompile(`^\$?\w+$`)
)

// expand puts other templates in the place of a template's $1, $2 and so on.
func expand(template string, args ...string) string {
	if template == identity && len(args) > 0 {
		return args[0]
	}
	return quotedOrPlaceholder.ReplaceAllStringFunc(template, func(match string) string {
		n, _ := strconv.Atoi(match[1:])
		switch {
		case match[0] != '$' || n > len(args):
			return match
		case singleToken.MatchString(args[n-1]):
			return args[n-1]
		}
		return "(" + args[n-1] + ")"
	})
}

// placeholders returns $1 to $n.
func placeholders(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = "$" + strconv.Itoa(i+1)
	}
	return all
}

// callTemplate passes n arguments to a function.
func callTemplate(name string, n int) string {
	return name + "(" + strings.Join(placeholders(n), ", ") + ")"
}

// eachElement applies a template to the elements of the list $1.
func eachElement(template string) string {
	if template == identity {
		return identity
	}
	return "list_transform($1, lambda element: " + expand(template, "element") + ")"
}

// eachField applies one template to each field of the struct $1.
func eachField(templates []string) string {
	fields := make([]string, len(templates))
	changed := false
	for i, template := range templates {
		fields[i] = expand(template, "struct_extract($1, 'f"+strconv.Itoa(i+1)+"')")
		changed = changed || template != identity
	}
	if !changed {
		return identity
	}
	return "CASE WHEN $1 IS NOT NULL THEN " + packFields(fields) + " END"
}

// packFields makes a struct with the fields f1, f2 and so on.
func packFields(values []string) string {
	fields := make([]string, len(values))
	for i, value := range values {
		fields[i] = "'f" + strconv.Itoa(i+1) + "': " + value
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// Raise is raise for other packages.
func Raise(code, message string) string { return raise(code, message) }

// Raises reports whether SQL may hold an expression that Raise made.
func Raises(sql string) bool { return strings.Contains(sql, "error(") }

// raise is an expression that fails with a SQLSTATE.
func raise(code, message string) string {
	return "error(" + vector.Quote(pgerr.Tag(code)+message) + ")"
}
