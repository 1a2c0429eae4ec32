package plan

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

func abandonStep(host *metal3.BareMetalHost) Step {
	step := stepFor(host, fleet.Abandon, "the host is removed, and its disks are not erased")
	step.Token, step.Trigger, step.hostLeaves = fleet.TokenOrStandIn(host), HostRemoved, true
	return step
}

// abandoned adds the step for a host that has left Git, if there is consent to abandon it.
// Unlike any other, it also applies to a host that Metal3 is already cleaning or deleting.
func (j *judge) abandoned(host *metal3.BareMetalHost) bool {
	if len(j.Approvals) == 0 || !j.Prunes(manifest.HostKind, host) {
		return false
	}
	step := abandonStep(host).at(j.Base.Get(manifest.HostKind, fleet.KeyOf(host)))
	if !j.Approvals.Has(step.Entry) {
		return false
	}
	if _, released := j.release(host); released {
		step.Trigger = EntryRemoved
	}
	j.add(step)
	return true
}

// Abandon works out consent to abandon the named machines, in place of whatever their removal does.
func Abandon(in Input, machines []string) (Consent, error) {
	if len(machines) == 0 {
		return Consent{}, errors.New("--abandon leaves disks unerased, so name each machine with --machine")
	}
	j := judged(in)
	var removed []Step
	for _, host := range j.Fleet.Hosts {
		if j.Prunes(manifest.HostKind, host) {
			removed = append(removed, abandonStep(host).at(j.Base.Get(manifest.HostKind, fleet.KeyOf(host))))
		}
	}
	approvals := approval.Approvals{}
	maps.Copy(approvals, in.Approvals)
	var c Consent
	for _, name := range machines {
		steps, err := named(removed, strings.TrimSpace(name))
		switch {
		case err != nil:
			return Consent{}, fmt.Errorf("%q does not name one host that is removed from Git and still in the cluster; delete the host's manifest, and give it as NAMESPACE/NAME", name)
		case steps[0].Token == "":
			return Consent{}, fmt.Errorf("no installation token is known for %s; fetch the status branch (git fetch origin), or pass --live", steps[0].Machine)
		}
		c.replace(approvals, steps[0])
	}
	in.Approvals = approvals
	c.After = Judge(in)
	return c, nil
}

// replace approves a step, and withdraws the other ways of removing its machine.
func (c *Consent) replace(approvals approval.Approvals, step Step) {
	for _, action := range []fleet.Action{fleet.Wipe, fleet.PowerOff, fleet.Forget} {
		if old := (approval.Entry{Machine: step.Machine, Token: step.Token, Action: action}); approvals.Has(old) {
			c.Withdrawn = append(c.Withdrawn, old)
			delete(approvals, old)
		}
	}
	if !approvals.Has(step.Entry) {
		approvals[step.Entry], step.Approved = "", true
		c.Given = append(c.Given, step)
	}
}
