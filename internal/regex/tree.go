package regex

type kind uint8

const (
	character     kind = iota // one of set
	sequence                  // children in turn; if it has groups, a left and a right one
	choice                    // one of children
	repetition                // children[0], min to max times
	capture                   // children[0], as group number
	backReference             // what group number captured, min to max times

	// The rest are constraints, which match no text.
	textStart
	textEnd
	lineStart
	lineEnd
	wordStart
	wordEnd
	wordEdge
	lookAhead
	lookBehind
)

type traits uint8

const (
	longest traits = 1 << iota
	shortest
	mixed // both preferences occur inside
	captures
	backReferences

	preference = longest | shortest
	// A node with none of these traits is matched as one piece.
	divisible = mixed | captures | backReferences
)

// then gives the traits of t followed by u. The first preference wins.
func (t traits) then(u traits) traits {
	both := t | u
	if both&preference == preference {
		both = both&^preference | t&preference | mixed
	}
	return both
}

const unbounded = 1 << 30

type node struct {
	kind     kind
	traits   traits
	children []*node
	set      charSet
	min, max int
	number   int
	negated  bool

	anchored, floating *automaton // built when first needed
}

func (n *node) has(t traits) bool { return n.traits&t != 0 }

func sequenceOf(children ...*node) *node {
	n := &node{kind: sequence, children: children}
	for _, child := range children {
		n.traits = n.traits.then(child.traits)
	}
	return n
}

// branchOf groups atoms as they share out a match: the plain ones that lead take their share
// together, then the first other one, then the rest.
func branchOf(atoms []*node) *node {
	var lead traits
	for i, atom := range atoms {
		if lead = lead.then(atom.traits); lead&divisible == 0 {
			continue
		}
		if i+1 < len(atoms) {
			atom = sequenceOf(atom, branchOf(atoms[i+1:]))
		}
		if i == 0 {
			return atom
		}
		return sequenceOf(sequenceOf(atoms[:i]...), atom)
	}
	return sequenceOf(atoms...)
}

// repeat quantifies an atom. prefer is 0 for {m}, which keeps the atom's own preference.
func repeat(atom *node, least, most int, prefer traits) *node {
	n := &node{kind: repetition, children: []*node{atom}, min: least, max: most, traits: prefer.then(atom.traits)}
	switch {
	case most == 0:
		return sequenceOf()
	case least == 1 && most == 1 && n.traits == atom.traits:
		return atom
	case least > 0 && atom.has(captures) && !atom.has(backReferences):
		// Only the last round captures, and the earlier ones take their share together.
		n.min--
		if n.max != unbounded {
			n.max--
		}
		n.traits &= preference
		return sequenceOf(n, atom)
	}
	return n
}
