package capi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

const proxyUnit = "/etc/systemd/system/containerd.service.d/http-proxy.conf"

func TestControlPlaneFlags(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, onMetal3)
	spec.Cluster.Spec.EtcdEncryption = []anywhere.EtcdEncryption{{Resources: []string{"secrets"}, Providers: []anywhere.EtcdEncryptionProvider{
		{KMS: &anywhere.KMS{Name: "vault", SocketListenAddress: "unix:///run/kms/socket"}},
	}}}
	objects := built(t, spec)
	cluster, files := kubeadmOf(t, objects.Groups[0]).ClusterConfiguration, filesOf(t, objects, 0)
	args := argsOf(cluster.APIServer.ExtraArgs)
	for name, value := range map[string]string{
		"oidc-issuer-url": "https://id.example", "oidc-client-id": "edge", "oidc-groups-claim": "teams", "oidc-required-claim": "org=ops",
		"service-account-issuer": "https://own.example,https://pods.example", "audit-log-maxage": "7", "feature-gates": "KMSv1=true",
	} {
		g.Expect(args).To(HaveKeyWithValue(name, value))
	}
	g.Expect(args).NotTo(HaveKey("oidc-username-claim"))
	g.Expect(argsOf(cluster.ControllerManager.ExtraArgs)).To(HaveKeyWithValue("node-cidr-mask-size", "25"))
	mounted := func(path string) string {
		for _, volume := range cluster.APIServer.ExtraVolumes {
			if rest, ok := strings.CutPrefix(path, volume.MountPath); ok {
				return files[volume.HostPath+rest]
			}
		}
		return ""
	}
	g.Expect(mounted(args["audit-policy-file"])).To(ContainSubstring("kind: Policy"))
	g.Expect(mounted(args["authentication-token-webhook-config-file"])).To(ContainSubstring("server: https://localhost:21362/authenticate"))
	g.Expect(mounted((*cluster.APIServer.ExtraEnvs)[0].Value)).To(ContainSubstring(`"kind": "Lease"`))
	g.Expect(mounted(args["encryption-provider-config"])).To(MatchYAML(`{apiVersion: apiserver.config.k8s.io/v1, kind: EncryptionConfiguration,
resources: [{resources: [secrets], providers: [{kms: {apiVersion: v1, name: vault, endpoint: "unix:///run/kms/socket"}}, {identity: {}}]}]}`))
	g.Expect(cluster.APIServer.ExtraVolumes).To(ContainElement(HaveField("HostPath", "/run/kms/")))
}

func TestKubeletConfigurationIsNotOverriddenByFlags(t *testing.T) {
	g, objects := NewWithT(t), built(t, specIn(t, onMetal3))
	g.Expect(argsOf(kubeadmOf(t, objects.Groups[1]).JoinConfiguration.NodeRegistration.KubeletExtraArgs)).To(HaveKeyWithValue("resolv-conf", "/run/resolv.conf"))
	join := kubeadmOf(t, objects.Groups[2]).JoinConfiguration
	g.Expect(join.NodeRegistration.KubeletExtraArgs).To(ConsistOf(HaveField("Name", "node-labels")))
	g.Expect(filesOf(t, objects, 2)[join.Patches.Directory+"/kubeletconfiguration0+strategic.yaml"]).To(MatchYAML(`{
apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, maxPods: 60,
resolvConf: /run/resolv.conf, tlsCipherSuites: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]}`))
}

func TestPasswordsGoIntoSecrets(t *testing.T) {
	g, spec := NewWithT(t), specIn(t, onMetal3)
	objects := built(t, spec)
	g.Expect(asYAML(applied(objects))).NotTo(Or(ContainSubstring("hunter2"), ContainSubstring("Basic")))
	g.Expect(objects.Secrets).To(HaveLen(3), "groups share them")
	files := filesOf(t, objects, 1)
	g.Expect(files[proxyUnit]).To(Equal(`[Service]
Environment="HTTP_PROXY=http://ops:hunter2%%21@proxy.example:3128"
Environment="HTTPS_PROXY=http://ops:hunter2%%21@proxy.example:3128"
Environment="NO_PROXY=10.128.0.0/14,10.96.0.0/12,.example,localhost,127.0.0.1,.svc,192.0.2.10"
`))
	var hosts map[string]any
	g.Expect(toml.Unmarshal([]byte(files["/etc/containerd/certs.d/registry.k8s.io/hosts.toml"]), &hosts)).To(Succeed())
	g.Expect(asYAML(hosts)).To(MatchYAML(`{host: {"https://mirror.example:443/v2/k8s": {capabilities: [pull, resolve],
override_path: true, skip_verify: true, header: {authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ=}}}}`))
}

func TestASecretsChangeShowsInTheShape(t *testing.T) {
	before := shapes(built(t, specIn(t, onMetal3).Redacted()))
	for name, change := range map[string]func(*anywhere.ClusterSpec){
		"password":  func(c *anywhere.ClusterSpec) { c.ProxyConfiguration.HTTPProxy = "http://ops:other@proxy.example:3128" },
		"noProxy":   func(c *anywhere.ClusterSpec) { c.ProxyConfiguration.NoProxy = nil },
		"namespace": func(c *anywhere.ClusterSpec) { c.RegistryMirrorConfiguration.OCINamespaces[0].Namespace = "other" },
		"verify":    func(c *anywhere.ClusterSpec) { c.RegistryMirrorConfiguration.InsecureSkipVerify = false },
		"anonymous": func(c *anywhere.ClusterSpec) { c.RegistryMirrorConfiguration.Authenticate = false },
	} {
		g, spec := NewWithT(t), specIn(t, onMetal3)
		change(&spec.Cluster.Spec)
		after := shapes(built(t, spec.Redacted()))
		g.Expect(after).NotTo(ContainElement(BeElementOf(before)), name)
		g.Expect(shapes(built(t, spec))[1]).To(Equal(after[1]), "a Redacted copy names the same Secrets")
	}
}

func TestTextStaysText(t *testing.T) {
	for _, policy := range []string{"# {{ ds.meta_data }}\nkind: Policy\n", "  kind: Policy\r\n", strings.Repeat("# {% long\n", 2000)} {
		g, spec := NewWithT(t), specIn(t, onMetal3)
		spec.Cluster.Spec.ControlPlaneConfiguration.AuditPolicyContent = policy
		spec.Cluster.Spec.ProxyConfiguration.NoProxy = []string{"a\"\nExecStart=%h{{"}
		objects := built(t, spec)
		files, config := filesOf(t, objects, 0), kubeadmOf(t, objects.Groups[0])
		g.Expect(files).To(HaveKeyWithValue("/etc/kubernetes/audit-policy.yaml", policy))
		g.Expect(files[proxyUnit]).To(ContainSubstring(`,a\"\nExecStart=%%h\x7b\x7b,`))
		for _, file := range config.Files {
			g.Expect(file.Content).NotTo(MatchRegexp(`\{[{%#]|\r|^ `))
			g.Expect(len(file.Content)).To(BeNumerically("<=", 10240))
		}
		// Cluster API pastes each key into a list.
		var keys []string
		g.Expect(config.Users).To(HaveLen(2))
		g.Expect(yaml.Unmarshal([]byte("- "+strings.Join(config.Users[0].SSHAuthorizedKeys, "\n- ")), &keys)).To(Succeed())
		g.Expect(keys).To(Equal([]string{"ssh-ed25519 AAAA one@example", "ssh-ed25519 BBBB key: #2 {{ x }}"}))
		g.Expect(asYAML(config.Users)).NotTo(ContainSubstring("{{"))
	}
}

func TestOnlyTheFirstMachineUsesSuperAdmin(t *testing.T) {
	for _, program := range []string{"sh", "sed"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("a machine's commands need", program)
		}
	}
	objects := built(t, specIn(t, onMetal3))
	config, pod := kubeadmOf(t, objects.Groups[0]), filesOf(t, objects, 0)["/etc/kubernetes/manifests/kube-vip.yaml"]
	for kubeadmFile, during := range map[string]string{
		"kubeadm.yaml":             strings.Replace(pod, " path: /etc/kubernetes/admin.conf", " path: /etc/kubernetes/super-admin.conf", 1),
		"kubeadm-join-config.yaml": pod,
	} {
		g, dir := NewWithT(t), t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(dir, kubeadmFile), nil, 0o600)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "kube-vip.yaml"), []byte(pod), 0o600)).To(Succeed())
		runLast := func(commands []string) string {
			command := commands[len(commands)-1]
			g.Expect(command).To(HaveSuffix("kube-vip.yaml"))
			sh := exec.CommandContext(t.Context(), "sh", "-ec", strings.NewReplacer("/run/kubeadm/", "", "/etc/kubernetes/manifests/", "").Replace(command))
			sh.Dir = dir
			g.Expect(sh.Run()).To(Succeed())
			data, _ := os.ReadFile(filepath.Join(dir, "kube-vip.yaml"))
			return string(data)
		}
		g.Expect(during == pod).To(Equal(kubeadmFile != "kubeadm.yaml"))
		g.Expect(runLast(config.PreKubeadmCommands)).To(Equal(during))
		g.Expect(runLast(config.PostKubeadmCommands)).To(Equal(pod))
	}
}
