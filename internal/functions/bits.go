package functions

import (
	"strconv"

	"splitql-proxy/internal/pgerr"
)

func init() {
	provide(go3("pg_bits", leadingBits))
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
