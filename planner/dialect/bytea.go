package dialect

func init() {
	register(family{
		name: "Binary strings",
		templates: map[string]string{
			"||(bytea, bytea)":              "$1 || $2",
			"length octet_length(bytea)":    "octet_length($1)::INTEGER",
			"bit_length(bytea)":             "(octet_length($1) * 8)::INTEGER",
			"substr substring(bytea, int4)": "pg_substr_bytes($1, CASE WHEN $2 < 1 THEN 1 ELSE $2 END, 2147483647)",
			"overlay(bytea, bytea, int4)":   "pg_overlay_bytes($1, $2, $3, octet_length($2)::INTEGER)",
			"btrim(bytea, bytea)":           "pg_rtrim_bytes(pg_ltrim_bytes($1, $2), $2)",
		},
		calls: map[string]string{
			"substr substring(bytea, int4, int4)": "pg_substr_bytes",
			"overlay(bytea, bytea, int4, int4)":   "pg_overlay_bytes",
			"position(bytea, bytea)":              "pg_position_bytes",
			"ltrim(bytea, bytea)":                 "pg_ltrim_bytes",
			"rtrim(bytea, bytea)":                 "pg_rtrim_bytes",
			"get_byte(bytea, int4)":               "pg_get_byte",
			"get_bit(bytea, int8)":                "pg_get_bit",
			"set_byte(bytea, int4, int4)":         "pg_set_byte",
			"set_bit(bytea, int8, int4)":          "pg_set_bit",
			"bit_count(bytea)":                    "pg_count_bits",
			"sha224(bytea)":                       "pg_sha224",
			"sha256(bytea)":                       "pg_sha256",
			"sha384(bytea)":                       "pg_sha384",
			"sha512(bytea)":                       "pg_sha512",
		},
	})
}
