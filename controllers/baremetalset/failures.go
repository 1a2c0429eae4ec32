package baremetalset

import (
	"context"
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
)

const maxReasonBytes = 300

func reasonOf(host *metal3.BareMetalHost) string {
	return redact.Message(fleet.ErrorMessage(host), maxReasonBytes)
}

// withReason names a host and what Metal3 reports of it.
func withReason(c *claim) string {
	host := fleet.Steady(c.host)
	switch {
	case host.Status.ErrorType == "":
		return c.String()
	case host.Status.ErrorMessage == "":
		return fmt.Sprintf("%s [%s]", c, host.Status.ErrorType)
	default:
		return fmt.Sprintf("%s [%s: %s]", c, host.Status.ErrorType, reasonOf(host))
	}
}

// trackInstall catches a failed deploy, which Metal3 may have cleared by the time of the next pass.
func (r *reconciler) trackInstall(before, after *metal3.BareMetalHost) {
	switch {
	case after == nil:
		r.failedInstalls.Delete(before.UID)
	case after.Status.Provisioning.State == metal3.StateProvisioned, !fleet.Deploys(&after.Spec):
		r.failedInstalls.Delete(after.UID)
	case after.Status.ErrorType == metal3.ProvisioningError && (before == nil || before.Status.ErrorMessage != after.Status.ErrorMessage):
		r.failedInstalls.Store(after.UID, reasonOf(after))
	case after.Status.ErrorType == metal3.ProvisioningError,
		before != nil && before.Status.Provisioning.State == metal3.StateProvisioning &&
			after.Status.Provisioning.State == metal3.StateDeprovisioning:
		r.failedInstalls.LoadOrStore(after.UID, "")
	}
}

func (r *reconciler) installFailed(host *metal3.BareMetalHost) bool {
	_, failed := r.failedInstalls.Load(host.UID)
	return (failed || fleet.Looping(host) || host.Status.ErrorType == metal3.ProvisioningError) &&
		fleet.Deploys(&host.Spec) && host.Status.Provisioning.State != metal3.StateProvisioned
}

// failureMark returns the annotation that a host should have. The first reason stays, since later ones may differ in a time or an ID.
func (r *reconciler) failureMark(host *metal3.BareMetalHost) (reason string, failed bool) {
	if !r.installFailed(host) {
		return "", false
	}
	if reason = host.Annotations[fleet.InstallFailedAnnotation]; reason == "" {
		seen, _ := r.failedInstalls.Load(host.UID)
		reason, _ = seen.(string)
	}
	return reason, true
}

// reconcileFailures keeps failed deploys on their hosts, where they outlive this process.
func (r *reconciler) reconcileFailures(ctx context.Context, s *scope) error {
	due := slices.DeleteFunc(s.claimsIn(serving), func(c *claim) bool {
		have, marked := c.host.Annotations[fleet.InstallFailedAnnotation]
		reason, failed := r.failureMark(c.host)
		return have == reason && marked == failed
	})
	_, err := forEach(due, func(c *claim) error {
		return patch(ctx, r.client, c.host, func(host *metal3.BareMetalHost) {
			reason, failed := r.failureMark(host)
			if delete(host.Annotations, fleet.InstallFailedAnnotation); failed {
				metav1.SetMetaDataAnnotation(&host.ObjectMeta, fleet.InstallFailedAnnotation, reason)
			}
		})
	})
	return err
}

// forgetReason makes room for the reason of a try with new inputs.
func (r *reconciler) forgetReason(host *metal3.BareMetalHost) {
	if fleet.Looping(host) {
		host.Annotations[fleet.InstallFailedAnnotation] = ""
		r.failedInstalls.Delete(host.UID)
	}
}
