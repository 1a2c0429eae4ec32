package hardwarecsv

import (
	"cmp"
	"math"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The parts of Tinkerbell's Hardware that a row fills.
type (
	hardwareSpec struct {
		BMCRef     *corev1.TypedLocalObjectReference `json:"bmcRef,omitempty"`
		Disks      []disk                            `json:"disks"`
		Interfaces []networkInterface                `json:"interfaces"`
		Metadata   hardwareMetadata                  `json:"metadata"`
	}
	disk struct {
		Device string `json:"device"`
	}
	networkInterface struct {
		Netboot netboot `json:"netboot"`
		DHCP    dhcp    `json:"dhcp"`
	}
	netboot struct {
		AllowPXE      bool `json:"allowPXE"`
		AllowWorkflow bool `json:"allowWorkflow"`
	}
	dhcp struct {
		MAC         string   `json:"mac"`
		Hostname    string   `json:"hostname"`
		IP          ip       `json:"ip"`
		NameServers []string `json:"name_servers"`
		VLAN        string   `json:"vlan_id,omitempty"`
		Arch        string   `json:"arch"`
		UEFI        bool     `json:"uefi"`
		LeaseTime   int64    `json:"lease_time"`
	}
	ip struct {
		Address string `json:"address"`
		Netmask string `json:"netmask"`
		Gateway string `json:"gateway"`
		Family  int    `json:"family"`
		Public  bool   `json:"public,omitempty"`
	}
	hardwareMetadata struct {
		Facility facility `json:"facility"`
		Instance instance `json:"instance"`
	}
	facility struct {
		Code string `json:"facility_code"`
		Plan string `json:"plan_slug"`
	}
	instance struct {
		ID       string `json:"id"`
		Hostname string `json:"hostname"`
		IPs      []ip   `json:"ips"`
	}
)

// The parts of Tinkerbell's BMC Machine that a row fills.
type (
	bmcSpec struct {
		Connection connection `json:"connection"`
	}
	connection struct {
		Host        string                 `json:"host"`
		Secret      corev1.SecretReference `json:"authSecretRef"`
		InsecureTLS bool                   `json:"insecureTLS"`
		Options     providerOptions        `json:"providerOptions"`
	}
	providerOptions struct {
		PreferredOrder []string `json:"preferredOrder"`
	}
)

// Tinkerbell returns a Hardware for each machine, and a Machine for each BMC.
func Tinkerbell(machines []Machine, namespace string) Manifests {
	var out Manifests
	for _, m := range machines {
		hardware := m.hardware(namespace)
		if !m.BMC.IsValid() {
			out.Objects = append(out.Objects, hardware)
			continue
		}
		name := "bmc-" + m.Hostname
		hardware.Spec.BMCRef = &corev1.TypedLocalObjectReference{Kind: "Machine", Name: name}
		auth := corev1.SecretReference{Namespace: namespace, Name: cmp.Or(m.Secret, name+"-auth")}
		out.Objects = append(out.Objects, hardware, manifest[bmcSpec]{
			TypeMeta:   metav1.TypeMeta{APIVersion: "bmc.tinkerbell.org/v1alpha1", Kind: "Machine"},
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       bmcSpec{connection{Host: m.BMC.String(), Secret: auth, InsecureTLS: true, Options: providerOptions{[]string{"gofish"}}}},
		})
		if m.Secret == "" {
			credentials := m.credentials(namespace, auth.Name)
			credentials.Type = corev1.SecretTypeBasicAuth
			out.Credentials = append(out.Credentials, credentials)
		}
	}
	return out
}

func (m Machine) hardware(namespace string) manifest[hardwareSpec] {
	address := ip{
		Address: m.Address.Addr().String(), Gateway: m.Gateway.String(), Family: 4,
		Netmask: net.IP(net.CIDRMask(m.Address.Bits(), m.Address.Addr().BitLen())).String(),
	}
	if m.Address.Addr().Is6() {
		address.Family = 6
	}
	lease := dhcp{MAC: m.MAC, Hostname: m.Hostname, IP: address, NameServers: m.Nameservers, Arch: "x86_64", UEFI: true, LeaseTime: math.MaxUint32 - 1}
	if m.VLAN != 0 {
		lease.VLAN = strconv.Itoa(m.VLAN)
	}
	address.Public = true
	return manifest[hardwareSpec]{
		TypeMeta:   metav1.TypeMeta{APIVersion: "tinkerbell.org/v1alpha1", Kind: "Hardware"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: m.Hostname, Labels: m.Labels},
		Spec: hardwareSpec{
			Disks:      []disk{{m.Disk}},
			Interfaces: []networkInterface{{Netboot: netboot{AllowPXE: true, AllowWorkflow: true}, DHCP: lease}},
			Metadata: hardwareMetadata{
				Facility: facility{Code: "onprem", Plan: "c2.medium.x86"},
				Instance: instance{ID: m.MAC, Hostname: m.Hostname, IPs: []ip{address}},
			},
		},
	}
}
