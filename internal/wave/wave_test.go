package wave

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

func setWith(g *WithT, edit string) *baremetal.OpenStackBaremetalSet {
	set := &baremetal.OpenStackBaremetalSet{}
	for _, text := range []string{`{osImageDeploymentType: PassThrough, osContainerImageUrl: "oci://i/os:1", deploymentSSHSecret: key,
		ctlplaneInterface: eno1, baremetalHosts: {a: {ctlPlaneIP: 192.0.2.1/24}, b: {}, c: {}, d: {}, e: {}}}`, edit} {
		g.Expect(yaml.Unmarshal([]byte(text), &set.Spec)).To(Succeed())
	}
	return set
}

func TestTargetFollowsWhatIsInstalled(t *testing.T) {
	g := NewWithT(t)
	target := InputsOf(setWith(g, "{}"), "a").Target("")
	g.Expect(target).To(Equal("2bd1f3be3eaf9aa8"), "a target that moved would void the approvals in users' repositories")
	for edit, same := range map[string]bool{
		"{maxUnavailable: 5, holdForDrain: true, bmhLabelSelector: {a: b}}": true,
		"cloudUserName: cloud-admin":                                        true,
		"baremetalHosts: {z: {ctlPlaneIP: 192.0.2.9}}":                      true,
		"osContainerImageUrl: oci://i/os:2":                                 false,
		"osImageChecksum: abc":                                              false,
		"osImageDeploymentType: SelfExtracting":                             false,
		"deploymentSSHSecret: other":                                        false,
		"passwordSecret: {name: root}":                                      false,
		"userData: {name: mine}":                                            false,
		"networkData: {name: mine}":                                         false,
		"bootstrapDns: [192.0.2.53]":                                        false,
		"baremetalHosts: {a: {ctlPlaneIP: 192.0.2.2/24}}":                   false,
	} {
		g.Expect(InputsOf(setWith(g, edit), "a").Target("") == target).To(Equal(same), edit)
	}
}

func TestLimit(t *testing.T) {
	g := NewWithT(t)
	set := setWith(g, "{}")
	g.Expect(Limit(set)).To(Equal(1))
	for text, want := range map[string]int{"3": 3, "1%": 1, "59%": 2, "100%": 5} {
		set.Spec.MaxUnavailable = new(intstr.Parse(text))
		g.Expect(Limit(set)).To(Equal(want), text)
	}
}

func TestNext(t *testing.T) {
	ready := []string{"a", "b", "c"}
	for name, tc := range map[string]struct {
		queue      Queue[string]
		drain      bool
		wipe, hold string
	}{
		"in order, up to the room":       {Queue[string]{Room: 2, Ready: ready}, false, "ab", ""},
		"more down than the limit":       {Queue[string]{Room: -1, Ready: ready, Drained: []string{"x"}}, false, "", ""},
		"held first":                     {Queue[string]{Room: 2, Ready: ready}, true, "", "ab"},
		"draining takes room":            {Queue[string]{Room: 2, Draining: 1, Ready: ready}, true, "", "a"},
		"drained keeps its room":         {Queue[string]{Room: 2, Draining: 1, Drained: []string{"x"}, Ready: ready}, true, "x", ""},
		"the limit was lowered":          {Queue[string]{Room: 1, Draining: 1, Drained: []string{"x", "y"}}, true, "x", ""},
		"draining was switched off then": {Queue[string]{Room: 2, Drained: []string{"x"}, Ready: ready}, false, "xa", ""},
	} {
		wipe, hold := tc.queue.Next(tc.drain)
		NewWithT(t).Expect([]string{strings.Join(wipe, ""), strings.Join(hold, "")}).To(Equal([]string{tc.wipe, tc.hold}), name)
	}
}
