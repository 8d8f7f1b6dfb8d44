package pgvalue

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// AppendNetwork appends the stored form of an inet or a cidr, whose bytes sort as the values do:
// the address's size, the network, the length of its mask, and the address.
func AppendNetwork(dst []byte, p netip.Prefix) []byte {
	dst = append(append(dst, byte(p.Addr().BitLen())), p.Masked().Addr().AsSlice()...)
	return append(append(dst, byte(p.Bits())), p.Addr().AsSlice()...)
}

// NetworkOf reads the stored form.
func NetworkOf(stored []byte) netip.Prefix {
	mask := len(stored) / 2
	address, _ := netip.AddrFromSlice(stored[mask+1:])
	return netip.PrefixFrom(address, int(stored[mask]))
}

// NetworkText writes an address, and the length of its mask if asked to.
func NetworkText(p netip.Prefix, withMask bool) string {
	text := p.Addr().String()
	if b := p.Addr().As16(); p.Addr().Is6() && [12]byte(b[:12]) == [12]byte{} && b[12]|b[13] != 0 {
		text = "::" + netip.AddrFrom4([4]byte(b[12:])).String()
	}
	if withMask {
		text += "/" + strconv.Itoa(p.Bits())
	}
	return text
}

// The binary form names the family by these numbers.
const familyIPv4, familyIPv6 = 2, 3

func networkCodec(name string) codec {
	isCIDR := name == "cidr"
	return codec{
		parse: func(_ *input, text string, out *vector.Vector) error {
			p, err := parseNetwork(text, name)
			if err == nil && isCIDR && p != p.Masked() {
				err = pgerr.New(pgerr.InvalidTextRepresentation, `invalid cidr value: "%s"`, text)
			}
			out.AppendBytes(AppendNetwork(nil, p))
			return err
		},
		decode: func(_ *input, data []byte, out *vector.Vector) error {
			if len(data) < 4 || len(data) < 4+int(data[3]) {
				return errShortData
			}
			address, _ := netip.AddrFromSlice(data[4:])
			p := netip.PrefixFrom(address, int(data[1]))
			if !p.IsValid() || len(data) > 4+int(data[3]) || data[0] != familyOf(p) || isCIDR && p != p.Masked() {
				return errLongData
			}
			out.AppendBytes(AppendNetwork(nil, p))
			return nil
		},
		text: unstyled(func(dst []byte, v *vector.Vector, row int) []byte {
			p := NetworkOf(v.Bytes(row))
			return append(dst, NetworkText(p, isCIDR || !p.IsSingleIP())...)
		}),
		binary: func(dst []byte, v *vector.Vector, row int) []byte {
			p, flag := NetworkOf(v.Bytes(row)), byte(0)
			if isCIDR {
				flag = 1
			}
			return append(append(dst, familyOf(p), byte(p.Bits()), flag, byte(p.Addr().BitLen()/8)), p.Addr().AsSlice()...)
		},
	}
}

func familyOf(p netip.Prefix) byte {
	if p.Addr().Is4() {
		return familyIPv4
	}
	return familyIPv6
}

// oldNetwork matches the forms of IPv4 that PostgreSQL may take and Go does not: short, hexadecimal, or with leading zeros.
var oldNetwork = regexp.MustCompile(`^(\d+(\.\d+){0,2}\.?(/\d+)?|0[xX].*|(\d+\.){4}(/\d+)?|([\d.:a-fA-F]*[.:/])?0\d[\d./]*)$`)

func parseNetwork(text, name string) (netip.Prefix, error) {
	if !strings.Contains(text, "/") {
		if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
			return netip.PrefixFrom(address, address.BitLen()), nil
		}
	} else if p, err := netip.ParsePrefix(text); err == nil {
		return p, nil
	}
	// Only a cidr can do without both its last octets and its mask.
	if oldNetwork.MatchString(text) && (name == "cidr" || strings.Contains(text, "/") || strings.Count(text, ".") >= 3) {
		return netip.Prefix{}, pgerr.Unsupported(`the address "%s", which is abbreviated or has leading zeros,`, text)
	}
	return netip.Prefix{}, errInvalid(name, text)
}
