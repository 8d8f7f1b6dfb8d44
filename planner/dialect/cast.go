package dialect

import (
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

// A conversion is one step of a cast.
type conversion struct {
	From Arg
	// To has no modifier and no numeric storage, except in a family's modifiers and for a bit string.
	To       pgtypes.Type
	Explicit bool
	Settings Settings
}

// Cast translates a cast that PostgreSQL allows, and applies the target's modifier.
// It chooses the storage of a numeric that has none.
func Cast(arg Arg, to pgtypes.Type, explicit bool, s Settings) (Translation, error) {
	if arg.Type.IsArray() && to.IsArray() {
		to.Nesting = arg.Type.Nesting
		element, err := Cast(Arg{Type: arg.Type.Member()}, to.Member(), explicit, s)
		element.Type.OID, element.Type.Nesting = to.OID, to.Nesting
		return Translation{eachElement(element.SQL), element.Type}, err
	}
	bare := to.WithMod(pgtypes.NoMod)
	bare.Precision, bare.Scale = 0, 0
	if to.OID == pgtypes.Bit {
		bare.Mod = to.Mod // An integer keeps its last bits, where a bit string keeps its first.
	}
	result, err := convert(conversion{arg, bare, explicit, s})
	if err != nil {
		return Translation{}, err
	}
	if to.Mod != pgtypes.NoMod && (arg.Type.OID != to.OID || arg.Type.Mod != to.Mod) {
		modified, err := modify(conversion{Arg{Type: result.Type}, to, explicit, s})
		if err != nil {
			return Translation{}, err
		}
		if result.SQL == toUnbounded {
			result.SQL = identity // A formula reads the value as it is.
		}
		result = Translation{expand(modified.SQL, result.SQL), modified.Type}
	}
	if to.Precision > 0 {
		result = Translation{expand(Store(result.Type, to), result.SQL), to}
	}
	result.Type.Mod = to.Mod
	return result, nil
}

func convert(c conversion) (Translation, error) {
	from := c.From.Type
	if from.OID == c.To.OID {
		return Translation{identity, storedAs(c.To, from)}, nil
	}
	if translate, ok := castTable.find("", from.OID, c.To.OID); ok && c.To.Supported() {
		return translate(c)
	}
	return Translation{}, pgerr.Unsupported("cast from %s to %s", from, c.To)
}

func modify(c conversion) (Translation, error) {
	if c.To.IsArray() {
		return Cast(c.From, c.To, c.Explicit, c.Settings)
	}
	if translate, ok := modifierTable.find("", c.To.OID); ok {
		return translate(c)
	}
	return Translation{}, pgerr.Unsupported("a modifier on type %s", c.To)
}
