package rollout

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
)

// shape is a group, with what its machines are made from.
type shape struct {
	capi.Group
	machine, bootstrap map[string]any
	// nodes is a digest of the labels and taints. None and an empty list give the same.
	nodes string
}

// shapesOf takes a Redacted spec. It leaves the nodes' labels and taints out of the bootstrap
// configuration: the controller changes those on running nodes, so they are no reason to reinstall one.
func shapesOf(spec *clusterspec.Spec) ([]shape, error) {
	labelled, err := capi.Build(spec)
	if err != nil {
		return nil, err
	}
	objects := labelled
	if bare := withoutNodeMarks(spec); !reflect.DeepEqual(bare.Cluster, spec.Cluster) {
		if objects, err = capi.Build(bare); err != nil {
			return nil, err
		}
	}
	shapes := make([]shape, len(objects.Groups))
	for i, group := range labelled.Groups {
		shapes[i] = shape{Group: group, nodes: digest(fmt.Sprint(group.Labels), append([]corev1.Taint{}, group.Taints...))}
		shapes[i].machine, shapes[i].bootstrap = objects.Groups[i].Shape()
	}
	return shapes, nil
}

func withoutNodeMarks(spec *clusterspec.Spec) *clusterspec.Spec {
	bare := *spec
	bare.Cluster = spec.Cluster.DeepCopy()
	controlPlane := &bare.Cluster.Spec.ControlPlaneConfiguration
	controlPlane.Labels, controlPlane.Taints = nil, nil
	for i := range bare.Cluster.Spec.WorkerNodeGroupConfigurations {
		group := &bare.Cluster.Spec.WorkerNodeGroupConfigurations[i]
		group.Labels, group.Taints = nil, nil
	}
	return &bare
}

// differences names what makes machines of the old shape outdated. It gives fields, never values.
func (s shape) differences(old shape, version string) (causes []string) {
	if version != s.Version {
		causes = append(causes, fmt.Sprintf("Kubernetes goes from %s to %s", version, s.Version))
	}
	if fields := changedFields(old.machine, s.machine); len(fields) > 0 {
		causes = append(causes, "the machine template changes ("+redact.Sample(fields, 4, ", ")+")")
	}
	if fields := changedFields(old.bootstrap, s.bootstrap); len(fields) > 0 {
		causes = append(causes, "the node configuration changes ("+redact.Sample(fields, 4, ", ")+")")
	}
	return causes
}

// image identifies the disk image of a Metal3 group.
func (s shape) image() string {
	template, _ := s.machine["template"].(map[string]any)
	return digest(template["image"])
}

// changedFields names the keys that differ, two levels deep.
func changedFields(old, next map[string]any) (fields []string) {
	for _, key := range changedKeys(old, next) {
		before, _ := old[key].(map[string]any)
		after, _ := next[key].(map[string]any)
		inner := changedKeys(before, after)
		if len(inner) == 0 {
			fields = append(fields, key)
		}
		for _, name := range inner {
			fields = append(fields, key+"."+name)
		}
	}
	return fields
}

func changedKeys(old, next map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return reflect.DeepEqual(old[key], next[key]) })
}

func (s shape) change(action fleet.Action, machines, spare int32, cause string) Change {
	return Change{
		Group: s.Name, Action: action, Cause: cause, Machines: machines, Spare: spare, Hardware: s.Hardware,
		outcome: digest(s.Version, s.Min, s.Max, s.InPlace, s.machine, s.bootstrap),
	}
}

func digest(values ...any) string {
	data, _ := json.Marshal(values) // All came from JSON.
	return fmt.Sprintf("%.6x", sha256.Sum256(data))
}
