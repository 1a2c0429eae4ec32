package cloudinit

import (
	"fmt"
	"net"
	"net/netip"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// networkData has the layout of OpenStack's network_data.json.
type networkData struct {
	Links    []any     `yaml:"links"`
	Networks []network `yaml:"networks"`
}

type link struct {
	Name text `yaml:"name"`
	ID   text `yaml:"id"`
	Type text `yaml:"type"`
}

// physicalLink has no name, so cloud-init finds the card by its MAC.
type physicalLink struct {
	ID   text `yaml:"id"`
	Type text `yaml:"type"`
	MAC  text `yaml:"ethernet_mac_address"`
}

type bondLink struct {
	Link    link           `yaml:",inline"`
	Members []text         `yaml:"bond_links"`
	Mode    text           `yaml:"bond_mode"`
	Options map[string]any `yaml:",inline"`
}

type vlanLink struct {
	Link   link `yaml:",inline"`
	VLAN   int  `yaml:"vlan_id"`
	Parent text `yaml:"vlan_link"`
	// MAC is always null. cloud-init fails without the key.
	MAC *text `yaml:"vlan_mac_address"`
}

type network struct {
	Link        text    `yaml:"link"`
	ID          text    `yaml:"id"`
	NetworkID   text    `yaml:"network_id"`
	Type        text    `yaml:"type"`
	Address     text    `yaml:"ip_address"`
	Netmask     text    `yaml:"netmask"`
	Routes      []route `yaml:"routes,omitempty"`
	Nameservers []text  `yaml:"dns_nameservers,omitempty"`
	Search      []text  `yaml:"dns_search,omitempty"`
}

type route struct {
	Network text `yaml:"network"`
	Netmask text `yaml:"netmask"`
	Gateway text `yaml:"gateway"`
}

// NetworkData returns the network data of an entry, in a valid set, that has an address.
func NetworkData(set *baremetal.OpenStackBaremetalSet, hostname string) Document {
	spec := set.EffectiveSpec()
	links, top := linksOf(set.EffectiveEntry(hostname), spec.CtlplaneBond)
	address, gateway := set.Address(hostname)
	n := networkOn(top, address, gateway)
	n.Nameservers, n.Search = texts(spec.BootstrapDNS), texts(spec.DNSSearchDomains)
	return Document{body: networkData{Links: links, Networks: []network{n}}}
}

// Interface is a static address on a network card that is known only by its MAC.
type Interface struct {
	MAC string
	// VLAN is 0 for none.
	VLAN        int
	Address     netip.Prefix
	Gateway     netip.Addr
	Nameservers []string
}

// NetworkData returns the network data of a machine that has this interface alone.
func (i Interface) NetworkData() Document {
	top := text("boot")
	links := []any{physicalLink{ID: top, Type: "phy", MAC: text(i.MAC)}}
	if i.VLAN != 0 {
		top = text(fmt.Sprint("vlan", i.VLAN))
		links = append(links, vlanLink{Link: link{top, top, "vlan"}, VLAN: i.VLAN, Parent: "boot"})
	}
	n := networkOn(top, i.Address, i.Gateway)
	n.Nameservers = texts(i.Nameservers)
	return Document{body: networkData{Links: links, Networks: []network{n}}}
}

func networkOn(top text, address netip.Prefix, gateway netip.Addr) network {
	family, anywhere := text("ipv4"), text("0.0.0.0")
	if address.Addr().Is6() {
		family, anywhere = "ipv6", "::"
	}
	mask, _ := netip.AddrFromSlice(net.CIDRMask(address.Bits(), address.Addr().BitLen()))
	n := network{Link: top, ID: top, NetworkID: top, Type: family, Address: text(address.Addr().String()), Netmask: text(mask.String())}
	if gateway.IsValid() {
		n.Routes = []route{{Network: anywhere, Netmask: anywhere, Gateway: text(gateway.String())}}
	}
	return n
}

// linksOf returns the links from the bottom up, and the name of the one that gets the address.
func linksOf(entry baremetal.InstanceSpec, bond *baremetal.BondConfig) (links []any, top text) {
	top = text(entry.CtlplaneInterface)
	if bond == nil {
		links = append(links, link{top, top, "vif"})
	} else {
		b := bondLink{Link: link{top, top, "bond"}, Members: texts(bond.BondInterfaces), Mode: text(bond.BondMode), Options: map[string]any{}}
		for _, member := range b.Members {
			links = append(links, link{member, member, "vif"})
		}
		for name, value := range bond.BondOptions {
			b.Options[name] = text(value)
		}
		if len(b.Options) == 0 {
			b.Options["bond_miimon"] = 100
		}
		links = append(links, b)
	}
	if vlan := entry.CtlplaneVlan; vlan != nil && *vlan != 0 {
		parent := top
		top = text(fmt.Sprintf("%s.%d", parent, *vlan))
		links = append(links, vlanLink{Link: link{top, top, "vlan"}, VLAN: *vlan, Parent: parent})
	}
	return links, top
}
