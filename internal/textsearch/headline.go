package textsearch

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/pgerr"
)

// A piece is a token of the document. One that several operands name is repeated for each after the first.
type piece struct {
	Token
	place    int
	operand  *Query
	repeated bool
	shown    bool
}

// words is 1 for a piece that counts towards the length of an excerpt.
func (p *piece) words() int {
	if p.Kind == blank || p.Kind == tag || p.hasParts() {
		return 0
	}
	return 1
}

// hits is 1 for a word that the query names.
func (p *piece) hits() int {
	if p.operand == nil || p.repeated {
		return 0
	}
	return 1
}

func (p *piece) hasParts() bool { return p.Kind == url || p.Kind.isCompound() }

// An excerpt is the pieces from first to last, inclusive.
type excerpt struct{ first, last, words, hits int }

type headline struct {
	HeadlineOptions
	query  *Query
	pieces []piece
	// named indexes the pieces that have an operand.
	named []int
	stop  *interrupt.Flag
}

// AppendHeadline is ts_headline: the excerpts of a document that best show a query's matches.
func (a *Analyzer) AppendHeadline(dst []byte, document string, q *Query, options HeadlineOptions, stop *interrupt.Flag) ([]byte, error) {
	h := headline{HeadlineOptions: options, query: q, stop: stop}
	if h.read(a, document); len(h.named) > maxNamed {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "a headline's query may match its document %d times", maxNamed)
	}
	switch {
	case h.maxFragments != 0:
		h.showFragments()
	case h.highlightAll:
		h.show(excerpt{last: len(h.pieces) - 1})
	default:
		h.show(h.bestExcerpt())
	}
	if stop.Raised() {
		return nil, interrupt.ErrStopped
	}
	return h.write(dst)
}

// maxNamed bounds the pairs of a word and an operand that names it.
const maxNamed = 250_000

func (h *headline) read(a *Analyzer, document string) {
	operands, place := h.query.operands(), 0
	for token := range Tokens(document) {
		if h.stop.Raised() || len(h.named) > maxNamed {
			return
		}
		if len(token.Text) > maxLexemeBytes {
			continue
		}
		lexeme, counts := a.lexeme(token)
		if counts {
			place = min(place+1, maxPlace)
		}
		first := len(h.pieces)
		for _, operand := range operands {
			if lexeme != "" && operand.names(lexeme) {
				h.named = append(h.named, len(h.pieces))
				h.pieces = append(h.pieces, piece{Token: token, place: place, operand: operand, repeated: len(h.pieces) > first})
			}
		}
		if len(h.pieces) == first {
			h.pieces = append(h.pieces, piece{Token: token})
		}
	}
}

// among finds operands in some of the named pieces.
func (h *headline) among(named []int) finder {
	return func(operand *Query) (found places) {
		for _, i := range named {
			if h.pieces[i].operand == operand {
				found.ends = append(found.ends, h.pieces[i].place)
			}
		}
		found.ends = slices.Compact(found.ends)
		return found
	}
}

// needs reports whether a query can hold, and lists sets of places of which a match has one from each.
func (q *Query) needs(find finder) (sets []places, holds bool) {
	if q.operator == operand || q.operator == FollowedBy {
		found := q.locate(find)
		if len(found.ends) > 0 && !found.negated {
			sets = []places{found}
		}
		return sets, !found.isEmpty()
	}
	right, rightHolds := q.right.needs(find)
	if q.operator == Not {
		return nil, !rightHolds
	}
	left, leftHolds := q.left.needs(find)
	switch {
	case q.operator == And && (!leftHolds || !rightHolds):
		return nil, false
	case q.operator == And || left == nil || right == nil:
		return append(left, right...), leftHolds || rightHolds
	}
	// Alternatives multiply the sets, so they are kept few. Fewer sets only let more candidates be tried.
	for _, l := range left {
		for _, r := range right[:min(len(right), maxNodes/len(left)+1)] {
			sets = append(sets, merge(l, r, either))
		}
	}
	return sets, true
}

// covers yields the shortest runs of pieces that satisfy the query.
func (h *headline) covers() iter.Seq[excerpt] {
	return func(yield func(excerpt) bool) {
		if h.query == nil {
			return
		}
		sets, _ := h.query.needs(h.among(h.named))
		firstAt := func(place int) int {
			return sort.Search(len(h.named), func(i int) bool { return h.pieces[h.named[i]].place >= place })
		}
		for from := 0; len(sets) > 0 && !h.stop.Raised(); from++ {
			end := 0
			for _, set := range sets {
				i := sort.SearchInts(set.ends, from)
				if i == len(set.ends) {
					return
				}
				end = max(end, set.ends[i])
			}
			start := end
			for _, set := range sets {
				start = min(start, set.ends[sort.SearchInts(set.ends, end+set.width+1)-1]-set.width)
			}
			from = max(from, start)
			named := h.named[firstAt(from):firstAt(end+1)]
			if len(named) > 0 && h.query.holds(h.among(named)) && !yield(excerpt{first: named[0], last: named[len(named)-1]}) {
				return
			}
		}
	}
}

// endsBadly reports whether an excerpt had better not start or end at a piece.
func (h *headline) endsBadly(i int) bool {
	p := &h.pieces[max(i, 0)]
	isNumberOrMarkup := slices.Contains([]Kind{scientific, version, decimal, signedInteger, unsignedInteger, protocol, entity}, p.Kind)
	return p.hits() == 0 && (p.words() == 0 || isNumberOrMarkup || len(p.Text) <= h.shortWord)
}

// count adds a piece to an excerpt's totals or, with a sign of -1, takes it away.
func (h *headline) count(e *excerpt, i, sign int) {
	e.words += sign * h.pieces[i].words()
	e.hits += sign * h.pieces[i].hits()
}

// clipped returns the start of a run of pieces, up to the most words.
func (h *headline) clipped(first, last, most int) excerpt {
	e := excerpt{first: first, last: first - 1}
	for e.last < last && e.words < most {
		e.last++
		h.count(&e, e.last, 1)
	}
	return e
}

// opening is shown when nothing matches.
func (h *headline) opening() excerpt { return h.clipped(0, len(h.pieces)-1, h.minWords) }

// bestExcerpt prefers one that has a whole cover, then one with more hits, and then one that ends well.
func (h *headline) bestExcerpt() excerpt {
	best, bestMerit := h.opening(), []int(nil)
	for cover := range h.covers() {
		e := h.around(cover)
		merit := []int{0, e.hits, 0}
		if e.last >= cover.last {
			merit[0] = 1
		}
		if !h.endsBadly(e.last) {
			merit[2] = 1
		}
		if slices.Compare(merit, bestMerit) > 0 {
			best, bestMerit = e, merit
		}
	}
	return best
}

// around brings a cover to a length between the least and the most words, with good ends.
func (h *headline) around(cover excerpt) excerpt {
	e := h.clipped(cover.first, cover.last, h.maxWords)
	if e.words >= h.maxWords {
		for i := min(e.last+1, cover.last); e.words > h.minWords && h.endsBadly(i); i-- {
			h.count(&e, i, -1)
			e.last = i - 1
		}
		return e
	}
	unfinishedAt := func(i int) bool { return e.words < h.maxWords && (e.words < h.minWords || h.endsBadly(i)) }
	for e.last+1 < len(h.pieces) && unfinishedAt(e.last) {
		e.last++
		h.count(&e, e.last, 1)
	}
	if e.words < h.minWords {
		for e.first > 0 && unfinishedAt(e.first) {
			e.first--
			h.count(&e, e.first, 1)
		}
	}
	return e
}

// fragments cuts the covers into excerpts that start and end at hits, the best first.
func (h *headline) fragments() (all []excerpt) {
	for cover := range h.covers() {
		for first := cover.first; first <= cover.last; {
			for first < cover.last && h.pieces[first].hits() == 0 {
				first++
			}
			e := h.clipped(first, cover.last, max(h.maxWords, 1))
			if e.last+1 < cover.last {
				for e.last++; e.last > e.first && h.pieces[e.last].hits() == 0; e.last-- {
					e.words -= h.pieces[e.last].words()
				}
			} else {
				e.last = cover.last
			}
			all, first = append(all, e), e.last+1
		}
	}
	slices.SortStableFunc(all, func(a, b excerpt) int { return cmp.Or(b.hits-a.hits, a.words-b.words) })
	return all
}

func (h *headline) showFragments() {
	var chosen []excerpt
	for _, e := range h.fragments() {
		overlaps := func(other excerpt) bool { return e.first <= other.last && other.first <= e.last }
		if len(chosen) < h.maxFragments && !slices.ContainsFunc(chosen, overlaps) {
			e = h.stretched(e)
			h.show(e)
			chosen = append(chosen, e)
		}
	}
	if chosen == nil {
		h.show(h.opening())
	}
}

// stretched adds context on both sides of a fragment, up to what is shown already.
func (h *headline) stretched(core excerpt) excerpt {
	e := core
	for e.first > 0 && e.words-core.words < (h.maxWords-core.words)/2 && !h.pieces[e.first-1].shown {
		e.first--
		h.count(&e, e.first, 1)
	}
	for ; e.first < core.first && h.endsBadly(e.first); e.first++ {
		h.count(&e, e.first, -1)
	}
	for e.last+1 < len(h.pieces) && e.words < h.maxWords && !h.pieces[e.last+1].shown {
		e.last++
		h.count(&e, e.last, 1)
	}
	for e.last > core.last && h.endsBadly(e.last) {
		e.last--
	}
	return e
}

func (h *headline) show(e excerpt) {
	for i := e.first; i <= e.last; i++ {
		h.pieces[i].shown = !h.pieces[i].repeated
	}
}

const maxHeadlineBytes = 1 << 28

func (h *headline) write(dst []byte) ([]byte, error) {
	started, inExcerpt := false, false
	for _, p := range h.pieces {
		if p.repeated {
			continue
		}
		if p.shown && started && !inExcerpt {
			dst = append(dst, h.delimiter...)
		}
		started, inExcerpt = started || p.shown, p.shown
		switch {
		case len(dst) > maxHeadlineBytes:
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "the headline is longer than %d bytes", maxHeadlineBytes)
		case !p.shown || p.hasParts():
		case p.Kind == tag && !h.highlightAll:
			dst = append(dst, ' ')
		case p.operand != nil:
			dst = append(append(append(dst, h.startMark...), p.Text...), h.stopMark...)
		default:
			dst = append(dst, p.Text...)
		}
	}
	return dst, nil
}
