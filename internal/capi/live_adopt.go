package capi

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// Release returns the versions and images that the object runs. It is zero if it has no version.
func (l Live) Release() metalsync.Release {
	parsed, err := version.ParseGeneric(l.Version())
	if err != nil {
		return metalsync.Release{}
	}
	config := func(path string) string {
		return liveText(l.Unstructured, strings.Split("spec.kubeadmConfigSpec.clusterConfiguration."+path, ".")...)
	}
	return metalsync.Release{
		KubernetesVersion: fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor()),
		Version:           l.Version(),
		ImageRepository:   config("imageRepository"),
		EtcdRepository:    config("etcd.local.imageRepository"),
		EtcdTag:           config("etcd.local.imageTag"),
		CoreDNSRepository: config("dns.imageRepository"),
		CoreDNSTag:        config("dns.imageTag"),
		KubeVIPImage:      l.kubeVIPImage(),
	}
}

func (l Live) kubeVIPImage() string {
	files, _ := liveField(l.Unstructured, "spec", "kubeadmConfigSpec", "files").([]any)
	for _, item := range files {
		file, _ := item.(map[string]any)
		content, _ := file["content"].(string)
		var pod corev1.Pod
		if file["path"] == "/etc/kubernetes/manifests/kube-vip.yaml" && yaml.Unmarshal([]byte(content), &pod) == nil && len(pod.Spec.Containers) > 0 {
			return pod.Spec.Containers[0].Image
		}
	}
	return ""
}

// Unadoptable says why a live Cluster API Cluster cannot be taken for the wanted one, or returns "".
func Unadoptable(live, want *unstructured.Unstructured) string {
	if liveField(live, "spec", "topology") != nil {
		return "a ClusterClass manages it"
	}
	for _, field := range []string{"controlPlaneRef", "infrastructureRef", "managedExternalEtcdRef"} {
		target := func(o *unstructured.Unstructured) string {
			return strings.TrimSpace(liveText(o, "spec", field, "kind") + " " + liveText(o, "spec", field, "name"))
		}
		if target(live) != target(want) {
			return fmt.Sprintf("its %s is %q, and this spec gives %q", field, target(live), target(want))
		}
	}
	return ""
}
