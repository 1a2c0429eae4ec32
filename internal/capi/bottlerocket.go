package capi

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// bottlerocketNode is what the fork adds to kubeadm's cluster and join configurations.
type bottlerocketNode struct {
	Pause          forkImage             `json:"pause,omitzero"`
	Bootstrap      forkImage             `json:"bottlerocketBootstrap,omitzero"`
	Settings       bottlerocketSettings  `json:"bottlerocket,omitzero"`
	Proxy          forkProxy             `json:"proxy,omitzero"`
	RegistryMirror forkMirror            `json:"registryMirror,omitzero"`
	CertBundles    []anywhere.CertBundle `json:"certBundles,omitempty"`
}

type bottlerocketSettings struct {
	Kubernetes map[string]any                       `json:"kubernetes,omitempty"`
	Kernel     *anywhere.BottlerocketKernelSettings `json:"kernel,omitempty"`
	Boot       *anywhere.BottlerocketBootSettings   `json:"boot,omitempty"`
}

type forkImage struct {
	Repository string `json:"imageRepository,omitempty"`
	Tag        string `json:"imageTag,omitempty"`
}

func imageOf(reference string) forkImage {
	name, digest, pinned := strings.Cut(reference, "@")
	colon := strings.LastIndex(name, ":")
	if colon <= strings.LastIndex(name, "/") {
		return forkImage{Repository: reference}
	}
	image := forkImage{Repository: name[:colon], Tag: name[colon+1:]}
	if pinned {
		image.Tag += "@" + digest
	}
	return image
}

func (b *builder) bottlerocketNode(m members) bottlerocketNode {
	node := bottlerocketNode{
		Pause: imageOf(m.Release.PauseImage), Bootstrap: imageOf(m.Release.BottlerocketBootstrapImage),
		Settings: b.bottlerocketSettings(m), Proxy: b.forkProxy(ForkBottlerocket), CertBundles: hostOSOf(m).CertBundles,
	}
	node.Proxy.HTTPProxy = "" // Bottlerocket has one proxy for both.
	if mirror := b.spec.Cluster.Spec.RegistryMirrorConfiguration; mirror != nil {
		node.RegistryMirror.CACert = mirror.CACertContent
		for _, r := range routesOf(mirror, "*") {
			node.RegistryMirror.Mirrors = append(node.RegistryMirror.Mirrors, forkRoute{r.registry, []string{forkEndpoint(r)}})
		}
	}
	return node
}

// forkEndpoint leaves out what the fork and containerd add themselves.
func forkEndpoint(r route) string {
	return strings.TrimSuffix(strings.TrimPrefix(r.url, "https://"), "/v2")
}

func (b *builder) bottlerocketSettings(m members) (settings bottlerocketSettings) {
	if given := hostOSOf(m).BottlerocketConfiguration; given != nil {
		settings.Kernel, settings.Boot = given.Kernel, given.Boot
		if given.Kubernetes != nil {
			settings.Kubernetes = b.fields(given.Kubernetes)
		}
	}
	return settings
}

// hostPath returns where a machine keeps a file of /etc/kubernetes, which Bottlerocket does not let kubeadm write.
func (m members) hostPath(path string) string {
	if m.bottlerocket() {
		return strings.Replace(path, "/etc/kubernetes/", "/var/lib/kubeadm/", 1)
	}
	return path
}

func moveKubeadmFiles(cluster *bootstrapv1.ClusterConfiguration, m members) {
	kubeconfig := func(path string) []bootstrapv1.HostPathMount {
		return []bootstrapv1.HostPathMount{{Name: "kubeconfig", HostPath: m.hostPath(path), MountPath: path, PathType: corev1.HostPathFile, ReadOnly: new(true)}}
	}
	cluster.CertificatesDir = m.hostPath("/etc/kubernetes/pki")
	cluster.ControllerManager.ExtraVolumes = kubeconfig("/etc/kubernetes/controller-manager.conf")
	cluster.Scheduler.ExtraVolumes = kubeconfig("/etc/kubernetes/scheduler.conf")
}
