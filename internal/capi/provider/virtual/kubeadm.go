package virtual

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

// hostname is filled in by cloud-init, on the machine.
const hostname = "{{ ds.meta_data.hostname }}"

// Node registers a machine under the name that its provider gave it.
func Node(kubeletArg bootstrapv1.Arg) bootstrapv1.NodeRegistrationOptions {
	return bootstrapv1.NodeRegistrationOptions{
		Name:             hostname,
		CRISocket:        "/var/run/containerd/containerd.sock",
		KubeletExtraArgs: []bootstrapv1.Arg{kubeletArg},
	}
}

// HostnameCommands make a machine take that name, and resolve it without DNS.
func HostnameCommands() []string {
	return []string{
		`hostname "` + hostname + `"`,
		`echo "` + hostname + `" >/etc/hostname`,
		`printf '%s\n' "::1 ipv6-localhost ipv6-loopback" "127.0.0.1 localhost" "127.0.0.1 ` + hostname + `" >/etc/hosts`,
	}
}

// RunFirst puts commands ahead of those that every provider runs before kubeadm.
func RunFirst(config *bootstrapv1.KubeadmConfigSpec, commands ...string) {
	config.PreKubeadmCommands = slices.Concat(commands, config.PreKubeadmCommands)
}

// ProviderID has the kubelet name its machine itself, where no cloud controller does.
// systemd removes the quotes. The prefix ends in as many slashes as the provider expects.
func ProviderID(prefix string) bootstrapv1.Arg {
	return bootstrapv1.Arg{Name: "provider-id", Value: new(prefix + "'{{ ds.meta_data.instance_id }}'")}
}

// ExternalCloud is the argument that leaves a component's cloud duties to a cloud controller.
func ExternalCloud() bootstrapv1.Arg {
	return bootstrapv1.Arg{Name: "cloud-provider", Value: new("external")}
}

// UseExternalCloud gives that argument to a control plane's components. It leaves other pools alone.
func UseExternalCloud(config *bootstrapv1.KubeadmConfigSpec, pool provider.Pool) {
	if pool.Role != provider.ControlPlane {
		return
	}
	cluster := &config.ClusterConfiguration
	cluster.ControllerManager.ExtraArgs = WithArgs(cluster.ControllerManager.ExtraArgs, ExternalCloud())
	// From 1.33 the API server does not start with this flag.
	if v, err := version.ParseGeneric(pool.Release.Version); err == nil && v.LessThan(version.MajorMinor(1, 33)) {
		cluster.APIServer.ExtraArgs = WithArgs(cluster.APIServer.ExtraArgs, ExternalCloud())
	}
}

// WithArgs adds those arguments that are not set yet, and sorts all by name.
func WithArgs(args []bootstrapv1.Arg, more ...bootstrapv1.Arg) []bootstrapv1.Arg {
	all := slices.Clone(args)
	for _, arg := range more {
		if !slices.ContainsFunc(args, func(set bootstrapv1.Arg) bool { return set.Name == arg.Name }) {
			all = append(all, arg)
		}
	}
	slices.SortStableFunc(all, func(a, b bootstrapv1.Arg) int { return cmp.Compare(a.Name, b.Name) })
	return all
}
