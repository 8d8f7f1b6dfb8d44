package pgvalue

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// The reg* types are OIDs that are read and written by name. Only built-in types have names here.

var referenceCodec = codec{
	parse: func(in *input, text string, out *vector.Vector) error {
		if strings.Trim(text, "0123456789") != "" {
			return pgerr.Unsupported(`looking up the object "%s" by name`, text)
		}
		return oidCodec.parse(in, text, out)
	},
	decode: oidCodec.decode, text: oidCodec.text, binary: oidCodec.binary,
}

var regtypeCodec = codec{
	parse: func(in *input, text string, out *vector.Vector) error {
		name := strings.ToLower(strings.Trim(text, spaces))
		for _, info := range pgtypes.All {
			// Unquoted, char means character.
			if name == info.SQLName || name == info.Name && info.OID != pgtypes.Char {
				vector.Append(out, int64(info.OID))
				return nil
			}
		}
		return referenceCodec.parse(in, text, out)
	},
	text: unstyled(func(dst []byte, v *vector.Vector, row int) []byte {
		oid := vector.Values[int64](v)[row]
		if info := pgtypes.ByOID(pgtypes.OID(oid)); info != nil {
			return append(dst, info.SQLName...)
		}
		if oid == 0 {
			return append(dst, '-')
		}
		return strconv.AppendInt(dst, oid, 10)
	}),
	decode: oidCodec.decode, binary: oidCodec.binary,
}
