package fleet

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
)

// CleaningAnnotation keeps the automatedCleaningMode of a host's last teardown. The
// spec cannot tell afterwards: once a claim ends, Git's value comes back.
const CleaningAnnotation = "metalsync.io/cleaning"

// Erasure is what became of the data on a machine's disks.
type Erasure string

const (
	// Erased means that Metal3 finished its cleaning after the last installation.
	Erased Erasure = "erased"
	// CleaningDisabled means that the teardown finished without a cleaning.
	CleaningDisabled Erasure = "cleaning-disabled"
	// CleaningFailed means that Metal3 gave the cleaning up in order to delete the host.
	CleaningFailed Erasure = "cleaning-failed"
	// NotErased means that no cleaning was asked for, or that it was broken off.
	NotErased Erasure = "not-erased"
	// NeverInstalled means that Metal3 never wrote to the disks through this host.
	NeverInstalled Erasure = "never-installed"
	// NotObserved means that nothing shows what happened.
	NotObserved Erasure = "not-observed"
)

// CleaningMode returns the mode that a teardown would have now.
func CleaningMode(h *metal3.BareMetalHost) string {
	if h.Spec.AutomatedCleaningMode == metal3.CleaningModeDisabled {
		return string(metal3.CleaningModeDisabled)
	}
	return string(metal3.CleaningModeMetadata)
}

// ErasureOf judges a host that is idle, or whose deletion has finished. It rests on Metal3's
// history of operations, which outlasts the claim and this process.
func ErasureOf(h *metal3.BareMetalHost) Erasure {
	history := &h.Status.OperationHistory
	deploy, teardown := &history.Provision, &history.Deprovision
	tornDown := !teardown.End.IsZero() && !teardown.End.Before(&deploy.Start)
	// A deploy that never finished leaves no image in the status to show that its teardown did not either.
	atDeletion := tornDown && h.DeletionTimestamp != nil && !teardown.End.Before(h.DeletionTimestamp)
	failed := h.Status.ErrorType != "" && h.Status.ErrorType != metal3.PowerManagementError
	brokenOff := !deploy.End.IsZero() && deploy.End.Equal(&teardown.Start)
	mode, noted := h.Annotations[CleaningAnnotation]
	switch {
	case Abandoned(h), h.Spec.ExternallyProvisioned, Detached(h) && (HoldsInstallation(h) || atDeletion):
		return NotErased
	case tornDown && HoldsInstallation(h), atDeletion && failed:
		return CleaningFailed
	case HoldsInstallation(h):
		return NotErased
	case tornDown && (mode == string(metal3.CleaningModeDisabled) || !noted && h.Spec.AutomatedCleaningMode == metal3.CleaningModeDisabled):
		return CleaningDisabled
	case tornDown && brokenOff && h.DeletionTimestamp.Before(&teardown.End):
		// Metal3 may have given up, and its power-off then clears or replaces the error.
		return NotObserved
	case tornDown:
		return Erased
	case noted, !deploy.Start.IsZero(), history.Inspect.Start.IsZero() && h.Status.HardwareDetails != nil && !h.InspectionDisabled():
		// The last is a host that was created with a saved status, and so has lost its history.
		return NotObserved
	default:
		return NeverInstalled
	}
}
