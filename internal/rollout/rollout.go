// Package rollout says what a new spec does to a cluster's machines. The plan and the
// cluster controller both ask here, so the controller does nothing that the plan did not show.
package rollout

import (
	"slices"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
)

// The actions on a group that need no consent.
const (
	// Create builds a new group.
	Create fleet.Action = "create"
	// Grow adds machines to a group.
	Grow fleet.Action = "grow"
	// Relabel changes the labels or taints of a group's nodes as they run.
	Relabel fleet.Action = "relabel"
)

// Change is one thing that happens to one group of machines.
type Change struct {
	Group  string
	Action fleet.Action
	// Token is the group's present one. It is empty unless the change is destructive.
	Token string
	Cause string
	// Machines is how many machines it touches, at most.
	Machines int32
	// Spare is how many unused machines it needs, and Hardware says which, if they are physical.
	Spare    int32
	Hardware *provider.Hardware

	// outcome identifies what the group will be. Consent holds for that alone.
	outcome string
}

// Destructive reports whether the change needs consent.
func (c Change) Destructive() bool {
	return c.Token != ""
}

// Compare returns what it takes to get from the accepted record, which is nil for a
// new cluster, to a valid spec. The changes are in the order of the groups.
func Compare(accepted *clusterspec.Record, want *clusterspec.Spec) ([]Change, error) {
	moves, err := movesOf(accepted, want)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, m := range moves {
		changes = append(changes, m.changes()...)
	}
	for _, change := range Removal(accepted, "the group is removed") {
		if !slices.ContainsFunc(moves, func(m move) bool { return m.next.Name == change.Group }) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Removal returns the changes that end every group of a cluster.
func Removal(accepted *clusterspec.Record, cause string) []Change {
	if accepted == nil {
		return nil
	}
	var changes []Change
	for _, group := range accepted.Groups {
		if !group.Removed && group.Max > 0 {
			changes = append(changes, Change{Group: group.Name, Action: fleet.Wipe, Token: group.Token, Cause: cause, Machines: group.Max, outcome: "gone"})
		}
	}
	return changes
}

// Accept returns the record that puts a valid spec in force. A group whose machines are
// replaced gets the next revision, and one that any destructive change touches a new token.
func Accept(accepted *clusterspec.Record, want *clusterspec.Spec) (*clusterspec.Record, error) {
	moves, err := movesOf(accepted, want)
	if err != nil {
		return nil, err
	}
	record := &clusterspec.Record{Spec: want.Redacted()}
	for _, m := range moves {
		record.Groups = append(record.Groups, m.accepted())
	}
	if accepted == nil {
		return record, nil
	}
	record.Guarded, record.Running = accepted.Guarded, accepted.Running
	for _, group := range accepted.Groups {
		if record.Group(group.Name) == nil {
			if !group.Removed {
				group.Removed, group.Token = true, fleet.NewToken()
			}
			record.Groups = append(record.Groups, group)
		}
	}
	return record, nil
}
