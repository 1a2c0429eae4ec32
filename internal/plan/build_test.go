package plan

import (
	"fmt"
	"strings"
	"testing"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
)

func said(notes []Note) string {
	var lines []string
	for _, note := range notes {
		lines = append(lines, note.Subject+": "+note.Message)
	}
	return strings.Join(lines, "\n")
}

func TestInstalls(t *testing.T) {
	a, b, serving := host("a", ""), host("b", ""), claimed("a", "e")
	const needsMemory = "bmhNamespace: ns, hardwareReqs: {memReqs: {gbReq: {gb: 64}}}"
	for name, c := range map[string]struct {
		change
		installs, unfilled string
	}{
		"a free host":            {change{docs(a), docs(a, set("s", "e")), nil}, "e on ns/a", ""},
		"sets share no host":     {change{docs(a), docs(a, set("s", "e"), set("t", "f")), nil}, "e on ns/a", "f in set ns/t: .*1 in use"},
		"a host of this commit":  {change{docs(a), docs(a, b, set("s", "e", "f")), nil}, "e on ns/a, f on ns/b", ""},
		"its hardware may fit":   {change{docs(a), docs(a, b, setWith("s", needsMemory, "e", "f")), nil}, "e on ns/b", "f in set ns/s: .*without hardware data"},
		"a host that is removed": {change{docs(a), docs(set("s", "e")), nil}, "", "1 being removed"},
		"a host that is released": {change{docs(a, set("s", "e")), docs(a, set("s", "f")), do(serving)},
			"", "1 in use; 1 released by this change"},
		"a host that gets an image": {change{docs(a), docs(host("a", imageA), set("s", "e")), nil}, " on ns/a", "1 in use"},
		"a new host with an image":  {change{docs(), docs(host("a", imageA)), nil}, " on ns/a", ""},
		"a label of this commit": {change{docs(a, b), docs(a, host("b", "", "labels: {rack: r1}"), set("s", "e: {bmhLabelSelector: {rack: r1}}")), nil},
			"e on ns/b", ""},
		"a label that is dropped": {change{docs(host("a", "", "labels: {rack: r1}")), docs(a, set("s", "e: {bmhLabelSelector: {rack: r1}}")), nil},
			"", "not matching the entry's selector"},
		"an entry that loses its host": {change{docs(a, b, set("s", "e")), docs(b, set("s", "e")), do(serving)}, "e on ns/b", ""},
		"a vanished host":              {change{docs(a, b, set("s", "e")), docs(b, set("s", "e")), do(serving, departed)}, "", "waits for its host a"},
		"no inventory":                 {change{docs(a, set("s", "e")), docs(a, set("s", "e", "f")), do(unrecorded)}, "f on f", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			in := c.input()
			p := Build(in)
			var installs []string
			for _, step := range p.Steps {
				if step.Action == Install {
					installs = append(installs, step.Claim.Hostname+" on "+step.Machine)
					g.Expect(step.Predicted).To(Equal(step.Claim.Hostname != ""))
				}
			}
			g.Expect(strings.Join(installs, ", ")).To(Equal(c.installs))
			g.Expect(said(p.Unfilled)).To(MatchRegexp(c.unfilled))
			g.Expect(p.Unfilled).To(HaveLen(min(1, len(c.unfilled))))
			g.Expect(in.Fleet).To(Equal(c.input().Fleet))
		})
	}
}

func TestAddressesInUse(t *testing.T) {
	a, b := host("a", ""), host("b", "")
	const e, moved, f = "e: {ctlPlaneIP: 192.0.2.1/24}", "e: {ctlPlaneIP: 192.0.2.2/24}", "f: {ctlPlaneIP: 192.0.2.1}"
	edit := func(want []string, then ...func(*Input)) change {
		return change{docs(a, b, set("s", e)), want, append(do(claimed("a", "e"), annotated(fleet.AddressAnnotation, "192.0.2.1/24")), then...)}
	}
	const held, inDoubt = "^f in set ns/s: ns/a keeps the address 192.0.2.1 ", "^f in set ns/s: ns/a .* may still use the address 192.0.2.1;"
	for name, c := range map[string]struct {
		change
		steps, unfilled, warnings string
	}{
		"its machine runs on":     {edit(docs(a, b, set("s", moved, f))), "", held, "^$"},
		"the same, recorded":      {edit(docs(a, b, set("s", moved, f)), recorded), "", held, "^$"},
		"its machine is wiped":    {edit(docs(a, b, set("s", f))), "wipe a, install b", "^$", "^$"},
		"its machine is let go":   {edit(docs(b, set("s", f)), approved(entry(fleet.Forget))), "forget a!, install b", "^$", inDoubt},
		"its machine was let go":  {edit(docs(b, set("s", f)), departed), "install b", "^$", inDoubt},
		"another address is free": {edit(docs(a, b, set("s", e, "f: {ctlPlaneIP: 192.0.2.3}"))), "install b", "^$", "^$"},
	} {
		t.Run(name, func(t *testing.T) {
			g, p := NewWithT(t), Build(c.input())
			g.Expect(brief(p.Verdict)).To(Equal(c.steps))
			g.Expect(said(p.Unfilled)).To(MatchRegexp(c.unfilled))
			g.Expect(said(p.Warnings)).To(MatchRegexp(c.warnings))
		})
	}
}

func TestReinstallOfAHostThatIsSwitchedOff(t *testing.T) {
	cause := func(spec string) string {
		return Judge(change{docs(host("a", imageA)), docs(host("a", spec)), nil}.input()).Steps[0].Cause
	}
	NewWithT(t).Expect(cause("image: {url: 'http://i/b'}")).To(HaveSuffix("stays off and blank"))
	NewWithT(t).Expect(cause(imageB)).To(HaveSuffix("http://i/b"))
}

func TestDiffHidesThePasswordOfABareBMCAddress(t *testing.T) {
	p := Build(change{docs(bare("bmc: {address: 'ipmi://u:p@a'}")), docs(bare("bmc: {address: 'u:p@b'}")), nil}.input())
	NewWithT(t).Expect(p.Changes[0].Fields).To(ConsistOf(Field{"spec.bmc.address", `"ipmi://***@a"`, `"***@b"`}))
}

func TestIdleEdits(t *testing.T) {
	secret := func(value string) string { return object("v1", "Secret", "data", "stringData: {k: "+value+"}") }
	server := func(image string) string {
		return object("baremetal.openstack.org/v1beta1", "OpenStackProvisionServer", "p", "spec: {osImage: "+image+"}")
	}
	// Entry e is installed on a, and f has no host.
	edit := func(was, now []string) change {
		return change{append(was, host("a", "")), append(now, host("a", "")), do(claimed("a", "e"))}
	}
	with := func(spec string) string { return setWith("s", "bmhNamespace: ns, "+spec, "e", "f") }
	own := host("b", "userData: {name: data}, "+imageA)
	for name, c := range map[string]struct {
		change
		deferred, overridden string
	}{
		"set image": {edit(docs(with("osImage: x")), docs(with("osImage: z, domainName: d"))),
			"OpenStackBaremetalSet ns/s: osImage, domainName, on 1 machine", ""},
		"entry address": {edit(docs(set("s", "e: {ctlPlaneIP: x}", "f: {ctlPlaneIP: x}")), docs(set("s", "e: {ctlPlaneIP: z}", "f: {ctlPlaneIP: z}"))),
			"e in set ns/s: ctlPlaneIP", ""},
		"set selector": {edit(docs(set("s", "e")), docs(with("bmhLabelSelector: {a: b}"))), "", ""},
		"set's Secret": {edit(docs(with("userData: {name: data}"), secret("x")), docs(with("userData: {name: data}"), secret("z"))),
			"Secret ns/data: its values, on 1 machine", ""},
		"set's server": {edit(docs(with("provisionServerName: p"), server("x")), docs(with("provisionServerName: p"), server("z"))),
			"OpenStackProvisionServer ns/p: its image, on 1 machine", ""},
		"host's Secret": {change{docs(own, secret("x")), docs(own, secret("z")), nil}, "Secret ns/data: its values, on 1 machine", ""},
		"other Secret":  {change{docs(secret("x")), docs(secret("z")), nil}, "", ""},
		"host fields": {change{docs(own), docs(host("b", "rootDeviceHints: {deviceName: /dev/sdb}, "+imageA)), nil},
			"BareMetalHost ns/b: rootDeviceHints, userData", ""},
		"with a reinstall": {change{docs(own), docs(host("b", imageB)), nil}, "", ""},
		"unused host":      {change{docs(host("b", "")), docs(host("b", "bootMode: legacy")), nil}, "", ""},
		"claimed host": {change{docs(host("a", ""), set("s", "e")), docs(host("a", "bootMode: legacy, "+imageA), set("s", "e")), do(claimed("a", "e"))},
			"BareMetalHost ns/a: bootMode", "BareMetalHost ns/a: image, online"},
	} {
		t.Run(name, func(t *testing.T) {
			p := Build(c.input())
			NewWithT(t).Expect([]string{said(p.Deferred), said(p.Overridden)}).To(Equal([]string{c.deferred, c.overridden}))
		})
	}
}

func TestChanges(t *testing.T) {
	thing := func(body string) []string { return docs(object("example.com/v1", "Thing", "x", body)) }
	secret := func(body string, metadata ...string) []string {
		return docs(object("v1", "Secret", "x", body, metadata...))
	}
	namespace, crd := object("v1", "Namespace", "ns", ""), object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "baremetalhosts.metal3.io", "")
	a, reader, held := host("a", ""), host("a", "userData: {name: x}"), host("a", "consumerRef: {apiVersion: example.com/v1, kind: Thing, namespace: ns, name: x}")
	owned := live("a", func(h *metal3.BareMetalHost) {
		h.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Thing", Name: "x"}}
	})
	for name, c := range map[string]struct {
		change
		is string
	}{
		"added":                {change{docs(), thing(""), nil}, "add []"},
		"deleted":              {change{thing(""), docs(), nil}, "delete []"},
		"moved":                {change{thing(""), docs(), do(elsewhere("Thing", "x"))}, "move []"},
		"not pruned":           {change{thing(""), docs(), do(withoutPrune)}, "keep []"},
		"empty namespace":      {change{[]string{namespace}, nil, nil}, "delete []"},
		"host's Secret":        {change{append(secret(""), reader), docs(reader), nil}, "keep []"},
		"host's former Secret": {change{append(secret(""), reader), docs(a), nil}, `delete []change [{spec.userData.name "x" }]`},
		"host's owner":         {change{append(thing(""), a), docs(a), do(owned)}, "keep []"},
		"host's consumer":      {change{append(thing(""), held), docs(held), nil}, "keep []"},
		"hosts' namespace":     {change{[]string{namespace, a}, nil, do(elsewhere("BareMetalHost", "a"))}, "keep []move []"},
		"hosts' CRD":           {change{docs(crd, a), docs(a), nil}, "keep []"},
		"null is absent":       {change{thing("a: null"), thing(""), nil}, ""},
		"type":                 {change{thing("a: 1"), thing("a: '1'"), nil}, `change [{a 1 "1"}]`},
		"list of values":       {change{thing("a: [1]"), thing("a: [1, 2]"), nil}, "change [{a [1] [1,2]}]"},
		"list of mappings":     {change{thing("a: [{b: 1}]"), thing("a: [{b: 1}, {c.d: 2}]"), nil}, `change [{a[1]["c.d"]  2}]`},
		"value to mapping":     {change{thing("a: 1"), thing("a: {b: 2}"), nil}, "change [{a 1 } {a.b  2}]"},
		"URLs": {change{thing("a: ['http://u:p@h/x']"), thing("a: ['http://h/y?sig=1']"), nil},
			`change [{a ["http://***@h/x"] ["http://h/y?***"]}]`},
		"Secret": {change{secret("stringData: {k: one}"), secret("data: {k: dHdv}", "labels: {l: v}, annotations: {copy: two}"), nil},
			`change [{data.k  ***} {metadata.annotations.copy  ***} {metadata.labels.l  "v"} {stringData.k *** }]`},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			for _, change := range Build(c.input()).Changes {
				got += fmt.Sprint(change.Op, " ", change.Fields)
			}
			NewWithT(t).Expect(got).To(Equal(c.is))
		})
	}
}

func TestWarnings(t *testing.T) {
	g := NewWithT(t)
	signed := docs(host("a", "online: true, image: {url: 'http://i/a?sig=1'}"))
	g.Expect(Build(change{signed, signed, do(recorded)}.input()).Warnings).To(BeEmpty())
	p := Build(change{docs(), signed, do(func(in *Input) { in.Fleet = change{base: signed}.input().Fleet }, recorded)}.input())
	g.Expect(p.Steps).To(BeEmpty())
	g.Expect(said(p.Warnings)).To(ContainSubstring("a reinstall cannot be ruled out"))

	p = Build(change{docs(), docs(host("a", "externallyProvisioned: true")), nil}.input())
	g.Expect(said(p.Warnings)).To(ContainSubstring("powered off"))

	const uncleaned = "automatedCleaningMode: disabled"
	g.Expect(said(Build(change{docs(host("a", uncleaned+", "+imageA)), docs(), nil}.input()).Warnings)).To(ContainSubstring("keep their data"))
	p = Build(change{docs(host("a", ""), set("s", "e")), docs(host("a", ""), setWith("s", "bmhNamespace: ns, "+uncleaned)), do(claimed("a", "e"))}.input())
	g.Expect(said(p.Warnings)).To(ContainSubstring("keep their data"))

	paused := docs(host("a", "", "annotations: {baremetalhost.metal3.io/paused: ''}"))
	g.Expect(Build(change{paused, paused, nil}.input()).Warnings).To(BeEmpty())
	g.Expect(said(Build(change{paused, docs(), nil}.input()).Warnings)).To(ContainSubstring("its removal stalls"))
	g.Expect(said(Build(change{paused, paused, do(released, recorded)}.input()).Warnings)).To(ContainSubstring("wiped as soon as it is unpaused"))

	user, server := setWith("s", "provisionServerName: p"), object("baremetal.openstack.org/v1beta1", "OpenStackProvisionServer", "p", "")
	g.Expect(said(Build(change{docs(user, server), docs(user), nil}.input()).Warnings)).To(ContainSubstring("provision server p, which this change deletes"))
	g.Expect(Build(change{docs(user, server), docs(user), do(withoutPrune)}.input()).Warnings).To(BeEmpty())
}

func TestIdleApprovals(t *testing.T) {
	a, wipe := docs(host("a", imageA)), entry(fleet.Wipe)
	prune := approval.Entry{Machine: "9 objects", Token: "s1", Action: approval.Prune}
	renewed, gone := annotated(fleet.TokenAnnotation, "t2"), func(in *Input) { clear(in.Fleet.Hosts) }
	for name, c := range map[string]struct {
		change
		entry approval.Entry
		is    string
	}{
		"used":                       {change{a, docs(), nil}, wipe, ""},
		"unused":                     {change{a, a, nil}, wipe, "warning"},
		"token renewed":              {change{a, a, do(renewed)}, wipe, "spent"},
		"host gone":                  {change{a, docs(), do(gone)}, wipe, "spent"},
		"inventory may be behind":    {change{a, docs(), do(renewed)}, wipe, "warning"},
		"being deleted":              {change{a, docs(), do(terminating)}, wipe, ""},
		"consent is on the host":     {change{a, a, do(annotated(fleet.ConsentAnnotation, "wipe:t-a"))}, wipe, ""},
		"being cleaned":              {change{a, a, do(renewed, annotated(fleet.RetiringAnnotation, ""))}, wipe, ""},
		"not recorded":               {change{a, a, do(unrecorded)}, wipe, ""},
		"forgotten":                  {change{a, docs(), do(departed)}, entry(fleet.Forget), "spent"},
		"could wipe a tombstone":     {change{a, docs(), do(departed)}, wipe, "warning"},
		"mass deletion done":         {change{a, a, nil}, prune, "spent"},
		"mass deletion is under way": {change{a, docs(), do(terminating)}, prune, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := c.input()
			in.Approvals[c.entry] = "file"
			p := Build(in)
			NewWithT(t).Expect(strings.Repeat("spent", len(p.Spent)) + strings.Repeat("warning", len(p.Warnings))).To(Equal(c.is))
		})
	}
}

func TestApproveByName(t *testing.T) {
	// The host named b serves the entry named a.
	c := change{docs(host("a", imageA), host("b", ""), host("c", ""), set("s", "a", "e")), docs(), do(claimed("b", "a"), claimed("c", "e"))}
	for name, is := range map[string]string{
		"ns/a": "wipe a!", "b": "wipe b!", "E": "wipe c!", "ns/e": "wipe c!",
		"a": "could be ns/a or ns/b", "other/b": "no destructive step", "": "no destructive step",
	} {
		consent, err := Approve(c.input(), []string{name}, false)
		if err != nil {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(is)))
		} else {
			NewWithT(t).Expect(brief(Verdict{Steps: consent.Given})).To(Equal(is))
			NewWithT(t).Expect(consent.After.Missing()).To(HaveLen(2))
		}
	}
	c.then = append(c.then, live("a", func(h *metal3.BareMetalHost) { delete(h.Annotations, fleet.TokenAnnotation) }))
	NewWithT(t).Expect(Approve(c.input(), nil, false)).Error().To(MatchError(ContainSubstring("no installation token is known for ns/a;")))
}
