package plan

import (
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/metalsync/metalsync/internal/fleet"
)

const (
	oldImage = "osImageDeploymentType: PassThrough, osContainerImageUrl: 'http://i/set'"
	newImage = "osImageDeploymentType: PassThrough, osContainerImageUrl: 'http://i/new'"
)

// rolled is hosts a and b, in racks 1 and 2, and a set for them.
func rolled(spec string, more ...string) []string {
	return docs(append(more, host("a", "", "labels: {rack: '1'}"), host("b", "", "labels: {rack: '2'}"),
		setWith("s", "bmhNamespace: ns, deploymentSSHSecret: key, "+spec, "n1", "n2"))...)
}

func rolling(base, want []string, then ...func(*Input)) Input {
	return change{base, want, append(append(do(claimed("a", "n1"), claimed("b", "n2")), then...), recorded)}.input()
}

// approveWave puts the consent for set s into the input.
func approveWave(in *Input) {
	for _, step := range must(ApproveReinstall(*in, Selection{Sets: []string{"s"}})).Given {
		in.Approvals[step.Entry] = "wave.yaml"
	}
}

func TestOutdatedHosts(t *testing.T) {
	secret := func(value string) string {
		return object("v1", "Secret", "key", "stringData: {authorized_keys: "+value+"}")
	}
	server := func(url string) string {
		return object("baremetal.openstack.org/v1beta1", "OpenStackProvisionServer", "p", "spec: {osContainerImageUrl: "+url+"}")
	}
	reported := func(in *Input) {
		in.Fleet.Sets[key("s")].Status.OutdatedHosts = map[string][]string{"n1": {"image", "userData"}, "n2": {"image", "userData"}}
	}
	const signed = "osContainerImageUrl: 'https://u:p@i/os?sig=1'"
	for name, tc := range map[string]struct {
		in   Input
		want string
	}{
		"no edit":                   {rolling(rolled(oldImage), rolled(oldImage+", maxUnavailable: 2")), ""},
		"hidden parts are no edit":  {rolling(rolled(signed), rolled(signed+", maxUnavailable: 2")), ""},
		"a new URL":                 {rolling(rolled(oldImage), rolled(newImage)), "outdated image"},
		"a new container image":     {rolling(rolled("osImage: a"), rolled("osImage: b")), "outdated image"},
		"a named server's image":    {rolling(rolled("provisionServerName: p", server("a")), rolled("provisionServerName: p", server("b"))), "outdated image"},
		"a new key":                 {rolling(rolled(oldImage, secret("a")), rolled(oldImage, secret("b"))), "outdated userData"},
		"a new name server":         {rolling(rolled(oldImage), rolled(oldImage+", bootstrapDns: [192.0.2.53]")), "outdated networkData"},
		"what the set reports":      {rolling(rolled("osImage: a"), rolled("osImage: a"), reported), "outdated image, userData"},
		"back to the installed URL": {rolling(rolled(newImage), rolled(oldImage), reported), "outdated userData"},
	} {
		t.Run(name, func(t *testing.T) {
			g, p := NewWithT(t), Build(tc.in)
			g.Expect(p.Steps).To(BeEmpty())
			if tc.want == "" {
				g.Expect(p.Outdated).To(BeEmpty())
			} else {
				g.Expect(p.Outdated).To(And(HaveLen(2), HaveEach(HaveField("Message", tc.want))))
			}
		})
	}
}

func TestApproveReinstall(t *testing.T) {
	edited, settled := rolling(rolled(oldImage), rolled(newImage)), rolling(rolled(oldImage), rolled(oldImage))
	rack2 := labels.SelectorFromSet(labels.Set{"rack": "2"})
	for name, tc := range map[string]struct {
		in        Input
		selection Selection
		want      string
	}{
		"a set":                   {edited, Selection{Sets: []string{"NS/S"}}, "reinstall a!, reinstall b!"},
		"a label":                 {edited, Selection{Labels: rack2}, "reinstall b!"},
		"only outdated hosts":     {settled, Selection{Sets: []string{"s"}}, ""},
		"any host by name":        {settled, Selection{Machines: []string{"n1"}}, "reinstall a!"},
		"not a first install":     {rolling(rolled(oldImage), rolled(newImage), state("a", metal3.StateProvisioning)), Selection{Sets: []string{"s"}}, "reinstall b!"},
		"an unknown set":          {edited, Selection{Sets: []string{"t"}}, `this folder has no set "t"`},
		"a name outside the rack": {edited, Selection{Labels: rack2, Machines: []string{"a"}}, `"a" is not a selected host`},
		"no inventory":            {change{rolled(oldImage), rolled(newImage), do(unrecorded)}.input(), Selection{Sets: []string{"s"}}, "fetch the status branch"},
	} {
		t.Run(name, func(t *testing.T) {
			if c, err := ApproveReinstall(tc.in, tc.selection); err != nil && tc.want != "" {
				NewWithT(t).Expect(err).To(MatchError(ContainSubstring(tc.want)))
			} else {
				NewWithT(t).Expect(brief(c.After), err).To(Equal(tc.want))
			}
		})
	}
}

func TestWaveConsentCoversOneInstallationAndOneTarget(t *testing.T) {
	g := NewWithT(t)
	in := rolling(rolled(oldImage), rolled(newImage), approveWave)
	p := Build(in)
	g.Expect(p.Steps).To(HaveExactElements(
		HaveField("Cause", "outdated image; turn 1 of 2, 1 at a time"), HaveField("Cause", "outdated image; turn 2 of 2, 1 at a time")))
	g.Expect(p.Outdated).To(BeEmpty())

	in.Fleet.Hosts[key("a")].Annotations[fleet.TokenAnnotation] = "renewed"
	p = Build(in)
	g.Expect(brief(p.Verdict)).To(Equal("reinstall b!"))
	g.Expect(p.Spent).To(ConsistOf(HaveField("Machine", "ns/a")))

	in.Want = manifests(rolled(newImage + ", domainName: example"))
	p = Build(in)
	g.Expect(p.Steps).To(BeEmpty())
	g.Expect(p.Warnings).To(ConsistOf(HaveField("Message", ContainSubstring("does not fit what its set now asks for"))))
	again := must(ApproveReinstall(in, Selection{Machines: []string{"b"}}))
	g.Expect(again.Withdrawn).To(ConsistOf(HaveField("Machine", "ns/b")))
	g.Expect(brief(again.After)).To(Equal("reinstall b!"))

	in.Want = manifests(docs(host("a", ""), host("b", ""), setWith("s", "bmhNamespace: ns, deploymentSSHSecret: key, "+newImage, "n1")))
	g.Expect(brief(Judge(in))).To(Equal("wipe b"), "consent to reinstall is none to release")
}

func TestConsentToAHostsOwnImageStartsNoWave(t *testing.T) {
	p := Build(rolling(rolled(oldImage), rolled(newImage), approved(entry(fleet.Reinstall))))
	NewWithT(t).Expect(p.Steps).To(BeEmpty())
}

func TestPinsInPlans(t *testing.T) {
	hosts := func(sets ...string) []string { return docs(append(sets, host("a", ""), host("b", ""))...) }
	for want, c := range map[string]change{
		"refused s.yaml":    {hosts(set("s", "n1")), hosts(set("s", "n1: {bmhRef: b}")), do(claimed("a", "n1"))},
		"":                  {hosts(set("s", "n1")), hosts(set("s", "n1: {bmhRef: a}")), do(claimed("a", "n1"))},
		"wipe a, install b": {hosts(set("s", "n1: {bmhRef: a}")), docs(host("b", ""), set("s", "n1: {bmhRef: b}")), do(claimed("a", "n1"))},
		"install b":         {hosts(), hosts(set("s", "n1: {bmhRef: b}")), nil},
	} {
		NewWithT(t).Expect(brief(Build(c.input()).Verdict)).To(Equal(want))
	}
	p := Build(change{hosts(), hosts(set("s", "n1"), set("t", "n2: {bmhRef: a}")), nil}.input())
	NewWithT(t).Expect(p.Steps).To(HaveExactElements(HaveField("User", "n2 in set ns/t"), HaveField("User", "n1 in set ns/s")))
}
