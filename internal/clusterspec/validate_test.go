package clusterspec

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// Edits that several cases share.
const (
	withFlux    = "gitOpsRef={kind: FluxConfig, name: default}; "
	withGitOps  = "gitOpsRef={kind: GitOpsConfig, name: default}; "
	withOIDC    = "identityProviderRefs=[{kind: OIDCConfig, name: default}]; "
	withIAM     = "identityProviderRefs=[{kind: AWSIamConfig, name: default}]; "
	withPool    = "cp:network.directNetworkInterfaces[0].ipPoolRef={kind: SnowIPPool, name: default}; "
	withEtcd    = "externalEtcdConfiguration={count: 3, machineGroupRef: {kind: VSphereMachineConfig, name: cp}}; "
	withProxy   = `proxyConfiguration={httpProxy: "http://u:` + secret + `@proxy.example:3128", httpsProxy: "10.0.0.8:3128", noProxy: [a, b]}; `
	withKMS     = `etcdEncryption=[{resources: [secrets], providers: [{kms: {name: a, socketListenAddress: "unix:///a"}}]}]; `
	withDomain  = "dc:failureDomains=[{name: a, computeCluster: b, resourcePool: c, datastore: d, folder: e, network: f}]; "
	withPrism   = "dc:failureDomains=[{name: a, cluster: " + prismName + ", subnets: [" + prismName + "], workerMachineGroups: [md-0]}]; "
	inPlace     = "CP.upgradeRolloutStrategy.type=InPlace; W[0].upgradeRolloutStrategy.type=InPlace; "
	onRocket    = "cp:osFamily=null; worker:osFamily=null; "
	asWorkload  = "managementCluster.name=mgmt; "
	dockerGroup = "W[1]={name: b}; "
)

type ruleCase struct{ provider, edits, want string }

func runRules(t *testing.T, judge func(*Spec) []Fault, warnings bool, cases []ruleCase) {
	for _, c := range cases {
		t.Run(c.provider+" "+c.edits, func(t *testing.T) {
			g := NewWithT(t)
			s := fixture(g, c.provider, c.edits)
			faults := judge(s)
			g.Expect(where(faults, warnings)).To(ConsistOf(fields(c.want)))
			expectWellFormed(g, faults, s)
		})
	}
}

func expectErrors(t *testing.T, cases []ruleCase) {
	runRules(t, (*Spec).Validate, false, cases)
}

func TestEveryProviderHasAFaultlessCluster(t *testing.T) {
	for provider := range providerSpecs {
		expectErrors(t, []ruleCase{{provider, "", ""}})
	}
}

func TestClusterRules(t *testing.T) {
	expectErrors(t, []ruleCase{
		{"Docker", "metadata.name=Lab", "metadata.name"},
		{"Docker", "metadata.name=a", "metadata.name"},
		{"Docker", "metadata.name=lab-", "metadata.name"},
		{"Docker", "metadata.name=" + strings.Repeat("a", 35), ""},
		{"Docker", "metadata.name=" + strings.Repeat("a", 36), "metadata.name"},
		{"Docker", "kubernetesVersion=v1.28.2", "kubernetesVersion"},
		{"Docker", `kubernetesVersion="1.99"`, ""},
		{"Docker", "datacenterRef={kind: Cluster}; CP.endpoint.host=a", "datacenterRef.kind datacenterRef.name"},
		{"Docker", "CP.endpoint.host=10.0.0.1", "CP.endpoint.host"},
		{"VSphere", "CP.endpoint=null", "CP.endpoint.host"},
		{"VSphere", `CP.endpoint.host="10.0.0.1:6443"`, "CP.endpoint.host"},
		{"CloudStack", `CP.endpoint.host="10.0.0.1:8443"`, ""},
		{"Metal3", "CP.endpoint.host=api.example", "CP.endpoint.host"},
		{"Snow", "CP.endpoint.host=10.96.0.5", "CP.endpoint.host"},
		{"Docker", "gitOpsRef={kind: OIDCConfig}", "gitOpsRef.kind gitOpsRef.name"},
		{"Docker", withOIDC + "identityProviderRefs[1]={kind: OIDCConfig, name: b}; identityProviderRefs[2]={}", "identityProviderRefs[1] identityProviderRefs[2]"},
		{"Docker", "podIamConfig={}", "podIamConfig.serviceAccountIssuer"},
		{"Docker", `CP.certSans=["*.a.com", "::1", localhost, "a b.com"]`, "CP.certSans[2] CP.certSans[3]"},
		{"Docker", "CP.apiServerExtraArgs={oidc-client-id: a}", ""},
		{"Docker", withOIDC + "CP.apiServerExtraArgs={oidc-client-id: " + secret + ", v: b}", "CP.apiServerExtraArgs[oidc-client-id]"},
		{"Docker", `CP.auditPolicyContent="a: ["`, "CP.auditPolicyContent"},
		{"Docker", `CP.auditPolicyContent="{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None}]}"`, ""},
		{"Docker", `CP.auditPolicyContent="{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: none}]}"`, "CP.auditPolicyContent"},
		{"Docker", `CP.auditPolicyContent="{apiVersion: audit.k8s.io/v1, kind: Policy}"`, "CP.auditPolicyContent"},
		{"Docker", `CP.auditPolicyContent="rules: [{level: None}]"`, "CP.auditPolicyContent"},
		{"Docker", `CP.apiServerExtraArgs={"--token=` + secret + `": ""}`, "CP.apiServerExtraArgs"},
		{"Docker", "CP.apiServerExtraArgs={a: " + strings.Repeat("x", 1024) + ", b: " + strings.Repeat("x", 1025) + "}", "CP.apiServerExtraArgs[b]"},
		{"Docker", `podIamConfig.serviceAccountIssuer="https://a/{#"; NET.dns.resolvConf.path="/{{ a }}"`, "podIamConfig.serviceAccountIssuer NET.dns.resolvConf.path"},
		{"Docker", withOIDC + `OIDCConfig:clientId="a{%b"; OIDCConfig:usernamePrefix="{a}#:"; OIDCConfig:requiredClaims=[{claim: a, value: "{{"}]`, "OIDCConfig clientId requiredClaims[0]"},
		{"VSphere", `cp:users[0].sshAuthorizedKeys=[key, ~/.ssh/id.pub, "-----BEGIN RSA PRIVATE KEY-----\n` + secret + `"]`,
			"VSphereMachineConfig users[0].sshAuthorizedKeys[1] users[0].sshAuthorizedKeys[2]"},
		{"VSphere", withKMS, ""},
		{"Docker", withKMS, "etcdEncryption"},
		{"VSphere", "etcdEncryption=[{}, {resources: [a], providers: [{}, {kms: {socketListenAddress: /a}}]}]", `etcdEncryption[0].resources etcdEncryption[0].providers
			etcdEncryption[1].providers[0].kms etcdEncryption[1].providers[1].kms.name etcdEncryption[1].providers[1].kms.socketListenAddress`},
		{"Docker", "packages={controller: {}, cronjob: {}}", ""},
		{"Docker", asWorkload + "packages={controller: {}, cronjob: {}}", "packages.controller packages.cronjob"},
		{"Docker", "eksaVersion=latest; bundlesRef={name: a}", "eksaVersion bundlesRef"},
	})
}

func TestMachineGroupRules(t *testing.T) {
	const rolling = "W[0].upgradeRolloutStrategy.rollingUpdate"
	expectErrors(t, []ruleCase{
		{"Docker", "CP.count=0", "CP.count"},
		{"Docker", "CP.count=2", "CP.count"},
		{"VSphere", withEtcd + "CP.count=2", ""},
		{"VSphere", "externalEtcdConfiguration={count: 2}", "externalEtcdConfiguration.count externalEtcdConfiguration.machineGroupRef"},
		{"Metal3", "externalEtcdConfiguration={count: 3, machineGroupRef: {kind: Metal3MachineConfig, name: cp}}", "externalEtcdConfiguration"},
		{"Metal3", "CP.machineGroupRef=null; W[0].machineGroupRef.kind=SnowMachineConfig", "CP.machineGroupRef W[0].machineGroupRef.kind"},
		{"Docker", "CP.upgradeRolloutStrategy.type=RollingUpdate", ""},
		{"Docker", "CP.upgradeRolloutStrategy={rollingUpdate: {maxSurge: 2}}", "CP.upgradeRolloutStrategy.type CP.upgradeRolloutStrategy.rollingUpdate.maxSurge"},
		{"Metal3", inPlace, "CP.upgradeRolloutStrategy.type W[0].upgradeRolloutStrategy.type"},
		{"Tinkerbell", inPlace + rolling + "={maxSurge: 1}", rolling},
		{"Nutanix", "CP.upgradeRolloutStrategy.type=RollingUpdate", "CP.upgradeRolloutStrategy"},
		{"Docker", "W[0].upgradeRolloutStrategy.type=RollingUpdate", rolling},
		{"Docker", "W[0].upgradeRolloutStrategy={type: RollingUpdate, rollingUpdate: {}}", rolling},
		{"Docker", "W[0].upgradeRolloutStrategy={type: RollingUpdate, rollingUpdate: {maxSurge: -1, maxUnavailable: -1}}", rolling + ".maxSurge " + rolling + ".maxUnavailable"},
		{"Docker", "workerNodeGroupConfigurations=[]", "workerNodeGroupConfigurations"},
		{"Metal3", "workerNodeGroupConfigurations=[]", ""},
		{"Metal3", `workerNodeGroupConfigurations=[]; kubernetesVersion="1.21"; CP.taints=[{key: a, effect: NoSchedule}]`, "CP.taints"},
		{"Metal3", `workerNodeGroupConfigurations=[]; kubernetesVersion="1.21"`, "kubernetesVersion"},
		{"Metal3", `workerNodeGroupConfigurations=[]; kubernetesVersion="1.21"; CP.taints=[]`, ""},
		{"VSphere", `workerNodeGroupConfigurations=null`, ""},
		{"Docker", "W[1]={}; W[2]={name: md-0}; W[3]={name: etcd}; W[4]={name: control-plane}; W[5]={name: A_b}", "W[1].name W[2].name W[3].name W[4].name W[5].name"},
		{"Docker", "W[0].name=" + strings.Repeat("a", 59) + "; W[1].name=" + strings.Repeat("a", 60), "W[1].name"},
		{"Docker", dockerGroup + "W[0].count=0; W[1].count=-1", "W[1].count"},
		{"Docker", "W[0].count=4294967297", "W[0].count"},
		{"Docker", "W[0].autoscalingConfiguration={minCount: 2, maxCount: 2}", ""},
		{"Docker", "W[0].autoscalingConfiguration={minCount: -1}", "W[0].autoscalingConfiguration.minCount"},
		{"Docker", "W[0].autoscalingConfiguration={minCount: 2, maxCount: 1}", "W[0].autoscalingConfiguration.maxCount"},
		{"Docker", "W[0].autoscalingConfiguration={maxCount: 1}; W[0].count=2", "W[0].count"},
		{"Docker", dockerGroup + `W[0].kubernetesVersion="1.26"; W[1].kubernetesVersion="1.25"`, "W[1].kubernetesVersion"},
		{"Docker", dockerGroup + `W[0].kubernetesVersion="1.29"; W[1].kubernetesVersion=new`, "W[0].kubernetesVersion W[1].kubernetesVersion"},
		{"Docker", "W[0].taints=[{key: a, effect: NoExecute}]", "W[0].taints"},
		{"Docker", asWorkload + "W[0].taints=[{key: a, effect: NoExecute}]", ""},
		{"Docker", "W[0].taints=[{key: a b, effect: Never}]", "W[0].taints[0] W[0].taints[0].effect"},
		{"Docker", "CP.taints=[{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}, {key: a, value: b, effect: NoSchedule}]", "CP.taints[2]"},
		{"Docker", "CP.labels={a/b/c: d}; W[0].labels={a: b c}", "CP.labels[a/b/c] W[0].labels[a]"},
		{"Docker", "CP.kubeletConfiguration={kind: KubeletConfiguration, maxPods: 20}; W[0].kubeletConfiguration={maxPods: many}", "W[0].kubeletConfiguration"},
		{"Docker", "CP.kubeletConfiguration={kind: Pod, maxpod: 2, providerID: a}", "CP.kubeletConfiguration.kind CP.kubeletConfiguration.maxpod CP.kubeletConfiguration.providerID"},
		{"Docker", `machineHealthCheck={maxUnhealthy: 2, nodeStartupTimeout: 5s}; CP.machineHealthCheck={maxUnhealthy: 100%, unhealthyMachineTimeout: -1s}; W[0].machineHealthCheck.maxUnhealthy="2"`,
			"machineHealthCheck.nodeStartupTimeout CP.machineHealthCheck.unhealthyMachineTimeout W[0].machineHealthCheck.maxUnhealthy"},
	})
}

func TestNetworkRules(t *testing.T) {
	const cilium, mirror = "NET.cniConfig.cilium", "registryMirrorConfiguration"
	expectErrors(t, []ruleCase{
		{"Docker", "NET.pods={}; NET.services.cidrBlocks=[10.0.0.0]", "NET.pods.cidrBlocks NET.services.cidrBlocks[0]"},
		{"Docker", "NET.pods.cidrBlocks=[10.1.0.0/24]", "NET.pods.cidrBlocks[0]"},
		{"Docker", "NET.pods.cidrBlocks=[10.0.0.0/8]", ""},
		{"Docker", "NET.pods.cidrBlocks=[10.0.0.0/8]; NET.nodes.cidrMaskSize=25", "NET.nodes.cidrMaskSize"},
		{"Docker", "NET.nodes.cidrMaskSize=16", "NET.nodes.cidrMaskSize"},
		{"Docker", "NET.services.cidrBlocks=[10.96.0.0/11]", "NET.services.cidrBlocks[0]"},
		{"Docker", "NET.services.cidrBlocks=[10.96.0.0/28]", ""},
		{"Docker", "NET.services.cidrBlocks=[10.96.0.0/29]", "NET.services.cidrBlocks[0]"},
		{"Docker", `NET.services.cidrBlocks=["fd00::/108"]`, "NET.services.cidrBlocks[0]"},
		{"Docker", `NET.services.cidrBlocks=["fd00::/108"]; NET.pods.cidrBlocks=["fd01::/56"]; NET.nodes.cidrMaskSize=64`, ""},
		{"Docker", "NET.dns.resolvConf.path=resolv.conf", "NET.dns.resolvConf.path"},
		{"Docker", mirror + `={endpoint: a.example/b, caCertContent: /etc/ca.crt, ociNamespaces: [{registry: "https://a.example", namespace: "a b"}]}`,
			mirror + ".endpoint " + mirror + ".caCertContent " + mirror + ".ociNamespaces[0].registry " + mirror + ".ociNamespaces[0].namespace"},
		{"Docker", "NET.cni=calico", "NET.cni"},
		{"Docker", "NET.cni=null", "NET.cniConfig"},
		{"Docker", cilium + "={}", "NET.cni"},
		{"Docker", "NET.cni=null; NET.cniConfig={cilium: {}, kindnetd: {}}", "NET.cniConfig"},
		{"Docker", "NET.cni=kindnetd", ""},
		{"Metal3", "NET.cni=kindnetd", "NET.cniConfig.kindnetd"},
		{"Docker", "NET.cni=null; " + cilium + "={policyEnforcementMode: often, routingMode: direct, ipv6NativeRoutingCIDR: a}",
			cilium + ".policyEnforcementMode " + cilium + ".ipv4NativeRoutingCIDR " + cilium + ".ipv6NativeRoutingCIDR"},
		{"Docker", "NET.cni=null; " + cilium + "={policyEnforcementMode: always, skipUpgrade: true}", cilium + ".policyEnforcementMode"},
		{"Docker", withProxy, ""},
		{"Docker", `proxyConfiguration={httpProxy: "u:` + secret + `@proxy.example", noProxy: ["a\nb"]}`, "proxyConfiguration.httpProxy proxyConfiguration.httpsProxy proxyConfiguration.noProxy[0]"},
		{"Docker", `proxyConfiguration={httpProxy: "http://u:` + secret + `/@a:1", httpsProxy: "1.2.3.999:1"}`, "proxyConfiguration.httpProxy proxyConfiguration.httpsProxy"},
		{"Docker", mirror + "={endpoint: mirror.example, ociNamespaces: [{registry: a}, {registry: b}]}", ""},
		{"Docker", mirror + `={endpoint: "https://u:` + secret + `@a", port: "0", ociNamespaces: [{}, {registry: a}, {registry: a}]}`,
			mirror + ".endpoint " + mirror + ".port " + mirror + ".ociNamespaces[0].registry " + mirror + ".ociNamespaces[2].registry"},
		{"Docker", mirror + "={endpoint: a, ociNamespaces: [{registry: 783794618700.dkr.ecr.a.example}, {registry: 783794618700.dkr.ecr.b.example}]}", mirror + ".ociNamespaces[1].registry"},
	})
}

func TestGitOpsAndIdentityRules(t *testing.T) {
	cases := []ruleCase{
		{"Docker", withFlux + "FluxConfig:git=null", "FluxConfig spec"},
		{"Docker", withFlux + "FluxConfig:github={repository: a/b}", "FluxConfig github github.owner github.repository"},
		{"Docker", withFlux + "FluxConfig:git.sshKeyAlgorithm=dsa; FluxConfig:systemNamespace=A; FluxConfig:clusterConfigPath=a/../..", "FluxConfig git.sshKeyAlgorithm systemNamespace clusterConfigPath"},
		{"Docker", withGitOps + "GitOpsConfig:flux.github={owner: a, branch: a..b}", "GitOpsConfig flux.github.repository flux.github.branch"},
		{"Docker", withOIDC + `OIDCConfig:clientId=null; OIDCConfig:issuerUrl="http://u:` + secret + `@a"; OIDCConfig:requiredClaims=[{}, {}]`, "OIDCConfig clientId issuerUrl requiredClaims"},
		{"Docker", withIAM + "AWSIamConfig:awsRegion=null; AWSIamConfig:backendMode=[MountedFile]; AWSIamConfig:mapRoles=[{}]; AWSIamConfig:mapUsers=[{}]",
			"AWSIamConfig awsRegion backendMode mapRoles[0].roleARN mapRoles[0].username mapUsers[0].userARN mapUsers[0].username"},
	}
	each := func(path, want string, values ...string) {
		for _, value := range values {
			cases = append(cases, ruleCase{"Docker", withFlux + "FluxConfig:" + path + "=" + strconv.Quote(value), want})
		}
	}
	each("git.repositoryUrl", "", "https://a.example/b.git", "http://a.example:3000/b", "ssh://ops@a.example:2222/b", "git@a.example:b/c.git", "a.example:b", "git@[::1]:b")
	each("git.repositoryUrl", "FluxConfig git.repositoryUrl", "", "/srv/git", "../fleet", "file:///srv/git", `C:\fleet`, "https://a.example", "ext::sh",
		"https://u:"+secret+"@a.example/b", "user:"+secret+"@a.example:b", "https://a.example/b?token="+secret)
	each("branch", "", "a", "release-1.2", "a/b/c", "my-team/x")
	each("branch", "FluxConfig branch", "a b", "a.lock", "-a", "a/", "refs/heads/a")
	expectErrors(t, cases)
}

func TestTinkerbellRules(t *testing.T) {
	const machine, datacenter, affinity = "TinkerbellMachineConfig ", "TinkerbellDatacenterConfig ", "cp:hardwareSelector=null; cp:hardwareAffinity="
	const ownImages = `dc:osImageURL=null; cp:osImageURL="https://a/1_28"; worker:osImageURL="https://a/1-27"; `
	const expressions = "hardwareAffinity.required[0].labelSelector.matchExpressions"
	expectErrors(t, []ruleCase{
		{"Tinkerbell", "dc:tinkerbellIP=a; dc:hookImagesURLPath=b; dc:loadBalancerInterface=a b", datacenter + "tinkerbellIP hookImagesURLPath loadBalancerInterface"},
		{"Tinkerbell", "dc:tinkerbellIP=10.0.0.1", datacenter + "tinkerbellIP"},
		{"Tinkerbell", `dc:hookIsoURL="https://a/b.iso"`, datacenter + "hookIsoURL"},
		{"Tinkerbell", `dc:isoBoot=true; dc:hookIsoURL="https://a/b.img"`, datacenter + "hookIsoURL"},
		{"Tinkerbell", withProxy, datacenter + "hookImagesURLPath"},
		{"Tinkerbell", "cp:users=[]; worker:users=[{}]", machine + "users users[0].sshAuthorizedKeys"},
		{"Tinkerbell", "cp:osFamily=arch; worker:osFamily=arch", machine + "osFamily osFamily"},
		{"Tinkerbell", "worker:osFamily=redhat", machine + "osFamily"},
		{"Tinkerbell", "cp:hardwareSelector={}; worker:hardwareSelector={a: b, c: d}", machine + "hardwareSelector hardwareSelector"},
		{"Tinkerbell", affinity + "{required: [{labelSelector: {matchLabels: {a: b}}}]}", ""},
		{"Tinkerbell", "cp:hardwareAffinity={preferred: [{weight: 101}]}",
			machine + "hardwareAffinity hardwareAffinity.required hardwareAffinity.preferred[0].weight hardwareAffinity.preferred[0].hardwareAffinityTerm.labelSelector"},
		{"Tinkerbell", affinity + "{required: [{labelSelector: {matchExpressions: [{key: a, operator: In}, {key: a, operator: Exists, values: [b]}, {key: a}]}}]}",
			machine + expressions + "[0].values " + expressions + "[1].values " + expressions + "[2].operator"},
		{"Tinkerbell", "cp:templateRef={kind: Secret, name: default}; TinkerbellTemplateConfig:template.tasks=[{actions: [{}]}]",
			machine + "templateRef.kind TinkerbellTemplateConfig template.tasks[0].name template.tasks[0].actions[0].name template.tasks[0].actions[0].image"},
		{"Tinkerbell", onRocket + "dc:osImageURL=null", ""},
		{"Tinkerbell", onRocket + `dc:osImageURL=null; kubernetesVersion="1.29"`, "kubernetesVersion"},
		{"Tinkerbell", onRocket + `dc:osImageURL=null; kubernetesVersion="1.20"`, "kubernetesVersion"},
		{"Tinkerbell", onRocket + `dc:osImageURL=null; cp:osImageURL="https://a/128"`, machine + "osImageURL"},
		{"Tinkerbell", "dc:osImageURL=null", machine + "osImageURL osImageURL"},
		{"Tinkerbell", `cp:osImageURL="https://a/128"`, machine + "osImageURL"},
		{"Tinkerbell", `W[0].kubernetesVersion="1.27"`, datacenter + "osImageURL"},
		{"Tinkerbell", ownImages + `W[0].kubernetesVersion="1.27"`, ""},
		{"Tinkerbell", ownImages, machine + "osImageURL"},
		{"Tinkerbell", inPlace, ""},
		{"Tinkerbell", "CP.upgradeRolloutStrategy.type=InPlace", "W[0].upgradeRolloutStrategy.type"},
		{"Tinkerbell", inPlace + onRocket, "CP.upgradeRolloutStrategy.type W[0].upgradeRolloutStrategy.type"},
		{"Tinkerbell", inPlace + "W[0].autoscalingConfiguration={maxCount: 2}", "W[0].autoscalingConfiguration"},
	})
}

func TestHostOSRules(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	certificate := strconv.Quote(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	const host, rocket = " hostOSConfiguration.", " hostOSConfiguration.bottlerocketConfiguration."
	settings := "cp:hostOSConfiguration={certBundles: [{name: a, data: " + certificate + "}], bottlerocketConfiguration: {}}"
	expectErrors(t, []ruleCase{
		{"VSphere", settings, ""},
		{"Tinkerbell", settings, "TinkerbellMachineConfig" + host + "certBundles" + host + "bottlerocketConfiguration"},
		{"Metal3", settings, "Metal3MachineConfig" + host + "certBundles" + host + "bottlerocketConfiguration"},
		{"VSphere", "cp:hostOSConfiguration={ntpConfiguration: {}, certBundles: [{data: a}]}",
			"VSphereMachineConfig" + host + "ntpConfiguration.servers" + host + "certBundles[0].name" + host + "certBundles[0].data"},
		{"Metal3", `cp:hostOSConfiguration.ntpConfiguration.servers=[time.example, 10.0.0.3, "udp://a"]`, "Metal3MachineConfig" + host + "ntpConfiguration.servers[2]"},
		{"VSphere", `cp:hostOSConfiguration.bottlerocketConfiguration={kubernetes: {allowedUnsafeSysctls: [""], clusterDNSIPs: [a], maxPods: -1}, ` +
			`kernel: {sysctlSettings: {"": a}}, boot: {bootKernelParameters: {"": []}}}`, "VSphereMachineConfig" + rocket + "kubernetes.allowedUnsafeSysctls[0]" +
			rocket + "kubernetes.clusterDNSIPs[0]" + rocket + "kubernetes.maxPods" + rocket + "kernel.sysctlSettings" + rocket + "boot.bootKernelParameters"},
	})
}

func TestMetal3AndCatalogRules(t *testing.T) {
	const machine, releases = "Metal3MachineConfig ", "VersionCatalog:releases="
	md5 := strings.Repeat("a", 32)
	expectErrors(t, []ruleCase{
		{"Metal3", "dc:hostNamespace=A; dc:loadBalancerInterface=a/b", "Metal3DatacenterConfig hostNamespace loadBalancerInterface"},
		{"Metal3", "cp:hostSelector={}; cp:dataTemplate=A; cp:automatedCleaningMode=all; cp:users=[{}]",
			machine + "hostSelector dataTemplate automatedCleaningMode users[0].name users[0].sshAuthorizedKeys"},
		{"Metal3", "cp:image={url: a, format: iso, checksumType: crc}", machine + "image.url image.format image.checksumType image.checksum"},
		{"Metal3", `cp:image={url: "oci://registry.example/os:1"}; worker:image.checksum=` + md5, ""},
		{"Metal3", "cp:image.checksumType=sha256; cp:image.checksum=" + md5, machine + "image.checksum"},
		{"Metal3", `cp:image.checksum="ftp://a/b?` + secret + `"`, machine + "image.checksum"},
		{"Docker", releases + `[{kubernetesVersion: "1.28", version: v1.28.3-eks-1, ciliumChart: "oci://r.example/cilium:1.2.3"}, {imageRepository: "r.example:5000"}]`, ""},
		{"Docker", releases + `[{kubernetesVersion: "1.2", version: v1.28.3}, {version: v1.28.3}, {kubernetesVersion: "1.28", version: 1.28.3}]`,
			"VersionCatalog releases[0].version releases[1].kubernetesVersion releases[2].version"},
		{"Docker", releases + "[{}, {}, {kubernetesVersion: a, eksaVersion: b}]", "VersionCatalog releases[1] releases[2].kubernetesVersion releases[2].eksaVersion"},
		{"Docker", releases + `[{kubeVIPImage: "https://a", etcdTag: a b, etcdRepository: "r.example/a:b", ciliumChart: cilium, etcdURL: a}]`,
			"VersionCatalog releases[0].kubeVIPImage releases[0].etcdTag releases[0].etcdRepository releases[0].ciliumChart releases[0].etcdURL"},
	})
}

func TestVirtualProviderRules(t *testing.T) {
	const nics = "network.directNetworkInterfaces"
	expectErrors(t, []ruleCase{
		{"VSphere", "dc:server=null; dc:network=/other/network/a", "VSphereDatacenterConfig server network"},
		{"VSphere", "dc:datacenter=null", "VSphereDatacenterConfig datacenter"},
		{"VSphere", "cp:datastore=null; cp:resourcePool=null; cp:template=null; cp:cloneMode=a; cp:numCPUs=-1; cp:diskGiB=-1",
			"VSphereMachineConfig datastore resourcePool template cloneMode numCPUs diskGiB"},
		{"VSphere", "cp:users[0].name=capv; worker:users=null", "VSphereMachineConfig users[0].name users[0].sshAuthorizedKeys"},
		{"VSphere", "worker:networks=[a, b]", ""},
		{"VSphere", "cp:networks=[a]; worker:networks=[a, b, c]", "VSphereMachineConfig networks networks"},
		{"VSphere", withDomain + "W[0].failureDomains=[a]", ""},
		{"VSphere", withDomain + "W[0].failureDomains=[b]; dc:failureDomains[0].folder=null", "W[0].failureDomains[0] VSphereDatacenterConfig failureDomains[0].folder"},
		{"VSphere", withDomain + "W[0].failureDomains=[a, a]", "W[0].failureDomains"},

		{"CloudStack", "dc:availabilityZones=[]", "CloudStackDatacenterConfig availabilityZones"},
		{"CloudStack", "dc:zones=[{}]; dc:domain=a; dc:account=a; dc:managementApiEndpoint=a", "CloudStackDatacenterConfig zones domain account managementApiEndpoint"},
		{"CloudStack", "dc:availabilityZones[1]={name: a}", `CloudStackDatacenterConfig availabilityZones[1].name availabilityZones[1].credentialsRef
			availabilityZones[1].zone.network availabilityZones[1].managementApiEndpoint`},
		{"CloudStack", "cp:template={}; cp:computeOffering={}; cp:affinity=some; worker:affinity=pro; worker:affinityGroupIds=[a]", "CloudStackMachineConfig template computeOffering affinity affinity"},
		{"CloudStack", "cp:diskOffering={mountPath: data}; worker:diskOffering={}", "CloudStackMachineConfig diskOffering diskOffering.mountPath diskOffering.device diskOffering.filesystem diskOffering.label"},
		{"CloudStack", "cp:symlinks={/a: /b, /c: d, /e/: /f/, /a/: /g}; cp:userCustomDetails={foo: a, password: " + secret + "}", "CloudStackMachineConfig symlinks[/c] symlinks[/a/] userCustomDetails[password]"},

		{"Nutanix", "dc:endpoint=null; dc:port=0; dc:credentialRef={kind: ConfigMap, name: a}; dc:additionalTrustBundle=a", "NutanixDatacenterConfig endpoint port credentialRef.kind additionalTrustBundle"},
		{"Nutanix", "dc:ccmExcludeNodeIPs=[10.0.0.1, 10.0.0.0/8, 10.0.0.1-10.0.0.2, 10.0.0.2-10.0.0.1, a]", "NutanixDatacenterConfig ccmExcludeNodeIPs[3] ccmExcludeNodeIPs[4]"},
		{"Nutanix", withPrism, ""},
		{"Nutanix", withPrism + "dc:failureDomains[1]={name: a, workerMachineGroups: [b]}",
			"NutanixDatacenterConfig failureDomains[1].name failureDomains[1].cluster.type failureDomains[1].subnets failureDomains[1].workerMachineGroups[0]"},
		{"Nutanix", withPrism + "dc:failureDomains[0].name=" + strings.Repeat("a", 55), "NutanixDatacenterConfig failureDomains[0].workerMachineGroups[0]"},
		{"Nutanix", withPrism + "W[1]={name: md-0-a, machineGroupRef: {kind: NutanixMachineConfig, name: worker}}", "NutanixDatacenterConfig failureDomains[0].workerMachineGroups[0]"},
		{"Nutanix", "cp:vcpuSockets=1; cp:vcpusPerSocket=0; cp:memorySize=4G; cp:systemDiskSize=39Gi; cp:osFamily=bottlerocket; cp:bootType=bios",
			"NutanixMachineConfig vcpuSockets vcpusPerSocket memorySize systemDiskSize osFamily bootType"},
		{"Nutanix", "cp:image.type=uuid; cp:project={type: name}; cp:additionalCategories=[{key: a}]", "NutanixMachineConfig image.uuid project.name additionalCategories[0]"},
		{"Nutanix", "cp:gpus=[{type: name, name: a}]; worker:gpus=[{type: name}, {type: deviceID}, {}]", "NutanixMachineConfig gpus gpus[0].name gpus[1].deviceID gpus[2].type"},

		{"Snow", "dc:identityRef={}", "SnowDatacenterConfig identityRef"},
		{"Snow", "cp:instanceType=m5.large; cp:physicalNetworkConnector=USB; cp:sshKeyName=null; cp:devices=[]; cp:osFamily=redhat",
			"SnowMachineConfig instanceType physicalNetworkConnector sshKeyName devices osFamily"},
		{"Snow", "cp:osFamily=bottlerocket; worker:osFamily=bottlerocket; worker:containersVolume.size=24", "SnowMachineConfig containersVolume containersVolume.size"},
		{"Snow", "cp:containersVolume.size=8; cp:nonRootVolumes=[{deviceName: /dev/sda1, size: 7}]", "SnowMachineConfig nonRootVolumes[0].deviceName nonRootVolumes[0].size"},
		{"Snow", "cp:" + nics + "[1]={primary: true, ipPoolRef: {name: a}}", "SnowMachineConfig " + nics + " " + nics + "[1].ipPoolRef.kind"},
		{"Snow", withPool, ""},
		{"Snow", withPool + "SnowIPPool:pools[0].ipStart=10.2.0.1; SnowIPPool:pools[0].gateway=a", "SnowIPPool pools[0].ipStart pools[0].ipEnd pools[0].gateway"},
		{"AWS", "dc:region=null; dc:amiID=null", "AWSDatacenterConfig region amiID"},
	})
}

func TestWarnings(t *testing.T) {
	runRules(t, (*Spec).Validate, true, []ruleCase{
		{"Docker", "CP.count=5", ""},
		{"Docker", "CP.count=1", "CP.count"},
		{"Docker", "CP.count=7", "CP.count"},
		{"VSphere", withEtcd + "CP.count=1", ""},
		{"VSphere", "CP.endpoint.host=api.example", "CP.endpoint.host"},
		{"Docker", withIAM + "AWSIamConfig:backendMode=[EKSConfigMap]", "AWSIamConfig backendMode"},
		{"AWS", "", "datacenterRef.kind"},
		{"Tinkerbell", inPlace, "CP.upgradeRolloutStrategy.type"},
		{"Tinkerbell", inPlace + "VersionCatalog:releases=[{etcdTag: v3}]", ""},
		{"Tinkerbell", inPlace + "VersionCatalog:releases=[{etcdTag: v3}]; CP.skipLoadBalancerDeployment=true", "CP.skipLoadBalancerDeployment"},
		{"Docker", `CP.apiServerExtraArgs={advertise-address: "{{ ds.meta_data.local_ipv4 }}"}`, "CP.apiServerExtraArgs[advertise-address]"},
		{"Metal3", "CP.endpoint.host=192.168.1.10", "CP.endpoint.host"},
		{"Docker", "NET.pods.cidrBlocks=[10.0.0.0/8]", "NET.services.cidrBlocks[0]"},
		{"VSphere", "dc:thumbprint=null", "VSphereDatacenterConfig thumbprint"},
		{"VSphere", "dc:insecure=true", ""},
		{"Snow", "cp:osFamily=bottlerocket", "SnowMachineConfig osFamily"},
		{"Docker", `kubernetesVersion="1.21"`, "kubernetesVersion"},
		{"Docker", `kubernetesVersion="1.22"; W[0].kubernetesVersion="1.21"`, "W[0].kubernetesVersion"},
	})
}

func TestIgnored(t *testing.T) {
	const cilium = "NET.cniConfig.cilium"
	runRules(t, (*Spec).Ignored, true, []ruleCase{
		{"Docker", cilium + "={routingMode: direct, ipv4NativeRoutingCIDR: 10.0.0.0/8, policyEnforcementMode: always}", ""},
		{"Docker", cilium + "={routingMode: overlay}", ""},
		{"Docker", cilium + "={routingMode: native, ipv4NativeRoutingCIDR: 10.0.0.0/8}", cilium + ".routingMode " + cilium + ".ipv4NativeRoutingCIDR"},
		{"Docker", cilium + "={helmValues: {a: b}, policyEnforcementMode: always, cniExclusive: false, routingMode: direct}",
			cilium + ".policyEnforcementMode " + cilium + ".cniExclusive " + cilium + ".routingMode"},
		{"Tinkerbell", withFlux + "CP.skipLoadBalancerDeployment=true", ""},
		{"Docker", "eksaVersion=v0.24.0; bundlesRef={}; packages={}; licenseToken=" + secret, "eksaVersion bundlesRef packages licenseToken"},
		{"Docker", withEtcd + "CP.machineGroupRef.name=a; W[0].machineGroupRef.name=a", "CP.machineGroupRef W[0].machineGroupRef externalEtcdConfiguration.machineGroupRef"},
		{"Nutanix", "W[0].failureDomains=[a]; CP.skipLoadBalancerDeployment=true", "W[0].failureDomains CP.skipLoadBalancerDeployment"},
		{"Tinkerbell", "dc:hookImagesURLPath=a; dc:hookIsoURL=a; dc:loadBalancerInterface=a; dc:skipLoadBalancerDeployment=true",
			"TinkerbellDatacenterConfig hookImagesURLPath hookIsoURL loadBalancerInterface skipLoadBalancerDeployment"},
		{"Metal3", "CP.taints=[]", "CP.taints"},
		{"Metal3", "CP.taints=[]; workerNodeGroupConfigurations=[]", ""},
		{"Tinkerbell", "dc:skipLoadBalancerDeployment=true; workerNodeGroupConfigurations=[]", ""},
		{"Docker", withFlux + "FluxConfig:git.sshKeyAlgorithm=rsa; FluxConfig:github.personal=true", "FluxConfig git.sshKeyAlgorithm github.personal"},
		{"Docker", withGitOps + "GitOpsConfig:flux.github.personal=true", "GitOpsConfig flux.github.personal"},
	})
}

func TestFaultsHaveTheReasonOfTheirPart(t *testing.T) {
	g := NewWithT(t)
	for edit, want := range map[string]anywhere.FailureReasonType{
		"CP.count=2":              anywhere.ClusterInvalidReason,
		"eksaVersion=a":           anywhere.EksaVersionInvalidReason,
		"dc:server=null":          anywhere.DatacenterConfigInvalidReason,
		"cp:template=null":        anywhere.MachineConfigInvalidReason,
		"W[0].failureDomains=[a]": anywhere.FailureDomainInvalidReason,
	} {
		g.Expect(fixture(g, "VSphere", edit).Validate()).To(ConsistOf(HaveField("Reason", want)), edit)
	}
}

func TestAFaultReadsAsASentence(t *testing.T) {
	g := NewWithT(t)
	g.Expect(fixture(g, "Docker", "CP.count=2").Validate()[0].String()).To(Equal(
		"Cluster lab: spec.controlPlaneConfiguration.count is 2; give an odd number, such as 3, so that etcd has a majority"))
}
