package fleet

import (
	"iter"
	"net"
	"net/url"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

// Identities returns the keys by which a physical machine is known under any
// name: its boot MAC and its BMC address. Two hosts that share one are one machine.
func Identities(spec *metal3.BareMetalHostSpec) []string {
	var ids []string
	if spec.BootMACAddress != "" {
		ids = append(ids, "boot MAC "+NormalMAC(spec.BootMACAddress))
	}
	if address := NormalBMC(spec.BMC.Address); address != "" {
		ids = append(ids, "BMC address "+address)
	}
	return ids
}

// SameMachine reports whether two specs share a boot MAC or a BMC address.
func SameMachine(a, b *metal3.BareMetalHostSpec) bool {
	ids := Identities(b)
	return slices.ContainsFunc(Identities(a), func(id string) bool { return slices.Contains(ids, id) })
}

// NormalMAC spells a MAC address in lower case with colons.
func NormalMAC(mac string) string {
	if parsed, err := net.ParseMAC(mac); err == nil {
		return parsed.String()
	}
	return strings.ToLower(mac)
}

// NormalBMC reduces a BMC address to what selects the machine: host, port and
// system path. The driver, credentials and default ports are left out.
func NormalBMC(address string) string {
	if !strings.Contains(address, "://") {
		// Metal3 reads a bare address as IPMI, and takes a driver without the slashes.
		address = "ipmi://" + strings.TrimPrefix(strings.TrimPrefix(address, "ipmi:"), "libvirt:")
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	if ip := net.ParseIP(host); ip != nil {
		host = ip.String()
	}
	switch port := u.Port(); port {
	case "", "80", "443", "623":
	default:
		host = net.JoinHostPort(host, port)
	}
	return host + strings.TrimRight(u.Path, "/")
}

// SecretsOf returns the names of the Secrets that a host needs, all in its own namespace.
func SecretsOf(spec *metal3.BareMetalHostSpec) []string {
	names := []string{spec.BMC.CredentialsName, spec.PreprovisioningNetworkDataName}
	for _, ref := range []*corev1.SecretReference{spec.UserData, spec.NetworkData, spec.MetaData} {
		if ref != nil {
			names = append(names, ref.Name)
		}
	}
	if spec.Image != nil && spec.Image.OCIAuthSecretName != nil {
		names = append(names, *spec.Image.OCIAuthSecretName)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// Detached reports whether Metal3 has let go of the machine.
func Detached(h *metal3.BareMetalHost) bool {
	return h.Status.OperationalStatus == metal3.OperationalStatusDetached
}

// RemovalAction returns what deleting a host in use does to its machine.
func RemovalAction(h *metal3.BareMetalHost) Action {
	switch {
	case Detached(h):
		return Forget
	case h.Spec.ExternallyProvisioned:
		return PowerOff
	default:
		return Wipe
	}
}

// Machines finds hosts by the identities of their machines.
type Machines map[string][]*metal3.BareMetalHost

// ByMachine indexes hosts by boot MAC and BMC address.
func ByMachine(hosts iter.Seq[*metal3.BareMetalHost]) Machines {
	machines := Machines{}
	for host := range hosts {
		for _, id := range Identities(&host.Spec) {
			machines[id] = append(machines[id], host)
		}
	}
	return machines
}

// Find returns the hosts that stand for the same machine as the given one. Two
// boot MACs behind one BMC address are one machine, with a new NIC or motherboard.
func (m Machines) Find(host *metal3.BareMetalHost) []*metal3.BareMetalHost {
	var found []*metal3.BareMetalHost
	for _, id := range Identities(&host.Spec) {
		for _, twin := range m[id] {
			if !slices.Contains(found, twin) {
				found = append(found, twin)
			}
		}
	}
	return found
}
