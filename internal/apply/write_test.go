package apply

import (
	"encoding/json"
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/render"
)

func TestAHostsMarksAreWrittenBeforeItsSetCanAct(t *testing.T) {
	for name, tc := range map[string]struct {
		mark    string
		trigger plan.Trigger
		want    stage
	}{
		"a hold, and its entry removed":      {fleet.HoldAnnotation, plan.EntryRemoved, others},
		"maintenance, and its entry removed": {fleet.MaintenanceAnnotation, plan.EntryRemoved, others},
		"a hold in a wave":                   {fleet.HoldAnnotation, plan.WaveApproved, others},
		"no mark":                            {"note", plan.EntryRemoved, destructive},
		"a step that the write itself takes": {fleet.MaintenanceAnnotation, plan.HostAdded, destructive},
	} {
		key, host := types.NamespacedName{Namespace: "ns", Name: "a"}, &metal3.BareMetalHost{}
		host.Annotations = map[string]string{tc.mark: ""}
		step := plan.Step{Trigger: tc.trigger}
		step.Action = fleet.Wipe
		p := &pass{steps: map[types.NamespacedName]plan.Step{key: step}}
		NewWithT(t).Expect(p.stageOf(&target{Object: &manifest.Object{Host: host}, id: manifest.IDOf(manifest.HostKind, key)})).To(Equal(tc.want), name)
	}
}

func TestAClusterWithASkippedEditGetsNoConsent(t *testing.T) {
	g := NewWithT(t)
	var rendered []*render.Object
	for _, doc := range []string{
		"kind: Cluster, apiVersion: anywhere.eks.amazonaws.com/v1alpha1, metadata: {namespace: ns, name: prod}, spec: {datacenterRef: {kind: DockerDatacenterConfig, name: used}}",
		"kind: DockerDatacenterConfig, apiVersion: anywhere.eks.amazonaws.com/v1alpha1, metadata: {namespace: ns, name: used}",
		"kind: DockerDatacenterConfig, apiVersion: anywhere.eks.amazonaws.com/v1alpha1, metadata: {namespace: ns, name: unused}",
	} {
		data, err := yaml.YAMLToJSON([]byte("{" + doc + "}"))
		var o unstructured.Unstructured
		g.Expect(json.Unmarshal(data, &o.Object), err).To(Succeed())
		rendered = append(rendered, &render.Object{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: "ns", Name: o.GetName(), JSON: data})
	}
	want, problems := new(manifest.Decoder).Decode(rendered)
	g.Expect(problems).To(BeEmpty())
	sync, key := types.NamespacedName{Namespace: "ns", Name: "fleet"}, types.NamespacedName{Namespace: "ns", Name: "prod"}

	for _, tc := range []struct {
		skipped           string
		edited, consented bool
	}{{"prod", true, false}, {"used", true, false}, {"unused", true, true}, {"prod", false, true}} {
		clusters := &store{records: map[types.NamespacedName]*record{key: {state: state{uid: "u", owner: sync}}}}
		p := &pass{Changes: &Changes{stores: map[schema.GroupKind]*store{manifest.ClusterKind: clusters}}}
		p.Sync, p.Want, p.Rollouts = sync, want, map[types.NamespacedName]plan.Rollout{key: {FirstBuild: true}}
		for _, o := range want.Objects {
			if o.ID.Name == tc.skipped {
				p.skip(o.ID, tc.edited)
			}
		}
		var offered []bool
		g.Expect(p.setClusterConsent(t.Context(), func(has, due string) string {
			offered = append(offered, due != "")
			return has
		})).To(Succeed())
		g.Expect(offered).To(Equal([]bool{tc.consented}), "%+v", tc)
	}
}
