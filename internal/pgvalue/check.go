package pgvalue

import (
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Checker returns a function that gives the error, if any, of reading text as a type with its modifier.
// The result is for one goroutine.
func Checker(t pgtypes.Type, style Style) func(text string) error {
	t.Precision, t.Scale = 0, 0
	parse, scratch := Parser(t, style, nil), vector.New(t.Storage())
	return func(text string) error {
		scratch.Reset()
		if err := parse(text, &scratch); err != nil {
			return err
		}
		return checkModifier(t, &scratch)
	}
}

// lengthHeader is what PostgreSQL adds to the modifiers of numeric and the character types.
const lengthHeader = 4

func checkModifier(t pgtypes.Type, values *vector.Vector) (err error) {
	if t.Mod == pgtypes.NoMod {
		return nil
	}
	if t.IsArray() {
		return checkModifier(t.Member(), &values.Children[0])
	}
	for row := 0; row < values.Len && err == nil; row++ {
		switch n := int(t.Mod - lengthHeader); {
		case values.IsNull(row):
		case t.OID == pgtypes.Numeric:
			_, err = numeric.At(values, row).Fit(t.DeclaredDigits())
		case t.OID == pgtypes.Bit || t.OID == pgtypes.Varbit:
			err = CheckBits(len(values.Text(row)), int(t.Mod), t.OID == pgtypes.Varbit)
		case t.OID != pgtypes.Varchar && t.OID != pgtypes.Bpchar:
		case utf8.RuneCountInString(strings.TrimRight(values.Text(row), " ")) > n:
			err = pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s(%d)", t, n)
		}
	}
	return err
}
