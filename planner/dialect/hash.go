package dialect

// Queries take samples and make buckets with PostgreSQL's own hash, a variant of Jenkins's lookup3.
func init() {
	register(family{
		name: "Hashes",
		calls: map[string]string{
			"hashtext(text)":               "pg_hash_text",
			"hashtextextended(text, int8)": "pg_hash_text_seeded",
			"hashint4(int4)":               "pg_hash_int4",
			"hashint8(int8)":               "pg_hash_int8",
		},
	})
}
