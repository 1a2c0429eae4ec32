package v1alpha1

import (
	"crypto/ed25519"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"sigs.k8s.io/yaml"
)

// withSpec fills an object named lab from its spec in YAML.
func withSpec[T any](g Gomega, object T, spec string) T {
	g.Expect(yaml.UnmarshalStrict([]byte("{metadata: {name: lab}, spec: {"+spec+"}}"), object)).To(Succeed())
	return object
}

func TestDefaults(t *testing.T) {
	public, err := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	const own = "managementCluster: {name: lab}, "
	type defaulter interface{ Default() }
	for _, c := range []struct {
		kind        defaulter
		given, want string
	}{
		{&Cluster{}, "workerNodeGroupConfigurations: [{}, {count: 0}, {autoscalingConfiguration: {minCount: 2}}]",
			own + "workerNodeGroupConfigurations: [{name: md-0, count: 1}, {count: 0}, {count: 2, autoscalingConfiguration: {minCount: 2}}]"},
		{&Cluster{}, "clusterNetwork: {cni: cilium-enterprise}", own + "clusterNetwork: {cniConfig: {cilium: {}}}"},
		{&Cluster{}, "clusterNetwork: {cni: kindnetd}", own + "clusterNetwork: {cniConfig: {kindnetd: {}}}"},
		{&Cluster{}, "registryMirrorConfiguration: {}, etcdEncryption: [{providers: [{kms: {}}]}]",
			own + `registryMirrorConfiguration: {port: "443"}, etcdEncryption: [{providers: [{kms: {cachesize: 1000, timeout: 3s}}]}]`},
		{&Cluster{}, "controlPlaneConfiguration: {upgradeRolloutStrategy: {type: RollingUpdate}}",
			own + "controlPlaneConfiguration: {upgradeRolloutStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}"},
		{&FluxConfig{}, "git: {}", "branch: main, systemNamespace: flux-system, git: {sshKeyAlgorithm: ecdsa}"},
		{&GitOpsConfig{}, "", "flux: {github: {branch: main, fluxSystemNamespace: flux-system}}"},
		{&AWSIamConfig{}, "", "partition: aws"},
		{&TinkerbellMachineConfig{}, "", "osFamily: bottlerocket"},
		{&TinkerbellMachineConfig{}, "users: [{sshAuthorizedKeys: [no-pty " + key + " on my laptop]}]",
			"osFamily: bottlerocket, users: [{name: ec2-user, sshAuthorizedKeys: [no-pty " + key + "]}]"},
		{&VSphereDatacenterConfig{}, "datacenter: dc, network: a, insecure: true, thumbprint: b, failureDomains: [{network: c}]",
			"datacenter: dc, network: /dc/network/a, insecure: true, failureDomains: [{network: /dc/network/c}]"},
		{&VSphereMachineConfig{}, "", "memoryMiB: 8192, numCPUs: 2, osFamily: bottlerocket, users: [{name: ec2-user}]"},
		{&VSphereMachineConfig{}, "memoryMiB: 512, osFamily: ubuntu", "memoryMiB: 2048, numCPUs: 2, osFamily: ubuntu, users: [{name: capv}]"},
		{&CloudStackDatacenterConfig{}, "zones: [{name: a}], domain: b, account: c, managementApiEndpoint: d",
			"availabilityZones: [{name: default-az-0, credentialsRef: global, zone: {name: a}, domain: b, account: c, managementApiEndpoint: d}]"},
		{&CloudStackMachineConfig{}, "", "users: [{name: capc}]"},
		{&NutanixDatacenterConfig{}, "", "credentialRef: {kind: Secret, name: nutanix-credentials}"},
		{&NutanixMachineConfig{}, "", "osFamily: ubuntu, users: [{name: eksa}]"},
		{&SnowMachineConfig{}, "", "instanceType: sbe-c.large, physicalNetworkConnector: SFP_PLUS"},
	} {
		kind := reflect.TypeOf(c.kind).Elem()
		t.Run(kind.Name()+" "+c.given, func(t *testing.T) {
			g := NewWithT(t)
			withSpec(g, c.kind, c.given).Default()
			g.Expect(c.kind).To(Equal(withSpec(g, reflect.New(kind).Interface(), c.want)))
		})
	}
}

func TestHealthCheckOf(t *testing.T) {
	g := NewWithT(t)
	plain := withSpec(g, &Cluster{}, "")
	g.Expect(json.Marshal(plain.HealthCheckOf(nil, false))).To(MatchYAML("{nodeStartupTimeout: 10m0s, unhealthyMachineTimeout: 5m0s, maxUnhealthy: 40%}"))
	g.Expect(json.Marshal(plain.HealthCheckOf(nil, true))).To(MatchYAML("{nodeStartupTimeout: 10m0s, unhealthyMachineTimeout: 5m0s, maxUnhealthy: 100%}"))
	layered := withSpec(g, &Cluster{}, "datacenterRef: {kind: TinkerbellDatacenterConfig}, machineHealthCheck: {unhealthyMachineTimeout: 1m, maxUnhealthy: 1}, "+
		"controlPlaneConfiguration: {machineHealthCheck: {maxUnhealthy: 0}}")
	g.Expect(json.Marshal(layered.HealthCheckOf(layered.Spec.ControlPlaneConfiguration.MachineHealthCheck, true))).To(
		MatchYAML("{nodeStartupTimeout: 20m0s, unhealthyMachineTimeout: 1m0s, maxUnhealthy: 0}"))
}

func TestAGitOpsConfigMeansAFluxConfig(t *testing.T) {
	g := NewWithT(t)
	flux := withSpec(g, &GitOpsConfig{}, "flux: {github: {owner: a, repository: b, personal: true, fluxSystemNamespace: c, clusterConfigPath: d}}").AsFluxConfig()
	g.Expect(flux.Name).To(Equal("lab"))
	g.Expect(json.Marshal(flux.Spec)).To(MatchYAML("{github: {owner: a, repository: b, personal: true}, systemNamespace: c, clusterConfigPath: d, branch: main}"))
	g.Expect(flux.PathFor(&Cluster{})).To(Equal("d"))
	g.Expect(new(FluxConfig).PathFor(withSpec(g, &Cluster{}, ""))).To(Equal("clusters/lab"))
	g.Expect(new(FluxConfig).PathFor(withSpec(g, &Cluster{}, "managementCluster: {name: mgmt}"))).To(Equal("clusters/mgmt"))
}
