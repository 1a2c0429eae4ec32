package capi

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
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
	// These are frozen once recorded, and the next roll would cut the machines off from each other.
	for _, field := range []string{"controlPlaneEndpoint.host", "clusterNetwork.pods.cidrBlocks", "clusterNetwork.services.cidrBlocks"} {
		path := strings.Split("spec."+field, ".")
		if has, given := liveField(live, path...), liveField(want, path...); has != nil && has != "" && given != nil && !reflect.DeepEqual(has, given) {
			return fmt.Sprintf("its %s is %v, and this spec gives %v", field, has, given)
		}
	}
	return ""
}

// Differences names the settings, never their values, in which the object's machines are not the group's.
// It leaves out their version, number, labels and taints. The templates are the live ones, and nil if they are gone.
func (l Live) Differences(group *Group, machineTemplate, bootstrapTemplate *unstructured.Unstructured) []string {
	unlessSame := func(live, want *unstructured.Unstructured) *unstructured.Unstructured {
		if live == nil || SameTemplate(live, SealedTemplate(want, live.GetName())) {
			return want
		}
		return live
	}
	running := Group{
		Role: l.Role, Owner: l.Unstructured,
		MachineTemplate: unlessSame(machineTemplate, group.MachineTemplate), BootstrapTemplate: unlessSame(bootstrapTemplate, group.BootstrapTemplate),
	}
	machine, bootstrap := running.Shape()
	wantMachine, wantBootstrap := group.Shape()
	// Others annotate templates too.
	if liveCovers(machine["annotations"], wantMachine["annotations"]) {
		machine["annotations"] = wantMachine["annotations"]
	}
	return append(unlikeFields(machine, wantMachine, 2), unlikeFields(comparableConfig(bootstrap), comparableConfig(wantBootstrap), 2)...)
}

// comparableConfig returns a kubeadm configuration without what changes as the machines run.
func comparableConfig(config map[string]any) map[string]any {
	config = runtime.DeepCopyJSON(config)
	unstructured.RemoveNestedField(config, "clusterConfiguration", "etcd", "external", "endpoints")
	join := []string{"spec", "template", "spec", "joinConfiguration"}
	for _, way := range []string{"initConfiguration", "joinConfiguration"} {
		if config[way] != nil {
			template := &unstructured.Unstructured{Object: map[string]any{}}
			liveSet(template, config[way], join...)
			config[way] = liveField(withoutNodeMarks(template), join...)
		}
	}
	return config
}

func unlikeFields(a, b map[string]any, depth int) (fields []string) {
	for _, key := range sets.List(sets.KeySet(a).Union(sets.KeySet(b))) {
		innerA, isMapA := a[key].(map[string]any)
		innerB, isMapB := b[key].(map[string]any)
		switch {
		case liveCovers(a[key], b[key]) && liveCovers(b[key], a[key]):
		case depth > 1 && isMapA && isMapB:
			for _, name := range unlikeFields(innerA, innerB, depth-1) {
				fields = append(fields, key+"."+name)
			}
		default:
			fields = append(fields, key)
		}
	}
	return fields
}
