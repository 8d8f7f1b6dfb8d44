package pgvalue

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// referenceCodec is for the reg* types: OIDs that are read and written by name. Without Style.Names
// only types have names, and only on output.
func referenceCodec(t pgtypes.OID) codec {
	// An operator can be named "-".
	none := "-"
	if t == pgtypes.Regoper || t == pgtypes.Regoperator {
		none = "0"
	}
	parse := func(in *input, text string, out *vector.Vector) error {
		switch {
		case text == none:
			text = "0"
		case text != "" && strings.Trim(text, "0123456789") == "":
		case in.names == nil:
			return pgerr.Unsupported(`looking up the object "%s" by name`, text)
		default:
			object, err := in.names.Find(t, text)
			vector.Append(out, object)
			return err
		}
		return oidCodec.parse(in, text, out)
	}
	text := func(style Style) Encoder {
		return func(dst []byte, v *vector.Vector, row int) []byte {
			switch object := vector.Values[int64](v)[row]; {
			case object == 0:
				return append(dst, none...)
			case t == pgtypes.Regtype && pgtypes.ByOID(pgtypes.OID(object)) != nil:
				return append(dst, pgtypes.ByOID(pgtypes.OID(object)).SQLName...)
			case style.Names != nil:
				return append(dst, style.Names.NameOf(t, object)...)
			default:
				return strconv.AppendInt(dst, object, 10)
			}
		}
	}
	return codec{parse: parse, text: text, decode: oidCodec.decode, binary: oidCodec.binary}
}
