package baremetalset

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/metalsync/metalsync/internal/fleet"
)

const (
	dropA  = "spec: {baremetalHosts: {a: null}}"
	resume = `metadata: {annotations: {baremetalhost.metal3.io/paused: null}}`
)

var _ = Describe("Releasing", func() {
	BeforeEach(func() { addHosts("h1", "h2") })

	It("frees a host only after its cleaning, and makes a re-added entry wait", func() {
		set := provisioned(newSet("web", "a"))
		annotate("h1", metal3.PausedAnnotation, "")
		edit(set, dropA)
		Eventually(host("h1")).Should(Satisfy(fleet.Releasing))
		edit(set, "spec: {baremetalHosts: {a: {ctlPlaneIP: 192.0.2.5/24}}}")
		Eventually(current(set)).Should(report("paused or detached host: h1 (a)"))
		Expect(now(host("h1"))).NotTo(beUnclaimed())
		Expect(now(host("h2"))).To(beUnclaimed())

		edit(now(host("h1")), resume)
		Eventually(current(set)).Should(And(beReady(), bind("a", "h1")))
		Expect(machine("h1")).To(And(HaveField("Wipes", 1), HaveField("Disk.Address", HavePrefix("192.0.2.5"))))
	})

	It("leaves nothing behind when a set in another namespace is deleted, past a missing host", func() {
		addHosts("h3")
		edit(now(host("h3")), "spec: {online: true, disablePowerOff: true}")
		set, hostNamespace := newSet("web", "a", "b", "c"), ns
		ns = now(func() (string, error) { return env.Namespace(ctx) })
		addSecret("deploy-key", "authorized_keys", publicKey)
		set.Namespace, ns = ns, hostNamespace
		set.Finalizers = []string{"OpenStackBaremetalSet"}
		provisioned(set)
		Expect(generatedSecrets()).To(HaveLen(6))
		deleteHost("h1")

		Expect(k8s.Delete(ctx, set)).To(Succeed())
		awaitGone(set)
		Expect(generatedSecrets()).To(BeEmpty())
		for name, online := range map[string]bool{"h2": false, "h3": true} {
			Expect(now(host(name))).To(And(beUnclaimed(), HaveField("Labels", BeEmpty()), HaveField("Annotations", HaveLen(1)),
				HaveField("Annotations", HaveKeyWithValue(fleet.CleaningAnnotation, "metadata")),
				HaveField("Spec.Online", online), HaveField("Spec.UserData", BeNil()), HaveField("Spec.NetworkData", BeNil())))
			Expect(machine(name).Wipes).To(Equal(1))
		}
	})

	It("takes over another operator's host, and deletes its Secrets under their old names", func() {
		old := addSecret("web-cloudinit-userdata-h2", "userData", "#cloud-config\n")
		edit(old, "metadata: {labels: {%[1]sname: web, %[1]snamespace: %s}}", ownerPrefix, ns)
		own := addSecret("own", "networkData", "links: []")
		edit(now(host("h2")), `{metadata: {labels: {web-osbms-hostname: a}}, spec: {online: true, image: {url: %q},
			userData: {name: %s}, consumerRef: {kind: OpenStackBaremetalSet, name: web, namespace: %s}}}`, imageV2, old.Name, ns)
		set := newSet("web", "a")
		set.Spec.NetworkData = &corev1.SecretReference{Name: own.Name}
		Expect(provisioned(set)).To(bind("a", "h2"))
		Expect(now(host("h2"))).To(And(HaveField("Spec.Image.URL", imageV2), WithTransform(fleet.Token, Not(BeEmpty()))))
		Expect(now(current(old)).Data).To(Equal(old.Data))

		edit(set, dropA)
		awaitGone(old)
		Expect(now(current(own)).ResourceVersion).To(Equal(own.ResourceVersion))
	})

	It("uses a cleaning mode that comes with the removal", func() {
		set := provisioned(newSet("web", "a"))
		edit(set, "spec: {automatedCleaningMode: disabled, baremetalHosts: null}")
		Eventually(host("h1")).Should(beUnclaimed())
		Expect(machine("h1").Wipes).To(BeZero())
	})

	DescribeTable("claims and releases nothing on a bad edit, yet can be deleted", func(fields, message string) {
		set := provisioned(newSet("web", "a"))
		edit(set, "%s", fields)
		Eventually(current(set)).Should(And(report(message), bind("a", "h1")))
		Expect(now(host("h1")).Spec.Image).NotTo(BeNil())
		Expect(now(host("h2"))).To(beUnclaimed())
		Expect(k8s.Delete(ctx, set)).To(Succeed())
		awaitGone(set)
		Expect(now(host("h1"))).To(beUnclaimed())
		Eventually(generatedSecrets).Should(BeEmpty())
	},
		Entry("an invalid spec", "spec: {baremetalHosts: {a: null, b: {ctlPlaneIP: junk}}}", "spec.baremetalHosts[b].ctlPlaneIP"),
		Entry("another bmhNamespace", "spec: {bmhNamespace: elsewhere}", "set it back to test-"))

	It("repairs a hostname label from status, and reports one that it cannot", func() {
		set := provisioned(newSet("web", "a"))
		for _, value := range []string{"null", "typo"} {
			edit(now(host("h1")), "metadata: {labels: {web-osbms-hostname: %s}}", value)
			Eventually(host("h1")).Should(HaveField("Labels", HaveKeyWithValue("web-osbms-hostname", "a")))
		}
		stopController()
		edit(now(host("h1")), "metadata: {labels: {web-osbms-hostname: null}}")
		editStatus(set, "null")
		startController()
		Eventually(current(set)).Should(report("nothing links h1 to an entry"))
		Expect(now(host("h1")).Spec.Image).NotTo(BeNil())
		Expect(now(host("h2"))).To(beUnclaimed())
	})

	It("does not replace a vanished host, and keeps it for its entry when it is back", func() {
		set := provisioned(newSet("web", "a"))
		deleteHost("h1")
		Eventually(current(set)).Should(And(report("has lost h1 (a)"), bind("a", "h1")))
		Expect(now(host("h2"))).To(beUnclaimed())
		rival := create(newSet("rival", "x", "y"))
		Eventually(current(rival)).Should(report("y has no host"))
		create(newHost("h1"))
		Eventually(current(set)).Should(And(beReady(), bind("a", "h1")))
	})

	Context("in a set that Git manages", func() {
		var set *Set
		BeforeEach(func() { set = provisioned(fromGit(newSet("web", "a"))) })

		It("waits for consent to this very installation", func() {
			annotate("h1", fleet.ConsentAnnotation, fleet.Consent(fleet.Wipe, "tearlier"))
			edit(set, dropA)
			Eventually(current(set)).Should(And(report("approval is required to wipe h1 (a)"), bind("a", "h1")))
			Expect(generatedSecrets()).To(HaveLen(2))
			Expect(now(host("h1")).Spec.Image).NotTo(BeNil())
			consent("h1", fleet.Wipe)
			Eventually(generatedSecrets).Should(BeEmpty())
			Expect(now(host("h1"))).To(beUnclaimed())
			Eventually(current(set)).Should(And(beReady(), HaveField("Status.BaremetalHosts", BeEmpty())))
		})

		It("still needs consent when it is replaced by a file with no labels and fewer entries", func() {
			edit(set, "{metadata: {labels: null}, spec: {baremetalHosts: {a: null}}}")
			Eventually(current(set)).Should(report("approval is required to wipe h1 (a)"))
			Expect(now(host("h1")).Spec.Image).NotTo(BeNil())

			edit(now(host("h1")), "metadata: {annotations: {%s: null}}", fleet.GuardedAnnotation)
			Eventually(host("h1")).Should(beUnclaimed())
		})

		It("wipes nothing when it is deleted, and its successor adopts the host", func() {
			before := now(host("h1"))
			Expect(k8s.Delete(ctx, set)).To(Succeed())
			Eventually(current(set)).Should(report("approval is required to wipe h1 (a)"))
			edit(set, "metadata: {finalizers: null}")
			awaitGone(set)
			Eventually(generatedSecrets).Should(BeEmpty())

			again := provisioned(fromGit(newSet("web", "a")))
			Expect(again.Status.BaremetalHosts).To(Equal(set.Status.BaremetalHosts))
			Eventually(host("h1")).Should(And(HaveField("Spec", before.Spec), HaveField("Annotations", before.Annotations),
				HaveField("Labels", HaveKeyWithValue(ownerPrefix+"uid", string(again.UID)))))
			Eventually(generatedSecrets).Should(HaveLen(2))
			Expect(machine("h1")).To(And(HaveField("Wipes", 0), HaveField("Installs", 1), HaveField("PowerOffs", 0)))
		})

		It("replaces a retiring host once it has consent, and only after its record is dropped", func() {
			annotate("h1", fleet.RetiringAnnotation, "")
			Consistently(host("h1")).Should(HaveField("Spec.Image", Not(BeNil())))

			wire.refuseStatus.Store(true)
			defer wire.refuseStatus.Store(false)
			tries := len(wire.seen(ns, "/status"))
			consent("h1", fleet.Wipe)
			Eventually(func() int { return len(wire.seen(ns, "/status")) }).Should(BeNumerically(">", tries+1))
			Expect(now(host("h1")).Spec.Image).NotTo(BeNil())
			wire.refuseStatus.Store(false)

			Eventually(current(set)).Should(And(beReady(), bind("a", "h2")))
			Expect(now(host("h1"))).To(And(beUnclaimed(), Satisfy(fleet.Retiring)))
		})

		It("leaves a host with consent to forget alone, and cleans up after it", func() {
			consent("h1", fleet.Forget)
			annotate("h1", metal3.DetachedAnnotation, "")
			Expect(k8s.Delete(ctx, set)).To(Succeed())
			Eventually(current(set)).Should(report("waiting for the sync to forget h1 (a)"))
			Eventually(host("h1")).Should(HaveField("Status.OperationalStatus", metal3.OperationalStatusDetached))
			mac := now(host("h1")).Spec.BootMACAddress
			deleteHost("h1")
			awaitGone(set)
			Expect(generatedSecrets()).To(BeEmpty())
			Expect(machines.Get(mac)).To(And(HaveField("Installed", true), HaveField("PoweredOn", true)))
		})
	})
})
