package plan

import (
	"fmt"
	"net/netip"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// address is an IP address among the hosts of one namespace.
type address struct {
	namespace string
	ip        netip.Addr
}

func addressOf(namespace, ctlPlaneIP string) address {
	bare, _, _ := strings.Cut(ctlPlaneIP, "/")
	ip, _ := netip.ParseAddr(bare)
	return address{namespace, ip}
}

func entryAddress(o *manifest.Object, hostname string) address {
	return addressOf(o.Set.HostNamespace(), o.Set.Spec.BaremetalHosts[hostname].CtlPlaneIP)
}

// addresses finds machines by the address that they were installed with.
type addresses map[address]*metal3.BareMetalHost

func (a addresses) add(host *metal3.BareMetalHost) {
	if key := addressOf(host.Namespace, host.Annotations[fleet.AddressAnnotation]); key.ip.IsValid() {
		a[key] = host
	}
}

// noteAddresses finds the machines that keep their address through the commit.
func (p *predictor) noteAddresses() {
	p.serving, p.forgotten = addresses{}, addresses{}
	for _, host := range p.running().hosts {
		if host.Spec.ConsumerRef != nil {
			p.serving.add(host)
		}
	}
	for _, record := range p.Fleet.Absent {
		// A new host takes the machine over.
		if p.wantedAs(record) == nil {
			p.forgotten.add(record)
		}
	}
	for _, step := range p.Steps {
		if step.Action == fleet.Forget || step.Action == fleet.Abandon {
			p.forgotten.add(p.Fleet.Hosts[step.Host])
		}
	}
}

// addressIsFree reports whether the set will give an entry its address, and notes why it should not.
func (p *predictor) addressIsFree(o *manifest.Object, hostname string) bool {
	if p.serving == nil {
		p.noteAddresses()
	}
	key := entryAddress(o, hostname)
	if host := p.serving[key]; host != nil {
		p.noHost(o, hostname, fmt.Sprintf("%s keeps the address %s until it is wiped; choose another address", fleet.KeyOf(host), key.ip))
		return false
	}
	if record := p.forgotten[key]; record != nil {
		p.warnings = append(p.warnings, entryNote(o, hostname,
			fmt.Sprintf("%s leaves or has left the fleet unwiped, and may still use the address %s; choose another, or switch that machine off", fleet.KeyOf(record), key.ip)))
	}
	return true
}
