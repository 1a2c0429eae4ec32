package v1alpha1

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

// The least sizes of volumes, in GiB.
const (
	minSnowVolume             = 8
	minBottlerocketContainers = 25
)

var snowInstanceType = regexp.MustCompile(`^sbe-[cg]\.([0-9]*x)?large$`)

// Validate returns every fault of a SnowDatacenterConfig.
func (d *SnowDatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	badRef(&f, "spec.identityRef", d.Spec.IdentityRef, "Secret")
	return f.Errors()
}

// Validate returns every fault of a defaulted SnowMachineConfig.
func (m *SnowMachineConfig) Validate() field.ErrorList {
	return faults.Of(&m.Spec, badSnowInstance, badSnowVolumes, badSnowInterfaces)
}

func badSnowInstance(spec *SnowMachineConfigSpec, f *faults.List) {
	f.Want(snowInstanceType.MatchString(spec.InstanceType), "spec.instanceType", spec.InstanceType, "give a type such as sbe-c.large or sbe-g.2xlarge")
	f.OneOf("spec.physicalNetworkConnector", spec.PhysicalNetworkConnector, "SFP_PLUS", "QSFP", "RJ45")
	f.Need("spec.sshKeyName", spec.SSHKeyName, "give the name of a key pair on the devices")
	f.If(len(spec.Devices) == 0, "spec.devices", "is empty; give the address of at least one device")
	badOSFamily(f, spec.OSFamily, Ubuntu, Bottlerocket)
	badHostOS(f, spec.HostOSConfiguration, spec.OSFamily)
}

func badSnowVolumes(spec *SnowMachineConfigSpec, f *faults.List) {
	check := func(path string, volume SnowVolume, least int64) {
		f.Want(volume.Size >= least, path+".size", volume.Size, fmt.Sprintf("give %d GiB or more", least))
	}
	switch volume := spec.ContainersVolume; {
	case volume == nil:
		f.If(spec.OSFamily == Bottlerocket, "spec.containersVolume", "is missing, and Bottlerocket needs it; give a size of 25 GiB or more")
	case spec.OSFamily == Bottlerocket:
		check("spec.containersVolume", *volume, minBottlerocketContainers)
	default:
		check("spec.containersVolume", *volume, minSnowVolume)
	}
	for i, volume := range spec.NonRootVolumes {
		at := faults.Item("spec.nonRootVolumes", i)
		check(at, volume, minSnowVolume)
		f.Want(volume.DeviceName != "" && !strings.HasPrefix(volume.DeviceName, "/dev/sda"), at+".deviceName", volume.DeviceName,
			"give a device other than the root disk /dev/sda, such as /dev/sdc")
	}
}

func badSnowInterfaces(spec *SnowMachineConfigSpec, f *faults.List) {
	const path = "spec.network.directNetworkInterfaces"
	primaries := 0
	for i, nic := range spec.Network.DirectNetworkInterfaces {
		if nic.Primary {
			primaries++
		}
		if nic.IPPoolRef != nil {
			badRef(f, faults.Item(path, i)+".ipPoolRef", *nic.IPPoolRef, "SnowIPPool")
		}
	}
	f.If(primaries != 1, path, fmt.Sprintf("has %d primary interfaces; mark exactly one as primary", primaries))
}

// Validate returns every fault of a SnowIPPool.
func (p *SnowIPPool) Validate() field.ErrorList {
	var f faults.List
	for i, pool := range p.Spec.Pools {
		at := faults.Item("spec.pools", i)
		subnet := f.CIDR(at+".subnet", pool.Subnet)
		inside := func(path, text string) netip.Addr {
			address, _ := netip.ParseAddr(text)
			if f.IP(path, text) && subnet.IsValid() {
				f.Want(subnet.Contains(address), path, text, "give an address in "+subnet.String())
			}
			return address
		}
		first, last := inside(at+".ipStart", pool.IPStart), inside(at+".ipEnd", pool.IPEnd)
		f.If(last.IsValid() && !first.Less(last), at+".ipEnd", "does not come after ipStart; give a higher address")
		f.IP(at+".gateway", pool.Gateway)
	}
	return f.Errors()
}

// ValidateUpdate refuses every change, since machines hold addresses from the pool.
func (p *SnowIPPool) ValidateUpdate(old *SnowIPPool) field.ErrorList {
	var f faults.List
	f.Frozen("spec.pools", old.Spec.Pools, p.Spec.Pools)
	return f.Errors()
}
