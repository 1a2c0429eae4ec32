package plan

import (
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
)

// idleApprovals sorts the approvals that no step uses into those that are spent and
// those that could still act. Where it cannot tell, an approval is in neither.
func (j *judge) idleApprovals() (spent []approval.Entry, unspent []Note) {
	if len(j.Approvals) == 0 {
		return nil, nil
	}
	used, undecided := map[approval.Entry]bool{}, map[string]bool{}
	for _, step := range j.Steps {
		used[step.Entry] = true
		// The approval may be newer than the inventory.
		undecided[step.Machine] = undecided[step.Machine] || step.NeedsConsent() && !step.Approved
	}
	hosts, absent, tearingDown := map[string]*metal3.BareMetalHost{}, map[approval.Entry]bool{}, false
	for key, host := range j.Fleet.Hosts {
		hosts[key.String()] = host
		leaving := host.DeletionTimestamp != nil || fleet.Retiring(host) || fleet.Releasing(host)
		undecided[key.String()] = undecided[key.String()] || leaving || j.assumedHosts[key]
		tearingDown = tearingDown || leaving && fleet.ManagedBy(host, j.Sync)
	}
	for _, record := range j.Fleet.Absent {
		absent[stepFor(record, fleet.Wipe, "").Entry] = true
	}
	for entry, file := range j.Approvals {
		host := hosts[entry.Machine]
		current := host != nil && fleet.Token(host) == entry.Token
		switch {
		case used[entry], current && (host.DeletionTimestamp != nil || fleet.Consented(host, entry.Action)):
		case current, absent[entry]:
			unspent = append(unspent, Note{Subject: entry.Machine, File: file, Message: fmt.Sprintf(
				"nothing uses its approval to %s, which would let a later commit do so unasked; delete the entry", entry.Action)})
		case !undecided[entry.Machine] && (entry.Action != approval.Prune || !tearingDown):
			spent = append(spent, entry)
		}
	}
	slices.SortFunc(spent, approval.Compare)
	return spent, unspent
}
