package functions

import (
	"net/netip"

	"splitql-proxy/internal/pgvalue"
)

func init() {
	provide(
		go2("pg_net_holds", total2(holdsNetwork)),
		go2("pg_net_holds_smaller", total2(func(a, b netip.Prefix) bool { return a.Bits() < b.Bits() && holdsNetwork(a, b) })),
		go2("pg_net_overlaps", total2(netip.Prefix.Overlaps)),
		go1("pg_net_host", total1(func(p netip.Prefix) string { return pgvalue.NetworkText(p, false) })),
		go1("pg_net_text", total1(func(p netip.Prefix) string { return pgvalue.NetworkText(p, true) })),
		go1("pg_net_bits", total1(func(p netip.Prefix) int32 { return int32(p.Bits()) })),
		go1("pg_net_masked", total1(netip.Prefix.Masked)),
		go2("pg_net_with_bits", withMaskLength),
	)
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
