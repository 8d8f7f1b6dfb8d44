package functions

import (
	"math/big"
	"net/netip"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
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
		go2("pg_net_and", combineAddresses("AND", func(a, b byte) byte { return a & b })),
		go2("pg_net_or", combineAddresses("OR", func(a, b byte) byte { return a | b })),
		go1("pg_net_not", total1(invertAddress)),
		go1("pg_net_broadcast", total1(broadcastAddress)),
		go1("pg_net_hostmask", total1(hostMask)),
		go3("pg_net_move", moveAddress),
		go2("pg_net_subtract", subtractAddresses),
		go2("pg_net_merge", mergeNetworks),
		go1("pg_net_abbreviate", abbreviateNetwork),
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

// combineAddresses applies an operation to each byte. The result has the longer mask.
func combineAddresses(name string, operation func(a, b byte) byte) func(a, b netip.Prefix) (netip.Prefix, error) {
	return func(a, b netip.Prefix) (netip.Prefix, error) {
		if a.Addr().Is4() != b.Addr().Is4() {
			return a, invalidParameter("cannot %s inet values of different sizes", name)
		}
		octets := a.Addr().AsSlice()
		for i, other := range b.Addr().AsSlice() {
			octets[i] = operation(octets[i], other)
		}
		address, _ := netip.AddrFromSlice(octets)
		return netip.PrefixFrom(address, max(a.Bits(), b.Bits())), nil
	}
}

func addressNumber(p netip.Prefix) *big.Int { return new(big.Int).SetBytes(p.Addr().AsSlice()) }

// withNumber gives p the address with a number that fits its family.
func withNumber(p netip.Prefix, n *big.Int) netip.Prefix {
	address, _ := netip.AddrFromSlice(n.FillBytes(p.Addr().AsSlice()))
	return netip.PrefixFrom(address, p.Bits())
}

// ones returns a number of so many one bits.
func ones(count int) *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(count)), one)
}

func hostBits(p netip.Prefix) *big.Int { return ones(p.Addr().BitLen() - p.Bits()) }

func invertAddress(p netip.Prefix) netip.Prefix {
	return withNumber(p, new(big.Int).Xor(addressNumber(p), ones(p.Addr().BitLen())))
}

func broadcastAddress(p netip.Prefix) netip.Prefix {
	return withNumber(p, new(big.Int).Or(addressNumber(p), hostBits(p)))
}

func hostMask(p netip.Prefix) netip.Prefix {
	return withNumber(netip.PrefixFrom(p.Addr(), p.Addr().BitLen()), hostBits(p))
}

var errAddressRange = pgerr.New(pgerr.NumericValueOutOfRange, "result is out of range")

func moveAddress(p netip.Prefix, distance int64, backwards bool) (netip.Prefix, error) {
	if backwards {
		distance = -distance
	}
	n := new(big.Int).Add(addressNumber(p), big.NewInt(distance))
	if n.Sign() < 0 || n.BitLen() > p.Addr().BitLen() {
		return p, errAddressRange
	}
	return withNumber(p, n), nil
}

func subtractAddresses(a, b netip.Prefix) (int64, error) {
	if a.Addr().Is4() != b.Addr().Is4() {
		return 0, invalidParameter("cannot subtract inet values of different sizes")
	}
	distance := new(big.Int).Sub(addressNumber(a), addressNumber(b))
	if !distance.IsInt64() {
		return 0, errAddressRange
	}
	return distance.Int64(), nil
}

// mergeNetworks returns the smallest network that holds both.
func mergeNetworks(a, b netip.Prefix) (netip.Prefix, error) {
	if a.Addr().Is4() != b.Addr().Is4() {
		return a, invalidParameter("cannot merge addresses from different families")
	}
	shared := a.Addr().BitLen() - new(big.Int).Xor(addressNumber(a), addressNumber(b)).BitLen()
	return a.Addr().Prefix(min(shared, a.Bits(), b.Bits()))
}

// abbreviateNetwork leaves out the octets that lie wholly outside the mask.
func abbreviateNetwork(p netip.Prefix) (string, error) {
	if !p.Addr().Is4() {
		return "", pgerr.Unsupported("abbrev of an IPv6 network")
	}
	octets := strings.Split(p.Addr().String(), ".")[:max(1, (p.Bits()+7)/8)]
	return strings.Join(octets, ".") + "/" + strconv.Itoa(p.Bits()), nil
}
