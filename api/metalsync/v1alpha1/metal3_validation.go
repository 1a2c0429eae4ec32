package v1alpha1

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/metalsync/metalsync/api/internal/faults"
)

var (
	hexDigest     = regexp.MustCompile(`^([[:xdigit:]]{32}|[[:xdigit:]]{64}|[[:xdigit:]]{128})$`)
	digestLengths = map[string]int{"md5": 32, "sha256": 64, "sha512": 128}
)

// Validate returns every fault of a Metal3DatacenterConfig.
func (d *Metal3DatacenterConfig) Validate() field.ErrorList {
	var f faults.List
	f.DNSLabel("spec.hostNamespace", d.Spec.HostNamespace)
	f.Interface("spec.loadBalancerInterface", d.Spec.LoadBalancerInterface)
	return f.Errors()
}

// ValidateUpdate returns what may not change from old, paused or not.
func (d *Metal3DatacenterConfig) ValidateUpdate(old *Metal3DatacenterConfig) field.ErrorList {
	var f faults.List
	f.Frozen("spec.hostNamespace", old.Spec.HostNamespace, d.Spec.HostNamespace)
	return f.Errors()
}

// Validate returns every fault of a Metal3MachineConfig.
func (m *Metal3MachineConfig) Validate() field.ErrorList {
	return faults.Of(&m.Spec, badHostChoice, badImage, badHostSettings)
}

func badHostChoice(spec *Metal3MachineConfigSpec, f *faults.List) {
	f.Selector("spec.hostSelector", spec.HostSelector)
	f.Want(spec.DataTemplate == "" || len(validation.IsDNS1123Subdomain(spec.DataTemplate)) == 0, "spec.dataTemplate", spec.DataTemplate,
		"give the name of a Metal3DataTemplate")
	f.OneOf("spec.automatedCleaningMode", spec.AutomatedCleaningMode, "", "metadata", "disabled")
}

func badImage(spec *Metal3MachineConfigSpec, f *faults.List) {
	const checksum = "spec.image.checksum"
	image := spec.Image
	f.URL("spec.image.url", image.URL, "https", "http", "oci")
	f.OneOf("spec.image.format", image.Format, "", "raw", "qcow2", "vdi", "vmdk")
	f.OneOf("spec.image.checksumType", image.ChecksumType, "", "md5", "sha256", "sha512")
	switch length := digestLengths[image.ChecksumType]; {
	case strings.HasPrefix(image.URL, "oci://") && image.Checksum == "":
	case strings.Contains(image.Checksum, "://"):
		f.URL(checksum, image.Checksum, "https", "http")
	case f.Want(hexDigest.MatchString(image.Checksum), checksum, image.Checksum, "give the image's digest in hexadecimal, or the URL of a file that lists it"):
		f.If(length != 0 && length != len(image.Checksum), checksum, "is not as long as a digest of type "+image.ChecksumType+"; correct it, or checksumType")
	}
}

func badHostSettings(spec *Metal3MachineConfigSpec, f *faults.List) {
	for i, user := range spec.Users {
		f.User(faults.Item("spec.users", i), user.Name, user.SSHAuthorizedKeys, true)
	}
	const path = "spec.hostOSConfiguration"
	host := spec.HostOSConfiguration
	if host == nil {
		return
	}
	if ntp := host.NTPConfiguration; ntp != nil {
		f.TimeServers(path+".ntpConfiguration.servers", ntp.Servers)
	}
	const unsupported = "is for Bottlerocket, which is not supported on Metal3; remove it"
	f.If(host.BottlerocketConfiguration != nil, path+".bottlerocketConfiguration", unsupported)
	f.If(len(host.CertBundles) > 0, path+".certBundles", unsupported)
}
