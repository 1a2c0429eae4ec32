package integration_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/kube"
	"github.com/metalsync/metalsync/internal/manager"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/test/internal/rig"
)

// typed runs a command line in dir, expects an exit code, and returns standard output and then standard error.
func typed(dir string, code int, args ...string) (stdout, both string) {
	GinkgoHelper()
	session := rig.Run(dir, args...)
	stdout = string(session.Out.Contents())
	both = stdout + string(session.Err.Contents())
	Expect(session.ExitCode()).To(Equal(code), both)
	return stdout, both
}

// atNight runs a command against the cluster, outside any clone and without a terminal.
func atNight(code int, args ...string) string {
	GinkgoHelper()
	_, both := typed(GinkgoT().TempDir(), code, append(args, "--kubeconfig", env.Kubeconfig)...)
	return both
}

func (s *site) hostCommand(code int, args ...string) string {
	GinkgoHelper()
	return atNight(code, append([]string{"host", "-n", s.ns}, args...)...)
}

func (s *site) approveNow(code int, args ...string) string {
	GinkgoHelper()
	return atNight(code, append([]string{"approve", "--live", "--sync", s.sync.String()}, args...)...)
}

// startNightSite has the entries web-0 on host a and web-1 on b, and the host own with an image from Git.
func startNightSite(more func(s *site) rig.Files) *site {
	GinkgoHelper()
	s := startWith(func(s *site) rig.Files {
		files := more(s)
		files["fleet/a.yaml"], files["fleet/b.yaml"], files["fleet/own.yaml"] = s.host("a"), s.host("b"), s.host("own", running(rig.Image))
		files["fleet/set.yaml"] = rig.Set(s.ns, "web", map[string]string{"web-0": "a", "web-1": "b"})
		files["fleet/note.yaml"] = rig.ConfigMap(s.ns, "note", "from Git")
		return files
	})
	for _, name := range []string{"a", "b", "own"} {
		s.expectState(name, metal3.StateProvisioned)
		Eventually(s.liveHost(name)).Should(HaveField("Status.PoweredOn", true))
	}
	return s
}

func (s *site) editNote(value string) {
	mergePatch(&corev1.ConfigMap{ObjectMeta: s.meta("note")}, fmt.Sprintf(`{"data":{"value":%q}}`, value))
}

// expectDriftRepair shows that a whole pass has run, and was not held.
func (s *site) expectDriftRepair() {
	GinkgoHelper()
	s.editNote("drifted")
	Eventually(s.value("note")).Should(Equal("from Git"))
}

// harm returns the wipes, installs and power-offs of each machine.
func (s *site) harm(names ...string) func() string {
	return func() string {
		var counts []string
		for _, name := range names {
			m := s.machine(name)()
			counts = append(counts, fmt.Sprintf("%s:%d/%d/%d", name, m.Wipes, m.Installs, m.PowerOffs))
		}
		return strings.Join(counts, " ")
	}
}

var _ = Describe("With Git down", Label("daily"), func() {
	It("keeps a person's reboot, power and marks through drift repair and a restart, and records them afterwards", func() {
		s := startNightSite(func(s *site) rig.Files {
			return rig.Files{"fleet/idle.yaml": s.host("idle", func(h *rig.Host) { h.Image, h.Annotations = rig.Image, fleet.MaintenanceAnnotation+": RMA" })}
		})
		s.expectState("idle", metal3.StateAvailable)
		reboots := s.machine("a")().Reboots
		s.Stop()

		s.hostCommand(0, "reboot", "web-0", "--hard", "--reason", "kernel hang")
		Eventually(s.machine("a")).Should(And(HaveField("Reboots", reboots+1), HaveField("PoweredOn", true)))
		Expect(s.hostCommand(1, "power", "own", "off")).To(And(ContainSubstring("in use"), ContainSubstring("--yes")))
		s.hostCommand(0, "power", "own", "off", "--yes", "--reason", "smoke")
		s.hostCommand(0, "power", "web-1", "off", "--yes")
		s.hostCommand(0, "hold", "a", "--reason", "evidence")
		Expect(s.hostCommand(1, "power", "idle", "on")).To(ContainSubstring("is installed with " + rig.Image))
		Expect(s.hostCommand(1, "maintenance", "idle", "--release")).To(ContainSubstring("Git declares"))

		restartControllers()
		s.expectDriftRepair()
		Eventually(s.harm("a", "b", "own", "idle")).Should(Equal("a:0/1/0 b:0/1/1 own:0/1/1 idle:0/0/0"))
		Expect(s.liveHost("own")()).To(HaveField("Spec.Online", false))
		Expect(s.liveHost("a")()).To(Satisfy(fleet.Held))

		By("recording it all once Git is back")
		s.Start()
		s.request()
		s.expectApplied()
		s.patchSync(`{"spec":{"interval":"2h"}}`) // Write-back tries again at once.
		Eventually(s.recorded("hosts/" + s.ns + "/a.yaml")).Should(And(ContainSubstring("reboot"), ContainSubstring("kernel"), ContainSubstring("evidence")))
		s.Git("fetch", "--quiet")
		story, _ := typed(s.Dir, 0, "host", "history", "web-0")
		Expect(story).To(MatchRegexp(`hard reboot +kernel hang +\S+`))
		_, planned := typed(s.Dir, 0, "plan")
		Expect(planned).To(ContainSubstring("its power is overridden, so online: true has no effect"))

		By("making an approved reinstall wait for the override, and announcing it at the end")
		s.push(rig.Files{"fleet/own.yaml": s.host("own", running(rig.Image+"-next"))})
		s.push(s.consent())
		Eventually(s.condition(meta.ReadyCondition)).Should(HaveField("Message", ContainSubstring("is on hold")))
		Expect(s.hostCommand(1, "power", "own", "auto")).To(ContainSubstring("goes ahead: reinstall"))
		Expect(s.harm("own")()).To(Equal("own:0/1/1"))
		s.hostCommand(0, "power", "own", "auto", "--yes")
		s.hostCommand(0, "power", "web-1", "auto")
		s.expectApplied()
		Eventually(s.harm("a", "b", "own", "idle")).Should(Equal("a:0/1/0 b:0/1/1 own:1/2/1 idle:0/0/0"))
		Eventually(s.machine("b")).Should(HaveField("PoweredOn", true))

		By("ending an override at the power that Git has come to ask for")
		s.hostCommand(0, "power", "own", "on")
		s.push(rig.Files{"fleet/own.yaml": s.host("own", func(h *rig.Host) { h.Image = rig.Image + "-next" })})
		s.expectApplied()
		Expect(s.liveHost("own")()).To(HaveField("Spec.Online", true))
		Expect(s.hostCommand(1, "power", "own", "auto")).To(ContainSubstring("is powered off"))
		s.hostCommand(0, "power", "own", "auto", "--yes")
		Eventually(s.machine("own")).Should(HaveField("PoweredOn", false))
		s.expectDriftRepair()
		s.expectApplied()
	})

	It("shows what resume reverts, and takes consent for edits, drift repair and a held commit", func() {
		s := startNightSite(func(*site) rig.Files { return rig.Files{} })
		set := &baremetal.OpenStackBaremetalSet{ObjectMeta: s.meta("web")}
		s.push(rig.Files{"fleet/set.yaml": rig.Set(s.ns, "web", map[string]string{"web-1": "b"})})
		s.expectNotReady(v1alpha1.ApprovalRequiredReason)
		s.Stop()
		restartControllers()

		By("approving the held commit")
		Expect(s.approveNow(1)).To(And(ContainSubstring("wipe "+s.ns+"/a (web-0)"), ContainSubstring("--machine")))
		Expect(s.approveNow(1, "--machine", "web-1")).To(ContainSubstring("no destructive step"))
		Expect(s.get().Status.LiveApprovals).To(BeEmpty())
		s.approveNow(0, "--machine", "web-0", "--reason", "compromised")
		Eventually(s.harm("a", "b", "own")).Should(Equal("a:1/1/0 b:0/1/0 own:0/1/0"))
		Eventually(s.get).Should(And(HaveField("Status.LastAppliedRevision", HaveSuffix(s.tip)), HaveField("Status.LiveApprovals", BeEmpty())))

		By("editing while suspended")
		atNight(0, "suspend", s.sync.Name)
		Eventually(func() bool { sync := s.get(); return sync.Status.ObservedGeneration == sync.Generation }).Should(BeTrue())
		s.editNote("by hand")
		mergePatch(&corev1.Secret{ObjectMeta: s.meta("a-bmc")}, `{"stringData":{"password":"typed-at-night"}}`)
		mergePatch(set, `{"spec":{"baremetalHosts":{"web-1":null}}}`)
		mergePatch(&metal3.BareMetalHost{ObjectMeta: s.meta("own")}, `{"spec":{"image":{"url":"oci://images.example/os:hotfix"}}}`)
		Eventually(s.machine("own")).Should(HaveField("Installs", 2))
		s.expectState("own", metal3.StateProvisioned)
		s.hostCommand(0, "hold", "web-1")
		shown := atNight(0, "resume", s.sync.Name, "--dry-run")
		for _, part := range []string{`data.value: "by hand" → "from Git"`, "data.password: *** → ***", "spec.baremetalHosts.web-1.ctlPlaneIP: (none) →", "reinstall " + s.ns + "/own", "needs consent"} {
			Expect(shown).To(ContainSubstring(part))
		}
		Expect(shown).NotTo(Or(ContainSubstring(rig.Password), ContainSubstring("typed-at-night"), ContainSubstring("dHlwZWQtYXQtbmlnaHQ")))
		Expect(s.get().Spec.Suspend).To(BeTrue())

		By("keeping consent for the edit through resume, until it is used")
		s.approveNow(0, "--machine", "web-1")
		stdout, both := typed(s.Dir, 0, "resume", s.sync.Name, "--kubeconfig", env.Kubeconfig)
		Expect(stdout).To(Equal("GitSync " + s.sync.String() + " is resumed\n"))
		Expect(both).To(ContainSubstring("Reverts:"))
		s.request()
		Expect(s.liveHost("b")()).To(Satisfy(func(h *metal3.BareMetalHost) bool { return fleet.Consented(h, fleet.Wipe) }))
		Expect(s.hostCommand(0, "hold", "web-1", "--release")).To(ContainSubstring("goes ahead: wipe"))
		Eventually(s.harm("a", "b", "own")).Should(Equal("a:1/1/0 b:1/1/0 own:1/2/0"))
		Eventually(s.get).Should(HaveField("Status.LiveApprovals", BeEmpty()))

		By("approving the held drift repair")
		Expect(s.value("note")()).To(Equal("by hand"))
		s.expectState("b", metal3.StateAvailable)
		_, both = typed(s.Dir, 0, "approve", "--live", "--now", "--yes", "--sync", s.sync.Name, "--kubeconfig", env.Kubeconfig)
		Expect(both).To(ContainSubstring("reinstall " + s.ns + "/own"))
		Expect(s.Git("status", "--porcelain")).To(BeEmpty())
		Eventually(s.harm("a", "b", "own")).Should(Equal("a:1/1/0 b:1/2/0 own:2/3/0"))
		Eventually(s.value("note")).Should(Equal("from Git"))
		Eventually(s.get).Should(And(HaveField("Status.LiveApprovals", BeEmpty()), HaveField("Status.Preview", BeNil())))

		s.Start()
		s.patchSync(`{"spec":{"interval":"2h"}}`)
		Eventually(s.recorded("status.yaml")).Should(And(ContainSubstring("compromised"), ContainSubstring(s.ns+"/b"), ContainSubstring("action: reinstall")))
	})

	It("takes no consent from a manifest, and drops what a revert leaves unused", func() {
		s := startNightSite(func(*site) rig.Files { return rig.Files{} })
		whole := rig.Set(s.ns, "web", map[string]string{"web-0": "a", "web-1": "b"})
		self := func(status string) string {
			return fmt.Sprintf("{apiVersion: metalsync.io/v1alpha1, kind: GitSync, metadata: {name: %s, namespace: %s}, spec: {url: %q, path: ./fleet/}, status: {%s}}",
				s.sync.Name, s.sync.Namespace, s.URL, status)
		}
		forged := fmt.Sprintf("liveApprovals: [{machine: %s/a, token: %s, action: wipe, by: x, time: '2026-01-01T00:00:00Z'}]", s.ns, fleet.Token(s.expectState("a", metal3.StateProvisioned)))
		s.push(rig.Files{"fleet/sync.yaml": self(forged)})
		s.expectApplied()
		Expect(s.get().Status.LiveApprovals).To(BeEmpty())

		s.push(rig.Files{"fleet/set.yaml": rig.Set(s.ns, "web", nil)})
		s.expectNotReady(v1alpha1.ApprovalRequiredReason, "wipe "+s.ns+"/a")
		Expect(s.approveNow(0, "--machine", "a")).To(ContainSubstring("still lacks consent for 1 step"))
		Eventually(s.get).Should(HaveField("Status.MissingApprovals", HaveLen(1)))
		s.expectDriftRepair()
		Expect(s.get().Status.LiveApprovals).To(HaveLen(1))
		s.push(rig.Files{"fleet/set.yaml": whole})
		Eventually(s.get).Should(HaveField("Status.LiveApprovals", BeEmpty()))
		Expect(s.harm("a", "b")()).To(Equal("a:0/1/0 b:0/1/0"))
	})

	It("leaves a sync suspended that another applies, or that `run --url` made", func() {
		child := newSite()
		childSync := func(interval string) string {
			return fmt.Sprintf("{apiVersion: metalsync.io/v1alpha1, kind: GitSync, metadata: {name: %s, namespace: %s}, spec: {url: %q, path: fleet, suspend: false, interval: %s}}",
				child.sync.Name, child.sync.Namespace, child.URL, interval)
		}
		parent := startWith(func(s *site) rig.Files {
			return rig.Files{"fleet/child.yaml": childSync("1h"), "fleet/note.yaml": rig.ConfigMap(s.ns, "note", "from Git")}
		})
		made := &site{sync: keyOf(syncs.Namespace, manager.SyncName)}
		runWithURL := func() {
			stopControllers()
			spec := &v1alpha1.GitSyncSpec{URL: parent.URL + "/none", Interval: &metav1.Duration{Duration: time.Hour}}
			stopControllers = background(func(ctx context.Context) error {
				return manager.Run(ctx, kube.Tuned(env.Config), manager.Options{CacheDir: cacheDir, Sync: spec})
			})
			parent.expectDriftRepair()
		}
		DeferCleanup(restartControllers)
		runWithURL()
		DeferCleanup(func() { Expect(env.Client.Delete(ctx, made.get())).To(Succeed()) })
		atNight(0, "suspend", child.sync.Name)
		atNight(0, "suspend", manager.SyncName)
		runWithURL()
		parent.push(rig.Files{"fleet/child.yaml": childSync("2h")})
		parent.expectApplied()
		Expect(child.get().Spec).To(And(HaveField("Suspend", true), HaveField("Interval.Duration", 2*time.Hour)))
		Expect(made.get().Spec.Suspend).To(BeTrue())

		atNight(0, "resume", child.sync.Name)
		parent.expectDriftRepair()
		Expect(child.get().Spec.Suspend).To(BeFalse())
		parent.push(nil, "fleet/child.yaml")
		parent.expectApplied()
	})
})
