package v1beta1

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Address returns an entry's address with its prefix length, and its gateway.
// Either is the zero value if it is absent or if Validate refuses its form.
func (s *OpenStackBaremetalSet) Address(hostname string) (address netip.Prefix, gateway netip.Addr) {
	address, _ = s.parseAddress(hostname)
	gateway, _ = parseUnicast(cmp.Or(s.Spec.BaremetalHosts[hostname].CtlplaneGateway, s.Spec.CtlplaneGateway))
	return address, gateway
}

func (s *OpenStackBaremetalSet) parseAddress(hostname string) (netip.Prefix, *field.Error) {
	text := s.Spec.BaremetalHosts[hostname].CtlPlaneIP
	if text == "" {
		return netip.Prefix{}, nil
	}
	invalid := func(detail string) (netip.Prefix, *field.Error) {
		return netip.Prefix{}, field.Invalid(entryPath(hostname).Child("ctlPlaneIP"), text, detail)
	}
	bare, _, hasLength := strings.Cut(text, "/")
	addr, ok := parseUnicast(bare)
	switch {
	case !ok:
		return invalid("write one machine's address, such as 192.0.2.10/24 or 2001:db8::10/64")
	case hasLength:
		prefix, err := netip.ParsePrefix(text)
		if err != nil || prefix.Bits() == 0 {
			return invalid(fmt.Sprintf("write a prefix length from 1 to %d after the slash", addr.BitLen()))
		}
		return prefix, nil
	}
	netmask := cmp.Or(s.Spec.CtlplaneNetmask, "255.255.255.0")
	mask, _ := netip.ParseAddr(netmask)
	length, size := net.IPMask(mask.AsSlice()).Size()
	switch {
	case length == 0:
		return netip.Prefix{}, field.Invalid(field.NewPath("spec", "ctlplaneNetmask"), netmask,
			"write a mask of ones followed by zeros, such as 255.255.255.0 or ffff:ffff:ffff:ffff::")
	case size != addr.BitLen():
		return invalid("add a prefix length, such as /24 or /64: there is no ctlplaneNetmask of this address family")
	}
	return netip.PrefixFrom(addr, length), nil
}

func parseUnicast(text string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(text)
	if err != nil || addr.Zone() != "" || addr.Is4In6() || addr.IsUnspecified() || addr.IsMulticast() {
		return netip.Addr{}, false
	}
	return addr, true
}

// validateAddress checks one entry's address, and notes it in holders.
func (s *OpenStackBaremetalSet) validateAddress(hostname string, holders map[netip.Addr]string) *field.Error {
	entry, path := s.EffectiveEntry(hostname), entryPath(hostname).Child("ctlPlaneIP")
	prefix, err := s.parseAddress(hostname)
	switch {
	case err != nil:
		return err
	case !prefix.IsValid() && entry.NetworkData == nil:
		return field.Required(path, "give the machine's address, such as 192.0.2.10/24, or a networkData reference")
	case !prefix.IsValid():
		return nil
	case isSubnetEdge(prefix):
		return field.Invalid(path, entry.CtlPlaneIP, fmt.Sprintf("choose an address between the first and the last of %s", prefix.Masked()))
	}
	if other, taken := holders[prefix.Addr()]; taken {
		return field.Invalid(path, entry.CtlPlaneIP, fmt.Sprintf("entry %s has this address; give each entry its own", other))
	}
	holders[prefix.Addr()] = hostname

	gateway, ok := parseUnicast(entry.CtlplaneGateway)
	switch {
	case !ok || entry.NetworkData != nil:
		return nil
	case gateway.Is4() != prefix.Addr().Is4():
		return field.Invalid(entryPath(hostname).Child("ctlplaneGateway"), entry.CtlplaneGateway,
			fmt.Sprintf("give this entry a gateway of the same address family as %s", prefix.Addr()))
	case gateway == prefix.Addr():
		return field.Invalid(path, entry.CtlPlaneIP, "this is the gateway's address; choose another")
	}
	return nil
}

// isSubnetEdge reports whether an IPv4 address is its subnet's network or broadcast address.
func isSubnetEdge(p netip.Prefix) bool {
	if !p.Addr().Is4() || p.Bits() > 30 {
		return false
	}
	hostMask := ^uint32(0) >> p.Bits()
	host := binary.BigEndian.Uint32(p.Addr().AsSlice()) & hostMask
	return host == 0 || host == hostMask
}
