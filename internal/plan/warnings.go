package plan

import (
	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// lostServers warns of sets whose provision server the commit deletes.
func (j *judge) lostServers() []Note {
	var notes []Note
	for _, o := range j.Want.Sets {
		name := o.Set.Spec.ProvisionServerName
		if j.pruned[manifest.IDOf(manifest.ServerKind, types.NamespacedName{Namespace: o.ID.Namespace, Name: name})] != nil {
			notes = append(notes, noteOn(o, "it names provision server "+name+", which this change deletes; keep the server, or name another"))
		}
	}
	return notes
}

// uncleaned warns of wipes that may erase nothing, which matters to whoever disposes of the machine.
func (j *judge) uncleaned() []Note {
	var notes []Note
	for _, step := range j.Steps {
		host := j.Fleet.Hosts[step.Host]
		if step.Action != fleet.Wipe || host == nil {
			continue
		}
		disabled := host.Spec.AutomatedCleaningMode == metal3.CleaningModeDisabled
		if set := j.Want.Get(manifest.SetKind, step.Claim.Set); set != nil && set.Set != nil {
			disabled = disabled || set.Set.Spec.AutomatedCleaningMode == string(metal3.CleaningModeDisabled)
		}
		if disabled {
			notes = append(notes, Note{Subject: step.Machine, File: step.File, Line: step.Line,
				Message: "automatedCleaningMode is disabled, so its disks may keep their data after the wipe"})
		}
	}
	return notes
}

// dormant warns of removals and wipes that wait because Metal3 does not act on the host.
func (j *judge) dormant() []Note {
	var notes []Note
	for _, step := range j.Steps {
		if host := j.Fleet.Hosts[step.Host]; step.hostLeaves && fleet.Paused(host) && !fleet.Retiring(host) {
			notes = append(notes, Note{Subject: step.Machine, File: step.File, Line: step.Line,
				Message: "it is paused, so its removal stalls; take off " + metal3.PausedAnnotation + " in an earlier commit"})
		}
	}
	for key, host := range j.Fleet.Hosts {
		if fleet.Releasing(host) && fleet.Installed(host) && (fleet.Paused(host) || fleet.Detached(host)) {
			notes = append(notes, Note{Subject: key.String(),
				Message: "its set has released it, so it is wiped as soon as it is unpaused or attached; putting its entry back does not stop that"})
		}
	}
	return notes
}
