package v1alpha1

import (
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// Validate returns every fault of a defaulted NutanixDatacenterConfig.
func (d *NutanixDatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	spec := &d.Spec
	f.Want(faults.IsHost(spec.Endpoint), "spec.endpoint", spec.Endpoint, "give Prism Central's host name or IP address, with no scheme or port")
	f.Want(spec.Port > 0 && spec.Port <= 65535, "spec.port", spec.Port, "give Prism Central's port, usually 9440")
	badRef(&f, "spec.credentialRef", ptr.Deref(spec.CredentialRef, Ref{}), "Secret")
	if spec.AdditionalTrustBundle != "" {
		f.Certificates("spec.additionalTrustBundle", spec.AdditionalTrustBundle)
	}
	seen := map[string]bool{}
	for i, domain := range spec.FailureDomains {
		at := faults.Item("spec.failureDomains", i)
		badDomainName(&f, at+".name", domain.Name, seen)
		badIdentifier(&f, at+".cluster", domain.Cluster)
		f.If(len(domain.Subnets) == 0, at+".subnets", "is empty; give at least one subnet")
		for j, subnet := range domain.Subnets {
			badIdentifier(&f, faults.Item(at+".subnets", j), subnet)
		}
	}
	for i, addresses := range spec.CCMExcludeNodeIPs {
		f.Want(isAddressSet(addresses), faults.Item("spec.ccmExcludeNodeIPs", i), addresses,
			"give an IP address, a network, or a range such as 10.0.0.1-10.0.0.9")
	}
	return f.Errors()
}

func isAddressSet(text string) bool {
	if from, to, isRange := strings.Cut(text, "-"); isRange {
		first, _ := netip.ParseAddr(strings.TrimSpace(from))
		last, _ := netip.ParseAddr(strings.TrimSpace(to))
		return first.IsValid() && first.BitLen() == last.BitLen() && !last.Less(first)
	}
	_, err := netip.ParsePrefix(text)
	return err == nil || faults.IsIP(text)
}

func badIdentifier(f *faults.List, path string, id NutanixResourceIdentifier) {
	f.OneOf(path+".type", id.Type, "name", "uuid")
	f.If(id.Type == "name" && ptr.Deref(id.Name, "") == "", path+".name", "is missing; give it, or change type to uuid")
	f.If(id.Type == "uuid" && ptr.Deref(id.UUID, "") == "", path+".uuid", "is missing; give it, or change type to name")
}

// ValidateUpdate returns what may not change from old, unless that is paused.
func (d *NutanixDatacenterConfig) ValidateUpdate(old *NutanixDatacenterConfig) field.ErrorList {
	var f faults.List
	if !paused(old) {
		f.Frozen("spec.endpoint", old.Spec.Endpoint, d.Spec.Endpoint)
	}
	return f.Errors()
}

// Validate returns every fault of a defaulted NutanixMachineConfig.
func (m *NutanixMachineConfig) Validate() field.ErrorList {
	var f faults.List
	spec := &m.Spec
	badOSFamily(&f, spec.OSFamily, Ubuntu, RedHat)
	badUsers(&f, spec.Users, false)
	badIdentifier(&f, "spec.image", spec.Image)
	badIdentifier(&f, "spec.cluster", spec.Cluster)
	badIdentifier(&f, "spec.subnet", spec.Subnet)
	if spec.Project != nil {
		badIdentifier(&f, "spec.project", *spec.Project)
	}
	f.Want(spec.VCPUSockets >= 2, "spec.vcpuSockets", spec.VCPUSockets, "give 2 or more")
	f.Want(spec.VCPUsPerSocket >= 1, "spec.vcpusPerSocket", spec.VCPUsPerSocket, "give 1 or more")
	tooSmall(&f, "spec.memorySize", spec.MemorySize, "4Gi")
	tooSmall(&f, "spec.systemDiskSize", spec.SystemDiskSize, "40Gi")
	f.OneOf("spec.bootType", spec.BootType, "", "legacy", "uefi")
	for i, category := range spec.AdditionalCategories {
		f.If(category.Key == "" || category.Value == "", faults.Item("spec.additionalCategories", i), "is incomplete; give both key and value")
	}
	for i, gpu := range spec.GPUs {
		at := faults.Item("spec.gpus", i)
		f.OneOf(at+".type", gpu.Type, "name", "deviceID")
		f.If(gpu.Type == "name" && gpu.Name == "", at+".name", "is missing; give it, or change type to deviceID")
		f.If(gpu.Type == "deviceID" && gpu.DeviceID == nil, at+".deviceID", "is missing; give it, or change type to name")
	}
	return f.Errors()
}

func tooSmall(f *faults.List, path string, size resource.Quantity, least string) {
	f.Want(size.Cmp(resource.MustParse(least)) >= 0, path, size.String(), "give "+least+" or more")
}

// ValidateUpdate returns what may not change from old, unless that is paused.
func (m *NutanixMachineConfig) ValidateUpdate(old *NutanixMachineConfig) field.ErrorList {
	var f faults.List
	if !paused(old) {
		f.Frozen("spec.osFamily", old.Spec.OSFamily, m.Spec.OSFamily)
		f.Frozen("spec.cluster", old.Spec.Cluster, m.Spec.Cluster)
		f.Frozen("spec.subnet", old.Spec.Subnet, m.Spec.Subnet)
		f.Frozen("spec.bootType", old.Spec.BootType, m.Spec.BootType)
	}
	return f.Errors()
}
