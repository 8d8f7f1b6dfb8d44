package settings

import (
	"strings"

	"splitql-proxy/internal/pgerr"
)

// Adopt takes on a value that another server has in force, whether or not it could be set here:
// until the transaction ends, if local is set. A name that is neither known nor custom is left out.
func (s *Session) Adopt(name, value string, local bool) {
	name = strings.ToLower(name)
	d := byName[name]
	if d == nil && !strings.Contains(name, ".") || d != nil && d.ofTransaction {
		return
	}
	if d != nil && d.check != nil && value != s.Text(name) {
		if checked, err := d.check(d, value, s.Values); err == nil {
			value = checked
		}
	}
	if s.Values = s.having(name, value); !local {
		s.lasting = s.lasting.having(name, value)
	}
}

// having is with, unless nothing would change.
func (v *Values) having(name, value string) *Values {
	if known, exists := v.Get(name); exists && known == value {
		return v
	}
	return v.with(name, value)
}

// AdoptAtLogin is Adopt for values that RESET returns to.
func (s *Session) AdoptAtLogin(pairs []Pair) {
	for _, pair := range pairs {
		s.Adopt(pair.Name, pair.Value, false)
	}
	s.initial = s.lasting
}

// decisive lists the settings that another server may give a value under which answers here would differ.
var decisive = []string{
	"datestyle", "intervalstyle", "timezone", "timezone_abbreviations", "client_encoding", "standard_conforming_strings",
	"array_nulls", "transform_null_equals", "quote_all_identifiers",
}

// Honoured returns an error if a setting has been adopted with a value that is not supported.
func (v *Values) Honoured() error {
	for _, name := range decisive {
		if value, changed := v.changed[name]; changed {
			if _, err := byName[name].check(byName[name], value, v); err != nil {
				return pgerr.Unsupported(`reading mapped tables with %s "%s"`, byName[name].name, value)
			}
		}
	}
	return nil
}

// Inert reports whether a setting is accepted without effect, and so with little checking.
func Inert(name string) bool {
	d := byName[strings.ToLower(name)]
	return d != nil && d.about == noEffect
}

// Own reports whether a setting is one that only this server has.
func Own(name string) bool { return strings.HasPrefix(strings.ToLower(name), "splitql.") }

// Identity reports whether a setting says who the session is.
func Identity(name string) bool { return name == "role" || name == "session_authorization" }

// SinceLogin lists the committed changes that another server would need to catch up with this session.
// One that left the value as it was counts, since that server's default may be another.
func (s *Session) SinceLogin() []Pair {
	var pairs []Pair
	for _, name := range s.assigned {
		if !Own(name) && !Identity(name) {
			pairs = append(pairs, Pair{name, s.lasting.Text(name)})
		}
	}
	return pairs
}

// Known reports whether a setting is one of the proxy's, rather than custom or another server's.
func Known(name string) bool { return byName[strings.ToLower(name)] != nil }
