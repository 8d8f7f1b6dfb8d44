package regex

import (
	"slices"
	"unicode/utf8"
)

// maxInstructions bounds all the programs of one pattern together.
const maxInstructions = 1 << 20

// instruction is a state of a nondeterministic automaton. Instruction 0 accepts.
type instruction struct {
	reads     bool
	set       charSet // what it reads
	needs     uint64  // the bit of a constraint that must hold to go on
	next, alt int32   // alt is a second way on, or 0 for none
}

// program is a node as a nondeterministic automaton. It reads a back-reference as its group's
// pattern, and so accepts more than the node does.
type program struct {
	re           *Regex
	instructions []instruction
	constraints  []*node
}

func (p *program) add(i instruction) int32 {
	if p.re.size++; p.re.size > maxInstructions {
		panic(invalid(tooComplex))
	}
	p.instructions = append(p.instructions, i)
	return int32(len(p.instructions) - 1)
}

// fork goes both ways. Only next may be the accepting instruction.
func (p *program) fork(a, b int32) int32 { return p.add(instruction{next: min(a, b), alt: max(a, b)}) }

// compile adds a node ahead of the instruction next and returns its first instruction.
// A copy, made for a back-reference, has no constraints.
func (p *program) compile(n *node, next int32, copied bool) int32 {
	switch n.kind {
	case character:
		return p.add(instruction{reads: true, set: n.set, next: next})
	case sequence, capture:
		for _, child := range slices.Backward(n.children) {
			next = p.compile(child, next, copied)
		}
		// Even an empty node counts towards the limit, or nested bounds could loop for ever.
		return p.add(instruction{next: next})
	case choice:
		first := p.compile(n.children[0], next, copied)
		for _, child := range n.children[1:] {
			first = p.fork(first, p.compile(child, next, copied))
		}
		return first
	case repetition:
		return p.repeat(n.children[0], n.min, n.max, next, copied)
	case backReference:
		return p.repeat(p.re.groups[n.number], n.min, n.max, next, true)
	}
	if copied {
		return next
	}
	return p.add(instruction{needs: p.constraintBit(n), next: next})
}

func (p *program) repeat(n *node, least, most int, next int32, copied bool) int32 {
	first := next
	if most == unbounded {
		first = p.fork(next, next)
		body := p.compile(n, first, copied)
		p.instructions[first].alt = body
	} else {
		for range most - least {
			first = p.fork(next, p.compile(n, first, copied))
		}
	}
	for range least {
		first = p.compile(n, first, copied)
	}
	return first
}

func (p *program) constraintBit(n *node) uint64 {
	at := slices.IndexFunc(p.constraints, func(c *node) bool {
		return c == n || c.kind == n.kind && c.negated == n.negated && c.kind < lookAhead
	})
	if at < 0 {
		at, p.constraints = len(p.constraints), append(p.constraints, n)
	}
	if at >= 64 {
		panic(invalid(tooComplex))
	}
	return 1 << at
}

// context has the bit of each constraint that holds at an offset.
func (p *program) context(at int) (bits uint64) {
	for i, c := range p.constraints {
		if p.re.holds(c, at) != c.negated {
			bits |= 1 << i
		}
	}
	return bits
}

func (re *Regex) holds(c *node, at int) bool {
	switch c.kind {
	case textStart:
		return at == 0
	case textEnd:
		return at == len(re.text)
	case lineStart:
		return at == 0 || re.text[at-1] == '\n'
	case lineEnd:
		return at == len(re.text) || re.text[at] == '\n'
	case lookAhead:
		return re.matcher(c.children[0]).end(at, at, len(re.text), true) >= 0
	case lookBehind:
		if re.behind[c] == nil {
			re.behind[c] = re.searcher(c.children[0]).allEnds()
		}
		return re.behind[c][at]
	}
	before, _ := utf8.DecodeLastRuneInString(re.text[:at])
	after, _ := utf8.DecodeRuneInString(re.text[at:])
	was, is := re.inWord(before), re.inWord(after)
	return was != is && (c.kind == wordEdge || is == (c.kind == wordStart))
}

func (re *Regex) inWord(r rune) bool { return (r < utf8.RuneSelf || !re.ASCII) && isWord(r) }
