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
			"&(inet, inet)":   "pg_net_and",
			"|(inet, inet)":   "pg_net_or",
			"~(inet)":         "pg_net_not",
			"-(inet, inet)":   "pg_net_subtract",
			"broadcast(inet)": "pg_net_broadcast",
			"hostmask(inet)":  "pg_net_hostmask",
			"abbrev(cidr)":    "pg_net_abbreviate",

			"set_masklen(inet, int4)": "pg_net_with_bits",
			"inet_merge(inet, inet)":  "pg_net_merge",
		},
		templates: map[string]string{
			"<<=(inet, inet)":         "pg_net_holds($2, $1)",
			"<<(inet, inet)":          "pg_net_holds_smaller($2, $1)",
			"family(inet)":            "CASE octet_length($1) WHEN 10 THEN 4 WHEN 34 THEN 6 END",
			"set_masklen(cidr, int4)": "pg_net_masked(pg_net_with_bits($1, $2))",
			"+(inet, int8)":           "pg_net_move($1, $2, false)",
			"+(int8, inet)":           "pg_net_move($2, $1, false)",
			"-(inet, int8)":           "pg_net_move($1, $2, true)",
			"netmask(inet)":           "pg_net_not(pg_net_hostmask($1))",

			"inet_same_family(inet, inet)": "octet_length($1) = octet_length($2)",
		},
		computed: map[string]func(Call) (Translation, error){
			"abbrev(inet)": func(c Call) (Translation, error) {
				sql, err := outputText(c.Args[0].Type, c.Settings)
				return Translation{sql, c.Result}, err
			},
		},
		casts: map[string]string{
			"cidr -> inet":                     identity,
			"inet -> cidr":                     "pg_net_masked($1)",
			"inet|cidr -> text|varchar|bpchar": "pg_net_text($1)",
		},
	})
}
