package restore

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
)

func TestSettling(t *testing.T) {
	type host = metal3.BareMetalHost
	entry := &fleet.Claim{Set: types.NamespacedName{Namespace: "ns", Name: "s"}, Hostname: "e"}
	other := func(d *Doubts, h *host) *host {
		twin := h.DeepCopy()
		twin.Name = "b"
		d.Hosts[fleet.KeyOf(twin)] = twin
		return twin
	}
	successor := func(d *Doubts, h *host) {
		b := other(d, h)
		b.Spec.BootMACAddress, b.Spec.BMC.Address, b.Annotations = "", "ipmi://b", nil
	}
	for name, tt := range map[string]struct {
		verdict Verdict
		edit    func(*Doubts, *host)
		want    OmegaMatcher
		refusal string
	}{
		"installed as recorded": {verdict: Verdict{Finding: Installed},
			want: And(HaveField("After", Satisfy(runsAsAsked)), HaveField("After.Spec.Online", true), HaveField("Left", BeNil()), HaveField("Taken", entry))},
		"installed and off": {verdict: Verdict{Finding: Installed, Off: true}, want: HaveField("After.Spec.Online", false)},
		"blank": {verdict: Verdict{Finding: Blank}, want: And(HaveField("Left", entry), HaveField("After.Spec.ConsumerRef", BeNil()),
			HaveField("After.Spec.Image", BeNil()), HaveField("After.Labels", Not(HaveKey("s-osbms-hostname"))), HaveField("After.Status.Provisioning.State", metal3.StateAvailable))},
		"blank, and kept on by a person": {verdict: Verdict{Finding: Blank}, edit: func(_ *Doubts, h *host) { h.Annotations[fleet.PowerAnnotation] = "on" },
			want: And(HaveField("After.Spec.Online", true), HaveField("After.Annotations", HaveKeyWithValue(fleet.PowerAutoAnnotation, "false")))},
		"blank, with its entry served by another":     {verdict: Verdict{Finding: Blank}, edit: successor, want: HaveField("Left", BeNil())},
		"installed, with its entry served by another": {verdict: Verdict{Finding: Installed}, edit: successor, refusal: "ns/b serves entry e"},
		"blank under its old name":                    {verdict: Verdict{Finding: Blank}, edit: func(d *Doubts, h *host) { other(d, h) }, refusal: "same machine as ns/b"},
		"gone under its old name":                     {verdict: Verdict{Finding: Gone}, edit: func(d *Doubts, h *host) { other(d, h) }, want: HaveField("Left", entry)},
		"gone, once unpaused": {verdict: Verdict{Finding: Gone}, refusal: "could wipe",
			edit: func(_ *Doubts, h *host) { h.Finalizers = []string{metal3.BareMetalHostFinalizer} }},
		"unpaused by hand": {verdict: Verdict{Finding: Installed}, refusal: "unpaused",
			edit: func(_ *Doubts, h *host) { delete(h.Annotations, metal3.PausedAnnotation) }},
		"blank and external": {verdict: Verdict{Finding: Blank}, refusal: "externally provisioned",
			edit: func(_ *Doubts, h *host) { h.Spec.ExternallyProvisioned = true }},
		"for a set that does not exist": {verdict: Verdict{Finding: Installed, Entry: entry}, refusal: "no set ns/s"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			h := build(claimed("state: provisioned", "state: provisioning")).Hosts[0].BareMetalHost
			d := &Doubts{Fleet: fleet.Fleet{Hosts: map[types.NamespacedName]*host{fleet.KeyOf(h): h}}}
			if tt.edit != nil {
				tt.edit(d, h)
			}
			settlements, err := d.Judge([]*host{h}, tt.verdict)
			if tt.refusal != "" {
				g.Expect(err).To(MatchError(ContainSubstring(tt.refusal)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(settlements).To(ConsistOf(And(tt.want, HaveField("After", Satisfy(fleet.Paused)))))
		})
	}
}

func TestSweeps(t *testing.T) {
	const freeRecord = "{namespace: ns, name: a, state: available, labels: {" + managed + "}, spec: {" + machine + ", online: false}}"
	running, off := claimed("annotations: {", "annotations: {metalsync.io/consent: 'reinstall:told'"), claimed("online: true", "online: false")
	free := level(freeRecord, hostManifest("online: false"))
	blank, on, switchedOff := Verdict{Finding: Blank}, Verdict{Finding: Installed}, Verdict{Finding: Installed, Off: true}
	for name, tt := range map[string]struct {
		source  *Source
		verdict Verdict
		refusal string
	}{
		"free as blank":             {free, blank, ""},
		"running as installed":      {running, on, ""},
		"off as off":                {off, switchedOff, ""},
		"running as blank":          {running, blank, "claimed or installed"},
		"running as gone":           {running, Verdict{Finding: Gone}, "claimed or installed"},
		"running as off":            {running, switchedOff, "would be switched off"},
		"off as on":                 {off, on, "would be switched on"},
		"fenced as on":              {claimed("annotations: {", "annotations: {reboot.metal3.io/fence: ''"), on, "would be switched on"},
		"given an image since":      {level(freeRecord, hostManifest("online: false")).then(hostManifest(signed)), blank, "claimed or installed"},
		"free, with an entry since": {level(freeRecord, hostManifest("online: false")).then(hostManifest("online: false"), setManifest("f")), blank, "doubtful entries first"},
	} {
		t.Run(name, func(t *testing.T) {
			p, d := build(tt.source), &Doubts{Fleet: fleet.Fleet{Sets: map[types.NamespacedName]*baremetal.OpenStackBaremetalSet{}}}
			for _, set := range p.Sets {
				set.Typed.Annotations = set.Rest.GetAnnotations()
				d.Sets[fleet.KeyOf(set.Typed)] = set.Typed
			}
			want := Succeed()
			if tt.refusal != "" {
				want = MatchError(And(HavePrefix("ns/a: "), ContainSubstring(tt.refusal)))
			}
			NewWithT(t).Expect(d.JudgeSweep([]*metal3.BareMetalHost{p.Hosts[0].BareMetalHost}, tt.verdict)).To(want)
		})
	}
}
