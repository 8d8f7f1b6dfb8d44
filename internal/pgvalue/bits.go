package pgvalue

import (
	"encoding/binary"
	"strconv"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// A bit string is stored as its text, which sorts as it does.
var bitsCodec = codec{parse: stringCodec(parseBits).parse, decode: decodeBits, text: unstyled(appendStored), binary: appendBinaryBits}

// parseBits reads binary digits, or hexadecimal ones after an x.
func parseBits(text string) (string, error) {
	width, base := 1, "binary"
	if text != "" && text[0]|0x20 == 'x' {
		text, width, base = text[1:], 4, "hexadecimal"
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	bits := make([]byte, 0, width*len(text))
	for _, char := range text {
		digit, err := strconv.ParseUint(string(char), 1<<width, 8)
		if err != nil {
			return "", pgerr.New(pgerr.InvalidTextRepresentation, "%q is not a valid %s digit", string(char), base)
		}
		for shift := width - 1; shift >= 0; shift-- {
			bits = append(bits, '0'+byte(digit>>shift&1))
		}
	}
	return string(bits), nil
}

func decodeBits(_ *input, data []byte, out *vector.Vector) error {
	if len(data) < 4 {
		return errShortData
	}
	length, packed := int(signed(data[:4])), data[4:]
	if length < 0 || len(packed) > (length+7)/8 {
		return errLongData
	} else if len(packed) < (length+7)/8 {
		return errShortData
	}
	bits := make([]byte, length)
	for i := range bits {
		bits[i] = '0' + packed[i/8]>>(7-i%8)&1
	}
	out.AppendBytes(bits)
	return nil
}

func appendBinaryBits(dst []byte, v *vector.Vector, row int) []byte {
	bits := v.Bytes(row)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(bits)))
	for i, bit := range bits {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= bit & 1 << (7 - i%8)
	}
	return dst
}

// CheckBits tests the length of a string against that of bit(n) or, with varying, bit varying(n).
func CheckBits(length, n int, varying bool) error {
	switch {
	case varying && length > n:
		return pgerr.New(pgerr.StringDataRightTruncation, "bit string too long for type bit varying(%d)", n)
	case !varying && length != n:
		return pgerr.New(pgerr.StringDataLengthMismatch, "bit string length %d does not match type bit(%d)", length, n)
	}
	return nil
}
