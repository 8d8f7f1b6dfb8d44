package regex

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// maxCached is the memory in bytes that a pattern's automata may hold before they start afresh.
const maxCached = 4 << 20

// automaton runs a program deterministically, building each state when the text first leads to it.
type automaton struct {
	program
	first   int32
	start   *state
	states  map[string]*state
	visited []bool
	// constrainsInside is set if a constraint can hold elsewhere than at the ends of the text.
	constrainsInside bool
}

// state is a set of instructions. Which of them can go on depends on the constraints that hold,
// so a state has a variant for each context met so far. Its own is that in which none holds.
type state struct {
	entries  []int32
	context  uint64
	variants []*state

	readers []int32
	accepts bool
	ascii   [utf8.RuneSelf]*state
	wide    map[rune]*state
}

// matcher returns the automaton of a node's matches that start where it does.
func (re *Regex) matcher(n *node) *automaton {
	if n.anchored == nil {
		n.anchored = re.newAutomaton(n)
	}
	return n.anchored
}

// searcher returns the automaton of a node's matches that start anywhere.
func (re *Regex) searcher(n *node) *automaton {
	if n.floating == nil {
		searched := n
		if !startsText(n) {
			searched = sequenceOf(repeat(&node{set: charSet{{0, maxCode}}}, 0, unbounded, 0), n)
		}
		n.floating = re.newAutomaton(searched)
	}
	return n.floating
}

func startsText(n *node) bool {
	for (n.kind == sequence || n.kind == capture) && len(n.children) > 0 {
		n = n.children[0]
	}
	return n.kind == textStart
}

func (re *Regex) newAutomaton(n *node) *automaton {
	a := &automaton{program: program{re: re, instructions: []instruction{{}}}, states: map[string]*state{}}
	a.first = a.compile(n, 0, false)
	a.constrainsInside = slices.ContainsFunc(a.constraints, func(c *node) bool { return c.kind > textEnd })
	a.visited = make([]bool, len(a.instructions))
	re.automata = append(re.automata, a)
	return a
}

// remember accounts for cached memory, and drops all of it when there is too much.
func (re *Regex) remember(size int) {
	re.spend(size)
	if re.cached += size; re.cached > maxCached {
		re.cached = 0
		for _, a := range re.automata {
			a.start = nil
			clear(a.states)
		}
	}
}

func (a *automaton) newState(entries []int32, context uint64) *state {
	s := &state{entries: entries, context: context}
	clear(a.visited)
	for pending := slices.Clone(entries); len(pending) > 0; {
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch i := &a.instructions[at]; {
		case a.visited[at]:
		case at == 0:
			s.accepts = true
		case i.reads:
			s.readers = append(s.readers, at)
		case i.alt != 0:
			pending = append(pending, i.next, i.alt)
		case i.needs&^context == 0:
			pending = append(pending, i.next)
		}
		a.visited[at] = true
	}
	a.re.remember(8*utf8.RuneSelf + 8*(len(entries)+len(s.readers)))
	return s
}

func (a *automaton) stateOf(entries []int32) *state {
	var key []byte
	for _, at := range entries {
		key = binary.AppendUvarint(key, uint64(at))
	}
	s := a.states[string(key)]
	if s == nil {
		s = a.newState(entries, 0)
		a.states[string(key)] = s
	}
	return s
}

func (a *automaton) initial() *state {
	if a.start == nil {
		a.start = a.stateOf([]int32{a.first})
	}
	return a.start
}

// variant returns a state as it is at an offset.
func (a *automaton) variant(s *state, at int) *state {
	context := a.context(at)
	if context == 0 {
		return s
	}
	for _, v := range s.variants {
		if v.context == context {
			return v
		}
	}
	s.variants = append(s.variants, a.newState(s.entries, context))
	return s.variants[len(s.variants)-1]
}

// step reads the character at an offset, and returns the next state and offset.
func (a *automaton) step(s *state, at int) (*state, int) {
	r, size := utf8.DecodeRuneInString(a.re.text[at:])
	next := s.wide[r]
	if r < utf8.RuneSelf {
		next = s.ascii[r]
	}
	if next != nil {
		return next, at + size
	}
	var entries []int32
	for _, reader := range s.readers {
		if i := &a.instructions[reader]; i.set.contains(r) {
			entries = append(entries, i.next)
		}
	}
	a.re.spend(10 * len(s.readers))
	slices.Sort(entries)
	next = a.stateOf(slices.Compact(entries))
	if r < utf8.RuneSelf {
		s.ascii[r] = next
		return next, at + size
	}
	if s.wide == nil {
		s.wide = map[rune]*state{}
	}
	s.wide[r] = next
	a.re.remember(32)
	return next, at + size
}

// end returns the first or last end within [lo, hi] of a match from an offset, or -1.
func (a *automaton) end(from, lo, hi int, first bool) int {
	text := a.re.text
	s, at, end := a.initial(), from, -1
	for at <= hi {
		if a.constrainsInside || at == 0 || at == len(text) {
			s = a.variant(s, at)
		}
		if s.accepts && at >= lo {
			if end = at; first {
				break
			}
		}
		if at == hi || len(s.readers) == 0 {
			break
		}
		if c := text[at]; c < utf8.RuneSelf && s.ascii[c] != nil {
			s, at = s.ascii[c], at+1
		} else {
			s, at = a.step(s, at)
		}
	}
	a.re.spend(at - from + 4)
	return end
}

// allEnds marks every offset of the text at which a match ends.
func (a *automaton) allEnds() []bool {
	ends := make([]bool, len(a.re.text)+1)
	for s, at := a.initial(), 0; ; s, at = a.step(s, at) {
		s = a.variant(s, at)
		if ends[at] = s.accepts; at == len(a.re.text) {
			return ends
		}
	}
}
