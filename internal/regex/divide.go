package regex

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// ends yields the ends, up to limit, of a node's matches from an offset, the preferred one first.
func (re *Regex) ends(n *node, from, limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for end := re.nextEnd(n, from, limit, -1); end >= 0 && yield(end); {
			end = re.nextEnd(n, from, limit, end)
		}
	}
}

// nextEnd returns the end that is preferred after the one rejected, or first of all if that is -1.
func (re *Regex) nextEnd(n *node, from, limit, rejected int) int {
	switch {
	case rejected < 0:
		return re.matcher(n).end(from, from, limit, n.has(shortest))
	case n.has(shortest):
		return re.matcher(n).end(from, rejected+1, limit, true)
	}
	return re.matcher(n).end(from, from, rejected-1, false)
}

func (re *Regex) covers(n *node, from, to int) bool {
	return re.matcher(n).end(from, to, to, true) == to
}

// forget clears the groups inside a node.
func (re *Regex) forget(n *node) {
	if !n.has(captures) {
		return
	}
	if n.kind == capture {
		re.spans[2*n.number], re.spans[2*n.number+1] = -1, -1
	}
	for _, child := range n.children {
		re.forget(child)
	}
}

// divide shares out text that a node's automaton accepts among its groups.
// It fails only if a back-reference does not hold.
func (re *Regex) divide(n *node, from, to int) bool {
	if !n.has(captures | backReferences) {
		return true
	}
	switch n.kind {
	case capture:
		re.spans[2*n.number], re.spans[2*n.number+1] = from, to
		return re.divide(n.children[0], from, to)
	case backReference:
		return re.repeatsGroup(n, re.text[from:to])
	case repetition:
		return re.divideRounds(n, from, to)
	case choice:
		for _, branch := range n.children {
			if re.covers(branch, from, to) && re.divide(branch, from, to) {
				return true
			}
			re.forget(branch)
		}
		return false
	}
	left, right := n.children[0], n.children[1]
	for middle := range re.ends(left, from, to) {
		if re.covers(right, middle, to) {
			if re.divide(left, from, middle) && re.divide(right, middle, to) {
				return true
			}
			re.forget(n)
		}
	}
	return false
}

func (re *Regex) repeatsGroup(n *node, text string) bool {
	group, ok := re.Group(n.number)
	if !ok || group == "" {
		return ok && text == ""
	}
	re.spend(len(text))
	if re.IgnoreCase {
		group, text = strings.ToLower(group), strings.ToLower(text)
	}
	rounds := strings.Count(text, group)
	return rounds*len(group) == len(text) && n.min <= rounds && rounds <= n.max
}

// divideRounds cuts a repetition's text into rounds, each as its atom prefers. The last one's groups stay.
func (re *Regex) divideRounds(n *node, from, to int) bool {
	atom := n.children[0]
	if from == to && n.min == 0 && atom.has(shortest) {
		return true
	}
	least := max(n.min, 1)
	// cuts holds the start and then each round's end. The last is the choice being revised.
	for cuts := []int{from, -1}; len(cuts) > 1; {
		round := len(cuts) - 1
		start := cuts[round-1]
		end := re.nextEnd(atom, start, to, cuts[round])
		cuts[round] = end
		switch {
		case end < 0:
			cuts = cuts[:round]
		case end < to && round >= n.max, end == to && round < least:
		case end < to && end == start && (round >= least || least-round < utf8.RuneCountInString(re.text[end:to])):
			// An empty round serves only to reach the least number.
		case !re.divideAfresh(atom, start, end):
		case end == to:
			return true
		default:
			cuts = append(cuts, -1)
		}
	}
	re.forget(atom)
	return from == to && n.min == 0
}

func (re *Regex) divideAfresh(n *node, from, to int) bool {
	re.forget(n)
	return re.divide(n, from, to)
}
