package fleet

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// Claim is a set entry's hold on a host.
type Claim struct {
	Set types.NamespacedName
	// Hostname is the entry's key. It is empty if the label was removed.
	Hostname string
}

// HostnameLabel returns the label that links a host to its entry in the named set.
func HostnameLabel(set string) string {
	return set + "-osbms-hostname"
}

// ClaimOf returns the set entry that holds a host. The host is the record of a
// claim; a set's status is only a copy.
func ClaimOf(h *metal3.BareMetalHost) (Claim, bool) {
	ref := h.Spec.ConsumerRef
	if ref == nil || ref.Kind != baremetal.OpenStackBaremetalSetKind {
		return Claim{}, false
	}
	return Claim{
		Set:      types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name},
		Hostname: h.Labels[HostnameLabel(ref.Name)],
	}, true
}

// Token returns the host's installation token, or "".
func Token(h *metal3.BareMetalHost) string {
	return h.Annotations[TokenAnnotation]
}

// Consented reports whether the host carries consent to the action for its present installation.
func Consented(h *metal3.BareMetalHost, action Action) bool {
	return Token(h) != "" && h.Annotations[ConsentAnnotation] == Consent(action, Token(h))
}

// Retiring reports whether the host has left Git and is about to be deleted.
func Retiring(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, RetiringAnnotation)
}

// Releasing reports whether the host's set has begun to release it.
func Releasing(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, ReleasingAnnotation) && !Deploys(&h.Spec)
}

// Paused reports whether Metal3 has been told to leave the host alone, deletion included.
func Paused(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, metal3.PausedAnnotation)
}

// Untouchable reports whether the host is paused or detached, also before Metal3 has seen the request to detach.
func Untouchable(h *metal3.BareMetalHost) bool {
	return Paused(h) || Detached(h) || metav1.HasAnnotation(h.ObjectMeta, metal3.DetachedAnnotation)
}

// Available reports whether a state is available, under either of Metal3's names for it.
func Available(state metal3.ProvisioningState) bool {
	return state == metal3.StateAvailable || state == metal3.StateReady
}

// PowerManaged reports whether Metal3 keeps a machine's power at spec.online in a state.
func PowerManaged(state metal3.ProvisioningState) bool {
	return Available(state) || state == metal3.StateProvisioned || state == metal3.StateExternallyProvisioned
}

// Deploys reports whether a spec asks for something to be installed.
func Deploys(spec *metal3.BareMetalHostSpec) bool {
	return ImageURL(spec) != "" || DeployMethod(spec) != ""
}

// ImageURL returns the URL of the image that a spec asks for, or "".
func ImageURL(spec *metal3.BareMetalHostSpec) string {
	if spec.Image == nil {
		return ""
	}
	return spec.Image.URL
}

// DeployMethod returns the custom deploy method that a spec asks for, or "".
func DeployMethod(spec *metal3.BareMetalHostSpec) string {
	if spec.CustomDeploy == nil {
		return ""
	}
	return spec.CustomDeploy.Method
}

// Installed reports whether the machine's disks hold, or are getting, an installation.
func Installed(h *metal3.BareMetalHost) bool {
	state := h.Status.Provisioning.State
	return h.Spec.ExternallyProvisioned || state == metal3.StateExternallyProvisioned ||
		state == metal3.StateProvisioning || state == metal3.StateProvisioned
}

// HoldsInstallation is Installed, and also true for a host whose teardown has not finished, or that is doubtful.
func HoldsInstallation(h *metal3.BareMetalHost) bool {
	return Installed(h) || Doubtful(h) || h.Status.Provisioning.Image.URL != "" || h.Status.Provisioning.CustomDeploy != nil
}

// InUse reports whether wiping, reinstalling or powering off the machine needs consent.
func InUse(h *metal3.BareMetalHost) bool {
	switch {
	case Doubtful(h):
		return true
	case h.DeletionTimestamp != nil, Releasing(h):
		return false
	case metav1.HasAnnotation(h.ObjectMeta, metal3.StatusAnnotation):
		// Metal3 has yet to load the saved status, which may say provisioned.
		return true
	default:
		return h.Spec.ConsumerRef != nil || Installed(h)
	}
}
