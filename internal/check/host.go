package check

import (
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// hostFaults finds what the webhook of baremetal-operator v0.13.2 refuses in a new host.
func hostFaults(host *metal3.BareMetalHost) []fault {
	return runAll(host, nameIsUUID, malformedBMCAddress, missingBootMAC, malformedBootMAC, beyondDriver, conflictingRAID,
		deviceOutsideDev, unusableImage, offWithoutPowerOff,
		malformedInspect, malformedHardwareDetails, malformedReboot, malformedStatus, statusWouldWipe)
}

// driver is what a BMC address's scheme can do.
type driver struct {
	// redfish drivers take +http or +https, and do secure boot and hardware RAID.
	redfish  bool
	needsMAC bool
}

var drivers = map[string]driver{
	"ipmi":                 {},
	"libvirt":              {needsMAC: true},
	"redfish":              {redfish: true, needsMAC: true},
	"redfish-uefihttp":     {redfish: true, needsMAC: true},
	"idrac-redfish":        {redfish: true, needsMAC: true},
	"ilo5-redfish":         {redfish: true, needsMAC: true},
	"redfish-virtualmedia": {redfish: true},
	"idrac-virtualmedia":   {redfish: true},
	"ilo5-virtualmedia":    {redfish: true},
}

// parseBMC returns nil for an address that is malformed. One with no scheme is
// IPMI, and the slashes after a scheme may be left out.
func parseBMC(address string) *url.URL {
	if !strings.Contains(address, "://") {
		scheme, rest, found := strings.Cut(address, ":")
		if _, known := drivers[scheme]; !found || !known {
			scheme, rest = "ipmi", address
		}
		address = scheme + "://" + rest
	}
	u, err := url.Parse(address)
	if err != nil || net.ParseIP(u.Hostname()) == nil && len(validation.IsDNS1123Subdomain(strings.ToLower(u.Hostname()))) > 0 {
		return nil
	}
	return u
}

func driverOf(host *metal3.BareMetalHost) (name string, d driver, known bool) {
	u := parseBMC(host.Spec.BMC.Address)
	if u == nil {
		return "", driver{}, false
	}
	name, transport, hasTransport := strings.Cut(u.Scheme, "+")
	d, known = drivers[name]
	return name, d, known && (!hasTransport || d.redfish && (transport == "http" || transport == "https"))
}

var uuid = regexp.MustCompile(`^([[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:xdigit:]]{32})$`)

func nameIsUUID(host *metal3.BareMetalHost) []fault {
	return when(uuid.MatchString(host.Name), refuse(ruleWebhook, fieldPath{"metadata", "name"},
		"is a UUID, which Metal3 refuses", "choose another name, or add a prefix"))
}

// malformedBMCAddress never quotes the address, which may hold a password.
func malformedBMCAddress(host *metal3.BareMetalHost) []fault {
	at := spec("bmc", "address")
	switch name, _, known := driverOf(host); {
	case known || host.Spec.BMC.Address == "":
		return nil
	case name == "":
		return []fault{refuse(ruleWebhook, at, "is not a URL with a host",
			"write it like ipmi://192.0.2.1 or redfish://192.0.2.1/redfish/v1/Systems/1")}
	}
	return []fault{refuse(ruleWebhook, at, "has a scheme that Metal3 does not know",
		"use one of "+strings.Join(slices.Sorted(maps.Keys(drivers)), ", ")+"; all but ipmi and libvirt may add +http or +https")}
}

func missingBootMAC(host *metal3.BareMetalHost) []fault {
	const remedy = "add the MAC address of the NIC that the machine boots from"
	name, d, known := driverOf(host)
	switch {
	case !known || host.Spec.BootMACAddress != "":
		return nil
	case d.needsMAC:
		return []fault{refuse(ruleWebhook, bootMAC, "is missing, and the "+name+" driver needs it", remedy)}
	}
	return when(host.InspectionDisabled(), refuse(ruleWebhook, bootMAC, "is missing, and inspection is disabled", remedy))
}

// malformedBootMAC finds what the schema's pattern lets through, as it has no anchors.
func malformedBootMAC(host *metal3.BareMetalHost) []fault {
	_, err := net.ParseMAC(host.Spec.BootMACAddress)
	return when(host.Spec.BootMACAddress != "" && err != nil, refuse(ruleWebhook, bootMAC, "is not a MAC address", macRemedy))
}

func beyondDriver(host *metal3.BareMetalHost) []fault {
	name, d, known := driverOf(host)
	if !known {
		return nil
	}
	message, raid := "is not supported by the "+name+" driver", host.Spec.RAID
	return slices.Concat(
		when(!d.redfish && host.Spec.BootMode == metal3.UEFISecureBoot,
			refuse(ruleWebhook, spec("bootMode"), "UEFISecureBoot "+message, "write UEFI, or use a Redfish address")),
		when(!d.redfish && raid != nil && len(raid.HardwareRAIDVolumes) > 0,
			refuse(ruleWebhook, spec("raid", "hardwareRAIDVolumes"), message, "use softwareRAIDVolumes, or a Redfish address")),
		when(host.Spec.Firmware != nil, //nolint:staticcheck // Finding the deprecated field is the point.
			refuse(ruleWebhook, spec("firmware"), message, "remove it, and use a HostFirmwareSettings")))
}

func conflictingRAID(host *metal3.BareMetalHost) []fault {
	raid := host.Spec.RAID
	if raid == nil {
		return nil
	}
	faults := when(len(raid.HardwareRAIDVolumes) > 0 && len(raid.SoftwareRAIDVolumes) > 0,
		refuse(ruleWebhook, spec("raid", "softwareRAIDVolumes"), "cannot be used with hardwareRAIDVolumes", "remove one of them"))
	for i, volume := range raid.HardwareRAIDVolumes {
		at, disks, count := spec("raid", "hardwareRAIDVolumes", strconv.Itoa(i)), len(volume.PhysicalDisks), volume.NumberOfPhysicalDisks
		faults = slices.Concat(faults,
			when(disks > 0 && volume.Controller == "",
				refuse(ruleWebhook, at.child("physicalDisks"), "has no controller", "add the controller that the disks are on")),
			when(disks > 0 && count != nil && *count != disks,
				refuse(ruleWebhook, at.child("numberOfPhysicalDisks"), "is not the number of physicalDisks", "write "+strconv.Itoa(disks))))
	}
	return faults
}

var devicePath = regexp.MustCompile(`^(/dev/(disk/by-path/)?[^/]*)?$`)

func deviceOutsideDev(host *metal3.BareMetalHost) []fault {
	hints := host.Spec.RootDeviceHints
	return when(hints != nil && !devicePath.MatchString(hints.DeviceName), refuse(ruleWebhook, spec("rootDeviceHints", "deviceName"),
		"is not directly under /dev/ or /dev/disk/by-path/", "write a path such as /dev/sda, or use the wwn or serialNumber hint"))
}

func unusableImage(host *metal3.BareMetalHost) []fault {
	image := host.Spec.Image
	if image == nil {
		return nil
	}
	_, urlErr := url.ParseRequestURI(image.URL)
	_, _, checksumErr := image.GetChecksum()
	return slices.Concat(
		when(urlErr != nil, refuse(ruleWebhook, spec("image", "url"), "is not a URL", "begin it with http://, https:// or oci://")),
		when(checksumErr != nil && image.Checksum == "", refuse(ruleWebhook, spec("image", "checksum"), "is missing",
			"give the image's SHA-256 digest; only oci:// and live-iso images need none")))
}

func offWithoutPowerOff(host *metal3.BareMetalHost) []fault {
	return when(host.Spec.DisablePowerOff && !host.Spec.Online,
		refuse(ruleWebhook, spec("online"), "is false, but disablePowerOff is true", "change one of them"))
}

func dataReferences(host *metal3.BareMetalHost) map[string]*corev1.SecretReference {
	refs := map[string]*corev1.SecretReference{"userData": host.Spec.UserData, "networkData": host.Spec.NetworkData, "metaData": host.Spec.MetaData}
	maps.DeleteFunc(refs, func(_ string, ref *corev1.SecretReference) bool { return ref == nil })
	return refs
}

func secretInOtherNamespace(s *subject, host *metal3.BareMetalHost) []fault {
	var faults []fault
	for name, ref := range dataReferences(host) {
		if ref.Namespace != "" && ref.Namespace != host.Namespace {
			faults = append(faults, s.ifNamespaced(refuse(ruleWebhook, spec(name, "namespace"), "is not the host's namespace",
				"put the host and the Secret in one namespace")))
		}
	}
	return faults
}

// ifNamespaced makes a warning of a fault that depends on the namespace, if the object
// names none: a file that is checked alone may yet get one from a kustomization.
func (s *subject) ifNamespaced(f fault) fault {
	if s.Source.Namespace == "" {
		f.severity, f.message = Warning, f.message+" (default, as the object names none)"
	}
	return f
}
