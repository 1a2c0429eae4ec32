package baremetalset

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/metalsync/metalsync/internal/fleet"
)

func TestWaveCountsEveryEntryThatIsDown(t *testing.T) {
	running := func(hostname string, r role, marks ...string) *claim {
		h := &Host{Spec: metal3.BareMetalHostSpec{Online: true, Image: &metal3.Image{URL: imageV1}}}
		h.Status.Provisioning.State, h.Status.PoweredOn = metal3.StateProvisioned, true
		h.Annotations = map[string]string{fleet.TokenAnnotation: "t"}
		for _, mark := range marks {
			h.Annotations[mark] = ""
		}
		return &claim{host: h, hostname: hostname, role: r}
	}
	for name, tc := range map[string]struct {
		others       []*claim
		limit, wipes int
	}{
		"b is up":                   {[]*claim{running("b", serving)}, 1, 1},
		"b's host has left Git":     {[]*claim{running("b", replaced)}, 1, 0},
		"b's host is being cleaned": {[]*claim{running("b", releasing)}, 1, 0},
		"b's host is abandoned":     {[]*claim{running("b", abandoned)}, 1, 0},
		"b's host is doubtful":      {[]*claim{running("b", serving, fleet.DoubtfulAnnotation)}, 1, 0},
		"b's host gets a new board": {[]*claim{running("b", serving, fleet.ReplacingAnnotation)}, 1, 0},
		"b has no host":             {nil, 1, 0},
		"there is room beside b":    {nil, 2, 1},
		"a removed entry":           {[]*claim{running("b", serving), running("c", releasing)}, 1, 1},
		"a host is unlinked":        {[]*claim{running("", unlinked)}, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			set, approved := newSet("web", "a", "b"), running("a", serving)
			set.Spec.MaxUnavailable = new(intstr.FromInt(tc.limit))
			approved.host.Annotations[fleet.ConsentAnnotation] = fleet.Consent(fleet.Reinstall, "t")
			queue, stopped := new(reconciler).queue(&scope{set: set, spec: set.EffectiveSpec(), claims: append(tc.others, approved)})
			wipe, _ := queue.Next(false)
			if stopped {
				wipe = nil
			}
			NewWithT(t).Expect(wipe).To(HaveLen(tc.wipes))
		})
	}
}
