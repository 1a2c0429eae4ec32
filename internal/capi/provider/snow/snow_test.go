package snow

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/capi/provider"
	vt "github.com/metalsync/metalsync/internal/capi/provider/virtual/virtualtest"
)

func TestCluster(t *testing.T) {
	g := NewWithT(t)
	cluster := vt.Cluster(t, Provider{}, vt.Load(t, vt.Full))
	g.Expect(vt.YAML(t, cluster.Infrastructure.Spec, "")).To(MatchYAML(
		"{region: snow, controlPlaneEndpoint: {host: 192.0.2.10, port: 6443}, identityRef: {kind: Secret, name: lab-snow-credentials}}"))
	g.Expect(cluster.Others).To(HaveLen(1), "two configs share one pool")
	g.Expect(vt.YAML(t, vt.Find(t, cluster.Others, "AWSSnowIPPool", "nodes"), "spec")).To(MatchYAML(
		"pools: [{ipStart: 192.0.2.100, ipEnd: 192.0.2.150, subnet: 192.0.2.0/24, gateway: 192.0.2.1}]"))
	g.Expect(vt.Secret(t, cluster.Secrets, "lab-snow-credentials", map[provider.SecretKey]string{
		{Namespace: "team", Secret: "devices", Key: "credentials"}: "keys",
		{Namespace: "team", Secret: "devices", Key: "ca-bundle"}:   "certificates",
	})).To(Equal(map[string][]byte{"credentials": []byte("keys"), "ca-bundle": []byte("certificates")}))
}

func TestMachines(t *testing.T) {
	const common = `osFamily: ubuntu, sshKeyName: ops, cloudInit: {insecureSkipSecretsManager: true},
iamInstanceProfile: control-plane.cluster-api-provider-aws.sigs.k8s.io, `
	const primary = "{index: 1, primary: true, ipPool: {kind: AWSSnowIPPool, name: nodes}}"
	for pool, want := range map[string]string{
		"control-plane": "instanceType: sbe-c.large, physicalNetworkConnectorType: SFP_PLUS, devices: [192.0.2.2], network: {directNetworkInterfaces: [" + primary + "]}",
		"apps": `ami: {id: s.ami-1}, instanceType: sbe-g.4xlarge, physicalNetworkConnectorType: QSFP, devices: [192.0.2.2, 192.0.2.3],
containersVolume: {size: 100, type: sbp1}, nonRootVolumes: [{deviceName: /dev/sdc, size: 200, type: sbg1}],
network: {directNetworkInterfaces: [` + primary + ", {index: 2, vlanID: 0, dhcp: true}]}",
	} {
		t.Run(pool, func(t *testing.T) {
			g := NewWithT(t)
			machines := vt.Machines(t, Provider{}, vt.Load(t, vt.Full), pool)
			g.Expect(vt.YAML(t, machines.Template, "spec.template.spec")).To(MatchYAML("{" + common + want + "}"))
			g.Expect(vt.YAML(t, machines.Node, "")).To(MatchYAML(`kubeletExtraArgs: [{name: provider-id, value: "aws-snow:////'{{ ds.meta_data.instance_id }}'"}]`))
		})
	}
}

func TestKubeadm(t *testing.T) {
	const (
		script = "preKubeadmCommands: [/etc/eks/bootstrap.sh]\n"
		join   = "joinConfiguration: {nodeRegistration: {ignorePreflightErrors: [DirAvailable--etc-kubernetes-manifests]}}\n"
		listen = `clusterConfiguration: {etcd: {local: {extraArgs: [
  {name: listen-client-urls, value: "https://0.0.0.0:2379"}, {name: listen-peer-urls, value: "https://0.0.0.0:2380"}]}}}`
	)
	for name, c := range map[string]struct {
		edits      []string
		pool, want string
	}{
		"a worker":      {nil, "apps", script},
		"stacked etcd":  {nil, "control-plane", script + join + listen},
		"external etcd": {[]string{"  clusterNetwork:", "  externalEtcdConfiguration: {count: 3}\n  clusterNetwork:"}, "control-plane", script + join},
	} {
		t.Run(name, func(t *testing.T) {
			machines := vt.Machines(t, Provider{}, vt.Load(t, vt.Full, c.edits...), c.pool)
			NewWithT(t).Expect(vt.YAML(t, vt.Adjusted(machines), "")).To(MatchYAML(c.want))
		})
	}
}

func TestTheCopyIsNeverItsOwnSource(t *testing.T) {
	g, rename := NewWithT(t), []string{"name: devices", "name: lab-snow-credentials"}
	g.Expect(vt.Refusal(Provider{}, vt.Load(t, vt.Full, rename...))).To(Succeed(), "the two are in different namespaces")
	g.Expect(vt.Refusal(Provider{}, vt.Load(t, vt.Full, append(rename, "namespace: team", "namespace: eksa-system")...))).
		To(MatchError(ContainSubstring("a Secret other than lab-snow-credentials")))
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ old, edited, want string }{
		"no datacenter":     {"DatacenterConfig, name: site", "DatacenterConfig, name: gone", `SnowDatacenterConfig "gone" is not in namespace team`},
		"no machine config": {"MachineConfig, name: large", "MachineConfig, name: gone", `SnowMachineConfig "gone" is not in namespace team`},
		"no endpoint":       {"endpoint: {host", "other: {host", "set spec.controlPlaneConfiguration.endpoint.host"},
		"no credentials":    {"identityRef:", "other:", "set spec.identityRef"},
		"no interface":      {"  network:", "  other:", "has no interface"},
		"no pool":           {"SnowIPPool, name: nodes", "SnowIPPool, name: gone", `SnowIPPool "gone" is not in namespace team`},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(vt.Refusal(Provider{}, vt.Load(t, vt.Full, c.old, c.edited))).To(MatchError(ContainSubstring(c.want)))
		})
	}
}
