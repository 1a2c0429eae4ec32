package plan

import (
	"fmt"
	"maps"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// NewHosts returns the host manifests that have no host in the fleet.
func NewHosts(want *manifest.Manifests, f fleet.Fleet) []*manifest.Object {
	var added []*manifest.Object
	for _, o := range want.Hosts {
		if f.Hosts[o.ID.NamespacedName] == nil {
			added = append(added, o)
		}
	}
	return added
}

// newHosts guards against creating a host for a machine that is installed:
// Metal3 would take it for blank, reboot it and offer it to the next claim.
func (j *judge) newHosts() {
	added := NewHosts(j.Want, j.Fleet)
	if len(added) == 0 {
		return
	}
	forgotten := map[types.NamespacedName]bool{}
	for _, step := range j.Steps {
		forgotten[step.Host] = step.Action == fleet.Forget
	}
	live, absent := fleet.ByMachine(maps.Values(j.Fleet.Hosts)), fleet.ByMachine(slices.Values(j.Fleet.Absent))
	for _, o := range added {
		step := stepFor(o.Host, Register, "the host is added").at(o)
		step.Trigger = HostAdded
		j.add(step)
		for _, twin := range live.Find(o.Host) {
			j.liveTwin(o, twin, forgotten[fleet.KeyOf(twin)])
		}
		for _, record := range absent.Find(o.Host) {
			if !sparesMachine(o.Host, record) {
				cause := fmt.Sprintf("the machine is recorded as installed, and %s would register it as blank", o.ID.NamespacedName)
				step := stepFor(record, fleet.Wipe, cause).at(o)
				step.Trigger = HostAdded
				j.add(step)
			}
		}
	}
}

// liveTwin judges a new host whose machine already has one.
func (j *judge) liveTwin(o *manifest.Object, twin *metal3.BareMetalHost, forgotten bool) {
	switch name := fleet.KeyOf(twin); {
	case forgotten && !sparesMachine(o.Host, twin):
		j.Refusals = append(j.Refusals, o.Problem(
			fmt.Sprintf("is the same machine as %s, which is forgotten and keeps its installation; a new host would reboot it as blank", name),
			"keep the old name, set externallyProvisioned: true, or approve a wipe instead"))
	case twin.DeletionTimestamp == nil && !j.Prunes(manifest.HostKind, twin):
		j.Refusals = append(j.Refusals, o.Problem(
			fmt.Sprintf("has the boot MAC or BMC address of %s, which stays", name),
			"correct the address, or remove the other host"))
	}
}

// sparesMachine reports whether creating the host leaves an installed machine running as it is.
func sparesMachine(host, was *metal3.BareMetalHost) bool {
	if !host.Spec.Online && was.Spec.Online {
		return false
	}
	return host.Spec.ExternallyProvisioned
}
