package fleet

import (
	"cmp"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations in which a set keeps the state of its hosts' installs.
const (
	// DrainingAnnotation marks a host whose turn to be reinstalled has come, and that the set has put on hold.
	DrainingAnnotation = "metalsync.io/draining"
	// ReinstallingAnnotation marks a host from its wipe until it is provisioned again. It holds the approved target.
	ReinstallingAnnotation = "metalsync.io/reinstalling"
	// InstallFailedAnnotation holds the reason why a deploy failed, until one succeeds. Metal3 clears its own as it retries.
	InstallFailedAnnotation = "metalsync.io/install-failed"
)

// WaveToken returns the token in consent to replace one installation with one target.
// It never equals an installation token, so consent to a host's own image edit and
// consent to a set's reinstall cannot stand in for each other.
func WaveToken(token, target string) string {
	return token + "." + target
}

// WaveTarget returns the target in a WaveToken for the host's present installation.
func WaveTarget(h *metal3.BareMetalHost, token string) (string, bool) {
	target, ok := strings.CutPrefix(token, WaveToken(Token(h), ""))
	return target, ok && Token(h) != "" && target != ""
}

// ReinstallConsent returns the target that a host has consent to be reinstalled with.
// Outside Git consent may name none, and then covers whatever the set asks for.
func ReinstallConsent(h *metal3.BareMetalHost) (target string, ok bool) {
	if Consented(h, Reinstall) {
		return "", !metav1.HasAnnotation(h.ObjectMeta, GuardedAnnotation)
	}
	token, ok := strings.CutPrefix(h.Annotations[ConsentAnnotation], Consent(Reinstall, ""))
	if !ok {
		return "", false
	}
	return WaveTarget(h, token)
}

// Reinstalling reports whether a set has begun to reinstall the host, and has not seen it finish.
func Reinstalling(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, ReinstallingAnnotation)
}

// Looping reports whether a set has seen the host's deploy fail, and Metal3 is still trying.
func Looping(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, InstallFailedAnnotation) && Deploys(&h.Spec) &&
		h.Status.Provisioning.State != metal3.StateProvisioned && h.DeletionTimestamp == nil
}

// Steady returns the host as it is reported. One that loops through failed deploys
// stays at the moment of its failure, so that no report changes with each turn.
func Steady(h *metal3.BareMetalHost) *metal3.BareMetalHost {
	if !Looping(h) || Detached(h) || cmp.Or(h.Status.ErrorType, metal3.ProvisioningError) != metal3.ProvisioningError {
		return h
	}
	steady := *h
	status := &steady.Status
	status.Provisioning.State, status.OperationalStatus, status.PoweredOn = metal3.StateProvisioning, metal3.OperationalStatusError, false
	status.ErrorType, status.ErrorMessage = metal3.ProvisioningError, cmp.Or(h.Annotations[InstallFailedAnnotation], "the last deploy failed")
	return &steady
}
