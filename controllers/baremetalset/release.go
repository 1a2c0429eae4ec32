package baremetalset

import (
	"context"
	"errors"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/teardown"
)

// deleteHostAnnotation is an obsolete request to scale down, which must not outlive a claim.
const deleteHostAnnotation = "baremetal.openstack.org/delete-host"

// reconcileReleases ends claims in two steps: release clears the image, and free
// drops the claim once Metal3 has cleaned the machine.
//
// A record in status whose host is gone reads as a vanished host. So a step after
// which the host can go waits for a pass that finds the record already dropped.
func (r *reconciler) reconcileReleases(ctx context.Context, s *scope) error {
	return errors.Join(r.release(ctx, s), r.free(ctx, s))
}

func (r *reconciler) release(ctx context.Context, s *scope) error {
	due := slices.DeleteFunc(s.claimsIn(unwanted, replaced), func(c *claim) bool {
		// The cleaning mode must be the set's before the cleaning starts.
		return c.host.DeletionTimestamp != nil || !s.marked(c) || c.role == replaced && s.recorded(c)
	})
	if len(due) == 0 || !s.sound && !s.deleting() {
		return nil
	}
	if err := r.confirmSet(ctx, s); err != nil {
		return err
	}
	_, err := forEach(due, func(c *claim) error {
		step := teardown.ReleaseUnmanaged
		if metav1.HasAnnotation(c.host.ObjectMeta, fleet.GuardedAnnotation) {
			step = teardown.Release
		}
		err := teardown.Do(ctx, r.client, c.host, step)
		switch {
		case errors.Is(err, teardown.ErrNoConsent):
			s.notes.add(needsApproval, c.String())
			return nil
		case errors.Is(err, teardown.ErrHeld):
			s.notes.add(hostHeld, c.String())
			return nil
		case errors.Is(err, teardown.ErrFrozen):
			s.notes.add(hostFrozen, c.String())
			return nil
		case err == nil:
			c.role = releasing
		}
		return staleIfGone(err)
	})
	r.announce(ctx, s, "Releasing", "Release", slices.DeleteFunc(due, func(c *claim) bool { return c.role != releasing }))
	return err
}

func (r *reconciler) free(ctx context.Context, s *scope) error {
	clean := slices.DeleteFunc(s.claimsIn(releasing), func(c *claim) bool { return !idle(c.host) || s.recorded(c) })
	freed, err := forEach(clean, func(c *claim) error { return patch(ctx, r.client, c.host, s.unclaim) })
	s.claims = slices.DeleteFunc(s.claims, func(c *claim) bool { return c.host.Spec.ConsumerRef == nil })
	r.announce(ctx, s, "Freed", "Free", freed)
	return err
}

func idle(host *metal3.BareMetalHost) bool {
	return fleet.Available(host.Status.Provisioning.State)
}

func (s *scope) unclaim(host *metal3.BareMetalHost) {
	host.Spec.ConsumerRef, host.Spec.UserData, host.Spec.NetworkData = nil, nil, nil
	// Metal3 refuses to power off such a host.
	host.Spec.Online = host.Spec.DisablePowerOff
	for label := range ownerLabels(ownerPrefix, s.set) {
		delete(host.Labels, label)
	}
	delete(host.Labels, fleet.HostnameLabel(s.set.Name))
	for _, annotation := range []string{
		fleet.TokenAnnotation, fleet.ConsentAnnotation, fleet.ReleasingAnnotation, fleet.AddressAnnotation,
		fleet.GuardedAnnotation, deleteHostAnnotation, fleet.ReinstallingAnnotation, fleet.InstallFailedAnnotation,
	} {
		delete(host.Annotations, annotation)
	}
}
