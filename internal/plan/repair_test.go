package plan

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
)

const (
	onHold       = "annotations: {metalsync.io/hold: draining}"
	unreconciled = "labels: {kustomize.toolkit.fluxcd.io/reconcile: Disabled}"
)

func TestNewBoards(t *testing.T) {
	a, b, board := host("a", imageA), host("b", imageA), hostOn("a", "x", "a", imageA)
	goneB := func(in *Input) {
		in.Fleet.Absent = append(in.Fleet.Absent, in.Fleet.Hosts[key("b")])
		delete(in.Fleet.Hosts, key("b"))
	}
	broken := live("a", func(h *metal3.BareMetalHost) { h.Status.ErrorType = metal3.PowerManagementError })
	verdicts{
		"approved":               {change{docs(a), docs(board), do(approved(entry(fleet.ReplaceBoard)))}, "replace-board a!"},
		"a wipe is not consent":  {change{docs(a), docs(board), do(approved(entry(fleet.Wipe)))}, "replace-board a"},
		"dead, with a new BMC":   {change{docs(a), docs(hostOn("a", "x", "x", imageA)), do(broken)}, "replace-board a"},
		"externally provisioned": {change{docs(host("a", external)), docs(hostOn("a", "x", "x", external)), nil}, "replace-board a"},
		"claimed":                {change{docs(host("a", ""), set("s", "e")), docs(hostOn("a", "x", "a", ""), set("s", "e")), do(claimed("a", "e"))}, "replace-board a"},
		"unused":                 {change{docs(host("a", "")), docs(hostOn("a", "x", "x", "")), nil}, "register a"},
		"with another image":     {change{docs(a), docs(hostOn("a", "x", "a", imageB)), nil}, "refused a.yaml"},
		"with its entry removed": {change{docs(host("a", ""), set("s", "e")), docs(hostOn("a", "x", "a", ""), set("s")), do(claimed("a", "e"))}, "refused a.yaml"},
		"while provisioning":     {change{docs(a), docs(board), do(state("a", metal3.StateProvisioning))}, "refused a.yaml"},
		"with a dormant image": {change{docs(a), docs(board), do(live("a", func(h *metal3.BareMetalHost) {
			h.Status.Provisioning.Image.URL = "http://i/older"
		}))}, "refused a.yaml"},
		"another host's MAC":  {change{docs(a, b), docs(hostOn("a", "b", "a", imageA), b), nil}, "replace-board a, refused a.yaml"},
		"another host's BMC":  {change{docs(a, b), docs(hostOn("a", "x", "b", imageA), b), nil}, "replace-board a, refused a.yaml"},
		"a forgotten machine": {change{docs(a, b), docs(hostOn("a", "b", "a", imageA)), do(goneB)}, "replace-board a, refused a.yaml"},
		"two MACs swapped": {change{docs(a, b), docs(hostOn("a", "b", "a", imageA), hostOn("b", "a", "b", imageA)), nil},
			"replace-board a, replace-board b, refused a.yaml, refused b.yaml"},
	}.run(t)
}

func TestAbandoning(t *testing.T) {
	a, consent := host("a", imageA), approved(entry(fleet.Abandon))
	verdicts{
		"installed":        {change{docs(a), docs(), do(consent)}, "abandon a!"},
		"stuck deleting":   {change{docs(a), docs(), do(terminating, consent)}, "abandon a!"},
		"stuck cleaning":   {change{docs(host("a", "")), docs(), do(released, consent)}, "abandon a!"},
		"its entry stays":  {change{docs(host("a", ""), set("s", "e")), docs(set("s", "e")), do(claimed("a", "e"), consent)}, "abandon a!"},
		"still in Git":     {change{docs(a), docs(a), do(consent)}, ""},
		"renamed":          {change{docs(a), docs(hostOn("b", "a", "a", "")), do(consent)}, "abandon a!, register b, refused b.yaml"},
		"an earlier token": {change{docs(a), docs(), do(consent, annotated(fleet.TokenAnnotation, "t-later"))}, "wipe a"},
	}.run(t)

	g := NewWithT(t)
	in := change{docs(a, host("b", ""), host("c", imageA)), docs(host("c", imageA)), do(approved(entry(fleet.Wipe)))}.input()
	c, err := Abandon(in, []string{"a", "ns/b"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(brief(c.After)).To(Equal("abandon a!, abandon b!"))
	g.Expect(c.Withdrawn).To(Equal([]approval.Entry{entry(fleet.Wipe)}))
	g.Expect(Abandon(in, nil)).Error().To(MatchError(ContainSubstring("--machine")))
	g.Expect(Abandon(in, []string{"c"})).Error().To(MatchError(ContainSubstring("delete the host's manifest")))
}

func TestHolds(t *testing.T) {
	for name, c := range map[string]struct {
		change
		waits bool
	}{
		"by command":         {change{docs(host("a", imageA)), docs(host("a", imageB)), do(annotated(fleet.HoldAnnotation, ""))}, true},
		"in the same commit": {change{docs(host("a", imageA)), docs(host("a", imageB, onHold)), nil}, true},
		"ended by Git":       {change{docs(host("a", imageA, onHold)), docs(host("a", imageB)), nil}, false},
		"on a removed host":  {change{docs(host("a", imageA, onHold)), docs(), nil}, true},
		"on an unused host":  {change{docs(host("a", "", onHold)), docs(), nil}, true},
		"maintenance only":   {change{docs(host("a", imageA)), docs(), do(annotated(fleet.MaintenanceAnnotation, ""))}, false},
	} {
		p := Build(c.input())
		NewWithT(t).Expect(p.Steps).To(ConsistOf(HaveField("Held", c.waits)), name)
		NewWithT(t).Expect(p.SetAside).To(ConsistOf(HaveField("Subject", "ns/a")), name)
	}
}

func TestUnreconciled(t *testing.T) {
	markSet := func(in *Input) { in.Fleet.Sets[key("s")].Labels["kustomize.toolkit.fluxcd.io/reconcile"] = "disabled" }
	markHost := annotated("kustomize.toolkit.fluxcd.io/reconcile", "disabled")
	a, spare := host("a", imageA), host("a", "")
	verdicts{
		"a live host, edited":        {change{docs(a), docs(host("a", imageB)), do(markHost)}, ""},
		"a live host, removed":       {change{docs(a), docs(), do(markHost)}, ""},
		"a manifest, edited":         {change{docs(a), docs(host("a", imageB, unreconciled)), nil}, ""},
		"a new manifest":             {change{docs(), docs(host("a", imageA, unreconciled)), nil}, ""},
		"a set that keeps its entry": {change{docs(spare, set("s", "e")), docs(spare, set("s")), do(claimed("a", "e"), markSet)}, ""},
		"forgetting under such a set": {change{docs(spare, set("s", "e")), docs(set("s")), do(claimed("a", "e"), markSet, approved(entry(fleet.Forget)))},
			"forget a!, refused s.yaml"},
	}.run(t)
}

func TestChangedCredentials(t *testing.T) {
	secret := func(name, password string) string {
		return object("v1", "Secret", name, "stringData: {password: "+password+"}")
	}
	uses := func(name, secret string) string {
		return object("metal3.io/v1alpha1", "BareMetalHost", name, "spec: {"+imageA+", bmc: {address: 'ipmi://"+name+"', credentialsName: "+secret+"}}")
	}
	p := Build(change{
		docs(secret("rack", "old"), secret("other", "same"), uses("a", "rack"), uses("b", "rack"), uses("c", "other"), uses("d", "other")),
		docs(secret("rack", "new"), secret("other", "same"), uses("a", "rack"), uses("b", "rack"), uses("c", "other"), uses("d", "rack")),
		do(state("a", metal3.StateProvisioning)),
	}.input())
	g := NewWithT(t)
	g.Expect(p.Credentials).To(HaveExactElements(HaveField("Subject", "ns/a"), HaveField("Subject", "ns/b"), HaveField("Subject", "ns/d")))
	g.Expect(p.Warnings).To(ConsistOf(And(HaveField("Subject", "ns/a"), HaveField("Message", ContainSubstring("starts that over")))))
	g.Expect(p.Steps).To(BeEmpty())
}
