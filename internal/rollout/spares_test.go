package rollout

import (
	"math/rand"
	"strconv"
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/internal/capi/provider"
)

func needing(group string, spare int, label string) Change {
	return Change{Group: group, Spare: int32(spare), Hardware: &provider.Hardware{AnyOf: []metav1.LabelSelector{{MatchLabels: map[string]string{label: ""}}}}}
}

func TestSpares(t *testing.T) {
	unused := []map[string]string{{"x": "", "y": ""}, {"x": ""}}
	for name, test := range map[string]struct {
		changes []Change
		want    []Supply
	}{
		"virtual machines":      {[]Change{{Group: "a", Spare: 3}}, nil},
		"a roll and growth add": {[]Change{needing("a", 1, "x"), needing("a", 2, "x")}, []Supply{{"a", 3, 2}}},
		"one selector":          {[]Change{needing("a", 2, "x"), needing("b", 1, "x")}, []Supply{{"a", 2, 2}, {"b", 1, 0}}},
		"the first makes way":   {[]Change{needing("a", 1, "x"), needing("b", 1, "y")}, []Supply{{"a", 1, 1}, {"b", 1, 1}}},
	} {
		NewWithT(t).Expect(Spares(test.changes, unused)).To(Equal(test.want), name)
	}
}

// most tries every way to give each host to one group or none.
func most(needs []int, unused []map[string]string) (best int) {
	if len(unused) == 0 {
		return 0
	}
	for group := range needs {
		if _, fits := unused[0][strconv.Itoa(group)]; fits && needs[group] > 0 {
			needs[group]--
			best = max(best, 1+most(needs, unused[1:]))
			needs[group]++
		}
	}
	return max(best, most(needs, unused[1:]))
}

func TestSparesFindsAllThereIsAndNoHostTwice(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewSource(1))
	for range 500 {
		needs, unused := make([]int, 1+random.Intn(4)), make([]map[string]string, random.Intn(7))
		var changes []Change
		for i := range needs {
			needs[i] = 1 + random.Intn(3)
			changes = append(changes, needing(strconv.Itoa(i), needs[i], strconv.Itoa(i)))
		}
		for i := range unused {
			unused[i] = map[string]string{strconv.Itoa(random.Intn(4)): "", strconv.Itoa(random.Intn(4)): ""}
		}
		found := 0
		for i, supply := range Spares(changes, unused) {
			found += supply.Found
			g.Expect(found).To(Equal(most(needs[:i+1], unused)), "%v from %v", needs, unused)
		}
	}
}

func TestUnused(t *testing.T) {
	for text, want := range map[string]bool{
		`status: {provisioning: {state: available}}`:                             true,
		`status: {provisioning: {state: inspecting}}`:                            true,
		`metadata: {annotations: {metalsync.io/maintenance: fan}}`:               true,
		`metadata: {annotations: {capi.metal3.io/unhealthy: ""}}`:                false,
		`metadata: {annotations: {capm3.metal3.io/unhealthy: ""}}`:               false,
		`metadata: {annotations: {baremetalhost.metal3.io/paused: ""}}`:          false,
		`metadata: {annotations: {baremetalhost.metal3.io/detached: ""}}`:        false,
		`metadata: {labels: {infrastructure.cluster.x-k8s.io/node-reuse: md-a}}`: false,
		`spec: {consumerRef: {name: a}}`:                                         false,
		`spec: {image: {url: "http://i/a"}}`:                                     false,
		`status: {errorMessage: down}`:                                           false,
		`status: {provisioning: {state: unmanaged}}`:                             false,
	} {
		g, host := NewWithT(t), &metal3.BareMetalHost{}
		g.Expect(yaml.UnmarshalStrict([]byte(text), host)).To(Succeed())
		g.Expect(Unused(host)).To(Equal(want), text)
	}
}
