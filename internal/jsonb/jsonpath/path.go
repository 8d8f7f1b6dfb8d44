// Package jsonpath parses and runs SQL/JSON paths over jsonb.
//
// Parsing yields closures that pass each item they find on to the next, so that a search for one
// item stops at it.
package jsonpath

import (
	"errors"
	"strings"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
)

// Path is a parsed path. Only one goroutine may use it at a time.
type Path struct {
	// Stop, if set, ends a run early.
	Stop *interrupt.Flag

	strict bool
	root   expression
}

// Normalize returns a path as PostgreSQL prints it, which is how it is stored.
func Normalize(text string) (string, error) {
	p, err := Parse(text)
	if err != nil {
		return "", err
	}
	text = p.root.text
	if p.root.priority < primary || p.root.bracketed {
		text = "(" + text + ")"
	}
	if p.strict {
		text = "strict " + text
	}
	return text, nil
}

// Context is what a run depends on besides its document.
type Context struct {
	// Variables is a jsonb object, or empty if Passed has them instead.
	Variables string
	Passed    []Variable
	// Zone is the session's setting. A value may gain or lose a zone by it only with UsesZone.
	Zone     string
	UsesZone bool
}

// Variable is a named item.
type Variable struct{ Name, Item string }

// environment is the state of one run.
type environment struct {
	Context
	root, current string
	// documents and pairs serve .keyvalue().
	documents []*document
	pairs     int
	last      int // the last index of the array being subscripted
	strict    bool
	lenient   bool // a missing key or element is no error
	steps     int
	stop      *interrupt.Flag
}

// maxSteps bounds a run, since nested filters and wildcards multiply.
const maxSteps = 50_000_000

type (
	sink     func(item string) error
	producer func(e *environment, emit sink) error
	accessor func(e *environment, item string, emit sink) error
	test     func(e *environment) (truth, error)
)

// truth is a predicate's value, spelled as JSON.
type truth string

const yes, no, unknown truth = "true", "false", "null"

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

var errFound = errors.New("an item was found")

// fatal marks an error of the path itself that has the code of an error in the data.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// IsSuppressible reports whether an error is about the data, and so is ignored by a filter or a silent call.
func IsSuppressible(err error) bool {
	if err == nil || errors.As(err, new(fatal)) {
		return false
	}
	code := pgerr.From(err).Code
	return strings.HasPrefix(code, "22") && code != pgerr.InvalidParameterValue
}

func (p *Path) start(value string, context Context) (*environment, error) {
	if context.Variables != "" && jsonb.KindOf(context.Variables) != jsonb.Object {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `"vars" argument is not an object`)
	}
	return &environment{root: value, Context: context, strict: p.strict, lenient: !p.strict, stop: p.Stop}, nil
}

// Query is Items with each as a jsonb.
func (p *Path) Query(value string, context Context) ([]string, error) {
	items, err := p.Items(value, context)
	for i, item := range items {
		items[i] = JSON(item)
	}
	return items, err
}

// Items returns what the path finds. With an error, they are those found before it.
func (p *Path) Items(value string, context Context) ([]string, error) {
	e, err := p.start(value, context)
	if err != nil {
		return nil, err
	}
	return e.collect(p.root.items, false)
}

// Exists reports whether the path finds anything.
func (p *Path) Exists(value string, context Context) (bool, error) {
	e, err := p.start(value, context)
	if err != nil {
		return false, err
	}
	return e.exists(p.root)
}

// collect gathers items. With unwrap, lax mode replaces an array by its elements.
func (e *environment) collect(items producer, unwrap bool) (found []string, err error) {
	add := func(item string) error {
		found = append(found, item)
		return e.step()
	}
	err = items(e, func(item string) error {
		if unwrap {
			return e.unwrap(item, add)
		}
		return add(item)
	})
	return found, err
}

func (e *environment) exists(x expression) (found bool, err error) {
	items := x.items
	if x.probe != nil && !e.strict {
		items = x.probe
	}
	err = items(e, func(string) error {
		if found = true; e.strict {
			return nil // a later error still counts
		}
		return errFound
	})
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

func (e *environment) step() error {
	if e.steps++; e.steps > maxSteps {
		return pgerr.New(pgerr.ProgramLimitExceeded, "jsonpath takes too long to evaluate")
	}
	if e.stop.Raised() {
		return interrupt.ErrStopped
	}
	return nil
}

func (e *environment) unwrap(item string, emit sink) error {
	if e.strict || jsonb.KindOf(item) != jsonb.Array {
		return emit(item)
	}
	return eachChild(item, emit)
}

// eachChild passes on an array's elements or an object's values.
func eachChild(container string, emit sink) error {
	isObject, isKey := jsonb.KindOf(container) == jsonb.Object, false
	for child := range jsonb.Elements(container) {
		if isKey = isObject && !isKey; isKey {
			continue
		}
		if err := emit(child); err != nil {
			return err
		}
	}
	return nil
}

// misfit is the outcome of an accessor that does not suit its item.
func (e *environment) misfit(code, format string, args ...any) error {
	if e.lenient {
		return nil
	}
	return pgerr.New(code, format, args...)
}
