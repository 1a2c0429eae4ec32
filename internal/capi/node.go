package capi

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
)

const (
	cipherSuite = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"
	patchesDir  = "/etc/kubernetes/patches"
	// longestArg is Cluster API's limit on the value of a flag.
	longestArg = 1024
)

// kubeadm returns how a group's machines become nodes.
func (b *builder) kubeadm(g *Group, m members) bootstrapv1.KubeadmConfigSpec {
	config := bootstrapv1.KubeadmConfigSpec{Format: formatOf(m), Users: usersOf(m), NTP: ntpOf(m)}
	join := &config.JoinConfiguration
	join.NodeRegistration = b.registration(g, m)
	if !m.bottlerocket() {
		if given := b.kubeletConfiguration(m); given != nil {
			config.Files = append(config.Files, b.kubeletPatch(given))
			join.Patches.Directory = patchesDir
		}
		b.containerd(&config)
	}
	if m.Role == provider.ControlPlane {
		config.InitConfiguration.NodeRegistration = *join.NodeRegistration.DeepCopy()
		config.InitConfiguration.Patches = join.Patches
		b.components(&config, m)
		b.kubeVIP(&config, m)
	}
	if m.Adjust != nil {
		m.Adjust(&config)
	}
	return config
}

func (b *builder) registration(g *Group, m members) bootstrapv1.NodeRegistrationOptions {
	node := *m.Node.DeepCopy()
	args := flags{}
	// A flag would override the user's configuration.
	if b.kubeletConfiguration(m) == nil || m.bottlerocket() {
		args = flags{"read-only-port": "0", "anonymous-auth": "false", "tls-cipher-suites": cipherSuite}
		args.set("resolv-conf", b.resolvConf())
	}
	for _, arg := range node.KubeletExtraArgs {
		args[arg.Name] = ptr.Deref(arg.Value, "")
	}
	for _, key := range slices.Sorted(maps.Keys(g.Labels)) {
		// The controller puts the other labels on the node once it has joined.
		if label := key + "=" + g.Labels[key]; kubeletMaySet(key) && len(args["node-labels"])+len(label) < longestArg {
			args.add("node-labels", label)
		}
	}
	node.KubeletExtraArgs = args.list()
	// An empty list, unlike none, keeps kubeadm from tainting a control plane that has to run everything.
	if len(g.Taints) > 0 || len(b.spec.Cluster.Spec.WorkerNodeGroupConfigurations) == 0 {
		node.Taints = new(slices.Concat(ptr.Deref(node.Taints, nil), g.Taints))
		if *node.Taints == nil {
			node.Taints = &[]corev1.Taint{}
		}
	}
	return node
}

// kubeletMaySet is false for the labels with which a kubelet refuses to start.
func kubeletMaySet(key string) bool {
	domain, _, qualified := strings.Cut("."+key, "/")
	reserved := qualified && (strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io"))
	return !reserved || kubeletapis.IsKubeletLabel(key)
}

func (b *builder) resolvConf() string {
	return ptr.Deref(b.spec.Cluster.Spec.ClusterNetwork.DNS.ResolvConf, anywhere.ResolvConf{}).Path
}

func (b *builder) kubeletConfiguration(m members) *runtime.RawExtension {
	if m.Worker != nil {
		return m.Worker.KubeletConfiguration
	}
	return b.spec.Cluster.Spec.ControlPlaneConfiguration.KubeletConfiguration
}

// kubeletPatch keeps to the user's own fields: the kubelet's type would add a zero for each duration.
func (b *builder) kubeletPatch(given *runtime.RawExtension) bootstrapv1.File {
	patch := map[string]any{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "tlsCipherSuites": []string{cipherSuite}}
	if path := b.resolvConf(); path != "" {
		patch["resolvConf"] = path
	}
	maps.Copy(patch, b.fields(given))
	return b.file(patchesDir+"/kubeletconfiguration0+strategic.yaml", "0644", b.yaml(patch))
}

func formatOf(m members) bootstrapv1.Format {
	if m.bottlerocket() {
		return bootstrapv1.Format(anywhere.Bottlerocket)
	}
	return bootstrapv1.CloudConfig
}

func usersOf(m members) (users []bootstrapv1.User) {
	for _, given := range m.Users {
		user := bootstrapv1.User{Name: m.scalar(given.Name), Sudo: "ALL=(ALL) NOPASSWD:ALL"}
		for _, keys := range given.SSHAuthorizedKeys {
			for key := range strings.Lines(keys) {
				if key = strings.TrimSpace(key); key != "" {
					user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, m.scalar(key))
				}
			}
		}
		if given.Name != "" {
			users = append(users, user)
		}
	}
	return users
}

func ntpOf(m members) (ntp bootstrapv1.NTP) {
	if given := hostOSOf(m).NTPConfiguration; given != nil {
		ntp.Enabled = new(true)
		for _, server := range given.Servers {
			ntp.Servers = append(ntp.Servers, m.scalar(server))
		}
	}
	return ntp
}

// flags are a program's arguments, by name.
type flags map[string]string

// set leaves an empty value out.
func (f flags) set(name, value string) {
	if value != "" {
		f[name] = value
	}
}

// add appends to a list with commas.
func (f flags) add(name, item string) {
	if f[name] != "" {
		item = f[name] + "," + item
	}
	f[name] = item
}

func (f flags) list() (args []bootstrapv1.Arg) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		args = append(args, bootstrapv1.Arg{Name: name, Value: new(f[name])})
	}
	return args
}
