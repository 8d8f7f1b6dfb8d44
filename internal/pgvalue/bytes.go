package pgvalue

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

var byteaCodec = codec{
	parse: func(_ *input, text string, out *vector.Vector) error {
		parse := ParseEscapedBytes
		if digits, ok := strings.CutPrefix(text, `\x`); ok {
			parse, text = ParseHexBytes, digits
		}
		data, err := parse(text)
		out.AppendBytes(data)
		return err
	},
	decode: func(_ *input, data []byte, out *vector.Vector) error {
		out.AppendBytes(data)
		return nil
	},
	text: func(style Style) Encoder {
		if style.ByteaEscape {
			return appendEscapedBytes
		}
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return hex.AppendEncode(append(dst, `\x`...), v.Bytes(row))
		}
	},
	binary: appendStored,
}

// ParseHexBytes reads pairs of hexadecimal digits, with white space allowed between pairs.
func ParseHexBytes(text string) ([]byte, error) {
	data := make([]byte, 0, len(text)/2)
	for {
		if text = strings.TrimLeft(text, " \t\n\r"); text == "" {
			return data, nil
		}
		var b byte
		for i := range 2 {
			if i == len(text) {
				return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
			}
			digit, err := strconv.ParseUint(text[i:i+1], 16, 8)
			if err != nil {
				r, _ := utf8.DecodeRuneInString(text[i:])
				return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
			}
			b = b<<4 | byte(digit)
		}
		data, text = append(data, b), text[2:]
	}
}

// ParseEscapedBytes reads bytea's escape format.
func ParseEscapedBytes(text string) ([]byte, error) {
	data := make([]byte, 0, len(text))
	for text != "" {
		switch b, isOctal := octalEscape(text); {
		case text[0] != '\\':
			data, text = append(data, text[0]), text[1:]
		case isOctal:
			data, text = append(data, b), text[4:]
		case strings.HasPrefix(text, `\\`):
			data, text = append(data, '\\'), text[2:]
		default:
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
	return data, nil
}

func appendEscapedBytes(dst []byte, v *vector.Vector, row int) []byte {
	for _, b := range v.Bytes(row) {
		switch {
		case b == '\\':
			dst = append(dst, b, b)
		case b < ' ' || b > '~':
			dst = append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

var uuidCodec = codec{
	parse:  parseFixed(parseUUID),
	decode: decodeFixed(16, storedUUID),
	text: unstyled(func(dst []byte, v *vector.Vector, row int) []byte {
		var buffer [16]byte
		b := appendUUID(buffer[:0], v, row)
		for _, part := range [...][]byte{b[:4], b[4:6], b[6:8], b[8:10]} {
			dst = append(hex.AppendEncode(dst, part), '-')
		}
		return hex.AppendEncode(dst, b[10:])
	}),
	binary: appendUUID,
}

func storedUUID(data []byte) (vector.Int128, error) {
	return vector.Int128{Hi: int64(binary.BigEndian.Uint64(data) ^ 1<<63), Lo: binary.BigEndian.Uint64(data[8:])}, nil
}

func appendUUID(dst []byte, v *vector.Vector, row int) []byte {
	n := vector.Values[vector.Int128](v)[row]
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.Hi)^1<<63), n.Lo)
}

// parseUUID allows braces, and a hyphen after any group of four digits.
func parseUUID(_ *input, text string) (vector.Int128, error) {
	rest := text
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		rest = text[1 : len(text)-1]
	}
	var data [16]byte
	for i := 0; i < len(data) && len(rest) >= 4; i += 2 {
		if _, err := hex.Decode(data[i:], []byte(rest[:4])); err != nil {
			break
		}
		if i+2 == len(data) && len(rest) == 4 {
			return storedUUID(data[:])
		}
		rest = strings.TrimPrefix(rest[4:], "-")
	}
	return vector.Int128{}, errInvalid("uuid", text)
}
