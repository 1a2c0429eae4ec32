package baremetalset

import (
	"fmt"
	"sync"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/sim"
)

var _ = Describe("Claiming", func() {
	It("installs a host with one write, and then costs no request", func() {
		addHosts("h1")
		edit(now(host("h1")), `metadata: {annotations: {%s: old, %s: "wipe:old", %s: ""}}`,
			fleet.TokenAnnotation, fleet.ConsentAnnotation, fleet.ReleasingAnnotation)
		set := provisioned(newSet("web", "a"))

		h := now(host("h1"))
		Expect(h.Spec.ConsumerRef).To(Equal(&corev1.ObjectReference{Kind: "OpenStackBaremetalSet", Namespace: ns, Name: "web"}))
		Expect(h.Labels).To(Equal(map[string]string{
			"web-osbms-hostname":                            "a",
			"openstackbaremetalset.openstack.org/name":      "web",
			"openstackbaremetalset.openstack.org/namespace": ns,
			"openstackbaremetalset.openstack.org/uid":       string(set.UID),
		}))
		Expect(h.Annotations).To(Equal(map[string]string{fleet.TokenAnnotation: fleet.Token(h), fleet.AddressAnnotation: "192.0.2.97/24"}))
		Expect(fleet.Token(h)).To(HaveLen(len(fleet.NewToken())))
		Expect(h.ManagedFields).To(ContainElement(HaveField("Manager", "metalsync-set")))
		Expect(machine("h1").Disk).To(And(HaveField("ImageURL", imageV1), HaveField("Hostname", "a"), HaveField("Address", HavePrefix("192.0.2.97"))))
		Expect(set.Status.BaremetalHosts).To(Equal(map[string]baremetal.HostStatus{"a": {
			Hostname: "a", BmhRef: "h1", ProvisioningState: "provisioned", IPAddresses: map[string]string{"ctlplane": "192.0.2.97/24"},
			UserDataSecretName: "web-cloudinit-userdata-a", NetworkDataSecretName: "web-cloudinit-networkdata-a",
		}}))

		before := wire.seen(ns)
		annotate("h1", "note", "wakes the set")
		Consistently(wire.seen).WithArguments(ns).Should(Equal(before))
	})

	It("places what it can, says why the rest waits, and takes a host that comes later", func() {
		addHosts("h1", "h2")
		annotate("h2", metal3.PausedAnnotation, "")
		set := create(newSet("web", "a", "b"))
		Eventually(current(set)).Should(And(bind("a", "h1"), report("b has no host: of 2 in namespace "+ns+", 1 in use, 1 paused")))
		late := create(newHost("h3"))
		Eventually(current(set)).Should(And(beReady(), bind("b", late.Name)))
	})

	It("never gives one host to two sets", func() {
		hosts := []string{"h1", "h2", "h3", "h4", "h5", "h6"}
		sets := []*Set{create(newSet("one", "a", "b", "c", "d")), create(newSet("two", "e", "f", "g", "h"))}
		for _, name := range hosts {
			create(newHost(name))
		}
		Eventually(func(g Gomega) {
			var recorded []string
			for _, set := range sets {
				for hostname, record := range now(current(set)).Status.BaremetalHosts {
					recorded = append(recorded, record.BmhRef)
					g.Expect(machine(record.BmhRef)).To(And(HaveField("Disk.Hostname", hostname), HaveField("Installs", 1)))
				}
			}
			g.Expect(recorded).To(ConsistOf(hosts))
		}).Should(Succeed())
	})

	DescribeTable("gives an entry one host while the cache lags", func(loseAnswer bool) {
		addHosts("h1", "h2")
		edit(now(host("h2")), "metadata: {labels: {spare: x}}")
		set := newSet("web", "a")
		set.Spec.BmhLabelSelector = map[string]string{"spare": "none"}
		Eventually(current(create(set))).Should(report("2 not matching"))

		wire.hostWatch.Lock()
		catchUp := sync.OnceFunc(func() { wire.loseAnswers.Store(false); wire.hostWatch.Unlock() })
		defer catchUp()
		wire.loseAnswers.Store(loseAnswer)
		edit(set, "spec: {bmhLabelSelector: null}")
		Eventually(host("h1")).ShouldNot(beUnclaimed())
		edit(set, "spec: {bmhLabelSelector: {spare: x}}")
		editStatus(set, "{baremetalHosts: null}")
		Consistently(host("h2")).Should(beUnclaimed())
		catchUp()
		Eventually(current(set)).Should(And(beReady(), bind("a", "h1")))
		Expect(now(host("h2"))).To(beUnclaimed())
	}, Entry("behind a write", false), Entry("behind a write whose answer was lost", true))

	It("rebuilds lost status from the hosts after a restart", func() {
		addHosts("h1", "h2")
		set := provisioned(newSet("web", "a"))
		stopController()
		editStatus(set, "null")
		startController()
		Eventually(current(set)).Should(HaveField("Status.BaremetalHosts", set.Status.BaremetalHosts))
		Expect(now(host("h2"))).To(beUnclaimed())
	})

	It("does not give out an address that another set's host holds", func() {
		addHosts("h1", "h2")
		first := provisioned(newSet("one", "a"))
		second := newSet("two")
		second.Spec.BaremetalHosts["z"] = baremetal.InstanceSpec{CtlPlaneIP: "192.0.2.97"}
		Eventually(current(create(second))).Should(report("waiting for the address of z (held by h1)"))
		Expect(k8s.Delete(ctx, first)).To(Succeed())
		Eventually(current(second)).Should(beReady())
	})

	It("reads HardwareData where a host's status has no hardware", func() {
		h := newHost("h1")
		h.Spec.InspectionMode = metal3.InspectionModeDisabled
		Eventually(current(create(h))).Should(inState(metal3.StateAvailable))
		annotate("h1", metal3.PausedAnnotation, "")
		stopMetal3()
		defer startMetal3()
		edit(h, "metadata: {annotations: null}")
		set := newSet("web", "a")
		set.Spec.HardwareReqs.CPUReqs.Arch = "aarch64"
		Eventually(current(create(set))).Should(report("1 without hardware data"))
		create(&metal3.HardwareData{ObjectMeta: named("h1"),
			Spec: metal3.HardwareDataSpec{HardwareDetails: &metal3.HardwareDetails{CPU: metal3.CPU{Arch: "aarch64"}}}})
		Eventually(current(set)).Should(bind("a", "h1"))
	})

	It("waits for its Secrets, and keeps their content out of its status", func() {
		addHosts("h1")
		set := newSet("web", "a")
		set.Spec.PasswordSecret = &corev1.SecretReference{Name: "root"}
		set.Spec.NetworkData = &corev1.SecretReference{Name: "net"}
		Eventually(current(create(set))).Should(report("create Secret " + ns + "/root"))
		root := addSecret("root", "NodeRootPassword", "hunter2\nx: y")
		Eventually(current(set)).Should(And(report("one line"), Not(report("hunter2"))))
		edit(root, "stringData: {NodeRootPassword: hunter2}")
		Eventually(current(set)).Should(report("create Secret " + ns + "/net"))
		Expect(now(host("h1"))).To(beUnclaimed())
		addSecret("net", "networkData", "links: []")
		Eventually(host("h1")).Should(HaveField("Spec.NetworkData", Equal(&corev1.SecretReference{Namespace: ns, Name: "net"})))
		Expect(generatedSecrets()).To(ConsistOf("web-cloudinit-userdata-a"))
	})

	It("does not overwrite a Secret that it did not generate", func() {
		addHosts("h1")
		mine := addSecret("web-cloudinit-userdata-a", "userData", "mine")
		set := create(newSet("web", "a"))
		Eventually(current(set)).Should(report("is in the way"))
		Expect(k8s.Delete(ctx, set)).To(Succeed())
		awaitGone(set)
		Expect(now(current(mine)).ResourceVersion).To(Equal(mine.ResourceVersion))
	})

	It("reports edits as outdated, and reinstalls nothing", func() {
		addHosts("h1")
		set := provisioned(newSet("web", "a"))
		before := now(host("h1"))
		edit(&corev1.Secret{ObjectMeta: named("deploy-key")}, "stringData: {authorized_keys: %q}", publicKey+" new")
		Eventually(current(set)).Should(HaveField("Status.OutdatedHosts", HaveKeyWithValue("a", []string{"userData"})))
		edit(set, "spec: {osContainerImageUrl: %q, baremetalHosts: {a: {ctlPlaneIP: 192.0.2.5/24}}}", imageV2)
		Eventually(current(set)).Should(And(beReady(), HaveField("Status.BaremetalHosts", set.Status.BaremetalHosts),
			HaveField("Status.OutdatedHosts", HaveKeyWithValue("a", []string{"image", "userData", "networkData"}))))
		Expect(now(host("h1")).Spec).To(Equal(before.Spec))
	})

	It("keeps the image of a host that has not failed, in any state", func() {
		addHosts("h1")
		stopMetal3()
		defer startMetal3()
		set := create(newSet("web", "a"))
		Eventually(current(set)).Should(bind("a", "h1"))
		edit(set, "spec: {osContainerImageUrl: %q}", imageV2)
		for _, state := range []string{"provisioning", "", "available"} {
			editStatus(now(host("h1")), fmt.Sprintf("{provisioning: {state: %q}}", state))
			Eventually(current(set)).Should(And(HaveField("Status.OutdatedHosts", HaveKey("a")),
				HaveField("Status.BaremetalHosts", HaveKeyWithValue("a", HaveField("ProvisioningState", state)))))
			Expect(now(host("h1")).Spec.Image.URL).To(Equal(imageV1))
		}
	})

	It("reports a failing install, and gives it the corrected image", func() {
		addHosts("h1")
		mac := now(host("h1")).Spec.BootMACAddress
		machines.Fail(mac, sim.StepDeploy)
		set := create(newSet("web", "a"))
		Eventually(current(set)).Should(report("the install failed and is being retried on h1 (a)"))
		edit(set, "spec: {osContainerImageUrl: %q}", imageV2)
		Eventually(host("h1")).Should(HaveField("Spec.Image.URL", imageV2))
		machines.Heal(mac)
		Eventually(current(set)).Should(beReady())
		Expect(machine("h1").ImageURL).To(Equal(imageV2))
	})

	It("reports a host's error without its text", func() {
		addHosts("h1")
		set := provisioned(newSet("web", "a"))
		annotate("h1", metal3.PausedAnnotation, "")
		editStatus(now(host("h1")), "{errorType: power management error, errorMessage: 'no answer from redfish://root:hunter2@192.0.2.1'}")
		Eventually(current(set)).Should(And(report("h1 (a) [power management error: no answer from redfish://***@192.0.2.1]"), Not(report("hunter2"))))
	})

	It("does nothing while paused", func() {
		addHosts("h1")
		set := newSet("web", "a")
		metav1.SetMetaDataAnnotation(&set.ObjectMeta, "openstack.org/paused", "")
		Consistently(current(create(set))).Should(HaveField("ResourceVersion", set.ResourceVersion))
		edit(set, "metadata: {annotations: null}")
		Eventually(current(set)).Should(beReady())
	})
})
