package baremetalset

import (
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/sim"
	"github.com/metalsync/metalsync/internal/wave"
)

// approve does what a sync does with the approvals for a set as it is now.
func approve(set *Set, hosts ...string) {
	GinkgoHelper()
	for _, name := range hosts {
		h := now(host(name))
		claim, _ := fleet.ClaimOf(h)
		target := wave.InputsOf(now(current(set)), claim.Hostname).Target("")
		annotate(name, fleet.ConsentAnnotation, fleet.Consent(fleet.Reinstall, fleet.WaveToken(fleet.Token(h), target)))
	}
}

func unmark(name, annotation string) {
	GinkgoHelper()
	edit(now(host(name)), "metadata: {annotations: {%s: null}}", annotation)
}

func wipes(names ...string) func() []int {
	return func() (counts []int) {
		for _, name := range names {
			counts = append(counts, machine(name).Wipes)
		}
		return counts
	}
}

var _ = Describe("A wave", func() {
	var set *Set
	BeforeEach(func() {
		addHosts("h1", "h2")
		set = provisioned(fromGit(newSet("web", "a", "b")))
	})

	It("waits for its window, its Secrets and each drain, and installs new data under the same URL", func() {
		testClock.SetTime(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
		edit(set, `spec: {holdForDrain: true, domainName: new.example, deploymentSSHSecret: next-key,
			maintenanceWindow: {days: [Sat], start: "22:00", duration: 1h, timeZone: Europe/Berlin}}`)
		approve(set, "h1", "h2")
		Eventually(current(set)).Should(And(report("create Secret"), HaveField("Status.Wave", &baremetal.WaveStatus{Waiting: 2})))
		addSecret("next-key", "authorized_keys", publicKey)
		Eventually(current(set)).Should(report("opens at 2027-01-02T22:00:00+01:00"))

		testClock.SetTime(time.Date(2027, 1, 2, 20, 59, 59, 9e8, time.UTC))
		annotate("h2", "wake", "")
		Consistently(host("h1")).ShouldNot(Satisfy(fleet.Held))
		testClock.SetTime(time.Date(2027, 1, 2, 21, 0, 0, 0, time.UTC))
		Eventually(current(set)).Should(And(report("drain h1 (a)"),
			HaveField("Status.Wave", &baremetal.WaveStatus{Waiting: 1, Draining: []string{"a"}})))
		Expect(wipes("h1", "h2")()).To(Equal([]int{0, 0}))

		unmark("h1", fleet.HoldAnnotation)
		Eventually(current(set)).Should(report("drain h2 (b)"))
		Expect(machine("h1")).To(And(HaveField("Wipes", 1), HaveField("Installs", 2), HaveField("FQDN", "a.new.example")))

		By("taking its hold back when the consent goes")
		unmark("h2", fleet.ConsentAnnotation)
		Eventually(current(set)).Should(And(beReady(), HaveField("Status.OutdatedHosts", Equal(map[string][]string{"b": {"userData"}}))))
		Expect(host("h2")()).NotTo(Satisfy(fleet.Held))
		Expect(wipes("h1", "h2")()).To(Equal([]int{1, 0}))
	})

	It("leaves alone hosts that are held, paused, detached, or approved for something else", func() {
		for _, mark := range []string{fleet.HoldAnnotation, metal3.PausedAnnotation, metal3.DetachedAnnotation} {
			annotate("h1", mark, "")
			approve(set, "h1")
			Eventually(current(set)).Should(report("1 left to reinstall"))
			unmark("h1", fleet.ConsentAnnotation)
			Eventually(current(set)).Should(beReady())
			unmark("h1", mark)
		}
		consent("h2", fleet.Reinstall)
		annotate("h1", fleet.HoldAnnotation, "")
		approve(set, "h1")
		edit(set, "spec: {osContainerImageUrl: %q}", imageV2)
		unmark("h1", fleet.HoldAnnotation)
		Eventually(current(set)).Should(report("h1 (a) was approved for another image"))
		Consistently(wipes("h1", "h2")).Should(Equal([]int{0, 0}))
	})

	It("wipes nothing while the image is not served, and says why", func() {
		edit(set, "spec: {osImageDeploymentType: SelfExtracting, provisionServerName: absent}")
		approve(set, "h1")
		Eventually(current(set)).Should(haveCondition(baremetal.ProvServerReadyCondition, ContainSubstring("absent does not exist")))
		Consistently(host("h1")).ShouldNot(Satisfy(fleet.Reinstalling))
	})

	It("starts no host while its sync is suspended, nor before that has looked at Git again", func() {
		sync := create(&v1alpha1.GitSync{ObjectMeta: named("fleet"), Spec: v1alpha1.GitSyncSpec{URL: "https://git.example/fleet", Suspend: true}})
		editStatus(sync, "{observedGeneration: 1}")
		edit(set, "metadata: {labels: {%s: %s}}", fleet.SyncNamespaceLabel, ns)
		approve(set, "h1", "h2")
		Eventually(current(set)).Should(And(report("is suspended"), HaveField("Status.Wave", &baremetal.WaveStatus{Waiting: 2})))

		edit(sync, "spec: {suspend: false}")
		Eventually(current(set)).Should(report("the next pass of GitSync"))
		unmark("h1", fleet.ConsentAnnotation)
		Eventually(current(set)).Should(HaveField("Status.Wave", &baremetal.WaveStatus{Waiting: 1}))
		editStatus(sync, "{observedGeneration: 2}")
		Eventually(current(set)).Should(beReady())
		Expect(wipes("h1", "h2")()).To(Equal([]int{0, 1}))
	})

	It("counts a host that is down for another reason", func() {
		annotate("h2", metal3.RebootAnnotationPrefix+"/off", "")
		Eventually(host("h2")).Should(HaveField("Status.PoweredOn", false))
		approve(set, "h1")
		Eventually(current(set)).Should(report("count against maxUnavailable: h2 (b)"))
		Expect(machine("h1").Wipes).To(BeZero())
		edit(set, "spec: {maxUnavailable: 100%%}")
		Eventually(func() int { return machine("h1").Installs }).Should(Equal(2))
	})

	It("stops at a deploy that loops, remembers why, and goes on past a host in maintenance", func() {
		mac := now(host("h1")).Spec.BootMACAddress
		machines.Fail(mac, sim.StepDeploy)
		DeferCleanup(machines.Heal, mac)
		edit(set, "spec: {maxUnavailable: 2}")
		approve(set, "h1")
		Eventually(host("h1")).Should(HaveField("ObjectMeta.Annotations", HaveKeyWithValue(fleet.InstallFailedAnnotation, ContainSubstring("image provisioning failed"))))

		stopController()
		stopMetal3()
		editStatus(now(host("h1")), `{errorType: null, errorMessage: "", operationalStatus: OK, provisioning: {state: available}}`)
		approve(set, "h2")
		startController()
		Eventually(current(set)).Should(And(report("the wave has stopped"), report("[provisioning error: image provisioning failed"),
			HaveField("Status.Wave", &baremetal.WaveStatus{Waiting: 1, Failed: []string{"a"}})))
		startMetal3()
		Consistently(current(set)).Should(HaveField("ResourceVersion", now(current(set)).ResourceVersion))
		Expect(machine("h2").Wipes).To(BeZero())

		annotate("h1", fleet.MaintenanceAnnotation, "")
		Eventually(func() int { return machine("h2").Installs }).Should(Equal(2))
	})

	It("gives a wiped host no image but an approved one", func() {
		stopMetal3()
		approve(set, "h1")
		Eventually(host("h1")).Should(Satisfy(fleet.Reinstalling))
		edit(set, "spec: {osContainerImageUrl: %q}", imageV2)
		stopController()
		startMetal3()
		Eventually(host("h1")).Should(inState(metal3.StateAvailable))
		startController()
		Eventually(current(set)).Should(report("h1 (a) was approved for another image"))
		Consistently(host("h1")).Should(HaveField("Spec.Image", BeNil()))

		approve(set, "h1")
		Eventually(current(set)).Should(And(beReady(), HaveField("Status.BaremetalHosts", set.Status.BaremetalHosts)))
		Expect(machine("h1")).To(And(HaveField("Wipes", 1), HaveField("Installs", 2), HaveField("ImageURL", imageV2)))
	})

	It("keeps its limit when the cache has yet to see a host go down", func() {
		stopMetal3()
		DeferCleanup(startMetal3)
		edit(set, "spec: {deploymentSSHSecret: later}")
		approve(set, "h1", "h2")
		Eventually(current(set)).Should(HaveField("Status.Wave", &baremetal.WaveStatus{Waiting: 2}))
		wire.hostWatch.Lock()
		defer wire.hostWatch.Unlock()
		edit(now(host("h2")), "spec: {online: false}")
		addSecret("later", "authorized_keys", publicKey)
		Consistently(host("h1")).ShouldNot(Satisfy(fleet.Reinstalling))
	})
})

var _ = Describe("Outside Git", func() {
	It("reinstalls a host whose consent names only its token, once", func() {
		addHosts("h1")
		set := provisioned(newSet("web", "a"))
		edit(&corev1.Secret{ObjectMeta: named("deploy-key")}, "stringData: {authorized_keys: %q}", publicKey+" new")
		Eventually(current(set)).Should(HaveField("Status.OutdatedHosts", HaveKey("a")))
		spent := fleet.Consent(fleet.Reinstall, fleet.Token(now(host("h1"))))
		annotate("h1", fleet.ConsentAnnotation, spent)
		Eventually(current(set)).Should(And(beReady(), HaveField("Status.OutdatedHosts", BeEmpty())))
		annotate("h1", fleet.ConsentAnnotation, spent)
		Consistently(func() sim.Machine { return machine("h1") }).Should(And(HaveField("Wipes", 1), HaveField("Installs", 2)))
	})

	It("releases a held host only once the hold is gone", func() {
		addHosts("h1")
		set := provisioned(newSet("web", "a"))
		annotate("h1", fleet.HoldAnnotation, "")
		edit(set, "spec: {baremetalHosts: null}")
		Eventually(current(set)).Should(report("metalsync.io/hold from h1 (a)"))
		Expect(machine("h1").Wipes).To(BeZero())
		unmark("h1", fleet.HoldAnnotation)
		Eventually(host("h1")).Should(beUnclaimed())
	})

	It("keeps a pinned host from other sets until the pin goes, and moves no entry", func() {
		addHosts("h1")
		db := newSet("db", "b")
		db.Spec.DeploymentSSHSecret = "absent"
		db.Spec.BaremetalHosts["b"] = baremetal.InstanceSpec{CtlPlaneIP: "192.0.2.2/24", BmhRef: "h1"}
		Eventually(current(create(db))).Should(report("create Secret"))
		web := create(newSet("web", "a"))
		Eventually(current(web)).Should(report("1 pinned to other entries"))
		Expect(k8s.Delete(ctx, db)).To(Succeed())
		Eventually(current(web)).Should(And(beReady(), bind("a", "h1")))
		edit(web, "spec: {baremetalHosts: {a: {bmhRef: h2}}}")
		Eventually(current(web)).Should(And(report("nothing is moved"), bind("a", "h1")))
	})
})
