package settings

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// Limits on what one session can hold in settings.
const (
	maxChanged    = 1000
	maxValueBytes = 64 << 10
)

// Session is one client's settings. A copy of it is a savepoint.
type Session struct {
	// Values are in force now.
	*Values
	// lasting will be in force after a commit, and initial after RESET ALL.
	lasting, initial *Values
	// assigned names the lasting values that were set, and not reset since. Copies share it, so it is replaced and never changed.
	assigned []string
}

// New returns a user's settings, with those given at startup as their defaults.
func New(user string, maxConnections int, startup []Pair) (Session, error) {
	values := derive(map[string]string{"session_authorization": user, "max_connections": strconv.Itoa(maxConnections)})
	s := Session{Values: values, lasting: values, initial: values}
	for _, pair := range startup {
		if err := s.Set(pair.Name, pair.Value, false); err != nil {
			return s, err
		}
	}
	return Session{Values: s.lasting, lasting: s.lasting, initial: s.lasting}, nil
}

// Name returns a setting's proper spelling.
func Name(name string) string {
	if d := byName[strings.ToLower(name)]; d != nil {
		return d.name
	}
	return name
}

// Unrecognized is the error for a name that is no setting.
func Unrecognized(name string) error {
	return pgerr.New(pgerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// changeable finds the definition of a setting that may be set. Any name with a dot is the client's own.
func changeable(name string) (*definition, error) {
	lower := strings.ToLower(name)
	switch d := byName[lower]; {
	case d != nil && d.check == nil:
		return nil, pgerr.New(pgerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, d.name)
	case d != nil:
		return d, nil
	case !strings.Contains(name, "."):
		return nil, Unrecognized(name)
	case !customName.MatchString(name) || strings.HasPrefix(lower, "splitql."):
		return nil, pgerr.New(pgerr.InvalidName, `invalid configuration parameter name "%s"`, name)
	}
	return &definition{name: name, check: anyText}, nil
}

// Set changes a setting, until the transaction ends if local is set.
func (s *Session) Set(name, value string, local bool) error {
	d, err := changeable(name)
	if err != nil {
		return err
	}
	name = strings.ToLower(name)
	if _, exists := s.Get(name); !exists && len(s.changed) >= maxChanged || len(name)+len(value) > maxValueBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a session may hold %d settings of %d bytes each", maxChanged, maxValueBytes)
	}
	// The value at login may be another server's, such as a role, which only that server could check.
	if initial, adopted := s.initial.changed[name]; !adopted || value != initial {
		if value, err = d.check(d, value, s.Values); err != nil {
			return err
		}
	}
	if _, exists := s.lasting.Get(name); !exists && local {
		s.lasting = s.lasting.with(name, "") // a custom setting stays known, and empty
	}
	if !local && !d.ofTransaction {
		s.lasting = s.lasting.with(name, value)
		s.assigned = append(s.assignedBut(name), name)
	}
	s.holdTransactionMode(name)
	s.Values = s.with(name, value)
	return nil
}

// holdTransactionMode keeps a change of default from reaching the transaction that is under way.
func (s *Session) holdTransactionMode(changing string) {
	if mode := byName[strings.TrimPrefix(changing, "default_")]; mode != nil && mode.ofTransaction {
		s.Values = s.with(mode.name, s.Text(mode.name))
	}
}

// Reset returns a setting to its value at login.
func (s *Session) Reset(name string, local bool) error {
	err := s.Set(name, s.Initial(name), local)
	if err == nil && !local {
		s.assigned = s.assignedBut(strings.ToLower(name))
	}
	return err
}

func (s *Session) assignedBut(name string) []string {
	return slices.DeleteFunc(slices.Clone(s.assigned), func(other string) bool { return other == name })
}

// Initial returns a setting's value at login.
func (s *Session) Initial(name string) string { return s.initial.Text(name) }

// ResetAll returns every setting but the transaction's mode and the role to its value at login.
func (s *Session) ResetAll() {
	s.assigned = nil
	for name := range s.changed {
		if d := byName[name]; !Identity(name) && (d == nil || d.check != nil && !d.ofTransaction) {
			s.holdTransactionMode(name)
			s.Values, s.lasting = s.having(name, s.Initial(name)), s.lasting.having(name, s.Initial(name))
		}
	}
}

// Commit drops what was set for the transaction alone.
func (s *Session) Commit() { s.Values = s.lasting }
