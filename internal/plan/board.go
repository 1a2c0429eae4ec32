package plan

import (
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// KeepsInstallation reports whether a host can be created again as it is. In any other
// state, or with another image than the installed one, Metal3 would clean the machine.
func KeepsInstallation(h *metal3.BareMetalHost) bool {
	status := &h.Status.Provisioning
	if status.State == metal3.StateExternallyProvisioned {
		return h.Spec.ExternallyProvisioned
	}
	onDisk := metal3.BareMetalHostSpec{Image: &status.Image, CustomDeploy: status.CustomDeploy}
	return status.State == metal3.StateProvisioned && fleet.Deploys(&h.Spec) && sameDeploy(&h.Spec, &onDisk)
}

// newBoard judges a host whose manifest has another boot MAC. Metal3 lets none
// change, so the host is deleted while detached and created again.
func (j *judge) newBoard(host *metal3.BareMetalHost, want *manifest.Object, released bool) {
	change := fmt.Sprintf("its boot MAC changes from %s to %s", host.Spec.BootMACAddress, want.Host.Spec.BootMACAddress)
	edit, edited := HostEdit(host, want)
	step := stepFor(host, fleet.ReplaceBoard, change+"; the disks are kept")
	switch {
	case !fleet.InUse(host) && !fleet.HoldsInstallation(host):
		step = stepFor(host, Register, change+", so it is registered and inspected again")
	case released, edited && edit.NeedsConsent():
		j.refuse(want, change+", in a commit that also wipes, reinstalls or powers off the machine",
			"replace the board in one commit, and do the rest in the next")
		return
	case !KeepsInstallation(host) && !j.assumedHosts[fleet.KeyOf(host)]:
		j.refuse(want, fmt.Sprintf("%s while it is being installed or wiped (it is %s), so there is no installation to keep", change, fleet.State(host)),
			"wait until it has settled, or remove the host with `metalsync approve --abandon` and add it again")
		return
	}
	step.Trigger = BoardReplaced
	j.add(step.at(want))
	if edited {
		j.add(edit)
	}
}

// mistypedBoard refuses a new board that has an address of any other host. No two boards swap by themselves.
func (j *judge) mistypedBoard(o *manifest.Object, live []*metal3.BareMetalHost) {
	for _, twin := range live {
		if key := fleet.KeyOf(twin); key != o.ID.NamespacedName {
			j.refuse(o, fmt.Sprintf("takes the boot MAC or BMC address of %s", key), "correct the address, or remove that host in an earlier commit")
		}
	}
}

// exceptOwnPast leaves out the records that stand for the manifest's own machine, before or during a replacement of its board.
func (j *judge) exceptOwnPast(o *manifest.Object, records []*metal3.BareMetalHost) []*metal3.BareMetalHost {
	key := o.ID.NamespacedName
	return slices.DeleteFunc(records, func(record *metal3.BareMetalHost) bool {
		live := j.Fleet.Hosts[key]
		return fleet.Succeeds(live, record) || live != nil && fleet.Replacing(live) && fleet.KeyOf(record) == key && fleet.Token(record) == fleet.Token(live)
	})
}
