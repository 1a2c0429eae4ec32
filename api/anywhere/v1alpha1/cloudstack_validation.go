package v1alpha1

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

var symlinkPath = regexp.MustCompile(`^/[A-Za-z0-9._/-]*[A-Za-z0-9._-]$`)

// reservedDetails are the details of a virtual machine that CloudStack keeps for itself.
var reservedDetails = strings.Fields(`
	Encrypted.Password Message.ReservedCapacityFreed.Flag SSH.KeyPairNames SSH.PublicKey boot.mode configDriveLocation
	configurationId controlNodeLoginUser cpu.corespersocket cpuNumber cpuOvercommitRatio cpuSpeed dataDiskController deployvm
	disk diskOffering firmware hypervisortoolsversion ip4Address ip6Address keyboard keypairnames kvm.vnc.address kvm.vnc.port
	memory memoryOvercommitRatio nameonhypervisor nestedVirtualizationFlag network nic nicAdapter password platform
	ramReservation rootDiskController rootdisksize smc.present svga.vramSize timeoffset video.hardware video.ram`)

// Validate returns every fault of a defaulted CloudStackDatacenterConfig.
func (d *CloudStackDatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	const legacy = "belongs in each entry of availabilityZones; move it there"
	f.If(len(d.Spec.Zones) > 0, "spec.zones", legacy)
	f.If(d.Spec.Domain != "", "spec.domain", legacy)
	f.If(d.Spec.Account != "", "spec.account", legacy)
	f.If(d.Spec.ManagementAPIEndpoint != "", "spec.managementApiEndpoint", legacy)
	f.If(len(d.Spec.AvailabilityZones) == 0, "spec.availabilityZones", "is empty; give at least one zone")
	seen := map[string]bool{}
	for i, zone := range d.Spec.AvailabilityZones {
		at := faults.Item("spec.availabilityZones", i)
		if f.Want(zone.Name != "" && len(validation.IsValidLabelValue(zone.Name)) == 0, at+".name", zone.Name, "give at most 63 letters, digits and inner - _ .") {
			f.Want(!seen[zone.Name], at+".name", zone.Name, "choose another, as an earlier zone has that name")
		}
		seen[zone.Name] = true
		f.Need(at+".credentialsRef", zone.CredentialsRef, "give the name of a Secret, such as global")
		unidentified(&f, at+".zone.network", zone.Zone.Network)
		f.URL(at+".managementApiEndpoint", zone.ManagementAPIEndpoint, "https", "http")
	}
	return f.Errors()
}

func unidentified(f *faults.List, path string, resource CloudStackResourceIdentifier) {
	f.If(resource == CloudStackResourceIdentifier{}, path, "names nothing; give an id or a name")
}

// ValidateUpdate lets zones come and go, but not change, unless old is paused.
func (d *CloudStackDatacenterConfig) ValidateUpdate(old *CloudStackDatacenterConfig) field.ErrorList {
	if paused(old) {
		return nil
	}
	var f faults.List
	earlier, kept := map[string]bool{}, false
	for _, zone := range old.Spec.AvailabilityZones {
		earlier[zone.Name] = true
	}
	for i, zone := range d.Spec.AvailabilityZones {
		if earlier[zone.Name] {
			kept = true
			f.If(!slices.Contains(old.Spec.AvailabilityZones, zone), faults.Item("spec.availabilityZones", i),
				"cannot be changed; add a zone of another name, and remove this one later")
		}
	}
	f.If(len(earlier) > 0 && !kept, "spec.availabilityZones", "keeps none of the earlier zones; add the new ones first, and remove the old ones later")
	return f.Errors()
}

// Validate returns every fault of a defaulted CloudStackMachineConfig.
func (m *CloudStackMachineConfig) Validate() field.ErrorList {
	var f faults.List
	spec := &m.Spec
	unidentified(&f, "spec.template", spec.Template)
	unidentified(&f, "spec.computeOffering", spec.ComputeOffering)
	badUsers(&f, spec.Users, false)
	f.OneOf("spec.affinity", spec.Affinity, "", "pro", "anti", "no")
	f.If(spec.Affinity != "" && len(spec.AffinityGroupIDs) > 0, "spec.affinity", "is set as well as affinityGroupIds; keep one of them")
	badDiskOffering(&f, spec.DiskOffering)
	for _, link := range slices.Sorted(maps.Keys(spec.Symlinks)) {
		f.If(!symlinkPath.MatchString(link) || !symlinkPath.MatchString(spec.Symlinks[link]), faults.Item("spec.symlinks", link),
			"does not join two plain paths; give each link once, start both with /, and use letters, digits and . _ - /")
	}
	for _, key := range slices.Sorted(maps.Keys(spec.UserCustomDetails)) {
		f.If(slices.Contains(reservedDetails, key), faults.Item("spec.userCustomDetails", key), "is reserved by CloudStack; remove it")
	}
	return f.Errors()
}

func badDiskOffering(f *faults.List, disk *CloudStackResourceDiskOffering) {
	const path = "spec.diskOffering"
	if disk == nil || *disk == (CloudStackResourceDiskOffering{}) {
		return
	}
	unidentified(f, path, disk.CloudStackResourceIdentifier)
	f.Want(len(disk.MountPath) > 1 && disk.MountPath[0] == '/', path+".mountPath", disk.MountPath, "give an absolute path, such as /data")
	f.Need(path+".device", disk.Device, "give the disk's device, such as /dev/vdb")
	f.Need(path+".filesystem", disk.Filesystem, "give a file system, such as ext4")
	f.Need(path+".label", disk.Label, "give the file system a label")
}

// ValidateUpdate returns what may not change from old, unless that is paused.
func (m *CloudStackMachineConfig) ValidateUpdate(old *CloudStackMachineConfig) field.ErrorList {
	var f faults.List
	if !paused(old) {
		f.Frozen("spec.affinity", old.Spec.Affinity, m.Spec.Affinity)
		f.Frozen("spec.affinityGroupIds", old.Spec.AffinityGroupIDs, m.Spec.AffinityGroupIDs)
	}
	return f.Errors()
}
