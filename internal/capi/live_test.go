package capi

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

func liveObject(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	o := &unstructured.Unstructured{}
	NewWithT(t).Expect(utilyaml.Unmarshal([]byte(text), &o.Object)).To(Succeed())
	return o
}

func TestNextName(t *testing.T) {
	for name, want := range map[string]string{
		"c-md-0-9": "c-md-0-10", "c-control-plane-template-1700000000000": "c-control-plane-template-1700000000001",
		"by-hand": "by-hand-1", "c-99999999999999999999": "c-99999999999999999999-1",
	} {
		NewWithT(t).Expect(NextName(name)).To(Equal(want))
	}
}

func TestHolds(t *testing.T) {
	const written = `spec: {a: 1, unset: false, list: [{x: 1}]}`
	for name, test := range map[string]struct {
		live, want string
		holds      bool
	}{
		"defaults and dropped zeros": {`spec: {a: 1, b: 2, list: [{x: 1, z: 2}]}`, written, true},
		"an edited value":            {`spec: {a: 2, list: [{x: 1}]}`, written, false},
		"an added item":              {`spec: {a: 1, list: [{x: 1}, {x: 2}]}`, written, false},
		"a value of another type":    {`spec: {a: {b: 1}, list: [{x: 1}]}`, written, false},
		"a field no longer wanted":   {written, `spec: {list: [{x: 1}]}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			live := liveObject(t, test.live)
			live.SetAnnotations(Sealed(liveObject(t, written)).GetAnnotations())
			NewWithT(t).Expect(Holds(live, Sealed(liveObject(t, test.want)))).To(Equal(test.holds))
		})
	}
}

func TestSameTemplate(t *testing.T) {
	const (
		plain    = `spec: {template: {spec: {format: x}}}`
		cleared  = `spec: {template: {spec: {}}}`
		labelled = `spec: {template: {spec: {format: x, joinConfiguration: {nodeRegistration: {taints: [{key: k}], kubeletExtraArgs: [{name: node-labels, value: a=b}]}}}}}`
	)
	for _, test := range []struct {
		live, want string
		same       bool
	}{{plain, plain, true}, {plain, labelled, true}, {labelled, plain, true}, {plain, cleared, false}, {cleared, plain, false}} {
		inherited := liveObject(t, test.live)
		for _, live := range []*unstructured.Unstructured{inherited, SealedTemplate(inherited, "t-1")} {
			NewWithT(t).Expect(SameTemplate(live, SealedTemplate(liveObject(t, test.want), "t-1"))).To(Equal(test.same), "%v, %v", live, test.want)
		}
	}
}

func TestPinnedKeepsAllThatCostsAMachine(t *testing.T) {
	live := Live{Role: provider.Worker, Unstructured: liveObject(t, `{metadata: {name: c-a}, spec: {replicas: 7, selector: {matchLabels: {old: x}},
  template: {spec: {version: v1.30.1, infrastructureRef: {name: m-8}, bootstrap: {configRef: {name: b-3}}}}}}`)}
	group := &Group{Owner: liveObject(t, `{metadata: {name: c-a}, spec: {replicas: 1, clusterName: c, selector: {matchLabels: {new: x}},
  template: {spec: {version: v1.31.0, failureDomain: z, infrastructureRef: {name: m-1}, bootstrap: {configRef: {name: b-1}}}}}}`)}
	NewWithT(t).Expect(live.Pinned(group).Object["spec"]).To(Equal(liveObject(t, `{replicas: 7, clusterName: c, selector: {matchLabels: {old: x}},
  template: {metadata: {labels: {old: x}}, spec: {version: v1.30.1, infrastructureRef: {name: m-8}, bootstrap: {configRef: {name: b-3}}}}}`).Object))
}

func TestLiveSize(t *testing.T) {
	const bounds = `metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "2", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"}}`
	for text, want := range map[string][]int32{
		`spec: {replicas: 0}`: {0, 0}, bounds + "\nspec: {replicas: 3}": {2, 5}, bounds + "\nspec: {replicas: 8}": {2, 8},
	} {
		least, most := Live{Unstructured: liveObject(t, text)}.Size()
		NewWithT(t).Expect([]int32{least, most}).To(Equal(want))
	}
}

func TestAPersonsPauseOutlastsEtcds(t *testing.T) {
	live := Live{Unstructured: liveObject(t, `metadata: {annotations: {cluster.x-k8s.io/paused: ""}}`)}
	live.PauseForEtcd(true)
	live.PauseForEtcd(false)
	NewWithT(t).Expect(live.GetAnnotations()).To(HaveKey("cluster.x-k8s.io/paused"))
}
