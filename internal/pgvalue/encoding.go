package pgvalue

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

// CheckEncoding gives PostgreSQL's error for text that is not UTF-8 or that holds a NUL.
func CheckEncoding(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		text = text[size:]
	}
	// The message shows as many bytes as the first one announces.
	announced := bits.LeadingZeros8(^text[0])
	if announced < 2 || announced > utf8.UTFMax {
		announced = 1
	}
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": %s`,
		fmt.Sprintf("% #x", text[:min(announced, len(text))]))
}
