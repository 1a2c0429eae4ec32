package clusterspec

import (
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// randomSpec fills every kind from a few words, so that references often resolve and names often meet.
func randomSpec(random *rand.Rand, provider string) *Spec {
	kinds := append(slices.Sorted(maps.Keys(extras)), "Cluster", provider+"DatacenterConfig", provider+"MachineConfig")
	words := []string{"", "a", "a", "b", "1.28", "1.30", "v0.22.0", "10.0.0.1", "10.0.0.0/8", "::/0", "https://a/b", "%", "\n", "InPlace", "RollingUpdate", "bottlerocket"}
	word := func() string { return words[random.Intn(len(words))] }
	filler := randfill.New().RandSource(random).NilChance(.3).NumElements(0, 2).Funcs(
		func(s *string, _ randfill.Continue) { *s = word() },
		func(v *anywhere.KubernetesVersion, _ randfill.Continue) { *v = anywhere.KubernetesVersion(word()) },
		func(v *anywhere.EksaVersion, _ randfill.Continue) { *v = anywhere.EksaVersion(word()) },
		func(v *anywhere.OSFamily, _ randfill.Continue) { *v = anywhere.OSFamily(word()) },
		func(v *anywhere.UpgradeRolloutStrategyType, _ randfill.Continue) {
			*v = anywhere.UpgradeRolloutStrategyType(word())
		},
		func(n *int, _ randfill.Continue) { *n = random.Intn(5) - 1 },
		func(q *resource.Quantity, _ randfill.Continue) {
			*q = *resource.NewQuantity(random.Int63(), resource.BinarySI)
		},
		func(v *intstr.IntOrString, _ randfill.Continue) { *v = intstr.Parse(word()) },
		func(raw *runtime.RawExtension, _ randfill.Continue) { raw.Raw = []byte(`{"maxPods":"a"}`) },
		func(ref *anywhere.Ref, _ randfill.Continue) {
			*ref = anywhere.Ref{Kind: kinds[max(len(kinds)-1-random.Intn(2)*random.Intn(len(kinds)), 0)], Name: words[random.Intn(4)]}
		},
	)
	var objects []Object
	for _, kind := range kinds {
		if o := New(kind); o != nil {
			filler.Fill(reflect.ValueOf(o).Elem().FieldByName("Spec").Addr().Interface())
			o.SetName("a")
			if cluster, ok := o.(*anywhere.Cluster); ok && random.Intn(10) > 0 {
				cluster.Spec.DatacenterRef = anywhere.Ref{Kind: provider + "DatacenterConfig", Name: "a"}
			}
			objects = append(objects, o)
		}
	}
	s, _ := resolveFirst(objects)
	return s
}

func TestAnyInputIsJudged(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewSource(1))
	for _, provider := range slices.Sorted(maps.Keys(providerSpecs)) {
		previous := randomSpec(random, provider)
		for range 60 {
			s := randomSpec(random, provider)
			expectWellFormed(g, slices.Concat(s.Validate(), s.Ignored(), s.ValidateUpdate(previous.Redacted()), Clashes([]*Spec{previous, s})), previous, s)
			g.Expect(s.ValidateUpdate(stored(g, s))).To(BeEmpty(), "a spec is no change from itself")
			for _, o := range s.objects() {
				g.Expect(defaulted(o, o)).To(Equal(o), "defaulting twice changes nothing")
			}
			previous = s
		}
	}
}
