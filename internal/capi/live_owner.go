package capi

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// An owner of machines is written in two ways. Pinned is applied, and can neither replace a
// machine nor take one away. Resize and Advance can, and edit the live object: applying would
// leave behind the fields that an earlier manager still owns.

// Pinned returns the group's sealed owner, with the live one's size and all that its machines are made from.
func (l Live) Pinned(group *Group) *unstructured.Unstructured {
	kept := append(livePathsOf(l.Role).all(), []string{"spec", "replicas"}, []string{"spec", "selector"}, []string{"metadata", "name"})
	for _, key := range []string{revisionAnnotation, tokenAnnotation, clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation} {
		kept = append(kept, []string{"metadata", "annotations", key})
	}
	want := group.Owner.DeepCopy()
	for _, path := range kept {
		liveSet(want, nil, path...)
	}
	if len(want.GetAnnotations()) == 0 {
		want.SetAnnotations(nil)
	}
	want = Sealed(want)
	for _, path := range kept {
		liveSet(want, liveField(l.Unstructured, path...), path...)
	}
	selected, _ := liveField(l.Unstructured, "spec", "selector", "matchLabels").(map[string]any)
	for key, value := range selected {
		liveSet(want, value, "spec", "template", "metadata", "labels", key)
	}
	return want
}

// Mark notes that the object has taken a revision and a token.
func (l Live) Mark(revision int, token string) {
	Annotate(l.Unstructured, revisionAnnotation, strconv.Itoa(revision))
	Annotate(l.Unstructured, tokenAnnotation, token)
}

// Resize sets the number of machines, and an autoscaler's bounds, which are the record's.
func (l Live) Resize(replicas int32, record *clusterspec.GroupRecord, autoscaled bool) {
	liveSet(l.Unstructured, int64(replicas), "spec", "replicas")
	var least, most string
	if autoscaled {
		least, most = strconv.Itoa(int(record.Min)), strconv.Itoa(int(record.Max))
	}
	Annotate(l.Unstructured, clusterv1.AutoscalerMinSizeAnnotation, least)
	Annotate(l.Unstructured, clusterv1.AutoscalerMaxSizeAnnotation, most)
}

// Advance gives the object the group's version and configuration, and the named templates. This replaces its machines.
func (l Live) Advance(group *Group, machineTemplate, bootstrapTemplate string) {
	// Cluster API fills in the addresses of external etcd.
	external := []string{"spec", "kubeadmConfigSpec", "clusterConfiguration", "etcd", "external", "endpoints"}
	endpoints := liveField(l.Unstructured, external...)
	paths := livePathsOf(l.Role)
	for _, path := range paths.all() {
		liveSet(l.Unstructured, liveField(group.Owner, path...), path...)
	}
	if endpoints != nil && liveField(group.Owner, external...) != nil {
		liveSet(l.Unstructured, endpoints, external...)
	}
	liveSet(l.Unstructured, machineTemplate, slices.Concat(paths.machineRef, []string{"name"})...)
	if paths.bootstrapRef != nil {
		liveSet(l.Unstructured, bootstrapTemplate, slices.Concat(paths.bootstrapRef, []string{"name"})...)
	}
	if l.Role == provider.Etcd && l.GetUID() != "" {
		// The fork keeps the old members until the control plane has left them, and then takes this off.
		Annotate(l.Unstructured, "etcdcluster.cluster.x-k8s.io/upgrading", "true")
	}
}

// pausedForEtcd tells our pause from a person's.
const pausedForEtcd = "while-etcd-changes"

// PauseForEtcd pauses a control plane, or ends that pause. Any other pause is left as it is.
func (l Live) PauseForEtcd(pause bool) {
	value, paused := l.GetAnnotations()[clusterv1.PausedAnnotation]
	switch {
	case pause && !paused:
		Annotate(l.Unstructured, clusterv1.PausedAnnotation, pausedForEtcd)
	case !pause && value == pausedForEtcd:
		Annotate(l.Unstructured, clusterv1.PausedAnnotation, "")
	}
}
