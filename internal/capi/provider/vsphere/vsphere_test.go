package vsphere

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi/provider"
	vt "github.com/metalsync/metalsync/internal/capi/provider/virtual/virtualtest"
)

func TestCluster(t *testing.T) {
	g := NewWithT(t)
	cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full))
	g.Expect(vt.YAML(t, cluster.Infrastructure.Spec, "")).To(MatchYAML(`{server: vcenter.example, thumbprint: "AB:CD",
controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}, identityRef: {kind: Secret, name: lab-vsphere-credentials}}`))
	g.Expect(cluster.NoProxy).To(ConsistOf("vcenter.example"))
	for kind, want := range map[string]string{
		"VSphereFailureDomain": `{region: {type: Datacenter, name: dc, tagCategory: k8s-region, autoConfigure: true},
zone: {type: ComputeCluster, name: rack-1, tagCategory: k8s-zone, autoConfigure: true},
topology: {datacenter: dc, computeCluster: rack-1, datastore: /dc/datastore/east, networks: [/dc/network/east]}}`,
		"VSphereDeploymentZone": `{server: vcenter.example, failureDomain: lab-site-east, placementConstraint: {resourcePool: /dc/host/rack-1/Resources, folder: /dc/vm/east}}`,
	} {
		g.Expect(vt.YAML(t, vt.Find(t, cluster.Others, kind, "lab-site-east"), "spec")).To(MatchYAML(want))
	}
	g.Expect(cluster.Others[:2]).To(HaveEach(HaveField("ClusterScoped", true)))
}

func TestMachines(t *testing.T) {
	for name, c := range map[string]struct {
		edits                    []string
		pool, path, want, domain string
	}{
		"every field": {pool: "apps", domain: "lab-site-east", want: `{server: vcenter.example, thumbprint: "AB:CD", datacenter: dc,
template: /dc/vm/rhel-1-34, cloneMode: linkedClone, datastore: /dc/datastore/main, folder: /dc/vm/lab, resourcePool: "*/Resources",
storagePolicyName: "true", numCPUs: 8, memoryMiB: 32768, diskGiB: 80, tagIDs: ["urn:vmomi:InventoryServiceTag:1:GLOBAL"],
network: {devices: [{networkName: /dc/network/nodes, dhcp4: true}, {networkName: /dc/network/storage, dhcp4: true}]}}`},
		"the datacenter's network":  {pool: "control-plane", path: ".network.devices", want: `[{networkName: /dc/network/nodes, dhcp4: true}]`},
		"a size needs a full clone": {edits: []string{"cloneMode: linkedClone", ""}, pool: "apps", domain: "lab-site-east", path: ".cloneMode", want: "fullClone"},
		"no size, no clone mode":    {pool: "control-plane", path: ".cloneMode", want: "null"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			machines := vt.Machines(t, Provider{}, vt.Load(t, vt.Full, c.edits...), c.pool)
			g.Expect(vt.YAML(t, machines.Template, "spec.template.spec"+c.path)).To(MatchYAML(c.want))
			g.Expect(machines.FailureDomain).To(Equal(c.domain))
		})
	}
}

func TestKubeadm(t *testing.T) {
	const external = "{extraArgs: [{name: cloud-provider, value: external}]}"
	for name, c := range map[string]struct {
		edits            []string
		pool, path, want string
	}{
		"before 1.33":  {[]string{`"1.34"`, `"1.32"`}, "control-plane", "clusterConfiguration", "{apiServer: " + external + ", controllerManager: " + external + "}"},
		"from 1.33":    {[]string{`"1.34"`, `"1.33"`}, "control-plane", "clusterConfiguration", "{controllerManager: " + external + "}"},
		"a worker":     {nil, "apps", "clusterConfiguration", "null"},
		"Bottlerocket": {[]string{"redhat", "bottlerocket"}, "apps", "preKubeadmCommands", "null"},
	} {
		t.Run(name, func(t *testing.T) {
			machines := vt.Machines(t, Provider{}, vt.Load(t, vt.Full, c.edits...), c.pool)
			NewWithT(t).Expect(vt.YAML(t, vt.Adjusted(machines), c.path)).To(MatchYAML(c.want))
		})
	}
}

func TestCloudController(t *testing.T) {
	g := NewWithT(t)
	cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full, "server: vcenter.example", "server: vcenter.example:8443"))
	g.Expect(vt.YAML(t, vt.Find(t, cluster.Others, "ClusterResourceSet", "lab-cpi"), "spec.clusterSelector.matchLabels")).To(MatchYAML(vt.YAML(t, cluster.Labels, "")))

	manifests := vt.Documents(t, vt.Entry(vt.Find(t, cluster.Others, "ConfigMap", "lab-cpi-manifests"), "data"))
	const login = `secretName: cloud-provider-vsphere-credentials, secretNamespace: kube-system, port: 8443, thumbprint: "AB:CD"`
	g.Expect(vt.Entry(vt.Find(t, manifests, "ConfigMap", "vsphere-cloud-config"), "vsphere.conf")).To(MatchYAML(
		`{global: {` + login + `}, vcenter: {vcenter.example: {server: vcenter.example, datacenters: [dc], ` + login + `}}}`))

	var pod corev1.PodSpec
	g.Expect(yaml.UnmarshalStrict([]byte(vt.YAML(t, vt.Find(t, manifests, "DaemonSet", ""), "spec.template.spec")), &pod)).To(Succeed())
	g.Expect(pod.Containers).To(ConsistOf(HaveField("Image", "registry.example/vsphere:v1")))
	g.Expect(pod.Tolerations).To(ContainElements(
		corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		HaveField("Key", "node.cloudprovider.kubernetes.io/uninitialized")))
}

func TestEachLoginGoesToItsOwnSecret(t *testing.T) {
	g := NewWithT(t)
	const awkward = "\"a\": 'b'\n---\n#"
	values := map[provider.SecretKey]string{}
	for key, value := range map[string]string{"username": "admin", "password": "strong", "usernameCP": "reader", "passwordCP": awkward} {
		values[provider.SecretKey{Secret: "vsphere-credentials", Key: key}] = value
	}
	secrets := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full)).Secrets
	g.Expect(vt.Secret(t, secrets, "lab-vsphere-credentials", values)).To(Equal(map[string][]byte{"username": []byte("admin"), "password": []byte("strong")}))

	data, err := vt.Secret(t, secrets, "lab-cloud-provider-vsphere-credentials", values)
	g.Expect(err).NotTo(HaveOccurred())
	var inner corev1.Secret
	g.Expect(yaml.UnmarshalStrict(data["data"], &inner)).To(Succeed())
	g.Expect(inner.Data).To(Equal(map[string][]byte{"vcenter.example.username": []byte("reader"), "vcenter.example.password": []byte(awkward)}))
}

func TestNoCloudControllerImage(t *testing.T) {
	s := vt.Load(t, vt.Full, "kind: VersionCatalog", "kind: Other")
	s.Base = nil
	NewWithT(t).Expect(vt.Refusal(Provider{}, s)).To(MatchError(ContainSubstring("set vsphereCloudControllerImage")))
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ old, edited, want string }{
		"no datacenter":     {"DatacenterConfig, name: site", "DatacenterConfig, name: gone", `VSphereDatacenterConfig "gone" is not in namespace team`},
		"no machine config": {"MachineConfig, name: large", "MachineConfig, name: gone", `VSphereMachineConfig "gone" is not in namespace team`},
		"no endpoint":       {"endpoint: {host", "other: {host", "set spec.controlPlaneConfiguration.endpoint.host"},
		"no template":       {"template: /dc/vm/rhel-1-34", "", "set spec.template"},
		"unknown domain":    {"failureDomains: [east]", "failureDomains: [west]", `no failure domain "west"`},
		"a URL as server":   {"server: vcenter.example", "server: https://vcenter.example/sdk", "cannot use spec.server"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(vt.Refusal(Provider{}, vt.Load(t, vt.Full, c.old, c.edited))).To(MatchError(ContainSubstring(c.want)))
		})
	}
}
