package dialect

func init() {
	register(family{
		name:      "UUIDs",
		templates: map[string]string{"gen_random_uuid()": "uuid()"},
		calls: map[string]string{
			"uuid_extract_version(uuid)":   "pg_uuid_version",
			"uuid_extract_timestamp(uuid)": "pg_uuid_timestamp",
		},
	})
}
