package capi

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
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
	if given := b.kubeletConfiguration(m); given != nil && m.Role != provider.Etcd {
		kubelet := b.bottlerocketKubelet(b.fields(given))
		maps.Copy(kubelet, settings.Kubernetes)
		settings.Kubernetes = kubelet
	}
	return settings
}

// kubeletSettings are the kubelet's fields that the fork has under the same name.
var kubeletSettings = strings.Fields(`allowedUnsafeSysctls clusterDomain containerLogMaxFiles containerLogMaxSize
	cpuCFSQuota cpuManagerPolicy cpuManagerPolicyOptions cpuManagerReconcilePeriod eventBurst eventRecordQPS
	evictionHard evictionMaxPodGracePeriod evictionSoft evictionSoftGracePeriod imageGCHighThresholdPercent
	imageGCLowThresholdPercent kubeAPIBurst kubeAPIQPS kubeReserved maxPods memoryManagerPolicy podPidsLimit
	registryBurst registryPullQPS shutdownGracePeriod shutdownGracePeriodCriticalPods systemReserved
	topologyManagerPolicy topologyManagerScope`)

func (b *builder) bottlerocketKubelet(given map[string]any) map[string]any {
	settings := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch {
		case slices.Contains(kubeletSettings, name):
			settings[name] = given[name]
		case name == "clusterDNS":
			settings["clusterDNSIPs"] = given[name]
		case name != "apiVersion" && name != "kind":
			b.warn("Bottlerocket has no setting for kubeletConfiguration." + name + "; remove it")
		}
	}
	return settings
}

func (b *builder) warnOfBottlerocket(m members) {
	if m.Release.BottlerocketBootstrapImage == "" {
		b.warn("Bottlerocket machines cannot join without their bootstrap container; set bottlerocketBootstrapImage in a VersionCatalog")
	}
	if m.Role == provider.Etcd && (m.Release.EtcdRepository == "" || m.Release.EtcdTag == "") {
		b.warn("external etcd on Bottlerocket has no image; set etcdRepository and etcdTag in a VersionCatalog")
	}
	if mirror := b.spec.Cluster.Spec.RegistryMirrorConfiguration; mirror != nil && mirror.InsecureSkipVerify {
		b.warn("Bottlerocket verifies the registry mirror in spite of insecureSkipVerify; give caCertContent")
	}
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
