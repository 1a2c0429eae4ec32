package sim

import (
	"cmp"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var progressReasons = map[metal3.ProvisioningState]string{
	metal3.StateRegistering:             metal3.RegisteringReason,
	metal3.StateInspecting:              metal3.InspectingReason,
	metal3.StateMatchProfile:            metal3.InspectingReason,
	metal3.StatePreparing:               metal3.PreparingReason,
	metal3.StateProvisioning:            metal3.ProvisioningReason,
	metal3.StateDeprovisioning:          metal3.DeprovisioningReason,
	metal3.StatePoweringOffBeforeDelete: metal3.PoweringOffBeforeDeleteReason,
	metal3.StateDeleting:                metal3.DeletingReason,
}

// setConditions derives the host's conditions from its state and operational status.
func setConditions(host *metal3.BareMetalHost) {
	set := func(kind string, holds bool, whyTrue, whyFalse string) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: whyFalse, ObservedGeneration: host.Generation}
		if holds {
			c.Status, c.Reason = metav1.ConditionTrue, whyTrue
		}
		meta.SetStatusCondition(&host.Status.Conditions, c)
	}
	state := host.Status.Provisioning.State
	available := state == metal3.StateAvailable || state == metal3.StateReady
	installed := state == metal3.StateProvisioned || state == metal3.StateExternallyProvisioned
	progress, unmanageable, unready := progressReasons[state], unmanageableReason(&host.Status), ""
	switch host.Status.OperationalStatus {
	case metal3.OperationalStatusError:
		unready = metal3.ErrorReason
	case metal3.OperationalStatusDetached:
		unready, progress = metal3.DetachedReason, ""
	}
	set(metal3.ManageableCondition, unmanageable == "", metal3.ManageableReason, unmanageable)
	set(metal3.AvailableForProvisioningCondition, available, metal3.AvailableReason, metal3.NotAvailableReason)
	set(metal3.ProvisionedCondition, installed, metal3.ProvisionedReason, metal3.NotProvisionedReason)
	set(metal3.ReadyCondition, installed && unready == "", metal3.ProvisionedReason, cmp.Or(unready, metal3.NotProvisionedReason))
	set(metal3.ProgressingCondition, progress != "", progress, metal3.NotProgressingReason)
	meta.SetStatusCondition(&host.Status.Conditions, metav1.Condition{
		Type: metal3.HealthyCondition, Status: metav1.ConditionUnknown, Reason: metal3.UnknownHealthReason})
}

func unmanageableReason(status *metal3.BareMetalHostStatus) string {
	switch state := status.Provisioning.State; {
	case state == metal3.StateNone, state == metal3.StateUnmanaged:
		return metal3.NotManagedReason
	case state == metal3.StateRegistering && status.ErrorType != "":
		return metal3.RegistrationFailedReason
	case state == metal3.StateRegistering:
		return metal3.RegisteringReason
	case status.ErrorType == metal3.PowerManagementError:
		return metal3.PowerFailureReason
	}
	return ""
}
