// Package rollout says what a new spec does to a cluster's machines. The plan and the
// cluster controller both ask here, so the controller does nothing that the plan did not show.
package rollout

import (
	"fmt"
	"slices"
	"strings"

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
	next, err := shapesOf(want)
	if err != nil {
		return nil, err
	}
	var before []shape
	if accepted != nil {
		if before, err = shapesOf(accepted.Spec); err != nil {
			return nil, fmt.Errorf("building the accepted spec: %w", err)
		}
	}
	var changes []Change
	for _, group := range next {
		record := accepted.Group(group.Name)
		if record == nil || record.Removed {
			changes = append(changes, group.change(Create, group.Count, group.Count, machines(group.Count)+atVersion(group.Version)))
			continue
		}
		// An adopted group that the spec of the time lacked has no shape, and so differs in every part.
		changes = append(changes, compareGroup(record, find(before, group.Name), group)...)
	}
	for _, change := range Removal(accepted, "the group is removed") {
		if find(next, change.Group).Name == "" {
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

func compareGroup(record *clusterspec.GroupRecord, old, next shape) (changes []Change) {
	if causes := next.differences(old, record.Version); len(causes) > 0 && record.Max > 0 {
		change := next.change(fleet.Roll, record.Max, min(next.Surge, next.Max), strings.Join(causes, "; "))
		if next.InPlace {
			change.Action, change.Spare = fleet.Upgrade, 0
		}
		change.Token = record.Token
		changes = append(changes, change)
	} else if record.Max > 0 && old.nodes != next.nodes {
		changes = append(changes, next.change(Relabel, record.Max, 0, "the nodes' labels or taints change"))
	}
	resize := fmt.Sprintf("from %s to %s machines", size(record.Min, record.Max), size(next.Min, next.Max))
	// A lower minimum lets an autoscaler take away machines that it had to keep.
	if lost := max(record.Max-next.Max, record.Min-next.Min); lost > 0 {
		change := next.change(fleet.Shrink, lost, 0, resize)
		change.Token = record.Token
		changes = append(changes, change)
	}
	if gained := max(next.Max-record.Max, next.Min-record.Min); gained > 0 {
		changes = append(changes, next.change(Grow, gained, max(next.Min-record.Min, 0), resize))
	}
	return changes
}

// Accept returns the record that puts a valid spec in force. A group whose machines are
// replaced gets the next revision, and one that any destructive change touches a new token.
func Accept(accepted *clusterspec.Record, want *clusterspec.Spec) (*clusterspec.Record, error) {
	next, err := shapesOf(want)
	if err != nil {
		return nil, err
	}
	record := &clusterspec.Record{Spec: want.Redacted()}
	var before []shape
	if accepted != nil {
		record.Guarded, record.Running = accepted.Guarded, accepted.Running
		if before, err = shapesOf(accepted.Spec); err != nil {
			return nil, fmt.Errorf("building the accepted spec: %w", err)
		}
	}
	for _, group := range next {
		record.Groups = append(record.Groups, acceptGroup(accepted.Group(group.Name), find(before, group.Name), group))
	}
	if accepted == nil {
		return record, nil
	}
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

func acceptGroup(old *clusterspec.GroupRecord, before, next shape) clusterspec.GroupRecord {
	group := clusterspec.GroupRecord{Name: next.Name, Token: fleet.NewToken(), Revision: 1, Version: next.Version, Min: next.Min, Max: next.Max}
	if old == nil {
		return group
	}
	group.Revision = old.Revision
	if old.Removed || len(next.differences(before, old.Version)) > 0 {
		group.Revision++
	}
	if !old.Removed && !slices.ContainsFunc(compareGroup(old, before, next), Change.Destructive) {
		group.Token = old.Token
	}
	return group
}

func find(shapes []shape, name string) shape {
	if i := slices.IndexFunc(shapes, func(s shape) bool { return s.Name == name }); i >= 0 {
		return shapes[i]
	}
	return shape{}
}

func size(least, most int32) string {
	if least == most {
		return fmt.Sprint(least)
	}
	return fmt.Sprintf("%d–%d", least, most)
}

func machines(n int32) string {
	if n == 1 {
		return "1 machine"
	}
	return fmt.Sprintf("%d machines", n)
}

func atVersion(version string) string {
	if version == "" {
		return ""
	}
	return " at " + version
}
