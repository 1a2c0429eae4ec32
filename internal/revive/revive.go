// Package revive gives a new host the status of an earlier one, so that Metal3
// adopts its machine as it is. The host must be created paused: Metal3 then does
// nothing at all with it, whereas one without a status would be taken for blank.
package revive

import (
	"context"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/fleet"
)

// Status keeps what Metal3 cannot find out again. Errors, conditions and its own IDs are rebuilt.
func Status(h *metal3.BareMetalHost) metal3.BareMetalHostStatus {
	status := metal3.BareMetalHostStatus{
		OperationalStatus: metal3.OperationalStatusOK, PoweredOn: h.Status.PoweredOn,
		HardwareDetails: h.Status.HardwareDetails, Provisioning: h.Status.Provisioning,
	}
	status.Provisioning.ID = ""
	if fleet.Detached(h) {
		status.OperationalStatus = metal3.OperationalStatusDetached
	}
	if fleet.Available(status.Provisioning.State) {
		// Otherwise Metal3 would boot the machine to prepare it again.
		status.Provisioning.RAID, status.Provisioning.Firmware = h.Spec.RAID, h.Spec.Firmware //nolint:staticcheck // Still served.
	}
	return status
}

// WriteStatus replaces a paused host's status, and updates the host in place with what was stored.
func WriteStatus(ctx context.Context, c client.StatusClient, host *metal3.BareMetalHost, status metal3.BareMetalHostStatus) error {
	sent := host.DeepCopy()
	sent.Status = *status.DeepCopy()
	// Metal3 takes a host without this for new.
	sent.Status.LastUpdated = new(metav1.Now())
	if err := c.Status().Update(ctx, sent); err != nil {
		return err
	}
	*host = *sent
	return nil
}
