package textsearch

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// PostgreSQL's limits.
const (
	maxLexemeBytes = 1<<11 - 2
	maxValueBytes  = 1<<20 - 1
	maxPlace       = 1<<14 - 1
	maxPositions   = 256
)

// Weight runs from 0 for D to 3 for A.
type Weight uint8

const weightLetters = "DCBA"

// WeightOf reads a weight's letter, in either case.
func WeightOf(letter string) (Weight, error) {
	if i := strings.Index(weightLetters, strings.ToUpper(letter)); i >= 0 && len(letter) == 1 {
		return Weight(i), nil
	}
	return 0, pgerr.New(pgerr.InvalidParameterValue, `unrecognized weight: "%s"`, letter)
}

func (w Weight) String() string { return weightLetters[w : w+1] }

// Position is a word's place in its document, with its weight in the top two bits.
type Position uint16

func positionAt(place int, w Weight) Position {
	return Position(w)<<14 | Position(min(place, maxPlace))
}

// Place counts from 1.
func (p Position) Place() int { return int(p & maxPlace) }

// Weight is D unless it was set.
func (p Position) Weight() Weight { return Weight(p >> 14) }

// WithWeight returns the same place with another weight.
func (p Position) WithWeight(w Weight) Position { return positionAt(p.Place(), w) }

// Lexeme is a normalised word with its positions, in order. A stripped one has none.
type Lexeme struct {
	Text      string
	Positions []Position
}

// Vector is a tsvector: distinct lexemes, in the order of their bytes.
type Vector []Lexeme

// VectorOf makes a vector of lexemes without positions.
func VectorOf(texts []string) Vector {
	v := make(Vector, len(texts))
	for i, text := range texts {
		v[i].Text = text
	}
	return v.normalize(maxPositions)
}

// normalize sorts and merges lexemes in place. Of two positions at one place, the heavier stays.
func (v Vector) normalize(mostPositions int) Vector {
	slices.SortFunc(v, func(a, b Lexeme) int { return strings.Compare(a.Text, b.Text) })
	merged := v[:0]
	for _, lexeme := range v {
		if last := len(merged) - 1; last >= 0 && merged[last].Text == lexeme.Text {
			merged[last].Positions = append(merged[last].Positions, lexeme.Positions...)
		} else {
			merged = append(merged, lexeme)
		}
	}
	for i := range merged {
		positions := merged[i].Positions
		slices.SortFunc(positions, func(a, b Position) int { return cmp.Or(a.Place()-b.Place(), cmp.Compare(b, a)) })
		positions = slices.CompactFunc(positions, func(a, b Position) bool { return a.Place() == b.Place() })
		merged[i].Positions = positions[:min(len(positions), mostPositions)]
	}
	return merged
}

// Concat puts another document after v, and uses up both.
func (v Vector) Concat(other Vector) Vector {
	last := 0
	for _, lexeme := range v {
		if n := len(lexeme.Positions); n > 0 {
			last = max(last, lexeme.Positions[n-1].Place())
		}
	}
	for _, lexeme := range other {
		for i, p := range lexeme.Positions {
			lexeme.Positions[i] = positionAt(p.Place()+last, p.Weight())
		}
	}
	return append(v, other...).normalize(maxPositions)
}

// ParseVector is the input function of tsvector.
func ParseVector(text string) (Vector, error) {
	var v Vector
	in := reader{whole: text, rest: text, typeName: "tsvector"}
	for in.skipSpaces(); in.rest != ""; in.skipSpaces() {
		lexeme := Lexeme{Text: in.lexeme("")}
		for more := in.accept(":"); more; more = in.accept(",") {
			lexeme.Positions = append(lexeme.Positions, in.position())
		}
		if len(lexeme.Text) > maxLexemeBytes {
			in.fail(pgerr.New(pgerr.ProgramLimitExceeded, "word is too long (%d bytes, max %d bytes)", len(lexeme.Text), maxLexemeBytes))
		}
		v = append(v, lexeme)
	}
	return v.normalize(maxPositions), in.err
}

// AppendText is the output function.
func (v Vector) AppendText(dst []byte) []byte {
	for i, lexeme := range v {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = appendQuoted(dst, lexeme.Text)
		separator := byte(':')
		for _, p := range lexeme.Positions {
			dst = strconv.AppendInt(append(dst, separator), int64(p.Place()), 10)
			if separator = ','; p.Weight() > 0 {
				dst = append(dst, p.Weight().String()...)
			}
		}
	}
	return dst
}

var quoteEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

func appendQuoted(dst []byte, text string) []byte {
	return append(append(append(dst, '\''), quoteEscapes.Replace(text)...), '\'')
}

// size is the room that PostgreSQL needs for the lexemes and their positions.
func (v Vector) size() (n int) {
	for _, lexeme := range v {
		if n += len(lexeme.Text); len(lexeme.Positions) > 0 {
			n += n%2 + 2 + 2*len(lexeme.Positions)
		}
	}
	return n
}

// AppendBinary appends the binary form, which is also the stored one.
func (v Vector) AppendBinary(dst []byte) ([]byte, error) {
	if size := v.size(); size > maxValueBytes {
		return dst, pgerr.New(pgerr.ProgramLimitExceeded, "string is too long for tsvector (%d bytes, max %d bytes)", size, maxValueBytes)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(v)))
	for _, lexeme := range v {
		dst = binary.BigEndian.AppendUint16(append(append(dst, lexeme.Text...), 0), uint16(len(lexeme.Positions)))
		for _, p := range lexeme.Positions {
			dst = binary.BigEndian.AppendUint16(dst, uint16(p))
		}
	}
	return dst, nil
}

// DecodeVector reads the binary form that a client sent.
func DecodeVector(data string) (Vector, error) {
	v, err := decodeVector(data)
	return v.normalize(maxPositions), err
}

// StoredVector reads what AppendBinary wrote.
func StoredVector(data string) Vector {
	v, _ := decodeVector(data)
	return v
}

func decodeVector(data string) (Vector, error) {
	in := reader{rest: data, typeName: "tsvector"}
	count := in.integer(4)
	v := make(Vector, 0, min(count, len(data)))
	positions := make([]Position, 0, len(data)/2)
	for ; count > 0 && in.err == nil; count-- {
		text, first := in.terminated(), len(positions)
		for n := in.integer(2); n > 0 && in.err == nil; n-- {
			positions = append(positions, Position(in.integer(2)))
		}
		v = append(v, Lexeme{text, slices.Clip(positions[first:])})
	}
	return v, in.end()
}

// AppendSortKey appends bytes in PostgreSQL's order, which goes first by size and puts later positions first.
func (v Vector) AppendSortKey(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(4*len(v)+v.size()))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(v)))
	for _, lexeme := range v {
		dst = append(dst, byte(1-min(1, len(lexeme.Positions))))
		dst = binary.BigEndian.AppendUint16(append(append(dst, lexeme.Text...), 0), ^uint16(len(lexeme.Positions)))
		for _, p := range lexeme.Positions {
			dst = binary.BigEndian.AppendUint16(dst, ^(uint16(p.Place())<<2 | uint16(p.Weight())))
		}
	}
	return dst
}
