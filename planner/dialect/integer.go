package dialect

// Sets of types, for patterns.
const (
	integerTypes    = "int2|int4|int8"
	identifierTypes = "oid|regproc|regclass|regtype|regnamespace|regrole|regprocedure|regoper|regoperator|regcollation|regconfig|regdictionary"
	twoIntegers     = "(" + integerTypes + ", " + integerTypes + ")"
)

func init() {
	register(family{
		name: "Mathematics",
		templates: map[string]string{
			// Written as operators, n + 1 > 5 and sum(n + 1) would be rearranged, and not overflow where they should.
			"+" + twoIntegers: "add($1, $2)",
			"-" + twoIntegers: "subtract($1, $2)",
			"*" + twoIntegers: "multiply($1, $2)",
			"/" + twoIntegers: "$1 // $2",
			// DuckDB overflows on the least integer modulo -1.
			"% mod" + twoIntegers: "$1 % CASE WHEN $2 = -1 THEN 1::SMALLINT ELSE $2 END",
			"&" + twoIntegers:     "$1 & $2",
			"|" + twoIntegers:     "$1 | $2",
			"#" + twoIntegers:     "xor($1, $2)",

			"~(int2|int4|int8)":               "~$1",
			"+(int2|int4|int8|float4|float8)": "$1",
			"-(float4|float8)":                "-$1",
			// DuckDB widens the negation of the least integer.
			"-(int2|int4|int8)":                   "subtract(0::SMALLINT, $1)",
			"@ abs(int2|int4|int8|float4|float8)": "abs($1)",
			"gcd(int4, int4)":                     "pg_gcd($1, $2)::INTEGER",
			"lcm(int4, int4)":                     "pg_lcm($1, $2)::INTEGER",
		},
		calls: map[string]string{
			// Shifts drop bits without an error, and take their count modulo the machine word.
			"<<(int2, int4)":  "pg_shift_left",
			"<<(int4, int4)":  "pg_shift_left",
			"<<(int8, int4)":  "pg_shift_left",
			">>(int2, int4)":  "pg_shift_right",
			">>(int4, int4)":  "pg_shift_right",
			">>(int8, int4)":  "pg_shift_right",
			"gcd(int8, int8)": "pg_gcd",
			"lcm(int8, int8)": "pg_lcm",
		},
		casts: map[string]string{
			"int4|int8|float4|float8 -> int2":      "$1::SMALLINT",
			"int2|int8|float4|float8|bool -> int4": "$1::INTEGER",
			"int2|int4|float4|float8 -> int8":      "$1::BIGINT",
			"int4 -> bool":                         "$1 <> 0",

			"int2|int4 -> " + identifierTypes:               "$1::BIGINT & 4294967295",
			"int8 -> " + identifierTypes:                    "$1::UINTEGER::BIGINT",
			identifierTypes + " -> int4":                    "(xor($1, 2147483648) - 2147483648)::INTEGER",
			identifierTypes + " -> int8|" + identifierTypes: "$1",
			"xid8 -> xid": "$1 & 4294967295",
		},
	})
}
