package cloudinit

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcH"

func setOf(g Gomega, spec string) *baremetal.OpenStackBaremetalSet {
	set := &baremetal.OpenStackBaremetalSet{}
	g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &set.Spec)).To(Succeed())
	return set
}

func written(g Gomega, d Document) []byte {
	out, err := d.YAML()
	g.Expect(err).NotTo(HaveOccurred())
	return out
}

func TestUserData(t *testing.T) {
	g := NewWithT(t)
	set := setOf(g, `domainName: lab.example`)
	got := written(g, UserData(set, "n0", Login{Keys: []string{"k1", "k2"}, RootPassword: "a: b"}))
	g.Expect(string(got)).To(HavePrefix("#cloud-config\n"))
	g.Expect(got).To(MatchYAML(`
hostname: n0
fqdn: n0.lab.example
users: [{name: cloud-admin, ssh_authorized_keys: [k1, k2], sudo: "ALL=(ALL) NOPASSWD:ALL", shell: /bin/bash}]
disable_root: false
ssh_pwauth: true
chpasswd: {list: "root:a: b\n", expire: false}
bootcmd: ['` + renameBootEntries + `']`))

	plain := string(written(g, UserData(set, "n0.other.example", Login{})))
	g.Expect(plain).To(ContainSubstring(`fqdn: "n0.other.example"`))
	g.Expect(plain).NotTo(MatchRegexp("chpasswd|ssh_pwauth|disable_root"))
}

func TestNetworkData(t *testing.T) {
	for spec, want := range map[string]string{
		`ctlplaneInterface: e0, ctlplaneVlan: 7, dnsSearchDomains: [lab], baremetalHosts: {a: {ctlPlaneIP: 192.0.2.9, ctlplaneVlan: 0}}`: `
links: [{name: e0, id: e0, type: vif}]
networks: [{link: e0, id: e0, network_id: e0, type: ipv4, ip_address: 192.0.2.9, netmask: 255.255.255.0, dns_search: [lab]}]`,

		`ctlplaneInterface: b0, ctlplaneGateway: 192.0.2.1, ctlplaneBond: {bondInterfaces: [p, q]}, baremetalHosts: {a: {ctlPlaneIP: 192.0.2.9/25}}`: `
links:
- {name: p, id: p, type: vif}
- {name: q, id: q, type: vif}
- {name: b0, id: b0, type: bond, bond_links: [p, q], bond_mode: active-backup, bond_miimon: 100}
networks:
- {link: b0, id: b0, network_id: b0, type: ipv4, ip_address: 192.0.2.9, netmask: 255.255.255.128,
   routes: [{network: 0.0.0.0, netmask: 0.0.0.0, gateway: 192.0.2.1}]}`,

		`ctlplaneInterface: b0, ctlplaneVlan: 7, bootstrapDns: ["2001:db8::53"],
		 ctlplaneBond: {bondInterfaces: [p, q], bondMode: 802.3ad, bondOptions: {lacp-rate: fast, bond_use_carrier: "no"}},
		 baremetalHosts: {a: {ctlPlaneIP: "2001:db8::9/64", ctlplaneGateway: "fe80::1"}}`: `
links:
- {name: p, id: p, type: vif}
- {name: q, id: q, type: vif}
- {name: b0, id: b0, type: bond, bond_links: [p, q], bond_mode: 802.3ad, bond_lacp_rate: fast, bond_use_carrier: "no"}
- {name: b0.7, id: b0.7, type: vlan, vlan_id: 7, vlan_link: b0, vlan_mac_address: null}
networks:
- {link: b0.7, id: b0.7, network_id: b0.7, type: ipv6, ip_address: "2001:db8::9", netmask: "ffff:ffff:ffff:ffff::",
   routes: [{network: "::", netmask: "::", gateway: "fe80::1"}], dns_nameservers: ["2001:db8::53"]}`,
	} {
		g := NewWithT(t)
		g.Expect(written(g, NetworkData(setOf(g, spec), "a"))).To(MatchYAML(want))
	}
}

func TestNetworkDataOfAnInterface(t *testing.T) {
	const boot = `{id: boot, type: phy, ethernet_mac_address: "02:00:00:00:00:01"}`
	card := func(vlan int, address, gateway string) Interface {
		return Interface{MAC: "02:00:00:00:00:01", VLAN: vlan, Address: netip.MustParsePrefix(address), Gateway: netip.MustParseAddr(gateway), Nameservers: []string{gateway}}
	}
	g := NewWithT(t)
	g.Expect(written(g, card(7, "192.0.2.9/25", "192.0.2.1").NetworkData())).To(MatchYAML(`
links: [` + boot + `, {name: vlan7, id: vlan7, type: vlan, vlan_id: 7, vlan_link: boot, vlan_mac_address: null}]
networks:
- {link: vlan7, id: vlan7, network_id: vlan7, type: ipv4, ip_address: 192.0.2.9, netmask: 255.255.255.128,
   routes: [{network: 0.0.0.0, netmask: 0.0.0.0, gateway: 192.0.2.1}], dns_nameservers: [192.0.2.1]}`))
	g.Expect(written(g, card(0, "2001:db8::9/64", "2001:db8::1").NetworkData())).To(MatchYAML(`
links: [` + boot + `]
networks:
- {link: boot, id: boot, network_id: boot, type: ipv6, ip_address: "2001:db8::9", netmask: "ffff:ffff:ffff:ffff::",
   routes: [{network: "::", netmask: "::", gateway: "2001:db8::1"}], dns_nameservers: ["2001:db8::1"]}`))
}

func TestPythonReadsEveryStringBack(t *testing.T) {
	if exec.CommandContext(t.Context(), "python3", "-c", "import yaml").Run() != nil {
		t.Skip("python3 with PyYAML, which cloud-init uses, is not installed")
	}
	g := NewWithT(t)
	words := []string{"no", "On", "=", "<<", "~", "", "1:30", "0o7", "1_000", "2026-01-01", "a: b\n- c", `"\`, " #x", "é😀\u0085\u2028\x7f"}
	python := exec.CommandContext(t.Context(), "python3", "-c",
		`import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin.buffer)["users"][0]["ssh_authorized_keys"], sys.stdout)`)
	python.Stdin = bytes.NewReader(written(g, UserData(setOf(g, ""), "a", Login{Keys: words})))
	out, err := python.Output()
	g.Expect(err).NotTo(HaveOccurred())
	var got []string
	g.Expect(json.Unmarshal(out, &got)).To(Succeed())
	g.Expect(got).To(Equal(words))
}

// A digest that moved would mark every installed host outdated after an upgrade.
func TestDigestsStay(t *testing.T) {
	g := NewWithT(t)
	set := setOf(g, `ctlplaneInterface: b0, ctlplaneVlan: 7, ctlplaneGateway: 192.0.2.1,
		ctlplaneBond: {bondInterfaces: [p, q]}, baremetalHosts: {a: {ctlPlaneIP: 192.0.2.9}}`)
	g.Expect(UserData(set, "a", Login{Keys: []string{"k"}, RootPassword: "p"}).Digest() + " " + NetworkData(set, "a").Digest()).
		To(Equal("8f9ced43b3eb8739d7be20d9086d8f7b dcccbc53ab2581494f99f578e34771c3"))
}

func TestParseKeys(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseKeys([]byte("\ufeff# team\r\n" + key + " a: b\r\n\r\nno-pty " + key))).To(Equal([]string{key + " a: b", "no-pty " + key}))
	g.Expect(ParseKeys([]byte("# none\n"))).Error().To(MatchError(ContainSubstring("no SSH public key")))
	g.Expect(ParseKeys([]byte(key + "\n" + key[:40]))).Error().To(MatchError(HavePrefix("line 2 is not an SSH public key")))
}

func TestParsePassword(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParsePassword([]byte("\ufeff a: b \r\n"))).To(Equal(" a: b "))
	for _, bad := range []string{"a\nadmin:b", "a\u2028b", "\xff"} {
		g.Expect(ParsePassword([]byte(bad))).Error().To(MatchError(ContainSubstring("one line")))
	}
}
