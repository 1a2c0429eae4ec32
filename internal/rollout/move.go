package rollout

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/redact"
)

// ConvergeAnnotation names, on a Cluster, the groups that are to roll if they were found to differ from the spec.
const ConvergeAnnotation = "metalsync.io/converge"

// Names returns the names in an annotation that a person has typed.
func Names(value string) []string {
	return strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune(",; \t\r\n", r) })
}

// move is one wanted group's way from its record.
type move struct {
	// record is nil for a group that is new.
	record    *clusterspec.GroupRecord
	old, next shape
	// outdated says why the group's machines, if it has any, are replaced or upgraded.
	outdated []string
}

func movesOf(accepted *clusterspec.Record, want *clusterspec.Spec) ([]move, error) {
	converging := Names(want.Cluster.Annotations[ConvergeAnnotation])
	want = want.Redacted()
	next, err := shapesOf(want)
	if err != nil {
		return nil, err
	}
	before := next
	if accepted != nil && !sameSpec(accepted.Spec, want) {
		if before, err = shapesOf(accepted.Spec.Redacted()); err != nil {
			return nil, fmt.Errorf("building the accepted spec: %w", err)
		}
	}
	moves, etcdMoves := make([]move, len(next)), false
	for i, group := range next {
		// A group that was found, and that the accepted spec lacks, is adopted as it runs.
		m := move{record: accepted.Group(group.Name), old: group, next: group}
		if at := slices.IndexFunc(before, func(s shape) bool { return s.Name == group.Name }); at >= 0 {
			m.old = before[at]
		}
		if m.exists() {
			m.outdated = m.causes(etcdMoves, slices.Contains(converging, group.Name))
			etcdMoves = etcdMoves || group.Role == provider.Etcd && len(m.changes()) > 0
		}
		moves[i] = m
	}
	return moves, nil
}

func sameSpec(a, b *clusterspec.Spec) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(x, y)
}

func (m move) exists() bool {
	return m.record != nil && !m.record.Removed
}

func (m move) causes(etcdMoves, converge bool) []string {
	causes := m.next.differences(m.old, m.record.Version)
	// Nothing installs a kubelet: the machines would be wiped, and come back as they were.
	if hardware := m.next.Hardware; hardware != nil && hardware.Kind == "BareMetalHost" && m.record.Version != m.next.Version && m.old.image() == m.next.image() {
		causes = append(causes, "the image stays the same, so it must hold that version")
	}
	// The fork writes the members' addresses into the control plane's kubeadm configuration.
	if etcdMoves && m.next.Role == provider.ControlPlane {
		causes = append(causes, "the addresses of etcd change")
	}
	if m.record.Upgrading && !m.next.InPlace {
		causes = append(causes, "the upgrade in place is not finished, and the new strategy replaces machines")
	}
	if len(m.record.Differs) > 0 && (converge || len(causes) > 0) {
		causes = append(causes, "what was adopted gives way to the spec ("+redact.Sample(m.record.Differs, 4, ", ")+")")
	}
	return causes
}

func (m move) changes() (changes []Change) {
	record, next := m.record, m.next
	if !m.exists() {
		return []Change{next.change(Create, next.Count, next.Count, strings.TrimSuffix("it is new, at "+next.Version, ", at "))}
	}
	if len(m.outdated) > 0 && record.Max > 0 {
		change := next.change(fleet.Roll, record.Max, min(next.Surge, next.Max), strings.Join(m.outdated, "; "))
		if next.InPlace {
			change.Action, change.Spare = fleet.Upgrade, 0
		}
		change.Token = record.Token
		changes = append(changes, change)
	} else if record.Max > 0 && m.old.nodes != next.nodes {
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

// accepted returns the group's next record.
func (m move) accepted() clusterspec.GroupRecord {
	group := clusterspec.GroupRecord{Name: m.next.Name, Token: fleet.NewToken(), Revision: 1, Version: m.next.Version, Min: m.next.Min, Max: m.next.Max}
	switch {
	case m.record == nil:
	case m.record.Removed:
		group.Revision = m.record.Revision + 1
	case len(m.outdated) > 0:
		group.Revision, group.Upgrading = m.record.Revision+1, m.next.InPlace
	default:
		group.Revision, group.Upgrading, group.Differs = m.record.Revision, m.record.Upgrading, m.record.Differs
	}
	if m.exists() && !slices.ContainsFunc(m.changes(), Change.Destructive) {
		group.Token = m.record.Token
	}
	return group
}

func size(least, most int32) string {
	if least == most {
		return fmt.Sprint(least)
	}
	return fmt.Sprintf("%d–%d", least, most)
}
