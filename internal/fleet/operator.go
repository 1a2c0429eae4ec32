package fleet

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations that a person puts on a host, in Git or by command. The value is a reason, for people.
const (
	// MaintenanceAnnotation keeps a host from being claimed.
	MaintenanceAnnotation = "metalsync.io/maintenance"
	// HoldAnnotation keeps a host from being claimed, and makes every destructive step on it wait, consent or not.
	HoldAnnotation = "metalsync.io/hold"
)

// Held reports whether destructive steps on the host must wait. They would switch its power, so an override holds them too.
func Held(h *metal3.BareMetalHost) bool {
	return metav1.HasAnnotation(h.ObjectMeta, HoldAnnotation) || Overridden(h)
}

// SetAside reports whether a person has taken the host out of the stock of free ones.
func SetAside(h *metal3.BareMetalHost) bool {
	return Held(h) || metav1.HasAnnotation(h.ObjectMeta, MaintenanceAnnotation)
}

// OperatorMarks has what a host with each of a person's annotations is said to be.
var OperatorMarks = map[string]string{MaintenanceAnnotation: "in maintenance", HoldAnnotation: "on hold"}
