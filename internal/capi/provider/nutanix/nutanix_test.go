package nutanix

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi/provider"
	vt "github.com/metalsync/metalsync/internal/capi/provider/virtual/virtualtest"
)

const (
	east = "cluster: {type: name, name: rack-1}, subnet: [{type: name, name: nodes-1}, {type: name, name: storage-1}]"
	west = "cluster: {type: uuid, uuid: 00000000-0000-4000-8000-000000000002}, subnet: [{type: name, name: nodes-2}]"
	home = "cluster: {type: name, name: main}, subnet: [{type: name, name: nodes}]"
)

func TestCluster(t *testing.T) {
	g := NewWithT(t)
	cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full))
	g.Expect(vt.YAML(t, cluster.Infrastructure.Spec, "")).To(MatchYAML(`
controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}
prismCentral: {address: prism.example, port: 9440, insecure: true, credentialRef: {kind: Secret, name: capx-lab},
  additionalTrustBundle: {kind: ConfigMap, namespace: eksa-system, name: lab-trust-bundle}}
failureDomains:
- {name: east, controlPlane: true, cluster: {type: name, name: rack-1}, subnets: [{type: name, name: nodes-1}, {type: name, name: storage-1}]}
- {name: west, controlPlane: true, cluster: {type: uuid, uuid: 00000000-0000-4000-8000-000000000002}, subnets: [{type: name, name: nodes-2}]}`))
	g.Expect(vt.Entry(vt.Find(t, cluster.Others, "ConfigMap", "lab-trust-bundle"), "ca.crt")).To(HavePrefix("-----BEGIN CERTIFICATE-----\n"))
	g.Expect(cluster.NoProxy).To(ConsistOf("prism.example"))
}

func TestMachines(t *testing.T) {
	const small = "vcpuSockets: 2, vcpusPerSocket: 1, memorySize: 4Gi, systemDiskSize: 40Gi, image: {type: name, name: ubuntu-1-34}, "
	const large = `vcpuSockets: 4, vcpusPerSocket: 2, memorySize: 32Gi, systemDiskSize: 80Gi, bootType: uefi,
image: {type: uuid, uuid: 00000000-0000-4000-8000-000000000001}, project: {type: name, name: lab},
additionalCategories: [{key: tier, value: "1"}], gpus: [{type: name, name: Ampere 40}, {type: deviceID, deviceID: 8757}], `
	for pool, want := range map[string][]struct{ zone, spec string }{
		"control-plane": {{"", small + home}},
		"batch":         {{"", large + home}},
		"apps":          {{"east", large + east}, {"west", large + west}},
	} {
		t.Run(pool, func(t *testing.T) {
			g, s := NewWithT(t), vt.Load(t, vt.Full)
			all, err := Provider{}.Machines(s, vt.Pool(s, pool))
			g.Expect(all, err).To(HaveLen(len(want)))
			for i, machines := range all {
				g.Expect(machines).To(And(HaveField("Zone", want[i].zone), HaveField("FailureDomain", want[i].zone)))
				g.Expect(vt.YAML(t, machines.Template, "spec.template.spec")).To(MatchYAML("{" + want[i].spec + "}"))
			}
		})
	}
}

func TestLoopbackNamesAreNotRepeated(t *testing.T) {
	NewWithT(t).Expect(withLoopback([]string{"api.example", "127.0.0.1"})).To(ConsistOf("localhost", "127.0.0.1", "0.0.0.0", "api.example"))
}

func TestCloudController(t *testing.T) {
	g := NewWithT(t)
	cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full, "20-192", "20 - 192"))
	manifests := vt.Documents(t, vt.Entry(vt.Find(t, cluster.Others, "ConfigMap", "lab-nutanix-ccm"), "nutanix-ccm.yaml"))
	g.Expect(vt.Entry(vt.Find(t, manifests, "ConfigMap", "nutanix-config"), "nutanix_config.json")).To(MatchJSON(`{
"prismCentral": {"address": "prism.example", "port": 9440, "insecure": true,
  "credentialRef": {"kind": "secret", "namespace": "kube-system", "name": "nutanix-creds"},
  "additionalTrustBundle": {"kind": "ConfigMap", "namespace": "kube-system", "name": "user-ca-bundle"}},
"enableCustomLabeling": false, "topologyDiscovery": {"type": "Prism"},
"ignoredNodeIPs": ["192.0.2.10", "192.0.2.11", "10.0.0.0/8", "192.0.2.20-192.0.2.29"]}`))
	g.Expect(vt.Entry(vt.Find(t, manifests, "ConfigMap", "user-ca-bundle"), "ca.crt")).To(HavePrefix("-----BEGIN CERTIFICATE-----\n"))
	g.Expect(vt.YAML(t, vt.Find(t, manifests, "Deployment", ""), "spec.template.spec.containers")).To(ContainSubstring("image: registry.example/nutanix:v1\n"))
}

func TestCredentials(t *testing.T) {
	const central = `"prismCentral": {"username": "admin", "password": "hunter\"2"}`
	for name, c := range map[string]struct{ source, want string }{
		"only Prism Central's login leaves": {
			`[{"type": "basic_auth", "data": {` + central + `, "prismElements": [{"username": "a", "password": "b"}]}}]`,
			`[{"type": "basic_auth", "data": {` + central + `}}]`,
		},
		"not JSON":      {source: "admin:hunter2"},
		"an empty list": {source: "[]"},
		"no password":   {source: `[{"type": "basic_auth", "data": {"prismCentral": {"username": "hunter"}}}]`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			secrets := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full)).Secrets
			values := map[provider.SecretKey]string{{Secret: "prism", Key: "credentials"}: c.source}
			g.Expect(vt.Secret(t, secrets, "capx-lab", values)).To(Equal(map[string][]byte{"credentials": []byte(c.source)}))
			data, err := vt.Secret(t, secrets, "lab-nutanix-ccm-secret", values)
			if c.want == "" {
				g.Expect(err).To(MatchError(And(ContainSubstring("Secret prism holds no login"), Not(ContainSubstring("hunter")))))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			var inner corev1.Secret
			g.Expect(yaml.UnmarshalStrict(data["nutanix-ccm-secret.yaml"], &inner)).To(Succeed())
			g.Expect(inner.Data["credentials"]).To(MatchJSON(c.want))
		})
	}
}

func TestNoCloudControllerImage(t *testing.T) {
	s := vt.Load(t, vt.Full, "kind: VersionCatalog", "kind: Other")
	s.Base = nil
	NewWithT(t).Expect(vt.Refusal(Provider{}, s)).To(MatchError(ContainSubstring("set nutanixCloudControllerImage")))
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ old, edited, want string }{
		"no datacenter":              {"DatacenterConfig, name: site", "DatacenterConfig, name: gone", `NutanixDatacenterConfig "gone" is not in namespace team`},
		"no machine config":          {"MachineConfig, name: large", "MachineConfig, name: gone", `NutanixMachineConfig "gone" is not in namespace team`},
		"no endpoint":                {"endpoint: {host", "other: {host", "set spec.controlPlaneConfiguration.endpoint.host"},
		"the copy as its own source": {"name: prism}", "name: capx-lab}", "a Secret other than capx-lab"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(vt.Refusal(Provider{}, vt.Load(t, vt.Full, c.old, c.edited))).To(MatchError(ContainSubstring(c.want)))
		})
	}
}
