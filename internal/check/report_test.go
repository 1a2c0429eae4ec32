package check

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/render"
)

func TestFormatsKeepTextAsText(t *testing.T) {
	odd := newFinding(Error, ruleSchema, render.Problem{File: "a,b:c%.yaml", Line: 3, Message: "100%\r\n::notice::x", Remedy: "fix"})
	whole := newFinding(Warning, RuleRender, render.Problem{File: "b.yaml", Message: "slow", Remedy: "split"})
	written := func(format string, findings ...Finding) string {
		var out strings.Builder
		NewWithT(t).Expect(Formats[format](&out, findings)).To(Succeed())
		return out.String()
	}
	g := NewWithT(t)
	g.Expect(written("text", odd, whole)).To(Equal(
		"a,b:c%.yaml:3: error: 100%\ufffd\ufffd::notice::x; fix [schema]\nb.yaml: warning: slow; split [render]\n"))
	g.Expect(written("github", odd, whole)).To(Equal(
		"::error file=a%2Cb%3Ac%25.yaml,line=3,title=schema::100%25%0D%0A::notice::x; fix\n" +
			"::warning file=b.yaml,line=1,title=render::slow; split\n"))
	g.Expect(written("json")).To(MatchJSON(`{"findings": []}`))
	g.Expect(written("gitlab")).To(MatchJSON(`[]`))

	fingerprints := func(findings ...Finding) (issues []struct{ Fingerprint string }) {
		g.Expect(json.Unmarshal([]byte(written("gitlab", findings...)), &issues)).To(Succeed())
		return issues
	}
	moved := odd
	moved.Line++
	g.Expect(fingerprints(moved)).To(Equal(fingerprints(odd)))
	both := fingerprints(odd, moved)
	g.Expect(both[0]).NotTo(Equal(both[1]))
}
