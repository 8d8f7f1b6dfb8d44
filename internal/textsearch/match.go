package textsearch

import (
	"slices"
	"strings"
)

// places is where a part of a query matches.
type places struct {
	// ends holds the place of each match's last word, in order. With negated, the matches are everywhere else.
	ends    []int
	negated bool
	// width is how far before its end a match starts.
	width int
	// unknown is set if a lexeme is there but has no positions. No phrase then matches.
	unknown bool
}

func (p places) isEmpty() bool { return len(p.ends) == 0 && !p.negated && !p.unknown }

// A finder locates an operand in a document.
type finder func(operand *Query) places

// Matches is the operator @@.
func (v Vector) Matches(q *Query) bool { return q != nil && q.holds(v.find) }

func (q *Query) names(lexeme string) bool {
	return lexeme == q.text || q.prefix && strings.HasPrefix(lexeme, q.text)
}

func (q *Query) allows(p Position) bool { return q.weights == 0 || q.weights>>p.Weight()&1 != 0 }

// named returns the range of the lexemes that an operand names.
func (v Vector) named(operand *Query) (from, to int) {
	from, _ = slices.BinarySearchFunc(v, operand.text, func(lexeme Lexeme, text string) int { return strings.Compare(lexeme.Text, text) })
	for to = from; to < len(v) && operand.names(v[to].Text); {
		to++
	}
	return from, to
}

func (v Vector) find(operand *Query) (found places) {
	from, to := v.named(operand)
	for _, lexeme := range v[from:to] {
		found.unknown = found.unknown || len(lexeme.Positions) == 0
		for _, p := range lexeme.Positions {
			if operand.allows(p) {
				found.ends = append(found.ends, p.Place())
			}
		}
	}
	slices.Sort(found.ends)
	found.ends = slices.Compact(found.ends)
	return found
}

func (q *Query) holds(find finder) bool {
	switch q.operator {
	case Not:
		return !q.right.holds(find)
	case And:
		return q.left.holds(find) && q.right.holds(find)
	case Or:
		return q.left.holds(find) || q.right.holds(find)
	case FollowedBy:
		found := q.locate(find)
		return !found.isEmpty() && !found.unknown
	}
	return !find(q).isEmpty()
}

// locate evaluates a part of a phrase, where the operators apply to each place and not to the whole document.
func (q *Query) locate(find finder) places {
	switch q.operator {
	case operand:
		return find(q)
	case Not:
		found := q.right.locate(find)
		found.negated = !found.negated
		return found
	}
	left, right := q.left.locate(find), q.right.locate(find)
	switch {
	case q.operator != Or && (left.isEmpty() || right.isEmpty()):
		return places{}
	case left.unknown || right.unknown:
		return places{unknown: true}
	case left.isEmpty():
		left.width = 0
	}
	if right.isEmpty() {
		right.width = 0
	}
	if q.operator == FollowedBy {
		width := left.width + q.distance + right.width
		return merge(left.widenedTo(width), right, both)
	}
	width := max(left.width, right.width)
	if q.operator == And {
		return merge(left.widenedTo(width), right.widenedTo(width), both)
	}
	return merge(left.widenedTo(width), right.widenedTo(width), either)
}

// widenedTo moves the ends so that the matches start where they did.
func (p places) widenedTo(width int) places {
	p.ends = slices.Clone(p.ends)
	for i := range p.ends {
		p.ends[i] += width - p.width
	}
	p.width = width
	return p
}

func both(a, b bool) bool   { return a && b }
func either(a, b bool) bool { return a || b }

// merge applies a test to each place.
func merge(a, b places, test func(inA, inB bool) bool) places {
	merged := places{negated: test(a.negated, b.negated), width: max(a.width, b.width)}
	for len(a.ends) > 0 || len(b.ends) > 0 {
		inA := len(b.ends) == 0 || len(a.ends) > 0 && a.ends[0] <= b.ends[0]
		inB := len(a.ends) == 0 || len(b.ends) > 0 && b.ends[0] <= a.ends[0]
		var place int
		if inA {
			place, a.ends = a.ends[0], a.ends[1:]
		}
		if inB {
			place, b.ends = b.ends[0], b.ends[1:]
		}
		if test(inA != a.negated, inB != b.negated) != merged.negated {
			merged.ends = append(merged.ends, place)
		}
	}
	return merged
}
