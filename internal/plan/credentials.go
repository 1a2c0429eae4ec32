package plan

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// changedCredentials names the hosts that get other BMC credentials. Warnings are for
// those on which Metal3 is at work, where it takes any error for a failed deploy or cleaning.
func (j *judge) changedCredentials(changes []Change) (notes, warnings []Note) {
	edited := map[types.NamespacedName]*manifest.Object{}
	for _, c := range changes {
		if c.ID.GroupKind == manifest.SecretKind && len(c.touches("", []string{"data", "stringData"})) > 0 {
			edited[c.ID.NamespacedName] = j.Want.ByID[c.ID]
		}
	}
	for key, host := range j.Fleet.Hosts {
		name, want := host.Spec.BMC.CredentialsName, j.Want.Get(manifest.HostKind, key)
		cause, message := edited[host.CredentialsKey()], "the values in its BMC Secret change"
		if want != nil && want.Host.Spec.BMC.CredentialsName != "" && want.Host.Spec.BMC.CredentialsName != name {
			cause, message = want, "it names another BMC Secret"
		}
		if cause == nil || j.Prunes(manifest.HostKind, host) {
			continue
		}
		note := Note{Subject: key.String(), Message: message, File: cause.Source.File, Line: cause.Source.Line}
		notes = append(notes, note)
		if state := host.Status.Provisioning.State; state == metal3.StateProvisioning || state == metal3.StateDeprovisioning {
			note.Message = "its BMC credentials change while it is " + fleet.State(host) + ", and Metal3 starts that over if they are rejected"
			warnings = append(warnings, note)
		}
	}
	return notes, warnings
}
