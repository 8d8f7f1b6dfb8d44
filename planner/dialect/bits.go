package dialect

import (
	"fmt"
	"strconv"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	register(family{name: "Binary strings", runtime: []vector.Function{go3("pg_bits", leadingBits)}})
}

// BitsAsInteger is the template that casts text to bit(length), and that to an integer of a width.
func BitsAsInteger(length, width int32) string {
	return fmt.Sprintf("pg_bits($1, %d, %d)::INT%d", length, width, width)
}

// leadingBits reads binary digits, or hexadecimal ones after an x, cut or padded on the right.
func leadingBits(text string, length, width int32) (int64, error) {
	step, base := 1, "binary"
	if text != "" && text[0]|0x20 == 'x' {
		text, step, base = text[1:], 4, "hexadecimal"
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	var bits uint64
	for i, char := range text {
		digit, err := strconv.ParseUint(string(char), 1<<step, 8)
		if err != nil {
			return 0, pgerr.New(pgerr.InvalidTextRepresentation, "%q is not a valid %s digit", string(char), base)
		}
		if shift := 64 - step*(i+1); shift >= 0 {
			bits |= digit << shift
		}
	}
	spare := 64 - width
	return int64(bits>>(64-length)<<spare) >> spare, nil
}
