package textsearch

import (
	"cmp"
	"math"
	"slices"

	"splitql-proxy/internal/interrupt"
)

// Ranks are computed in the same precisions as PostgreSQL's, step by step, so that their digits agree.

// Worths gives the worth of each Weight.
type Worths [4]float32

// DefaultWorths apply where a query gives none, or a negative one.
var DefaultWorths = Worths{0.1, 0.2, 0.4, 1}

// Ranking says how to rank.
type Ranking struct {
	Worths        Worths
	Normalization int
	// Stop cuts the work short, and the rank then means nothing.
	Stop *interrupt.Flag
}

// The bits of a rank's normalisation say what it is divided by.
const (
	byLogLength = 1 << iota
	byLength
	byCoverDistance
	byLexemes
	byLogLexemes
	byItselfPlusOne
)

// length counts a document's words.
func (v Vector) length() (n int) {
	for _, lexeme := range v {
		n += max(1, len(lexeme.Positions))
	}
	return n
}

// Rank is ts_rank.
func (v Vector) Rank(q *Query, r Ranking) float32 {
	if len(v) == 0 || q == nil {
		return 0
	}
	operands := q.operands()
	sortOperands(operands)
	operands = slices.CompactFunc(operands, func(a, b *Query) bool { return a.text == b.text })
	var rank float32
	if len(operands) > 1 && (q.operator == And || q.operator == FollowedBy) {
		rank = v.rankByNearness(operands, r.Worths, r.Stop)
	} else {
		rank = v.rankByFrequency(operands, r.Worths)
	}
	divide := func(flag int, divisor float64) {
		if r.Normalization&flag != 0 {
			rank = float32(float64(rank) / divisor)
		}
	}
	divide(byLogLength, math.Log(float64(v.length()+1))/math.Ln2)
	divide(byLength, float64(v.length()))
	divide(byLexemes, float64(len(v)))
	divide(byLogLexemes, math.Log(float64(len(v)+1))/math.Ln2)
	divide(byItselfPlusOne, float64(rank+1))
	return rank
}

// unplaced stands in for the positions of a stripped lexeme.
var unplaced = []Position{maxPlace}

func (lexeme Lexeme) rankedPositions() []Position {
	if len(lexeme.Positions) == 0 {
		return unplaced
	}
	return lexeme.Positions
}

// rankByFrequency gives the nth occurrence of a lexeme 1/n² of its worth, and the heaviest all of it.
func (v Vector) rankByFrequency(operands []*Query, worths Worths) (rank float32) {
	const sumOfInverseSquares = 1.64493406685
	for _, operand := range operands {
		from, to := v.named(operand)
		for _, lexeme := range v[from:to] {
			var sum, heaviestShare float32
			heaviest := float32(-1)
			for i, p := range lexeme.rankedPositions() {
				worth := worths[p.Weight()]
				share := worth / float32((i+1)*(i+1))
				if sum += share; worth > heaviest {
					heaviest, heaviestShare = worth, share
				}
			}
			rank = float32(float64(rank) + float64(heaviest+sum-heaviestShare)/sumOfInverseSquares)
		}
	}
	return rank / float32(len(operands))
}

// rankByNearness takes each pair of occurrences of two operands as an independent chance of relevance.
func (v Vector) rankByNearness(operands []*Query, worths Worths, stop *interrupt.Flag) float32 {
	rank := float32(-1)
	addPairs := func(a, b Lexeme) {
		for _, p := range a.rankedPositions() {
			for _, other := range b.rankedPositions() {
				distance := max(p.Place()-other.Place(), other.Place()-p.Place())
				if distance == 0 && len(a.Positions) > 0 && len(b.Positions) > 0 {
					continue
				}
				chance := float32(math.Sqrt(float64(worths[p.Weight()] * worths[other.Weight()] * nearness(cmp.Or(distance, maxDistance)))))
				if rank >= 0 {
					chance = float32(1 - float64((1-float64(rank))*(1-float64(chance))))
				}
				rank = chance
			}
		}
	}
	// Of the lexemes that an earlier prefix names, only the last counts.
	var earlier Vector
	for _, operand := range operands {
		from, to := v.named(operand)
		for _, lexeme := range v[from:to] {
			for _, other := range earlier {
				if stop.Raised() {
					return 0
				}
				addPairs(lexeme, other)
			}
		}
		if to > from {
			earlier = append(earlier, v[to-1])
		}
	}
	if rank < 0 {
		return 1e-20
	}
	return rank
}

func nearness(distance int) float32 {
	if distance > 100 {
		return 1e-30
	}
	return float32(1 / (1.005 + 0.05*math.Exp(float64(distance)/1.5-2)))
}

// A hit is an occurrence of a lexeme that some operands name.
type hit struct {
	Position
	lexeme   int
	operands []*Query
}

// hits lists them in the document's order.
func (v Vector) hits(q *Query) (hits []hit) {
	var all []hit
	for _, operand := range q.operands() {
		from, to := v.named(operand)
		for i := from; i < to; i++ {
			for _, p := range v[i].Positions {
				if operand.allows(p) {
					all = append(all, hit{p, i, []*Query{operand}})
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b hit) int {
		return cmp.Or(a.Place()-b.Place(), cmp.Compare(a.Position, b.Position), a.lexeme-b.lexeme)
	})
	for _, h := range all {
		if last := len(hits) - 1; last >= 0 && hits[last].Position == h.Position && hits[last].lexeme == h.lexeme {
			hits[last].operands = append(hits[last].operands, h.operands...)
		} else {
			hits = append(hits, h)
		}
	}
	return hits
}

// firstSatisfying adds hits from one index on, in a direction, and returns the index of the hit with which the query holds.
func (q *Query) firstSatisfying(hits []hit, from, step int, stop *interrupt.Flag) (int, bool) {
	seen := map[*Query][]int{}
	find := func(operand *Query) places { return places{ends: seen[operand]} }
	for i := from; 0 <= i && i < len(hits) && !stop.Raised(); i += step {
		for _, operand := range hits[i].operands {
			if at, found := slices.BinarySearch(seen[operand], hits[i].Place()); !found {
				seen[operand] = slices.Insert(seen[operand], at, hits[i].Place())
			}
		}
		if q.holds(find) {
			return i, true
		}
	}
	return 0, false
}

// CoverDensity is ts_rank_cd. It adds up the covers: the shortest runs of hits that satisfy the query.
func (v Vector) CoverDensity(q *Query, r Ranking) float32 {
	var rank, closeness, lastMiddle float64
	covers := 0
	for hits := v.hits(q); ; covers++ {
		last, found := q.firstSatisfying(hits, 0, 1, r.Stop)
		if !found {
			break
		}
		first, _ := q.firstSatisfying(hits, last, -1, r.Stop)
		cover := hits[first : last+1]
		start, end := hits[first].Place(), hits[last].Place()
		var inverses float64
		for _, h := range cover {
			inverses += 1 / float64(r.Worths[h.Weight()])
		}
		noise := end - start - (last - first)
		if noise < 0 {
			noise = (last - first) / 2
		}
		rank += float64(len(cover)) / inverses / float64(1+noise)
		middle := float64(start+end) / 2
		if covers > 0 && middle > lastMiddle {
			closeness += 1 / (middle - lastMiddle)
		}
		hits, lastMiddle = hits[first+1:], middle
	}
	divide := func(flag int, divisor float64) {
		if r.Normalization&flag != 0 && covers > 0 {
			rank /= divisor
		}
	}
	divide(byLogLength, math.Log(float64(v.length()+1)))
	divide(byLength, float64(v.length()))
	if closeness > 0 {
		divide(byCoverDistance, float64(covers)/closeness)
	}
	divide(byLexemes, float64(len(v)))
	divide(byLogLexemes, math.Log(float64(len(v)+1))/math.Ln2)
	divide(byItselfPlusOne, rank+1)
	return float32(rank)
}
