package v1beta1

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// maxSetName leaves room for "-osbms-hostname" in a label key of 63 characters.
const maxSetName = 48

// maxStoredSize is a little under etcd's default limit of 1.5 MiB.
const maxStoredSize = 1_500_000

var (
	hexDigest  = regexp.MustCompile(`^([[:xdigit:]]{32}|[[:xdigit:]]{64}|[[:xdigit:]]{128})$`)
	loginName  = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,31}$`)
	deviceName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,14}$`)
	bondOption = regexp.MustCompile(`^bond_[a-z0-9_]+$`)
	bondModes  = []string{"balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad", "balance-tlb", "balance-alb"}
)

// Validate returns, in a stable order, every fault that the CRD's schema cannot
// see. Each names its field and says what to write instead.
func (s *OpenStackBaremetalSet) Validate() field.ErrorList {
	var v setFaults
	spec := field.NewPath("spec")
	v.check(len(s.Name) <= maxSetName, field.NewPath("metadata", "name"), s.Name,
		fmt.Sprintf("use at most %d characters: the name becomes part of a label key", maxSetName))
	v.check(len(validation.IsDNS1123Label(s.HostNamespace())) == 0, spec.Child("bmhNamespace"), s.Spec.BmhNamespace,
		"write a namespace's name: at most 63 lower-case letters, digits and hyphens")
	v.selector(spec.Child("bmhLabelSelector"), s.Spec.BmhLabelSelector)
	if s.Spec.OSImageDeploymentType == PassThrough {
		v.passThrough(spec, &s.Spec)
	} else {
		v.selfExtracting(spec, &s.Spec)
	}
	v.login(spec, s)
	v.network(spec, s)
	v.wave(spec, &s.Spec)
	if s.storedSize() > maxStoredSize {
		v.add(field.Forbidden(spec.Child("baremetalHosts"), fmt.Sprintf(
			"%d entries and their status do not fit in one Kubernetes object; split the set", len(s.Spec.BaremetalHosts))))
		return v.list
	}
	holders := make(map[netip.Addr]string, len(s.Spec.BaremetalHosts))
	pins := map[string]string{}
	for _, hostname := range slices.Sorted(maps.Keys(s.Spec.BaremetalHosts)) {
		v.entry(s, hostname)
		v.pin(hostname, s.Spec.BaremetalHosts[hostname].BmhRef, pins)
		v.add(s.validateAddress(hostname, holders))
	}
	return v.list
}

// storedSize estimates the set's size in bytes once every entry has a host. Its
// status then holds each hostname five times, and the set's name twice per entry.
func (s *OpenStackBaremetalSet) storedSize() int {
	const restOfRecord = 340
	spec, _ := json.Marshal(s.Spec) // It holds only strings, numbers and booleans.
	size := len(spec)
	for hostname := range s.Spec.BaremetalHosts {
		size += restOfRecord + 5*len(hostname) + 2*len(s.Name)
	}
	return size
}

func entryPath(hostname string) *field.Path {
	return field.NewPath("spec", "baremetalHosts").Key(hostname)
}

// setFaults keeps one fault per field, since every entry can trip over the same field of the set.
type setFaults struct {
	list   field.ErrorList
	fields map[string]bool
}

func (v *setFaults) add(err *field.Error) {
	if err == nil || v.fields[err.Field] {
		return
	}
	if v.fields == nil {
		v.fields = map[string]bool{}
	}
	v.fields[err.Field] = true
	v.list = append(v.list, err)
}

func (v *setFaults) check(ok bool, path *field.Path, value any, remedy string) {
	if !ok {
		v.add(field.Invalid(path, value, remedy))
	}
}

// passThrough leaves the URLs out of its messages, because they may hold a password.
func (v *setFaults) passThrough(path *field.Path, spec *OpenStackBaremetalSetSpec) {
	image, checksum := path.Child("osContainerImageUrl"), path.Child("osImageChecksum")
	switch {
	case spec.OSContainerImageURL == "":
		v.add(field.Required(image, "give the URL of the image that PassThrough hands to Metal3"))
	case !isURLWithScheme(spec.OSContainerImageURL, "oci", "http", "https", "ftp"):
		v.add(field.Invalid(image, field.OmitValueType{},
			"write a URL that begins with oci:// for a container image, or with http://, https:// or ftp:// for a disk image"))
	case isURLWithScheme(spec.OSContainerImageURL, "oci"):
		if spec.OSImageChecksum != "" {
			v.add(field.Forbidden(checksum, "remove it: an oci:// image carries its own digest"))
		}
	case spec.OSImageChecksum == "":
		v.add(field.Required(checksum, "give the image's SHA-256 digest: Metal3 needs one for every scheme but oci://"))
	default:
		v.check(hexDigest.MatchString(spec.OSImageChecksum) || isURLWithScheme(spec.OSImageChecksum, "http", "https"),
			checksum, field.OmitValueType{}, "write only the digest, as 32, 64 or 128 hex digits, or the http(s) URL of a checksum file")
	}
}

func isURLWithScheme(text string, schemes ...string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && slices.Contains(schemes, u.Scheme) &&
		strings.HasPrefix(text, u.Scheme) && !strings.ContainsFunc(text, unicode.IsSpace)
}

func (v *setFaults) selfExtracting(path *field.Path, spec *OpenStackBaremetalSetSpec) {
	if spec.OSImageChecksum != "" {
		v.add(field.Forbidden(path.Child("osImageChecksum"),
			"remove it, or set osImageDeploymentType to PassThrough: a provision server works out its own checksum"))
	}
	v.check(!strings.Contains(spec.OSImage, "/") && !strings.ContainsFunc(spec.OSImage, unicode.IsControl),
		path.Child("osImage"), spec.OSImage, "write a file name with no folder, such as edpm-hardened-uefi.qcow2")
	v.objectName(path.Child("provisionServerName"), spec.ProvisionServerName)
	v.device(path.Child("provisioningInterface"), spec.ProvisioningInterface)
	v.selector(path.Child("provisionServerNodeSelector"), spec.ProvisionServerNodeSelector)
}

func (v *setFaults) login(path *field.Path, s *OpenStackBaremetalSet) {
	v.objectName(path.Child("deploymentSSHSecret"), s.Spec.DeploymentSSHSecret)
	v.secretRef(path.Child("passwordSecret"), s.Spec.PasswordSecret, s.Namespace, "the set's namespace")
	v.secretRef(path.Child("userData"), s.Spec.UserData, s.HostNamespace(), "bmhNamespace")
	v.check(s.Spec.CloudUserName == "" || loginName.MatchString(s.Spec.CloudUserName), path.Child("cloudUserName"),
		s.Spec.CloudUserName, "write a login name: at most 32 letters, digits, dots, underscores and hyphens")
	if s.Spec.DomainName != "" {
		v.domain(path.Child("domainName"), s.Spec.DomainName)
	}
}

func (v *setFaults) network(path *field.Path, s *OpenStackBaremetalSet) {
	v.secretRef(path.Child("networkData"), s.Spec.NetworkData, s.HostNamespace(), "bmhNamespace")
	v.link(path, s.Spec.CtlplaneInterface, s.Spec.CtlplaneGateway, s.Spec.CtlplaneVlan)
	for i, server := range s.Spec.BootstrapDNS {
		_, ok := parseUnicast(server)
		v.check(ok, path.Child("bootstrapDns").Index(i), server, "write one IP address per item, such as 192.0.2.53")
	}
	for i, domain := range s.Spec.DNSSearchDomains {
		v.domain(path.Child("dnsSearchDomains").Index(i), domain)
	}
	if s.Spec.CtlplaneBond != nil {
		v.bond(path.Child("ctlplaneBond"), s.Spec.CtlplaneBond)
	}
}

func (v *setFaults) bond(path *field.Path, bond *BondConfig) {
	members := path.Child("bondInterfaces")
	v.check(len(bond.BondInterfaces) >= 2, members, bond.BondInterfaces, "list at least two NICs, or remove ctlplaneBond")
	listed := map[string]bool{"": true}
	for i, name := range bond.BondInterfaces {
		v.check(!listed[name], members.Index(i), name, "list each NIC once, by name")
		v.device(members.Index(i), name)
		listed[name] = true
	}
	mode := bond.BondMode
	v.check(mode == "" || slices.Contains(bondModes, mode) || len(mode) == 1 && mode >= "0" && mode <= "6",
		path.Child("bondMode"), mode, "write one of "+strings.Join(bondModes, ", "))

	spelling := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(bond.BondOptions)) {
		option, full, value := path.Child("bondOptions").Key(name), fullBondOption(name), bond.BondOptions[name]
		v.check(bondOption.MatchString(full), option, name, "write an option's name in lower case, such as miimon or xmit_hash_policy")
		v.check(full != "bond_mode" && full != "bond_links", option, name, "use bondMode and bondInterfaces instead of this option")
		v.check(spelling[full] == "", option, name, fmt.Sprintf("%q is the same option; remove one of the two", spelling[full]))
		v.check(!strings.ContainsFunc(value, unicode.IsControl), option, value, "write the value on one line")
		spelling[full] = name
	}
}

func (v *setFaults) entry(s *OpenStackBaremetalSet, hostname string) {
	entry, path := s.Spec.BaremetalHosts[hostname], entryPath(hostname)
	v.check(len(hostname) <= validation.LabelValueMaxLength && len(validation.IsDNS1123Subdomain(hostname)) == 0, path, hostname,
		"write a hostname of at most 63 lower-case letters, digits, hyphens and dots; a long domain goes in domainName")
	v.selector(path.Child("bmhLabelSelector"), entry.BmhLabelSelector)
	v.secretRef(path.Child("userData"), entry.UserData, s.HostNamespace(), "bmhNamespace")
	v.secretRef(path.Child("networkData"), entry.NetworkData, s.HostNamespace(), "bmhNamespace")
	v.link(path, entry.CtlplaneInterface, entry.CtlplaneGateway, entry.CtlplaneVlan)

	effective := s.EffectiveEntry(hostname)
	if effective.UserData == nil && s.Spec.DeploymentSSHSecret == "" {
		v.add(field.Required(field.NewPath("spec", "deploymentSSHSecret"), "name a Secret whose key authorized_keys holds SSH public keys"))
	}
	if effective.NetworkData != nil {
		return
	}
	iface := field.NewPath("spec", "ctlplaneInterface")
	if entry.CtlplaneInterface != "" {
		iface = path.Child("ctlplaneInterface")
	}
	if effective.CtlplaneInterface == "" {
		v.add(field.Required(iface, "name the machine's NIC, such as eno1, here or in each entry"))
	} else if bond := s.Spec.CtlplaneBond; bond != nil {
		v.check(!slices.Contains(bond.BondInterfaces, effective.CtlplaneInterface), iface, effective.CtlplaneInterface,
			"this is a member of the bond; write the bond's own name, such as bond0")
	}
}

// pin records, in pins, the entry that names each host.
func (v *setFaults) pin(hostname, host string, pins map[string]string) {
	if host == "" {
		return
	}
	path := entryPath(hostname).Child("bmhRef")
	v.objectName(path, host)
	v.check(pins[host] == "", path, host, "entry "+pins[host]+" is pinned to this host too; give each entry its own")
	pins[host] = hostname
}

// link checks the three fields that the set and its entries both have.
func (v *setFaults) link(path *field.Path, iface, gateway string, vlan *int) {
	v.device(path.Child("ctlplaneInterface"), iface)
	_, ok := parseUnicast(gateway)
	v.check(gateway == "" || ok, path.Child("ctlplaneGateway"), gateway, "write an IP address with no prefix length, such as 192.0.2.1")
	if vlan != nil {
		v.check(*vlan >= 0 && *vlan <= 4094, path.Child("ctlplaneVlan"), *vlan, "write a VLAN ID from 1 to 4094, or 0 for untagged")
	}
}

func (v *setFaults) device(path *field.Path, name string) {
	v.check(name == "" || deviceName.MatchString(name), path, name,
		"write an interface's name: at most 15 letters, digits, dots, underscores and hyphens")
}

func (v *setFaults) domain(path *field.Path, name string) {
	v.check(len(validation.IsDNS1123Subdomain(strings.ToLower(strings.TrimSuffix(name, ".")))) == 0, path, name,
		"write one domain name, such as lab.example.com")
}

func (v *setFaults) objectName(path *field.Path, name string) {
	v.check(name == "" || len(validation.IsDNS1123Subdomain(name)) == 0, path, name,
		"write an object's name: lower-case letters, digits, hyphens and dots")
}

// secretRef accepts any namespace while the wanted one is unknown, as it is in a file that names none.
func (v *setFaults) secretRef(path *field.Path, ref *corev1.SecretReference, namespace, which string) {
	if ref == nil || ref.Name == "" {
		return
	}
	v.objectName(path.Child("name"), ref.Name)
	v.check(ref.Namespace == "" || namespace == "" || ref.Namespace == namespace, path.Child("namespace"), ref.Namespace,
		fmt.Sprintf("put the Secret in %s (%s) and leave this field out", which, namespace))
}

func (v *setFaults) selector(path *field.Path, terms map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(terms)) {
		v.check(len(validation.IsQualifiedName(key)) == 0, path.Key(key), key, "write a label's key, such as rack or example.com/rack")
		v.check(len(validation.IsValidLabelValue(terms[key])) == 0, path.Key(key), terms[key],
			"write a label's value: at most 63 letters, digits, dots, underscores and hyphens")
	}
}
