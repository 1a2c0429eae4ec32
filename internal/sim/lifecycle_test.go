package sim

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func withUserData(h *bmh) { h.Spec.UserData = &corev1.SecretReference{Name: "user"} }

var _ = Describe("a new host", func() {
	It("is inspected, installed and then left alone", func() {
		createSecret("user", "userData", "#cloud-config\nhostname: web-0\nfqdn: web-0.example.com\n")
		createSecret("net", "value", `{"networks":[{"ip_address":"192.0.2.7"}]}`)
		h := provisionedHost(withUserData, func(h *bmh) { h.Spec.NetworkData = &corev1.SecretReference{Name: "net"} },
			withAnnotation(HardwareAnnotation, `{"cpus":8,"arch":"aarch64","ramGiB":64,"disks":[{"sizeGiB":100}]}`))

		Expect(machineOf(h)).To(Equal(Machine{
			MAC: h.Spec.BootMACAddress, PoweredOn: true, Installed: true, BlankCleanings: 1, Installs: 1, Reboots: 1,
			Disk: Disk{ImageURL: h.Spec.Image.URL, ImageDigest: imageDigest, Hostname: "web-0", FQDN: "web-0.example.com", Address: "192.0.2.7"},
		}))
		got := must(read(h)())
		Expect(got.Spec.Architecture).To(Equal("aarch64"))
		Expect(got.Status.HardwareDetails.RAMMebibytes).To(Equal(65536))
		Expect(got.Status.HardwareDetails.Storage).To(ConsistOf(And(HaveField("Rotational", true), HaveField("SizeBytes", 100*metal3.GibiByte))))
		Expect(meta.IsStatusConditionTrue(got.Status.Conditions, metal3.ReadyCondition)).To(BeTrue())

		var data metal3.HardwareData
		Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(h), &data)).To(Succeed())
		Expect(data.Spec.HardwareDetails).To(Equal(got.Status.HardwareDetails))
		Expect(env.Client.Get(ctx, client.ObjectKeyFromObject(h), &metal3.HostFirmwareSettings{})).To(Succeed())
		var secret corev1.Secret
		Expect(env.Client.Get(ctx, h.CredentialsKey(), &secret)).To(Succeed())
		Expect(secret.Labels).To(HaveKeyWithValue("environment.metal3.io", "baremetal"))
		Expect(secret.Finalizers).To(ConsistOf("baremetalhost.metal3.io/secret"))
		Expect(secret.OwnerReferences).To(ConsistOf(And(HaveField("UID", h.UID), HaveField("Controller", BeNil()))))

		before := writes.Load()
		useSim(Options{}) // A restart looks at every host again.
		Consistently(writes.Load, time.Second).Should(Equal(before))
	})

	It("is unmanaged until it has BMC details", func() {
		h := createHost(func(h *bmh) { h.Spec.BMC = metal3.BMCDetails{} })
		await(h, inState(metal3.StateUnmanaged), operational(metal3.OperationalStatusDiscovered))
		change(h, func(h *bmh) { h.Spec.BMC = metal3.BMCDetails{Address: "bmc.invalid", CredentialsName: "bmc"} })
		await(h, inState(metal3.StateAvailable), operational(metal3.OperationalStatusOK))
	})

	It("takes its hardware from an annotation when inspection is off", func() {
		h := createHost(withAnnotation("inspect.metal3.io", "disabled"), withAnnotation(metal3.HardwareDetailsAnnotation, `{"ramMebibytes":7}`))
		await(h, inState(metal3.StateAvailable), lacks(metal3.HardwareDetailsAnnotation), HaveField("Status.HardwareDetails.RAMMebibytes", 7))
		Expect(tallyOf(h)).To(BeZero())
	})

	It("is inspected again on request", func() {
		h := createHost()
		await(h, inState(metal3.StateAvailable))
		change(h, withAnnotation("inspect.metal3.io", ""), withAnnotation(HardwareAnnotation, `{"cpus":2}`))
		await(h, inState(metal3.StateAvailable), lacks("inspect.metal3.io"), HaveField("Status.HardwareDetails.CPU.Count", 2))
		Expect(tallyOf(h)).To(Equal(tally{Reboots: 2}))
	})

	It("stalls with no error until its user data exists", func() {
		h := createHost(withImage("a.img"), withUserData)
		await(h, inState(metal3.StateProvisioning))
		Consistently(read(h)).Should(And(inState(metal3.StateProvisioning), operational(metal3.OperationalStatusOK)))
		createSecret("user", "userData", "#cloud-config\n")
		await(h, inState(metal3.StateProvisioned))
		Expect(machineOf(h).Hostname).To(Equal(h.Name))
	})

	It("cannot register another host's MAC until that host has gone", func() {
		first := createHost()
		await(first, inState(metal3.StateAvailable))
		second := createHost(withMACOf(first))
		await(second, inState(metal3.StateRegistering), failedWith(metal3.RegistrationError, namespace+"~"+first.Name))
		remove(first)
		await(second, inState(metal3.StateAvailable))
	})

	It("finishes a started deploy with the old image, and records the new one", func() {
		useSim(Options{StepDelay: time.Hour})
		h := createHost(withImage("a.img"), withAnnotation("inspect.metal3.io", "disabled"))
		Eventually(func() bool { return must(machines.read(h.Spec.BootMACAddress)).Node.Deploy.Started }).Should(BeTrue())
		change(h, withImage("b.img"))
		useSim(Options{})
		await(h, inState(metal3.StateProvisioned), HaveField("Status.Provisioning.Image.URL", HaveSuffix("b.img")))
		Expect(machineOf(h).ImageURL).To(HaveSuffix("a.img"))
	})

	It("waits for a slot, unless it boots from virtual media", func() {
		useSim(Options{StepDelay: time.Hour, ProvisioningLimit: 1})
		first := createHost()
		await(first, inState(metal3.StateInspecting))
		second := createHost()
		await(second, inState(metal3.StateRegistering), operational(metal3.OperationalStatusDelayed))
		await(createHost(func(h *bmh) { h.Spec.BMC.Address = "redfish-virtualmedia+https://bmc.invalid" }), inState(metal3.StateInspecting))
		remove(first)
		await(second, inState(metal3.StateInspecting), operational(metal3.OperationalStatusOK))
	})
})

var _ = DescribeTable("a change to a provisioned host",
	func(edit edit, settled OmegaMatcher, want tally) {
		h := provisionedHost()
		change(h, edit)
		await(h, settled)
		Consistently(func() tally { return tallyOf(h) }, "100ms").Should(Equal(want))
	},
	Entry("a new URL wipes and installs", func(h *bmh) { withImage("b.img")(h) },
		HaveField("Status.Provisioning.Image.URL", HaveSuffix("b.img")), tally{Wipes: 1, Installs: 2, Reboots: 1}),
	Entry("no image wipes", withoutImage, inState(metal3.StateAvailable), tally{Wipes: 1, Installs: 1, Reboots: 1}),
	Entry("with cleaning off, a new URL overwrites", func(h *bmh) { withoutCleaning(h); withImage("b.img")(h) },
		HaveField("Status.Provisioning.Image.URL", HaveSuffix("b.img")), tally{Installs: 2, Overwrites: 1, Reboots: 1, PowerOffs: 1}),
	Entry("checksum, data, RAID and an added custom deploy do nothing", func(h *bmh) {
		withUserData(h)
		h.Spec.Image.Checksum = strings.Repeat("0", 64)
		h.Spec.RAID = &metal3.RAIDConfig{SoftwareRAIDVolumes: []metal3.SoftwareRAIDVolume{{Level: "1"}}}
		h.Spec.CustomDeploy = &metal3.CustomDeploy{Method: "install"}
	}, HaveField("Status.Provisioning.Image.Checksum", imageDigest), installedOnce),
	Entry("offline powers off", func(h *bmh) { h.Spec.Online = false }, powered(false), tally{Installs: 1, Reboots: 1, PowerOffs: 1}),
	Entry("the bare reboot annotation cycles once", withAnnotation("reboot.metal3.io", ""),
		And(lacks("reboot.metal3.io"), powered(true)), tally{Installs: 1, Reboots: 2}),
	Entry("and does so where power-off is disabled", func(h *bmh) { h.Spec.DisablePowerOff = true; withAnnotation("reboot.metal3.io", "")(h) },
		WithTransform(tallyOf, HaveField("Reboots", 2)), tally{Installs: 1, Reboots: 2}),
	Entry("a keyed one holds it off", withAnnotation("reboot.metal3.io/fence", ""), powered(false), tally{Installs: 1, Reboots: 1, PowerOffs: 1}),
	Entry("nothing happens while paused", func(h *bmh) { withoutImage(h); withAnnotation(metal3.PausedAnnotation, "")(h) },
		inState(metal3.StateProvisioned), installedOnce),
)

var _ = Describe("a provisioned host", func() {
	detached := withAnnotation(metal3.DetachedAnnotation, "")

	It("is wiped by deletion, and lets go of its Secret and HardwareData", func() {
		h := provisionedHost()
		secret := &corev1.Secret{}
		Expect(env.Client.Get(ctx, h.CredentialsKey(), secret)).To(Succeed())
		Expect(env.Client.Delete(ctx, secret)).To(Succeed())
		remove(h)
		Expect(machineOf(h)).To(And(HaveField("Wipes", 1), HaveField("Installed", false), HaveField("PoweredOn", false)))
		awaitGone(secret)
		awaitGone(&metal3.HardwareData{ObjectMeta: h.ObjectMeta})
	})

	It("takes its Secret back while it is deleted, and no longer reads detached at the end", func() {
		h := provisionedHost(func(h *bmh) { h.Finalizers = []string{"example.com/look"} })
		change(h, withAnnotation(metal3.DetachedAnnotation, `{"deleteAction":"delay"}`))
		await(h, operational(metal3.OperationalStatusDetached))
		Expect(env.Client.Delete(ctx, h)).To(Succeed())
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: h.Spec.BMC.CredentialsName}}
		Expect(env.Client.Patch(ctx, secret, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"ownerReferences":null}}`)))).To(Succeed())
		change(h, detached)
		await(h, HaveField("ObjectMeta.Finalizers", HaveLen(1)), inState(metal3.StateDeleting), operational(metal3.OperationalStatusOK))
		Expect(env.Client.Get(ctx, h.CredentialsKey(), secret)).To(Succeed())
		Expect(secret.OwnerReferences).To(ConsistOf(HaveField("UID", h.UID)))
		Expect(tallyOf(h)).To(Equal(installedOnce))
	})

	It("is wiped if deleted before its status shows detached", func() {
		h := provisionedHost()
		change(h, withAnnotation(metal3.PausedAnnotation, ""), detached)
		Expect(env.Client.Delete(ctx, h)).To(Succeed())
		change(h, withoutAnnotation(metal3.PausedAnnotation))
		awaitGone(h)
		Expect(machineOf(h).Wipes).To(Equal(1))
	})

	It("applies edits made while detached once it is attached", func() {
		h := provisionedHost()
		change(h, detached, withoutImage)
		await(h, inState(metal3.StateProvisioned), operational(metal3.OperationalStatusDetached))
		Expect(tallyOf(h)).To(Equal(installedOnce))
		change(h, withoutAnnotation(metal3.DetachedAnnotation))
		await(h, inState(metal3.StateAvailable))
		Expect(machineOf(h).Wipes).To(Equal(1))
	})

	It("holds a deletion while detached with deleteAction delay", func() {
		h := provisionedHost()
		change(h, withAnnotation(metal3.DetachedAnnotation, `{"deleteAction":"delay"}`))
		await(h, operational(metal3.OperationalStatusDetached))
		Expect(env.Client.Delete(ctx, h)).To(Succeed())
		Consistently(read(h)).Should(inState(metal3.StateProvisioned))
		change(h, detached)
		awaitGone(h)
		Expect(tallyOf(h)).To(Equal(installedOnce))
	})

	It("loses a kept installation to a RAID change", func() {
		h := provisionedHost(withoutCleaning)
		change(h, withoutImage)
		await(h, inState(metal3.StateAvailable))
		Expect(machineOf(h).Installed).To(BeTrue())
		change(h, func(h *bmh) {
			h.Spec.RAID = &metal3.RAIDConfig{SoftwareRAIDVolumes: []metal3.SoftwareRAIDVolume{{Level: "1"}}}
		})
		await(h, inState(metal3.StateAvailable), HaveField("Status.Provisioning.RAID", Not(BeNil())))
		Expect(machineOf(h).Wipes).To(Equal(1))
	})

	DescribeTable("detached, deleted and created again",
		func(saved func(metal3.BareMetalHostStatus) string, image string, want tally) {
			old := provisionedHost()
			change(old, detached)
			status := await(old, operational(metal3.OperationalStatusDetached)).Status
			remove(old)
			status.Provisioning.ID, status.OperationalStatus = "", metal3.OperationalStatusOK
			h := createHost(withMACOf(old), withImage(image), withAnnotation(metal3.StatusAnnotation, saved(status)))
			await(h, inState(metal3.StateProvisioned), lacks(metal3.StatusAnnotation),
				HaveField("Status.Provisioning.ID", Not(BeEmpty())), HaveField("Status.Provisioning.Image.URL", HaveSuffix(image)))
			Consistently(func() tally { return tallyOf(h) }, "100ms").Should(Equal(want))
		},
		Entry("is adopted with its status", marshal, "a.img", installedOnce),
		Entry("is wiped with another URL", marshal, "b.img", tally{Wipes: 1, Installs: 2, Reboots: 1}),
		Entry("starts from nothing with a broken status", func(metal3.BareMetalHostStatus) string { return "{" }, "a.img",
			tally{Wipes: 1, Installs: 2, Reboots: 2}),
	)

	It("gets power control only, if provisioned externally", func() {
		h := createHost(withImage("a.img"), func(h *bmh) { h.Spec.ExternallyProvisioned = true })
		await(h, inState(metal3.StateExternallyProvisioned), powered(true))
		remove(h)
		Expect(tallyOf(h)).To(Equal(tally{PowerOffs: 1}))
	})

	It("has each act counted once when every status write first conflicts", func() {
		h := createHost(withImage("a.img"), withAnnotation(metal3.PausedAnnotation, ""))
		var mu sync.Mutex
		statusWrites := 0
		intercept.Store(new(func(r *http.Request) {
			defer GinkgoRecover()
			mu.Lock()
			defer mu.Unlock()
			if strings.HasSuffix(r.URL.Path, h.Name+"/status") {
				if statusWrites++; statusWrites%2 == 1 {
					change(h, withAnnotation("conflict", strings.Repeat("x", statusWrites)))
				}
			}
		}))
		change(h, withoutAnnotation(metal3.PausedAnnotation))
		await(h, inState(metal3.StateProvisioned))
		change(h, withImage("b.img"), withAnnotation("reboot.metal3.io", ""))
		await(h, HaveField("Status.Provisioning.Image.URL", HaveSuffix("b.img")), lacks("reboot.metal3.io"), powered(true))
		Expect(tallyOf(h)).To(Equal(tally{Wipes: 1, Installs: 2, Reboots: 2}))
		Expect(machineOf(h).BlankCleanings).To(Equal(1))
	})

	It("has each act counted once when the simulator dies before reporting it", func() {
		h := createHost(withImage("a.img"), withAnnotation(metal3.PausedAnnotation, ""))
		var mu sync.Mutex
		last, acted := machineOf(h), make(chan bool, 1)
		intercept.Store(new(func(r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if now := machineOf(h); strings.HasSuffix(r.URL.Path, h.Name+"/status") && now != last {
				last = now
				acted <- true
				<-r.Context().Done()
			}
		}))
		restart := func() {
			Eventually(acted).Should(Receive())
			stopSim()
			startSim(Options{})
		}
		change(h, withoutAnnotation(metal3.PausedAnnotation))
		restart() // Inspected.
		restart() // Installed.
		await(h, inState(metal3.StateProvisioned))
		Expect(env.Client.Delete(ctx, h)).To(Succeed())
		restart() // Wiped.
		awaitGone(h)
		Expect(tallyOf(h)).To(Equal(tally{Wipes: 1, Installs: 1, Reboots: 1}))
		Expect(machineOf(h).BlankCleanings).To(Equal(1))
	})
})

func marshal(status metal3.BareMetalHostStatus) string { return string(must(json.Marshal(status))) }

var _ = Describe("a failure", func() {
	DescribeTable("is reported, and heals",
		func(step string, kind metal3.ErrorType) {
			h := createHost(withImage("a.img"), withAnnotation(FailAnnotation, step))
			await(h, failedWith(kind, strings.ToLower(step)), operational(metal3.OperationalStatusError))
			change(h, withoutAnnotation(FailAnnotation))
			await(h, inState(metal3.StateProvisioned), operational(metal3.OperationalStatusOK), HaveField("Status.ErrorCount", 0))
			Expect(tallyOf(h)).To(Equal(installedOnce))
		},
		Entry(nil, "register", metal3.RegistrationError),
		Entry(nil, "Inspect", metal3.InspectionError),
		Entry(nil, "deploy", metal3.ProvisioningError),
		Entry(nil, "clean", metal3.ProvisioningError),
	)

	It("is logged without the signature of the image's URL", func() {
		logged := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(logged)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		createHost(withImage("a.img?signature=marker"), func(h *bmh) { h.Spec.Image.URL = strings.Replace(h.Spec.Image.URL, "http:", "https:", 1) })
		Eventually(logged).Should(gbytes.Say(`a\.img\?\*\*\*`))
		Expect(string(logged.Contents())).NotTo(ContainSubstring("marker"))
	})

	It("can be asked for through the folder", func() {
		h := provisionedHost()
		machines.Fail(h.Spec.BootMACAddress, StepPower)
		change(h, func(h *bmh) { h.Spec.Online = false })
		await(h, failedWith(metal3.PowerManagementError, "power"), powered(true))
		machines.Heal(h.Spec.BootMACAddress)
		await(h, powered(false), operational(metal3.OperationalStatusOK))
	})

	It("to clean is given up on for a deleted host", func() {
		h := provisionedHost()
		machines.Fail(h.Spec.BootMACAddress, StepClean)
		remove(h)
		Expect(tallyOf(h)).To(Equal(tally{Installs: 1, Reboots: 1, PowerOffs: 1}))
	})

	It("to find the BMC Secret freezes the host, and in the end spares it", func() {
		h := provisionedHost()
		change(h, withoutImage, func(h *bmh) { h.Spec.BMC.CredentialsName = "absent" })
		await(h, inState(metal3.StateProvisioned), failedWith(metal3.RegistrationError, "absent"), HaveField("Status.ErrorCount", BeNumerically(">", 3)))
		remove(h)
		Expect(tallyOf(h)).To(Equal(installedOnce))
	})

	It("names a mistake in the hardware annotation", func() {
		await(createHost(withAnnotation(HardwareAnnotation, `{"ram":64}`)), failedWith(metal3.InspectionError, `unknown field "ram"`))
	})
})
