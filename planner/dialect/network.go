package dialect

import (
	"net/netip"

	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

func init() {
	register(family{
		name: "Network addresses",
		calls: map[string]vector.Function{
			">>=(inet, inet)": go2("pg_net_holds", total2(holdsNetwork)),
			">>(inet, inet)":  go2("pg_net_holds_smaller", total2(func(a, b netip.Prefix) bool { return a.Bits() < b.Bits() && holdsNetwork(a, b) })),
			"&&(inet, inet)":  go2("pg_net_overlaps", total2(netip.Prefix.Overlaps)),
			"host(inet)":      go1("pg_net_host", total1(func(p netip.Prefix) string { return pgvalue.NetworkText(p, false) })),
			"text(inet)":      go1("pg_net_text", total1(func(p netip.Prefix) string { return pgvalue.NetworkText(p, true) })),
			"masklen(inet)":   go1("pg_net_bits", total1(func(p netip.Prefix) int32 { return int32(p.Bits()) })),
			"network(inet)":   go1("pg_net_masked", total1(netip.Prefix.Masked)),

			"set_masklen(inet, int4)": go2("pg_net_with_bits", withMaskLength),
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

func holdsNetwork(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func withMaskLength(p netip.Prefix, bits int32) (netip.Prefix, error) {
	if bits == -1 {
		bits = int32(p.Addr().BitLen())
	}
	if p = netip.PrefixFrom(p.Addr(), int(bits)); !p.IsValid() {
		return p, invalidParameter("invalid mask length: %d", bits)
	}
	return p, nil
}
