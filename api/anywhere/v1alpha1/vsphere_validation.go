package v1alpha1

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// Validate returns every fault of a defaulted VSphereDatacenterConfig.
func (d *VSphereDatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	f.Need("spec.server", d.Spec.Server, "give vCenter's host name or address")
	f.Need("spec.datacenter", d.Spec.Datacenter, "give the datacenter's name in vCenter")
	d.badNetwork(&f, "spec.network", d.Spec.Network)
	seen := map[string]bool{}
	for i, domain := range d.Spec.FailureDomains {
		at := faults.Item("spec.failureDomains", i)
		badDomainName(&f, at+".name", domain.Name, seen)
		const remedy = "give its name or path in vCenter"
		f.Need(at+".computeCluster", domain.ComputeCluster, remedy)
		f.Need(at+".resourcePool", domain.ResourcePool, remedy)
		f.Need(at+".datastore", domain.Datastore, remedy)
		f.Need(at+".folder", domain.Folder, remedy)
		d.badNetwork(&f, at+".network", domain.Network)
	}
	return f.Errors()
}

func badDomainName(f *faults.List, path, name string, seen map[string]bool) {
	if f.DNSLabel(path, name) {
		f.Want(!seen[name], path, name, "choose another, as an earlier domain has that name")
	}
	seen[name] = true
}

func (d *VSphereDatacenterConfig) badNetwork(f *faults.List, path, network string) {
	if f.Need(path, network, "give the network's name or path in vCenter") && d.Spec.Datacenter != "" {
		f.Want(strings.HasPrefix(network, d.networkFolder()), path, network, "give a name, or a path that starts with /DATACENTER/network/")
	}
}

// ValidateUpdate returns what may not change from old, unless that is paused.
func (d *VSphereDatacenterConfig) ValidateUpdate(old *VSphereDatacenterConfig) field.ErrorList {
	var f faults.List
	if !paused(old) {
		f.Frozen("spec.server", old.Spec.Server, d.Spec.Server)
		f.Frozen("spec.datacenter", old.Spec.Datacenter, d.Spec.Datacenter)
		f.Frozen("spec.network", old.Spec.Network, d.Spec.Network)
	}
	// The provider's webhook refuses these changes, paused or not.
	for i, domain := range d.Spec.FailureDomains {
		n := slices.IndexFunc(old.Spec.FailureDomains, func(was VSphereFailureDomain) bool { return was.Name == domain.Name })
		if n >= 0 && !slices.Contains(old.Spec.FailureDomains, domain) {
			at, was := faults.Item("spec.failureDomains", i), old.Spec.FailureDomains[n]
			f.Frozen(at+".computeCluster", was.ComputeCluster, domain.ComputeCluster)
			f.Frozen(at+".datastore", was.Datastore, domain.Datastore)
			f.Frozen(at+".network", was.Network, domain.Network)
		}
	}
	return f.Errors()
}

// Validate returns every fault of a defaulted VSphereMachineConfig.
func (m *VSphereMachineConfig) Validate() field.ErrorList {
	var f faults.List
	spec := &m.Spec
	const remedy = "give its name or path in vCenter"
	f.Need("spec.datastore", spec.Datastore, remedy)
	f.Need("spec.resourcePool", spec.ResourcePool, remedy)
	f.Need("spec.template", spec.Template, remedy)
	f.Want(isCount(spec.NumCPUs), "spec.numCPUs", spec.NumCPUs, "give a positive number")
	f.Want(isCount(spec.DiskGiB), "spec.diskGiB", spec.DiskGiB, "give a positive number")
	f.OneOf("spec.cloneMode", spec.CloneMode, "", "fullClone", "linkedClone")
	f.If(len(spec.Networks) > 2, "spec.networks", "has more than two networks; give one or two")
	badOSFamily(&f, spec.OSFamily, Ubuntu, RedHat, Bottlerocket)
	badUsers(&f, spec.Users, true)
	if spec.OSFamily == Bottlerocket && len(spec.Users) > 0 {
		f.Want(spec.Users[0].Name == bottlerocketUser, "spec.users[0].name", spec.Users[0].Name, "give ec2-user, Bottlerocket's only user")
	}
	badHostOS(&f, spec.HostOSConfiguration, spec.OSFamily)
	return f.Errors()
}

// ValidateUpdate returns what may not change from old, unless that is paused.
func (m *VSphereMachineConfig) ValidateUpdate(old *VSphereMachineConfig) field.ErrorList {
	var f faults.List
	if !paused(old) {
		f.Frozen("spec.osFamily", old.Spec.OSFamily, m.Spec.OSFamily)
		f.Frozen("spec.storagePolicyName", old.Spec.StoragePolicyName, m.Spec.StoragePolicyName)
	}
	return f.Errors()
}
