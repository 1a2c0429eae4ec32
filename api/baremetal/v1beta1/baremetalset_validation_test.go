package v1beta1

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// setWith returns a valid set after laying the given spec fields over it.
func setWith(g Gomega, fields string) *OpenStackBaremetalSet {
	set := &OpenStackBaremetalSet{}
	set.Namespace, set.Name = "apps", "compute"
	for _, text := range []string{
		`bmhNamespace: metal3, deploymentSSHSecret: key, ctlplaneInterface: eno1, baremetalHosts: {a: {ctlPlaneIP: 192.0.2.10}}`, fields,
	} {
		g.Expect(yaml.UnmarshalStrict([]byte("{"+text+"}"), &set.Spec)).To(Succeed())
	}
	return set
}

func TestValidateNamesTheField(t *testing.T) {
	const passThrough = `osImageDeploymentType: PassThrough, osContainerImageUrl: `
	const bond = `ctlplaneBond: {bondInterfaces: [p1, p2], `
	long := strings.Repeat("x", 64)
	for _, tc := range [][2]string{
		{``, ""},
		{`cloudUserName: "", passwordSecret: {}, userData: {name: u}, deploymentSSHSecret: ""`, ""},
		{`ctlplaneInterface: "", baremetalHosts: {a: {networkData: {name: net}}}`, ""},
		{`ctlplaneNetmask: junk, baremetalHosts: {a: {ctlPlaneIP: 192.0.2.0/31}}`, ""},
		{`ctlplaneGateway: "fe80::1", baremetalHosts: {a: {ctlPlaneIP: "2001:db8::a/64"}}`, ""},
		{passThrough + `"oci://r.example/os:1"`, ""},
		{passThrough + `"http://r.example/os", osImageChecksum: ` + strings.Repeat("A", 64), ""},
		{passThrough + `""`, "osContainerImageUrl"},
		{passThrough + `"r.example/os:1"`, "osContainerImageUrl"},
		{passThrough + `"gopher://u:hunter2@r.example/os"`, "osContainerImageUrl"},
		{passThrough + `"http://r.example/os"`, "osImageChecksum"},
		{passThrough + `"http://r.example/os", osImageChecksum: "sha256:abc"`, "osImageChecksum"},
		{passThrough + `"oci://r.example/os", osImageChecksum: abc`, "osImageChecksum"},
		{`osImageChecksum: abc`, "osImageChecksum"},
		{`osImage: ../disk`, "osImage"},
		{`deploymentSSHSecret: ""`, "deploymentSSHSecret"},
		{`passwordSecret: {name: p, namespace: metal3}`, "passwordSecret.namespace"},
		{`userData: {name: u, namespace: apps}`, "userData.namespace"},
		{`cloudUserName: "a\nruncmd: [x]"`, "cloudUserName"},
		{`domainName: "a b"`, "domainName"},
		{`bmhNamespace: Metal3`, "bmhNamespace"},
		{`bmhLabelSelector: {rack: "a,b"}`, "bmhLabelSelector[rack]"},
		{`bootstrapDns: [192.0.2.53, "192.0.2.1,192.0.2.2"]`, "bootstrapDns[1]"},
		{`dnsSearchDomains: [Lab.Example., ""]`, "dnsSearchDomains[1]"},
		{`ctlplaneInterface: "", baremetalHosts: {b: {ctlPlaneIP: 192.0.2.11}}`, "ctlplaneInterface"},
		{`ctlplaneVlan: 4095`, "ctlplaneVlan"},
		{`ctlplaneGateway: 192.0.2.1/24`, "ctlplaneGateway"},
		{`ctlplaneNetmask: 255.0.255.0, baremetalHosts: {b: {ctlPlaneIP: 192.0.2.11}}`, "ctlplaneNetmask"},
		{`ctlplaneGateway: "2001:db8::1"`, "baremetalHosts[a].ctlplaneGateway"},
		{`ctlplaneGateway: 192.0.2.10`, "baremetalHosts[a].ctlPlaneIP"},
		{`baremetalHosts: {a: {}}`, "baremetalHosts[a].ctlPlaneIP"},
		{`baremetalHosts: {a: {ctlPlaneIP: "2001:db8::a"}}`, "baremetalHosts[a].ctlPlaneIP"},
		{`baremetalHosts: {a: {ctlPlaneIP: 192.0.2.10/33}}`, "baremetalHosts[a].ctlPlaneIP"},
		{`baremetalHosts: {a: {ctlPlaneIP: 192.0.2.255/24}}`, "baremetalHosts[a].ctlPlaneIP"},
		{`baremetalHosts: {b: {ctlPlaneIP: 192.0.2.10/16}}`, "baremetalHosts[b].ctlPlaneIP"},
		{`baremetalHosts: {B: {ctlPlaneIP: 192.0.2.11}}`, "baremetalHosts[B]"},
		{`baremetalHosts: {` + long + `: {ctlPlaneIP: 192.0.2.11}}`, "baremetalHosts[" + long + "]"},
		{`ctlplaneBond: {bondInterfaces: [p1, p1]}`, "ctlplaneBond.bondInterfaces[1]"},
		{`ctlplaneBond: {bondInterfaces: [p1, eno1]}`, "ctlplaneInterface"},
		{bond + `bondMode: lacp}`, "ctlplaneBond.bondMode"},
		{bond + `bondOptions: {mode: "4"}}`, "ctlplaneBond.bondOptions[mode]"},
		{bond + `bondOptions: {bond_links: p3}}`, "ctlplaneBond.bondOptions[bond_links]"},
		{bond + `bondOptions: {bond_miimon: "1", miimon: "2"}}`, "ctlplaneBond.bondOptions[miimon]"},
		{bond + `bondOptions: {miimon: "1\nx: y"}}`, "ctlplaneBond.bondOptions[miimon]"},
	} {
		t.Run(tc[0], func(t *testing.T) {
			g := NewWithT(t)
			errs := setWith(g, tc[0]).Validate()
			if tc[1] == "" {
				g.Expect(errs).To(BeEmpty())
				return
			}
			g.Expect(errs).To(ConsistOf(HaveField("Field", "spec."+tc[1])))
			g.Expect(errs[0].Error()).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestValidateLimitsNameAndSize(t *testing.T) {
	g := NewWithT(t)
	set := setWith(g, "")
	grow := func(n int) {
		for i := range n {
			set.Spec.BaremetalHosts[fmt.Sprintf("compute-%d", i)] = InstanceSpec{CtlPlaneIP: fmt.Sprintf("2001:db8::%x/64", i+1)}
		}
	}
	grow(3000)
	g.Expect(set.Validate()).To(BeEmpty())
	grow(4000)
	set.Name = strings.Repeat("x", 49)
	g.Expect(set.Validate()).To(ConsistOf(HaveField("Field", "metadata.name"), HaveField("Field", "spec.baremetalHosts")))
}

func TestAddress(t *testing.T) {
	for _, tc := range [][3]string{
		{"192.0.2.10", "", "192.0.2.10/24"},
		{"192.0.2.10", "255.255.0.0", "192.0.2.10/16"},
		{"192.0.2.10/28", "255.255.0.0", "192.0.2.10/28"},
		{"2001:DB8::A", "ffff:ffff:ffff:ffff::", "2001:db8::a/64"},
	} {
		g := NewWithT(t)
		address, gateway := setWith(g, fmt.Sprintf(
			`ctlplaneGateway: 192.0.2.1, baremetalHosts: {a: {ctlPlaneIP: %q, ctlplaneGateway: 192.0.2.2}}, ctlplaneNetmask: %q`, tc[0], tc[1])).Address("a")
		g.Expect(address.String()).To(Equal(tc[2]))
		g.Expect(gateway.String()).To(Equal("192.0.2.2"))
	}
}

func TestEntryBeatsSet(t *testing.T) {
	g := NewWithT(t)
	entry := setWith(g, `ctlplaneVlan: 20, userData: {name: shared}, networkData: {name: shared},
		baremetalHosts: {a: {ctlplaneVlan: 0, userData: {name: own}, networkData: {}}}`).EffectiveEntry("a")
	g.Expect(entry).To(Equal(InstanceSpec{
		CtlplaneInterface: "eno1", CtlplaneVlan: new(0),
		UserData:    &corev1.SecretReference{Namespace: "metal3", Name: "own"},
		NetworkData: &corev1.SecretReference{Namespace: "metal3", Name: "shared"},
	}))
}
