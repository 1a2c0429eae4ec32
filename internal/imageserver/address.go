package imageserver

import (
	"fmt"
	"net"
	"net/netip"
)

// InterfaceAddress returns the address of a network interface that machines should download from.
func InterfaceAddress(name string) (netip.Addr, error) {
	nic, err := net.InterfaceByName(name)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("finding interface %s: %w", name, err)
	}
	addresses, err := nic.Addrs()
	if err != nil {
		return netip.Addr{}, fmt.Errorf("reading the addresses of interface %s: %w", name, err)
	}
	best := bestAddress(addresses)
	if !best.IsValid() {
		return best, fmt.Errorf("interface %s has no address other than link-local ones", name)
	}
	return best, nil
}

// bestAddress returns the lowest routable address, IPv4 before IPv6, whatever
// their order. Loopback is the last resort, and link-local is never chosen.
func bestAddress(addresses []net.Addr) netip.Addr {
	for _, usable := range []func(netip.Addr) bool{netip.Addr.IsGlobalUnicast, netip.Addr.IsLoopback} {
		var best netip.Addr
		for _, address := range addresses {
			prefix, err := netip.ParsePrefix(address.String())
			if ip := prefix.Addr(); err == nil && usable(ip) && (!best.IsValid() || ip.Less(best)) {
				best = ip
			}
		}
		if best.IsValid() {
			return best
		}
	}
	return netip.Addr{}
}
