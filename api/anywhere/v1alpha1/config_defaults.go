package v1alpha1

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

const bottlerocketUser = "ec2-user"

// Default fills in what a file may leave out.
func (c *AWSIamConfig) Default() {
	c.Spec.Partition = cmp.Or(c.Spec.Partition, "aws")
}

// Default fills in what a file may leave out, and drops the comment of the first SSH key.
func (m *TinkerbellMachineConfig) Default() {
	m.Spec.OSFamily = cmp.Or(m.Spec.OSFamily, Bottlerocket)
	if len(m.Spec.Users) == 0 {
		return
	}
	m.Spec.Users = withFirstUser(m.Spec.Users, bottlerocketUser)
	if keys := m.Spec.Users[0].SSHAuthorizedKeys; len(keys) > 0 {
		keys[0] = withoutComment(keys[0])
	}
}

// withoutComment keeps a key's options, which limit what it may do.
func withoutComment(key string) string {
	_, comment, _, rest, err := ssh.ParseAuthorizedKey([]byte(key))
	if err != nil || strings.TrimSpace(string(rest)) != "" {
		return key
	}
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(key), comment))
}

func withFirstUser(users []UserConfiguration, name string) []UserConfiguration {
	if len(users) == 0 {
		return []UserConfiguration{{Name: name}}
	}
	users[0].Name = cmp.Or(users[0].Name, name)
	return users
}

// Default makes the networks' paths absolute, and drops a thumbprint that is not checked.
func (d *VSphereDatacenterConfig) Default() {
	d.Spec.Network = d.networkPath(d.Spec.Network)
	for i, domain := range d.Spec.FailureDomains {
		d.Spec.FailureDomains[i].Network = d.networkPath(domain.Network)
	}
	if d.Spec.Insecure {
		d.Spec.Thumbprint = ""
	}
}

func (d *VSphereDatacenterConfig) networkPath(network string) string {
	if network == "" || d.Spec.Datacenter == "" || strings.HasPrefix(network, "/") {
		return network
	}
	return d.networkFolder() + network
}

func (d *VSphereDatacenterConfig) networkFolder() string {
	return "/" + strings.Trim(d.Spec.Datacenter, "/") + "/network/"
}

// Default fills in what a file may leave out, and raises the memory to what a node needs.
func (m *VSphereMachineConfig) Default() {
	m.Spec.MemoryMiB = max(cmp.Or(m.Spec.MemoryMiB, 8192), 2048)
	m.Spec.NumCPUs = cmp.Or(m.Spec.NumCPUs, 2)
	m.Spec.OSFamily = cmp.Or(m.Spec.OSFamily, Bottlerocket)
	user := "capv"
	if m.Spec.OSFamily == Bottlerocket {
		user = bottlerocketUser
	}
	m.Spec.Users = withFirstUser(m.Spec.Users, user)
}

// Default turns the legacy fields into availability zones. If there
// are both, the legacy ones stay, for Validate to point at.
func (d *CloudStackDatacenterConfig) Default() {
	for i := range d.Spec.AvailabilityZones {
		zone := &d.Spec.AvailabilityZones[i]
		zone.Name = cmp.Or(zone.Name, fmt.Sprintf("default-az-%d", i))
	}
	legacy := d.Spec
	if len(legacy.AvailabilityZones) > 0 || len(legacy.Zones) == 0 {
		return
	}
	d.Spec = CloudStackDatacenterConfigSpec{}
	for i, zone := range legacy.Zones {
		d.Spec.AvailabilityZones = append(d.Spec.AvailabilityZones, CloudStackAvailabilityZone{
			Name: fmt.Sprintf("default-az-%d", i), CredentialsRef: "global", Zone: zone,
			Domain: legacy.Domain, Account: legacy.Account, ManagementAPIEndpoint: legacy.ManagementAPIEndpoint,
		})
	}
}

// Default fills in what a file may leave out.
func (m *CloudStackMachineConfig) Default() {
	m.Spec.Users = withFirstUser(m.Spec.Users, "capc")
	for _, link := range slices.Sorted(maps.Keys(m.Spec.Symlinks)) {
		// With its slash a link would name what it leads to. Two spellings of one link are left for Validate to refuse.
		plain, target := strings.TrimRight(link, "/"), m.Spec.Symlinks[link]
		if _, taken := m.Spec.Symlinks[plain]; plain == link || !taken {
			delete(m.Spec.Symlinks, link)
			m.Spec.Symlinks[plain] = strings.TrimRight(target, "/")
		}
	}
}

// Default fills in what a file may leave out.
func (d *NutanixDatacenterConfig) Default() {
	d.Spec.CredentialRef = cmp.Or(d.Spec.CredentialRef, &Ref{Kind: "Secret", Name: "nutanix-credentials"})
}

// Default fills in what a file may leave out.
func (m *NutanixMachineConfig) Default() {
	m.Spec.OSFamily = cmp.Or(m.Spec.OSFamily, Ubuntu)
	m.Spec.Users = withFirstUser(m.Spec.Users, "eksa")
}

// Default fills in what a file may leave out.
func (m *SnowMachineConfig) Default() {
	m.Spec.InstanceType = cmp.Or(m.Spec.InstanceType, "sbe-c.large")
	m.Spec.PhysicalNetworkConnector = cmp.Or(m.Spec.PhysicalNetworkConnector, "SFP_PLUS")
}
