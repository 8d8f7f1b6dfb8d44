package dialect

import (
	"fmt"
	"slices"

	"splitql-proxy/internal/pgtypes"
)

// A bit string is stored as its text.

func init() {
	register(family{
		name: "Bit strings",
		templates: map[string]string{
			"length bit_length(bit)": "strlen($1)::INTEGER",
			"octet_length(bit)":      "((strlen($1) + 7) // 8)::INTEGER",
			"bit_count(bit)":         "strlen(replace($1, '0', ''))",
			"||(varbit, varbit)":     "$1 || $2",
			"position(bit, bit)":     "(strpos($1, $2) * sign(strlen($1)))::INTEGER",
			"~(bit)":                 "translate($1, '01', '10')",
			"&(bit, bit)":            "pg_bits_combine($1, $2, 'AND')",
			"|(bit, bit)":            "pg_bits_combine($1, $2, 'OR')",
			"#(bit, bit)":            "pg_bits_combine($1, $2, 'XOR')",
			"<<(bit, int4)":          "pg_bits_shift($1, $2::BIGINT)",
			">>(bit, int4)":          "pg_bits_shift($1, -($2::BIGINT))",
		},
		calls: map[string]string{
			"get_bit(bit, int4)":       "pg_bits_get",
			"set_bit(bit, int4, int4)": "pg_bits_set",
		},
		computed: map[string]func(Call) (Translation, error){"substring overlay(bit, ...)": asForText},
		aggregates: map[string]aggregateRule{
			"bit_and(bit)": foldValues("pg_bits_fold($1, 'AND')"),
			"bit_or(bit)":  foldValues("pg_bits_fold($1, 'OR')"),
			"bit_xor(bit)": foldValues("pg_bits_fold($1, 'XOR')"),
		},
		casts: map[string]string{
			"bit|varbit -> bit|varbit": identity,
			"bit -> int4":              "pg_bits_integer($1, 32)::INTEGER",
			"bit -> int8":              "pg_bits_integer($1, 64)",
		},
		computedCasts: map[string]func(conversion) (Translation, error){
			"int4|int8 -> bit": func(c conversion) (Translation, error) {
				return Translation{fmt.Sprintf("pg_bits_of($1::BIGINT, %d)", max(c.To.Mod, 1)), c.To}, nil
			},
		},
		modifiers: map[string]func(conversion) (Translation, error){
			"bit|varbit": func(c conversion) (Translation, error) {
				return Translation{fmt.Sprintf("pg_bits_fit($1, %d, %t, %t)", c.To.Mod, c.To.OID == pgtypes.Varbit, c.Explicit), c.To}, nil
			},
		},
	})
}

// asForText translates a function of bit strings as its namesake for text.
func asForText(c Call) (Translation, error) {
	c.Declared = slices.Clone(c.Declared)
	for i, oid := range c.Declared {
		if oid == pgtypes.Bit {
			c.Declared[i] = pgtypes.Text
		}
	}
	return Function(c)
}

// BitsAsInteger is the template that casts text to bit(length), and that to an integer of a width.
func BitsAsInteger(length, width int32) string {
	return fmt.Sprintf("pg_bits($1, %d, %d)::INT%d", length, width, width)
}
