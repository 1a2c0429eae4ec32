package clusterspec

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

const pause = `metadata.annotations[anywhere.eks.amazonaws.com/paused]="true"; `

// stored returns a spec as it comes back from its record.
func stored(g Gomega, s *Spec) *Spec {
	data, err := json.Marshal(s.Redacted())
	g.Expect(err).NotTo(HaveOccurred())
	back := &Spec{}
	g.Expect(json.Unmarshal(data, back)).To(Succeed())
	return back
}

func TestUpdateRules(t *testing.T) {
	const (
		upgrade = `kubernetesVersion="1.29"; `
		behind  = `W[0].kubernetesVersion="1.26"; `
		release = "eksaVersion=v0.22.3; "
		newZone = "dc:availabilityZones[1]=" + zone + "; dc:availabilityZones[1].name=b; "
	)
	// The accepted spec has the edits of before, and the new one has those of after too.
	for _, c := range []struct{ provider, before, after, want string }{
		{"Docker", "", "managementCluster.name=lab; NET.nodes.cidrMaskSize=24; NET.dns.resolvConf={}", ""},
		{"Docker", "", asWorkload + "datacenterRef.name=b", "managementCluster.name datacenterRef"},
		{"VSphere", "", "CP.endpoint.host=10.0.0.5", "CP.endpoint.host"},
		{"VSphere", pause, "CP.endpoint.host=10.0.0.5", ""},
		{"VSphere", "", pause + "CP.endpoint.host=10.0.0.5", "CP.endpoint.host"},
		{"CloudStack", "", `CP.endpoint.host="10.0.0.1:6443"`, ""},
		{"CloudStack", "", `CP.endpoint.host="10.0.0.1:8443"`, "CP.endpoint.host"},
		{"Docker", "", "NET.pods.cidrBlocks=[10.1.0.0/16]; NET.services.cidrBlocks=[]; NET.dns.resolvConf.path=/a; NET.nodes.cidrMaskSize=25; NET.cni=kindnetd",
			"NET.pods.cidrBlocks NET.services.cidrBlocks NET.dns.resolvConf.path NET.nodes.cidrMaskSize NET.cniConfig"},
		{"Docker", "", "NET.cni=null; NET.cniConfig.cilium={policyEnforcementMode: always, helmValues: {a: " + secret + "}}", ""},
		{"Docker", withProxy, "proxyConfiguration.noProxy=[b, a]", ""},
		{"Docker", withProxy, `proxyConfiguration.httpProxy="http://u:` + secret + `2@proxy.example:3128"`, "proxyConfiguration"},
		{"Docker", "", withProxy, "proxyConfiguration"},
		{"VSphere", "", withEtcd, "externalEtcdConfiguration"},
		{"VSphere", withEtcd, "externalEtcdConfiguration=null", "externalEtcdConfiguration"},
		{"VSphere", withEtcd, "externalEtcdConfiguration.count=5", ""},
		{"Docker", "", withFlux, ""},
		{"Docker", asWorkload, withFlux, "gitOpsRef"},
		{"Docker", withFlux, withGitOps, "gitOpsRef"},
		{"Docker", withIAM, withOIDC, ""},
		{"Docker", withIAM, "identityProviderRefs[0].name=b", "identityProviderRefs[0].name"},
		{"Tinkerbell", "", "CP.labels={a: b}; W[0].taints=[{key: a, effect: NoSchedule}]; cp:hardwareSelector={a: b}", ""},
		{"VSphere", "", withKMS, ""},
		{"VSphere", withKMS, "etcdEncryption[1]={}; etcdEncryption[0].providers[1]={}", "etcdEncryption etcdEncryption[0].providers"},

		{"Docker", "", upgrade + dockerGroup + "CP.count=5", ""},
		{"Docker", pause, `kubernetesVersion="1.30"`, "kubernetesVersion"},
		{"Docker", "", `kubernetesVersion="1.27"`, "kubernetesVersion"},
		{"Docker", "", upgrade + `W[0].kubernetesVersion="1.28"`, ""},
		{"Docker", "", `W[0].kubernetesVersion="1.27"`, "W[0].kubernetesVersion"},
		{"Docker", behind, `W[0].kubernetesVersion="1.27"`, ""},
		{"Docker", behind, `W[0].kubernetesVersion="1.28"`, "W[0].kubernetesVersion"},
		{"Docker", behind, "W[0].kubernetesVersion=null", "W[0].kubernetesVersion"},
		{"Docker", `W[0].kubernetesVersion="1.27"; `, "W[0].kubernetesVersion=null", ""},
		{"Docker", `W[0].kubernetesVersion="1.28"; `, upgrade + "W[0].kubernetesVersion=null", "W[0].kubernetesVersion"},
		{"Tinkerbell", "", upgrade + "CP.count=5; W[0].count=2", "CP.count W[0].count"},
		{"Tinkerbell", "", upgrade + "W[0].name=b", "W[0] workerNodeGroupConfigurations"},
		{"Docker", release, "eksaVersion=v0.23.0", ""},
		{"Docker", release, "eksaVersion=v0.22.1", ""},
		{"Docker", release, "eksaVersion=v0.19.0-dev+a", ""},
		{"Docker", release, `eksaVersion=v0.25.0; metadata.annotations[anywhere.eks.amazonaws.com/skip-eksa-version-skew-check]="true"`, ""},
		{"Docker", release, "eksaVersion=v0.24.0", "eksaVersion"},
		{"Docker", release, "eksaVersion=v0.21.0", "eksaVersion"},
		{"Docker", release, "eksaVersion=v1.22.3", "eksaVersion"},
		{"Docker", release, "eksaVersion=null", "eksaVersion"},
		{"Docker", "bundlesRef={name: a}; ", "bundlesRef=null", "bundlesRef"},
		{"Docker", "bundlesRef={name: a}; ", release + "bundlesRef=null", ""},

		{"Docker", withFlux, "FluxConfig:branch=main", ""},
		{"Docker", withFlux + pause + "FluxConfig:" + pause, `FluxConfig:git.repositoryUrl="ssh://ops@git.example/fleet"; FluxConfig:github={}; ` +
			"FluxConfig:branch=b; FluxConfig:clusterConfigPath=b; FluxConfig:systemNamespace=b", "FluxConfig git github branch clusterConfigPath systemNamespace"},
		{"Docker", withGitOps, "GitOpsConfig:flux.github.owner=b", "GitOpsConfig flux.github"},
		{"Docker", withOIDC, "OIDCConfig:clientId=b", "OIDCConfig spec"},
		{"Docker", withOIDC + "OIDCConfig:metadata.annotations[anywhere.eks.amazonaws.com/managed-by]=mgmt; ", "OIDCConfig:clientId=b", ""},
		{"Docker", withIAM, "AWSIamConfig:awsRegion=b; AWSIamConfig:partition=b; AWSIamConfig:backendMode=[b]; AWSIamConfig:mapRoles=[{}]", "AWSIamConfig awsRegion partition backendMode"},
		{"Tinkerbell", "", `dc:tinkerbellIP=10.0.0.3; dc:hookImagesURLPath="https://a"; dc:skipLoadBalancerDeployment=true`,
			"TinkerbellDatacenterConfig tinkerbellIP hookImagesURLPath skipLoadBalancerDeployment"},
		{"Tinkerbell", "", `dc:skipLoadBalancerDeployment=true; dc:metadata.annotations[anywhere.eks.amazonaws.com/managed-by-cli]=""`, ""},
		{"Tinkerbell", "cp:" + pause, "cp:osFamily=redhat; cp:users=[{name: b, sshAuthorizedKeys: [b]}, {}]", "TinkerbellMachineConfig osFamily users users[0].name users[0].sshAuthorizedKeys"},
		{"Metal3", pause + "dc:" + pause, "dc:hostNamespace=b", "Metal3DatacenterConfig hostNamespace"},
		{"Metal3", pause, "datacenterRef.name=b; dc:metadata.name=b; dc:hostNamespace=b", "datacenterRef"},
		{"VSphere", "", "dc:network=/dc/network/net; cp:numCPUs=4", ""},
		{"VSphere", "", "dc:server=b; dc:datacenter=b; cp:osFamily=ubuntu; cp:storagePolicyName=b", "VSphereDatacenterConfig server datacenter network VSphereMachineConfig osFamily storagePolicyName"},
		{"VSphere", "dc:" + pause + "cp:" + pause, "dc:server=b; cp:osFamily=ubuntu", ""},
		{"VSphere", withDomain, "dc:failureDomains[0].datastore=x; dc:failureDomains[0].folder=x", "VSphereDatacenterConfig failureDomains[0].datastore"},
		{"CloudStack", "", newZone, ""},
		{"CloudStack", newZone, "dc:availabilityZones[1].domain=b", "CloudStackDatacenterConfig availabilityZones[1]"},
		{"CloudStack", "", "dc:availabilityZones[0].name=b; cp:affinity=pro; cp:affinityGroupIds=[a]", "CloudStackDatacenterConfig availabilityZones CloudStackMachineConfig affinity affinityGroupIds"},
		{"Nutanix", "", "dc:endpoint=b; worker:osFamily=redhat; worker:cluster.name=b; worker:subnet.name=b; worker:bootType=uefi; worker:memorySize=8Gi; cp:memorySize=4096Mi",
			"NutanixDatacenterConfig endpoint NutanixMachineConfig osFamily cluster subnet bootType"},
		{"Nutanix", "", "cp:vcpuSockets=4; cp:vcpusPerSocket=2; cp:memorySize=8Gi; cp:systemDiskSize=80Gi; cp:users=[{name: b}]", "NutanixMachineConfig vcpuSockets vcpusPerSocket memorySize systemDiskSize users"},
		{"Nutanix", asWorkload, "cp:vcpuSockets=4", ""},
		{"Nutanix", "cp:" + pause, "cp:vcpuSockets=4; cp:bootType=uefi", ""},
		{"Snow", withPool, "SnowIPPool:pools[0].ipEnd=10.1.0.10", "SnowIPPool pools"},
	} {
		t.Run(c.provider+" "+c.before+"then "+c.after, func(t *testing.T) {
			g := NewWithT(t)
			s := fixture(g, c.provider, c.before+c.after)
			faults := s.ValidateUpdate(stored(g, fixture(g, c.provider, c.before)))
			g.Expect(where(faults, false)).To(ConsistOf(fields(c.want)))
			expectWellFormed(g, faults, s)
		})
	}
}
