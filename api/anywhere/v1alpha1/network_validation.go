package v1alpha1

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/utils/ptr"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// maxNodeBits is the controller manager's limit on how finely it divides the pod network.
const maxNodeBits = 16

// fewestServiceBits and mostServiceBits bound the size of a service network that kubeadm takes.
const fewestServiceBits, mostServiceBits = 4, 20

var (
	registryName = regexp.MustCompile(`^[\w*\[]([\w.*:\[\]-]*[\w\]])?$`)
	registryPath = regexp.MustCompile(`^[\w./-]*$`)
)

// curatedPackages begins the name of the curated packages' registry in every region.
const curatedPackages = "783794618700.dkr.ecr."

func (n *ClusterNetwork) nodeMask() int {
	return ptr.Deref(ptr.Deref(n.Nodes, Nodes{}).CIDRMaskSize, 24)
}

func badCIDRs(c *Cluster, f *faults.List) {
	network := &c.Spec.ClusterNetwork
	pods := onlyCIDR(f, networkPath+".pods.cidrBlocks", network.Pods.CIDRBlocks)
	services := onlyCIDR(f, networkPath+".services.cidrBlocks", network.Services.CIDRBlocks)
	if endpoint, err := netip.ParseAddr(c.endpointHost()); err == nil && c.on(onSnow) {
		f.If(pods.Contains(endpoint) || services.Contains(endpoint), controlPlanePath+".endpoint.host",
			"lies in the pod or service network; give an address outside both")
	}
	if services.IsValid() {
		badServiceNetwork(f, services, pods)
	}
	if !pods.IsValid() {
		return
	}
	mask, finest := network.nodeMask(), min(pods.Bits()+maxNodeBits, pods.Addr().BitLen())
	switch {
	case pods.Bits() < mask && mask <= finest:
	case network.Nodes == nil || network.Nodes.CIDRMaskSize == nil:
		f.Add(networkPath+".pods.cidrBlocks[0]", "cannot be divided into a /24 for each node; give a /8 to /23, or set nodes.cidrMaskSize")
	default:
		f.Want(false, networkPath+".nodes.cidrMaskSize", mask, fmt.Sprintf("give %d to %d, to suit the pod network", pods.Bits()+1, finest))
	}
}

func badServiceNetwork(f *faults.List, services, pods netip.Prefix) {
	const path = networkPath + ".services.cidrBlocks[0]"
	if pods.IsValid() && pods.Addr().Is4() != services.Addr().Is4() {
		f.Add(path, "is of another IP version than the pod network; make both IPv4, or both IPv6")
		return
	}
	largest, smallest := services.Addr().BitLen()-mostServiceBits, services.Addr().BitLen()-fewestServiceBits
	f.Want(largest <= services.Bits() && services.Bits() <= smallest, path, services.String(),
		fmt.Sprintf("give a /%d to /%d, as kubeadm takes no other size", largest, smallest))
}

func badResolvConf(c *Cluster, f *faults.List) {
	file := ptr.Deref(c.Spec.ClusterNetwork.DNS.ResolvConf, ResolvConf{}).Path
	f.Want(file == "" || file[0] == '/', networkPath+".dns.resolvConf.path", file, "give an absolute path on the machines")
}

func onlyCIDR(f *faults.List, path string, blocks []string) netip.Prefix {
	if len(blocks) != 1 {
		f.Add(path, fmt.Sprintf("has %d networks; give exactly one", len(blocks)))
		return netip.Prefix{}
	}
	return f.CIDR(path+"[0]", blocks[0])
}

func badCNI(c *Cluster, f *faults.List) {
	const path = networkPath + ".cniConfig"
	legacy, config := c.Spec.ClusterNetwork.CNI, c.Spec.ClusterNetwork.CNIConfig
	switch {
	case legacy != "" && config != nil:
		f.Add(networkPath+".cni", "is set as well as cniConfig; remove it")
	case legacy != "":
		f.OneOf(networkPath+".cni", legacy, "cilium", "cilium-enterprise", "kindnetd")
	case config == nil || *config == CNIConfig{}:
		f.Add(path, "names no plugin; write cilium: {} under it")
	case config.Cilium != nil && config.Kindnetd != nil:
		f.Add(path, "names two plugins; keep one")
	case config.Kindnetd != nil && !c.on(onDocker):
		f.Add(path+".kindnetd", "is only for Docker; use cilium")
	}
}

func badCilium(c *Cluster, f *faults.List) {
	const path = networkPath + ".cniConfig.cilium"
	cilium := ptr.Deref(c.Spec.ClusterNetwork.CNIConfig, CNIConfig{}).Cilium
	if cilium == nil {
		return
	}
	f.OneOf(path+".policyEnforcementMode", cilium.PolicyEnforcementMode, "", "default", "always", "never")
	f.If(cilium.PolicyEnforcementMode != "" && ptr.Deref(cilium.SkipUpgrade, false), path+".policyEnforcementMode",
		"does not go with skipUpgrade, which leaves Cilium to you; remove one of them")
	if cilium.RoutingMode == "direct" || cilium.IPv4NativeRoutingCIDR != "" {
		f.CIDR(path+".ipv4NativeRoutingCIDR", cilium.IPv4NativeRoutingCIDR)
	}
	if cilium.IPv6NativeRoutingCIDR != "" {
		f.CIDR(path+".ipv6NativeRoutingCIDR", cilium.IPv6NativeRoutingCIDR)
	}
}

func badProxy(c *Cluster, f *faults.List) {
	const path = "spec.proxyConfiguration"
	proxy := c.Spec.ProxyConfiguration
	if proxy == nil {
		return
	}
	badProxyAddress(f, path+".httpProxy", proxy.HTTPProxy)
	badProxyAddress(f, path+".httpsProxy", proxy.HTTPSProxy)
	for i, host := range proxy.NoProxy {
		f.Want(!strings.ContainsFunc(host, unicode.IsControl), faults.Item(path+".noProxy", i), host, "give a host, domain or network, on one line")
	}
}

// badProxyAddress never quotes the address, which often holds a password.
func badProxyAddress(f *faults.List, path, address string) {
	const remedy = "give a host and a port, such as http://proxy.example.com:3128"
	if !f.Need(path, address, remedy) {
		return
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	switch u, err := url.Parse(address); {
	case err != nil:
		f.Add(path, "is not an address; "+remedy)
	case !faults.IsHost(u.Hostname()):
		f.Add(path, "has a host that is neither an IP address nor a name; "+remedy)
	case !faults.IsPort(u.Port()):
		f.Add(path, "has no port from 1 to 65535; "+remedy)
	}
}

func badMirror(c *Cluster, f *faults.List) {
	const path = "spec.registryMirrorConfiguration"
	mirror := c.Spec.RegistryMirrorConfiguration
	if mirror == nil {
		return
	}
	f.Want(faults.IsHost(mirror.Endpoint), path+".endpoint", mirror.Endpoint,
		"give the mirror's host name or IP address alone, and put a port in port and a path in ociNamespaces")
	if mirror.CACertContent != "" {
		f.Certificates(path+".caCertContent", mirror.CACertContent)
	}
	f.Want(faults.IsPort(mirror.Port), path+".port", mirror.Port, "give a port from 1 to 65535")
	seen := map[string]bool{}
	for i, entry := range mirror.OCINamespaces {
		at, registry := faults.Item(path+".ociNamespaces", i), entry.Registry
		if strings.HasPrefix(registry, curatedPackages) {
			registry = curatedPackages
		}
		if f.Want(registryName.MatchString(entry.Registry), at+".registry", entry.Registry, "give the registry's host alone, such as registry.k8s.io") {
			f.If(seen[registry], at+".registry", "is mirrored by an earlier entry; keep one of them")
		}
		f.Want(registryPath.MatchString(entry.Namespace), at+".namespace", entry.Namespace, "give a path in the mirror, in letters, digits and . _ - /")
		seen[registry] = true
	}
}
