package sim

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var _ = It("refuses, with the admission policy, the edits that Metal3 refuses", func() {
	Expect(InstallAdmission(ctx, env.Client)).To(Succeed())
	DeferCleanup(func() {
		Expect(env.Client.Delete(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: policyName}})).To(Succeed())
		Eventually(func() bool { return admissionInForce(ctx, env.Client) }).Should(BeFalse())
	})
	h := must(read(provisionedHost())())
	try := func(h *bmh, edit edit) error {
		edited := h.DeepCopy()
		edit(edited)
		return env.Client.Patch(ctx, edited, client.MergeFrom(h), client.DryRunAll)
	}
	for refusal, edit := range map[string]edit{
		"bootMACAddress cannot change": func(h *bmh) { h.Spec.BootMACAddress = "52:54:00:00:00:00" },
		"unknown BMC type":             func(h *bmh) { h.Spec.BMC.Address = "ilo4://bmc.invalid" },
		"registering or detached":      func(h *bmh) { h.Spec.BMC.Address = "redfish+https://bmc.invalid" },
		"externallyProvisioned":        func(h *bmh) { h.Spec.ExternallyProvisioned = true },
		"the host's namespace":         func(h *bmh) { h.Spec.UserData = &corev1.SecretReference{Namespace: "other", Name: "a"} },
		"empty or malformed":           func(h *bmh) { h.Spec.Image.URL = "images.invalid/a.img" },
		"needs a checksum":             func(h *bmh) { h.Spec.Image.Checksum = "" },
		"must be online":               func(h *bmh) { h.Spec.Online, h.Spec.DisablePowerOff = false, true },
		"empty or disabled":            withAnnotation("inspect.metal3.io", "yes"),
		"inspection disabled":          withAnnotation(metal3.HardwareDetailsAnnotation, "{}"),
		"contradicts": func(h *bmh) {
			withAnnotation("inspect.metal3.io", "disabled")(h)
			h.Spec.InspectionMode = metal3.InspectionModeAgent
		},
	} {
		Expect(try(h, edit)).To(MatchError(ContainSubstring(refusal)))
	}
	for _, edit := range []edit{withMACOf(h), withUserData, withoutImage, func(h *bmh) { h.Spec.Image = &metal3.Image{URL: "oci://registry.invalid/os"} }} {
		Expect(try(h, edit)).To(Succeed())
	}
	bare := createHost(func(h *bmh) { h.Spec = metal3.BareMetalHostSpec{} })
	Expect(try(bare, func(h *bmh) { h.Spec.BMC.Address = "redfish://bmc.invalid" })).To(MatchError(ContainSubstring("bootMACAddress is required")))
	remove(bare)
	remove(h)
})
