package pgtime

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
	"unicode"
)

// DigestRules sums up the rules of every zone that a text names, or returns 0 if it names none.
// Two machines that give the same digest agree on those zones, whatever the versions of their databases.
func DigestRules(text string) (digest uint32) {
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/_-+", r)
	}
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), separates) {
		_, isAbbreviation := abbreviations()[word]
		if !isAbbreviation && ianaNames()[word] == "" || seen[word] {
			continue
		}
		seen[word] = true
		// A name such as CET is both.
		asArgument, _ := LookupZone(word)
		for _, z := range []*Zone{asArgument, namedZone(word)} {
			if z != nil {
				digest = crc32.Update(digest, crc32.IEEETable, z.appendRules(nil))
			}
		}
	}
	return digest
}

func (z *Zone) appendRules(dst []byte) []byte {
	for _, p := range z.periods {
		dst = binary.AppendVarint(dst, p.end)
		dst = binary.AppendVarint(dst, p.offset)
		dst = append(dst, p.label...)
	}
	return dst
}
