package planview

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/render"
)

func hostChange(name string, field plan.Field) plan.Change {
	id := manifest.IDOf(manifest.HostKind, types.NamespacedName{Namespace: "ns", Name: name})
	return plan.Change{ID: id, Op: plan.Changed, File: name + ".yaml", Line: 1, Fields: []plan.Field{field}}
}

// large reinstalls n machines with one edit, and has one other edit.
func large(n int) *plan.Plan {
	p := &plan.Plan{Basis: plan.Basis{Path: "my fleet"}}
	for i := range n {
		name := fmt.Sprintf("host-%04d", i)
		p.Steps = append(p.Steps, plan.Step{Entry: approval.Entry{Machine: "ns/" + name, Token: "t", Action: fleet.Reinstall}, Cause: "its image URL changes", File: name + ".yaml"})
		p.Changes = append(p.Changes, hostChange(name, plan.Field{Path: "spec.image.url", Old: `"a"`, New: `"b"`}))
	}
	p.Changes = append(p.Changes, hostChange("odd", plan.Field{Path: "spec.bootMode", New: `"legacy"`}))
	return p
}

func TestAThousandHostsStayReadable(t *testing.T) {
	g, p := NewWithT(t), large(1000)
	text := Text(p, TextOptions{})
	g.Expect(strings.Count(text, "\n")).To(BeNumerically("<", 70))
	g.Expect(text).To(MatchRegexp(`(?s)Reinstall 1000 machines.*and 950 more; --all.*spec.bootMode.*change 1000 × BareMetalHost.*and 995 more`))
	g.Expect(strings.Count(Text(p, TextOptions{All: true}), "ns/host-")).To(Equal(2000))
	g.Expect(strings.Count(Markdown(p, 0), "ns/host-")).To(Equal(2000))
}

func TestMarkdownFitsAndCountsWhatItDrops(t *testing.T) {
	g, p := NewWithT(t), large(100)
	whole := Markdown(p, 1<<20)
	g.Expect(whole).To(And(ContainSubstring("`metalsync approve './my fleet/'`"), Not(ContainSubstring("Left out"))))
	g.Expect(Markdown(p, len(whole))).To(Equal(whole))
	for limit := 1; limit < len(whole); limit += 37 {
		page := Markdown(p, limit)
		g.Expect(len(page)).To(BeNumerically("<=", limit))
		g.Expect(utf8.ValidString(page)).To(BeTrue())
		if limit < 200 {
			continue
		}
		g.Expect(page).To(And(HavePrefix("### Needs consent: 100 to reinstall"), MatchRegexp(`Left out to fit.* diff line`)))
		g.Expect(strings.Count(page, "<details>")).To(Equal(strings.Count(page, "</details>")))
		dropped := 0
		if match := regexp.MustCompile(`Left out to fit:\*\* (\d+) machine`).FindStringSubmatch(page); match != nil {
			dropped, _ = strconv.Atoi(match[1])
			g.Expect(page).NotTo(ContainSubstring("spec."), "a diff is dropped before a machine")
		}
		g.Expect(strings.Count(page, "\n| `ns/host-") + dropped).To(Equal(100))
	}
}

func TestWhatLacksConsentComesFirst(t *testing.T) {
	p := large(1)
	p.Steps = append([]plan.Step{{Entry: approval.Entry{Machine: "ns/a", Token: "t", Action: fleet.Wipe}, Approved: true}}, p.Steps...)
	order := MatchRegexp(`(?s)Reinstall 1 machine \(needs consent\).*Wipe 1 machine \(approved\).*Objects`)
	NewWithT(t).Expect([]string{Text(p, TextOptions{}), Markdown(p, 0)}).To(HaveEach(order))
}

func TestUsersTextStaysText(t *testing.T) {
	const odd = "@all <b>`x`|\n# y\x1b[2J\u009b\u202e\t\v"
	notes := []plan.Note{{Subject: odd, Message: odd, File: odd}}
	p := &plan.Plan{
		Basis: plan.Basis{Sync: odd, Path: odd, Base: odd, Inventory: odd},
		Verdict: plan.Verdict{
			Steps:    []plan.Step{{Entry: approval.Entry{Machine: odd, Token: odd, Action: fleet.Wipe}, User: odd, Cause: odd, File: odd}},
			Refusals: []render.Problem{{File: odd, Message: odd + " https://u:hunter2@h/", Remedy: odd}},
		},
		Unfilled: notes, Deferred: notes, Overridden: notes, Warnings: notes,
		Changes: []plan.Change{hostChange(odd, plan.Field{Path: odd, Old: odd, New: odd + odd})},
	}
	g := NewWithT(t)
	var data strings.Builder
	g.Expect(JSON(&data, p)).To(Succeed())
	for _, output := range []string{Text(p, TextOptions{}), Warnings(notes, false), Markdown(p, 0), data.String()} {
		g.Expect(strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })).To(BeFalse(), output)
		g.Expect(output).NotTo(Or(ContainSubstring("\n# y"), ContainSubstring("hunter2")))
	}
	g.Expect(regexp.MustCompile("`` .*? ``").ReplaceAllString(Markdown(p, 0), "")).NotTo(Or(ContainSubstring("@"), ContainSubstring("<b>")))
	var doc document
	g.Expect(json.Unmarshal([]byte(data.String()), &doc)).To(Succeed())
	g.Expect(doc.Steps[0].Machine).To(Equal(odd))
}

func TestColorAddsNothingElse(t *testing.T) {
	colored := Text(large(2), TextOptions{Color: true})
	NewWithT(t).Expect(colored).To(ContainSubstring("\x1b[1;31mReinstall"))
	NewWithT(t).Expect(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, "")).To(Equal(Text(large(2), TextOptions{})))
}

func TestLongValuesShowWhereTheyDiffer(t *testing.T) {
	same := strings.Repeat("é", 500)
	was, now := values(plan.Field{Old: same + "old" + same, New: same + "new" + same}, 21)
	NewWithT(t).Expect([]string{was, now}).To(Equal([]string{"…ééoldééééé…", "…éénewééééé…"}))
}

func TestJSONShape(t *testing.T) {
	var data strings.Builder
	NewWithT(t).Expect(JSON(&data, large(1))).To(Succeed())
	NewWithT(t).Expect(data.String()).To(MatchJSON(`{
		"formatVersion": 1, "result": "needsConsent",
		"basis": {"sync": "", "path": "my fleet", "base": "", "inventory": ""},
		"problems": [], "unfilled": [], "deferred": [], "overridden": [], "warnings": [],
		"steps": [{"machine": "ns/host-0000", "token": "t", "action": "reinstall", "destructive": true, "approved": false,
			"assumed": false, "predicted": false, "user": "", "cause": "its image URL changes", "file": "host-0000.yaml", "line": 0}],
		"changes": [
			{"op": "change", "group": "metal3.io", "kind": "BareMetalHost", "namespace": "ns", "name": "host-0000", "file": "host-0000.yaml", "line": 1,
				"fields": [{"path": "spec.image.url", "old": "\"a\"", "new": "\"b\""}]},
			{"op": "change", "group": "metal3.io", "kind": "BareMetalHost", "namespace": "ns", "name": "odd", "file": "odd.yaml", "line": 1,
				"fields": [{"path": "spec.bootMode", "new": "\"legacy\""}]}]}`))
}

func TestStepsOnGroups(t *testing.T) {
	p := &plan.Plan{Verdict: plan.Verdict{Steps: []plan.Step{
		{Entry: approval.Entry{Machine: "ns/a", Token: "t", Action: fleet.Wipe}},
		{Entry: approval.Entry{Machine: "ns/c/old", Token: "t", Action: fleet.Wipe}, Group: "old", Machines: 4},
		{
			Entry: approval.Entry{Machine: "ns/c/w", Token: "t", Action: fleet.Roll}, Cause: "why", Group: "w", Machines: 3,
			Cluster: types.NamespacedName{Namespace: "ns", Name: "c"}, Spares: &plan.Spares{Needed: 1, Estimate: true},
		},
	}}}
	g := NewWithT(t)
	g.Expect(Summary(p)).To(Equal("Needs consent: 1 to wipe, 1 group to wipe, 1 group to roll"))
	g.Expect([]string{Text(p, TextOptions{}), Markdown(p, 0)}).To(HaveEach(MatchRegexp(
		`(?s)Wipe 1 machine \(.*Wipe 1 machine group \(.*4 machines.*Roll 1 machine group \(.*ns/c/w.*3 machines, 0 of 1 spare hosts found \(an estimate\).*why`)))
	var data strings.Builder
	var doc struct {
		Steps []struct{ Group json.RawMessage }
	}
	g.Expect(JSON(&data, p)).To(Succeed())
	g.Expect(json.Unmarshal([]byte(data.String()), &doc)).To(Succeed())
	g.Expect([]byte(doc.Steps[2].Group)).To(MatchJSON(`{"cluster": "ns/c", "name": "w", "machines": 3, "spares": {"needed": 1, "found": 0, "estimate": true}}`))
}
