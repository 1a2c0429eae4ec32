package teardown

import (
	"context"
	"fmt"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/fleet"
)

// Reinstall wipes a host that carries consent to it, and keeps its claim. It clears the
// image, because Metal3 acts on no edit but that of the URL. The write holds as Do's does.
func Reinstall(ctx context.Context, c client.Writer, host *metal3.BareMetalHost) error {
	var err error
	switch target, consented := fleet.ReinstallConsent(host); {
	case fleet.Held(host):
		err = ErrHeld
	case !consented:
		err = ErrNoConsent
	case fleet.Untouchable(host):
		err = ErrFrozen
	default:
		err = patch(ctx, c, host, func(h *metal3.BareMetalHost) {
			release(h)
			delete(h.Annotations, fleet.ReleasingAnnotation)
			delete(h.Annotations, fleet.DrainingAnnotation)
			h.Annotations[fleet.ReinstallingAnnotation] = target
		})
	}
	if err != nil {
		return fmt.Errorf("BareMetalHost %s: %w", fleet.KeyOf(host), err)
	}
	return nil
}
