package functions

import (
	"encoding/binary"
	"math/bits"
)

func init() {
	provide(
		go1("pg_hash_text", total1(func(text string) int32 { return int32(lookup3(text, 0)) })),
		go2("pg_hash_text_seeded", total2(lookup3)),
		go1("pg_hash_int4", total1(func(n int32) int32 { return hashInteger(int64(n)) })),
		go1("pg_hash_int8", total1(hashInteger)),
	)
}

// hashInteger folds the high half in such a way that equal integers of any size hash alike.
func hashInteger(n int64) int32 {
	var folded [4]byte
	binary.LittleEndian.PutUint32(folded[:], uint32(n^n>>32^n>>63))
	return int32(lookup3(viewText(folded[:]), 0))
}

type hashState [3]uint32

func lookup3(text string, seed int64) int64 {
	start := 0x9e3779b9 + 3923095 + uint32(len(text))
	s := hashState{start, start, start}
	if seed != 0 {
		s[0], s[1] = s[0]+uint32(seed>>32), s[1]+uint32(seed)
		s.mix()
	}
	var block [12]byte
	for ; len(text) >= len(block); text = text[len(block):] {
		copy(block[:], text)
		s.add(&block)
		s.mix()
	}
	// The last block leaves the lowest byte of its third word free.
	clear(block[:])
	copy(block[9:], text[copy(block[:8], text):])
	s.add(&block)
	for i, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		to, from := &s[(i+2)%3], s[(i+1)%3]
		*to = *to ^ from - bits.RotateLeft32(from, turn)
	}
	return int64(s[1])<<32 | int64(s[2])
}

func (s *hashState) add(block *[12]byte) {
	for i := range s {
		s[i] += binary.LittleEndian.Uint32(block[4*i:])
	}
}

func (s *hashState) mix() {
	for i, turn := range [...]int{4, 6, 8, 16, 19, 4} {
		to, from := &s[i%3], &s[(i+2)%3]
		*to = (*to - *from) ^ bits.RotateLeft32(*from, turn)
		*from += s[(i+1)%3]
	}
}
