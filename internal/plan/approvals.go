package plan

import (
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
)

// ledger is what the steps and the fleet say about approvals. Its maps are keyed by entry or by machine.
type ledger struct {
	used map[approval.Entry]bool
	// absent has the entries that would wipe a machine that has no host.
	absent map[approval.Entry]bool
	hosts  map[string]*metal3.BareMetalHost
	// held has the machines whose step has a token and lacks consent.
	held map[string]bool
	// unsettled has the machines that are leaving, or of which nothing is known.
	unsettled   map[string]bool
	tearingDown bool
}

func (j *judge) ledger() ledger {
	l := ledger{used: map[approval.Entry]bool{}, absent: map[approval.Entry]bool{},
		hosts: map[string]*metal3.BareMetalHost{}, held: map[string]bool{}, unsettled: map[string]bool{}}
	for _, step := range j.Steps {
		l.used[step.Entry] = true
	}
	for _, step := range j.Missing() {
		l.held[step.Machine] = step.Token != ""
	}
	for key, host := range j.Fleet.Hosts {
		leaving := host.DeletionTimestamp != nil || fleet.Retiring(host) || fleet.Releasing(host)
		l.hosts[key.String()], l.unsettled[key.String()] = host, leaving || fleet.InUse(host) && fleet.Token(host) == ""
		l.tearingDown = l.tearingDown || leaving && fleet.ManagedBy(host, j.Sync)
	}
	for _, record := range j.Fleet.Absent {
		l.absent[stepFor(record, fleet.Wipe, "").Entry] = true
	}
	return l
}

// idleApprovals finds, among the approvals that no step uses, those that are spent
// and those that a person should look at. One that a teardown may need is in neither.
func (j *judge) idleApprovals() (spent []approval.Entry, warnings []Note) {
	if len(j.Approvals) == 0 {
		return nil, nil
	}
	l := j.ledger()
	for entry, file := range j.Approvals {
		warn := func(format string) {
			warnings = append(warnings, Note{Subject: entry.Machine, File: file, Message: fmt.Sprintf(format, entry.Action)})
		}
		host := l.hosts[entry.Machine]
		current := host != nil && fleet.Token(host) == entry.Token
		switch {
		case l.used[entry], current && (host.DeletionTimestamp != nil || fleet.Consented(host, entry.Action)):
		case current, l.absent[entry]:
			warn("nothing uses its approval to %s, which would let a later commit do so unasked; delete the entry")
		case l.held[entry.Machine]:
			warn("its approval to %s has another token: it is spent, or newer than the inventory")
		case !l.unsettled[entry.Machine] && (entry.Action != approval.Prune || !l.tearingDown):
			spent = append(spent, entry)
		}
	}
	slices.SortFunc(spent, approval.Compare)
	return spent, warnings
}
