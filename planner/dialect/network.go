package dialect

func init() {
	register(family{
		name: "Network addresses",
		calls: map[string]string{
			">>=(inet, inet)": "pg_net_holds",
			">>(inet, inet)":  "pg_net_holds_smaller",
			"&&(inet, inet)":  "pg_net_overlaps",
			"host(inet)":      "pg_net_host",
			"text(inet)":      "pg_net_text",
			"masklen(inet)":   "pg_net_bits",
			"network(inet)":   "pg_net_masked",

			"set_masklen(inet, int4)": "pg_net_with_bits",
		},
		templates: map[string]string{
			"<<=(inet, inet)":         "pg_net_holds($2, $1)",
			"<<(inet, inet)":          "pg_net_holds_smaller($2, $1)",
			"family(inet)":            "CASE octet_length($1) WHEN 10 THEN 4 WHEN 34 THEN 6 END",
			"set_masklen(cidr, int4)": "pg_net_masked(pg_net_with_bits($1, $2))",
		},
		casts: map[string]string{
			"cidr -> inet":                     identity,
			"inet -> cidr":                     "pg_net_masked($1)",
			"inet|cidr -> text|varchar|bpchar": "pg_net_text($1)",
		},
	})
}
