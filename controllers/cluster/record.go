package cluster

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
)

// store replaces the record, provided that it is still the one that the pass read.
func (r *reconciler) store(ctx context.Context, s *scope, record *clusterspec.Record) error {
	record.Guarded, record.Running = s.guarded(), s.running()
	if s.capiCluster == nil {
		return r.createCluster(ctx, s, record)
	}
	value, err := record.Annotation()
	if err != nil {
		return err
	}
	if err = r.edit(ctx, s.capiCluster, func(o *unstructured.Unstructured) { capi.Annotate(o, clusterspec.RecordAnnotation, value) }); err == nil {
		s.record = record
	}
	return err
}

// accept puts the newest spec in force.
func (r *reconciler) accept(ctx context.Context, s *scope) error {
	record, err := rollout.Accept(s.record, s.spec)
	if err != nil {
		return err
	}
	if err := r.store(ctx, s, record); err != nil {
		return err
	}
	for _, change := range s.changes {
		log.FromContext(ctx).Info("Accepted a change", "group", change.Group, "action", change.Action, "cause", change.Cause)
	}
	s.accepted = true
	return nil
}

// noteLive brings the record up to date with what others have done, before anything is judged by it.
func (r *reconciler) noteLive(ctx context.Context, s *scope) error {
	if s.record == nil {
		return nil
	}
	// An object with no marks was adopted or replaced. Taking it to be behind would roll it.
	for _, group := range s.record.Groups {
		live, ok := s.live[group.Name]
		if !ok || group.Removed {
			continue
		}
		if _, token := live.Reached(); token == "" {
			if err := r.editOwner(ctx, live, func(l capi.Live) { l.Mark(group.Revision, group.Token) }); err != nil {
				return err
			}
		}
	}
	return r.store(ctx, s, noted(s.record, s.live))
}

func copyOf(record *clusterspec.Record) *clusterspec.Record {
	next := *record
	next.Groups = slices.Clone(record.Groups)
	return &next
}

// noted returns the record with each live version and size that could not be put back without the loss of a machine.
func noted(record *clusterspec.Record, live map[string]capi.Live) *clusterspec.Record {
	next := copyOf(record)
	next.Groups = slices.DeleteFunc(next.Groups, func(group clusterspec.GroupRecord) bool {
		_, exists := live[group.Name]
		return !exists && (group.Removed || group.Found)
	})
	for _, name := range slices.Sorted(maps.Keys(live)) {
		switch group := next.Group(name); {
		case group == nil && live[name].GetDeletionTimestamp() == nil:
			next.Groups = append(next.Groups, found(name, live[name]))
		case group != nil && !group.Removed:
			noteGroup(group, live[name])
		}
	}
	return next
}

func found(name string, live capi.Live) clusterspec.GroupRecord {
	revision, _ := live.Reached()
	group := clusterspec.GroupRecord{Name: name, Token: fleet.NewToken(), Revision: max(revision, 1), Version: live.Version(), Found: true}
	group.Min, group.Max = live.Size()
	return group
}

func noteGroup(group *clusterspec.GroupRecord, live capi.Live) {
	revision, token := live.Reached()
	group.Revision = max(group.Revision, revision)
	before := *group
	if revision == group.Revision && live.Version() != group.Version {
		group.Version, group.Found = live.Version(), true
	}
	if revision == group.Revision {
		noteUpgrading(group, live)
	}
	// Until the object has the token, what is above the size is about to go, with consent.
	if (token == group.Token || before.Found) && (group.Found || live.Replicas() > group.Max) {
		group.Min, group.Max = live.Size()
		group.Found = true
	}
	// Consent that was given for other machines does not hold for these.
	if group.Version != before.Version || group.Max > before.Max {
		group.Token = fleet.NewToken()
	}
}

func noteUpgrading(group *clusterspec.GroupRecord, live capi.Live) {
	if progress := live.Progress(); progress.Current {
		group.Upgrading = live.InPlace() && progress.UpToDate < progress.Replicas
	}
}

// reduced returns the record with only those of the changes that take machines away.
func reduced(record *clusterspec.Record, changes []rollout.Change, want *capi.Objects) *clusterspec.Record {
	next := copyOf(record)
	for _, change := range changes {
		group := next.Group(change.Group)
		switch change.Action {
		case fleet.Wipe:
			group.Removed = true
		case fleet.Shrink:
			size := groupOf(want, change.Group)
			group.Min, group.Max = min(group.Min, size.Min), min(group.Max, size.Max)
		default:
			continue
		}
		group.Token, group.Found = fleet.NewToken(), false
	}
	return next
}

// groupOf returns the named group, or nil.
func groupOf(objects *capi.Objects, name string) *capi.Group {
	if i := slices.IndexFunc(objects.Groups, func(g capi.Group) bool { return g.Name == name }); i >= 0 {
		return &objects.Groups[i]
	}
	return nil
}
