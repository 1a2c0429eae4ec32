package integration_test

import (
	"os"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

// editStatusBranch commits to the status branch as someone else would.
func (s *site) editStatusBranch(file string, edit func(old string) string) {
	GinkgoHelper()
	s.Git("fetch", "origin", syncs.DefaultStatusBranch)
	s.Git("checkout", "--detach", "FETCH_HEAD")
	old, _ := os.ReadFile(s.Dir + "/" + file)
	Expect(os.WriteFile(s.Dir+"/"+file, []byte(edit(string(old))), 0o600)).To(Succeed())
	s.Git("add", file)
	s.Git("commit", "-m", "Edit")
	s.Git("push", "origin", "HEAD:refs/heads/"+syncs.DefaultStatusBranch)
	s.Git("checkout", "main")
}

var _ = Describe("Write-back", func() {
	oneHost := func(s *site) rig.Files { return rig.Files{"fleet/h1.yaml": s.host("h1", running(rig.Image))} }
	startRecorded := func() *site {
		s := startWith(oneHost)
		token := fleet.Token(s.expectState("h1", metal3.StateProvisioned))
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(And(ContainSubstring("state: provisioned"), ContainSubstring("token: "+token)))
		return s
	}

	It("keeps others' files, shows what is failing, and holds no secret", func() {
		s := startRecorded()
		s.editStatusBranch("theirs.txt", func(string) string { return "theirs" })
		s.push(rig.Files{"fleet/h2.yaml": s.host("h2", func(h *rig.Host) { h.Annotations = "sim.metalsync.io/fail: register, note: " + rig.Password })})
		s.expectApplied()
		Eventually(s.recorded("README.md")).Should(MatchRegexp(`## Failing\s+- .host \w+/h2: registration error`))
		Eventually(s.condition(v1alpha1.HealthyCondition)).Should(HaveField("Reason", v1alpha1.FailingReason))
		_, kept := s.ReadFile(syncs.DefaultStatusBranch, "theirs.txt")
		Expect(kept).To(BeTrue())
		s.Git("fetch", "origin", syncs.DefaultStatusBranch)
		Expect(s.Git("log", "--patch", "FETCH_HEAD")).NotTo(ContainSubstring(rig.Password))
	})

	It("goes on syncing while pushes are refused", func() {
		s := newSite()
		s.tip = s.Push(oneHost(s))
		s.RefusePushes(true)
		s.start()
		Eventually(s.condition(v1alpha1.WrittenBackCondition)).Should(HaveField("Reason", v1alpha1.PushFailedReason))
		s.expectApplied()
		s.expectState("h1", metal3.StateProvisioned)
		s.RefusePushes(false)
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(ContainSubstring("state: provisioned"))
		Eventually(s.condition(v1alpha1.WrittenBackCondition)).Should(HaveField("Status", metav1.ConditionTrue))
	})

	It("neither writes nor creates hosts under another cluster's ID", func() {
		s := startRecorded()
		s.editStatusBranch(s.sync.String()+"/status.yaml", func(old string) string { return strings.Replace(old, "clusterID: ", "clusterID: other-", 1) })
		commits := s.CommitCount(syncs.DefaultStatusBranch)
		s.push(rig.Files{"fleet/h2.yaml": s.host("h2")})
		s.expectNotReady(v1alpha1.ForeignInventoryReason, "another cluster")
		Eventually(s.condition(v1alpha1.WrittenBackCondition)).Should(HaveField("Reason", v1alpha1.ForeignInventoryReason))
		Expect(s.gone(&metal3.BareMetalHost{}, "h2")()).To(BeTrue())
		Expect(s.CommitCount(syncs.DefaultStatusBranch)).To(Equal(commits))
	})

	It("keeps the record of a host that vanished unseen, and does not create it afresh", func() {
		s := startRecorded()
		stopControllers()
		host := s.expectState("h1", metal3.StateProvisioned)
		mergePatch(host, `{"metadata":{"finalizers":null,"annotations":{"baremetalhost.metal3.io/paused":""}}}`)
		Expect(env.Client.Delete(ctx, host)).To(Succeed())
		startControllers()
		s.expectNotReady(v1alpha1.ApprovalRequiredReason, "recorded as installed")
		Eventually(s.recorded("hosts/" + s.ns + "/h1.yaml")).Should(ContainSubstring("fate: missing"))
		Expect(s.machine("h1")()).To(untouched)
	})

	It("does not take a machine for blank while the branch refuses pushes", func() {
		s := newSite()
		s.tip = s.Push(oneHost(s))
		s.RefusePushes(true)
		s.start()
		host := s.expectState("h1", metal3.StateProvisioned)
		mergePatch(host, `{"metadata":{"annotations":{"baremetalhost.metal3.io/detached":""}}}`)
		Eventually(s.liveHost("h1")).Should(Satisfy(fleet.Detached))
		Expect(env.Client.Delete(ctx, host)).To(Succeed())
		s.expectNotReady(v1alpha1.ApprovalRequiredReason, "recorded as installed")
		Expect(s.machine("h1")()).To(untouched)
	})

	It("keeps its tombstones when the branch is deleted, and when the sync is renamed", func() {
		s := startRecorded()
		s.push(nil, "fleet/h1.yaml")
		s.push(s.consent(fleet.Forget))
		Eventually(s.recorded("README.md")).Should(ContainSubstring("h1: forgotten"))

		s.Git("push", "origin", ":"+syncs.DefaultStatusBranch)
		s.push(oneHost(s))
		s.expectNotReady(v1alpha1.ApprovalRequiredReason, "recorded as installed")
		Eventually(s.recorded("README.md")).Should(ContainSubstring("h1: forgotten"))

		Expect(env.Client.Delete(ctx, s.get())).To(Succeed())
		restartControllers()
		renamed := s.sibling("renamed", "fleet")
		renamed.expectNotReady(v1alpha1.ApprovalRequiredReason, "recorded as installed")
		Eventually(renamed.recorded("README.md")).Should(ContainSubstring("h1: forgotten"))
		Expect(s.recorded("status.yaml")()).To(BeEmpty())
		Expect(s.machine("h1")()).To(untouched)

		By("registering it afresh only with consent")
		renamed.push(renamed.consent())
		Eventually(s.machine("h1")).Should(HaveField("Installs", 2))
		Eventually(renamed.recorded("README.md")).ShouldNot(ContainSubstring("forgotten"))
	})

	It("reports a set's host that has been switched off", func() {
		s := startFleet()
		mergePatch(s.expectState("h1", metal3.StateProvisioned), `{"spec":{"online":false}}`)
		Eventually(s.condition(v1alpha1.HealthyCondition)).Should(HaveField("Message", ContainSubstring("h1: a set holds it")))
	})

	It("creates a host again once it has seen it deleted and wiped", func() {
		s := startRecorded()
		Expect(env.Client.Delete(ctx, s.expectState("h1", metal3.StateProvisioned))).To(Succeed())
		Eventually(s.machine("h1")).Should(And(HaveField("Wipes", 1), HaveField("Installs", 2)))
		s.expectApplied()
	})
})
