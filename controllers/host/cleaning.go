package host

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/fleet"
)

// cleaningChanged reports whether the note of the cleaning mode is behind the spec. A host that
// is cleaned as usual needs none, and a teardown that began without cleaning is not believed to gain one.
func cleaningChanged(host *metal3.BareMetalHost) bool {
	noted, mode := host.Annotations[fleet.CleaningAnnotation], fleet.CleaningMode(host)
	if mode == string(metal3.CleaningModeDisabled) {
		return noted != mode && (fleet.Installed(host) || host.Status.Provisioning.State == metal3.StateDeprovisioning)
	}
	return noted != "" && noted != mode && fleet.Installed(host)
}
