package pgvalue

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func appendStored(dst []byte, v *vector.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }

// stringCodec is for a type that is stored as it is printed, and whose binary form is its text.
func stringCodec(normalize func(text string) (string, error)) codec {
	parse := func(_ *input, text string, out *vector.Vector) error {
		stored, err := normalize(text)
		out.AppendText(stored)
		return err
	}
	decode := func(in *input, data []byte, out *vector.Vector) error {
		if err := CheckEncoding(string(data)); err != nil {
			return err
		}
		return parse(in, string(data), out)
	}
	return codec{parse, decode, unstyled(appendStored), appendStored}
}

func parseName(text string) (string, error) {
	end := min(len(text), 63)
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], nil
}

func parseJSON(text string) (string, error) { return text, jsonb.Validate(text) }

func parseJSONB(text string) (string, error) {
	normal, err := jsonb.Normalize(nil, text)
	return string(normal), err
}

// versionedCodec is stringCodec with a version number before the binary form.
func versionedCodec(name string, normalize func(text string) (string, error)) codec {
	const version = 1
	c := stringCodec(normalize)
	decodeText := c.decode
	c.decode = func(in *input, data []byte, out *vector.Vector) error {
		if len(data) == 0 || data[0] != version {
			return pgerr.New(pgerr.InvalidBinaryRepresentation, "unsupported %s version number", name)
		}
		return decodeText(in, data[1:], out)
	}
	c.binary = func(dst []byte, v *vector.Vector, row int) []byte {
		return appendStored(append(dst, version), v, row)
	}
	return c
}

// A "char" is one byte. Outside ASCII it is written, and stored, as an octal escape.
var charCodec = codec{
	parse: func(_ *input, text string, out *vector.Vector) error {
		out.AppendText(charText(charByte(text)))
		return nil
	},
	decode: func(_ *input, data []byte, out *vector.Vector) error {
		if len(data) != 1 {
			return errLongData
		}
		out.AppendText(charText(data[0]))
		return nil
	},
	text:   unstyled(appendStored),
	binary: func(dst []byte, v *vector.Vector, row int) []byte { return append(dst, charByte(v.Text(row))) },
}

func charByte(text string) byte {
	if b, ok := octalEscape(text); ok && len(text) == 4 {
		return b
	}
	if text == "" {
		return 0
	}
	return text[0]
}

func charText(b byte) string {
	switch {
	case b == 0:
		return ""
	case b >= utf8.RuneSelf:
		return fmt.Sprintf(`\%03o`, b)
	}
	return string(rune(b))
}

func octalEscape(text string) (byte, bool) {
	if len(text) < 4 || text[0] != '\\' {
		return 0, false
	}
	n, err := strconv.ParseUint(text[1:4], 8, 8)
	return byte(n), err == nil
}
