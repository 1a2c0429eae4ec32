package plan

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/rollout"
)

// LiveEdit is a destructive step that a set or Cluster asks for as it stands in the cluster.
// It is Approved if the host or Cluster carries the consent.
type LiveEdit struct {
	Step
	// Mark is that consent, as an entry of fleet.ConsentAnnotation.
	Mark string
}

// LiveEdits returns the steps of a sync's live sets and Clusters, whatever Git says. Configs finds what a Cluster names.
func LiveEdits(sync types.NamespacedName, f fleet.Fleet, configs func(*anywhere.Cluster) clusterspec.Lookup, memo *Memo) []LiveEdit {
	edits := droppedEntries(sync, f)
	for key, live := range f.Clusters {
		if live.Object == nil || live.Deleting() || live.Record() == nil || !fleet.ManagedBy(live.Object, sync) {
			continue
		}
		spec, faults := clusterspec.Resolve(live.Object, configs(live.Object), live.Record())
		if refuses(faults) || refuses(spec.Validate()) {
			continue
		}
		result := memo.compare(live.Record(), spec)
		for _, change := range result.changes {
			if one := []rollout.Change{change}; change.Destructive() && !refuses(result.faults) {
				step := groupStep(key, change, ClusterEdited)
				step.Approved = len(rollout.Unconsented(live.Object, one)) == 0
				edits = append(edits, LiveEdit{step, rollout.Consent(live.Object, one, false)})
			}
		}
	}
	slices.SortFunc(edits, func(a, b LiveEdit) int { return cmp.Or(cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Mark, b.Mark)) })
	return edits
}

func refuses(faults []clusterspec.Fault) bool {
	return slices.ContainsFunc(faults, func(f clusterspec.Fault) bool { return !f.Warning })
}

func droppedEntries(sync types.NamespacedName, f fleet.Fleet) []LiveEdit {
	var edits []LiveEdit
	for _, host := range f.Hosts {
		claim, _ := fleet.ClaimOf(host)
		set := f.Sets[claim.Set]
		if set == nil || !fleet.InUse(host) || fleet.Retiring(host) {
			continue
		}
		// `kubectl replace` drops a set's labels, and then only its hosts tell whose it was.
		_, labelled := fleet.SyncOf(set)
		guarded := metav1.HasAnnotation(host.ObjectMeta, fleet.GuardedAnnotation)
		if !fleet.ManagedBy(set, sync) && (labelled || !guarded || !fleet.ManagedBy(host, sync)) {
			continue
		}
		cause := entryRemoved
		if set.DeletionTimestamp != nil {
			cause = setRemoved
		} else if _, listed := set.Spec.BaremetalHosts[claim.Hostname]; listed || claim.Hostname == "" {
			continue
		}
		step := stepFor(host, fleet.Wipe, cause)
		step.Trigger, step.Approved, step.Held = EntryRemoved, fleet.Consented(host, fleet.Wipe), fleet.Held(host)
		edits = append(edits, LiveEdit{step, fleet.Consent(fleet.Wipe, step.Token)})
	}
	return edits
}

// Differences returns, by path, the fields in which two decoded objects of a kind differ. It hides secret values.
func Differences(kind schema.GroupKind, was, now map[string]any) []Field {
	d := differ{secret: kind == manifest.SecretKind, cluster: kind.Group == manifest.ClusterKind.Group}
	d.compare("", was, now)
	slices.SortStableFunc(d.fields, func(a, b Field) int { return cmp.Compare(a.Path, b.Path) })
	return d.fields
}

// Named returns the steps of the one machine, group or cluster that goes by a name.
func Named(steps []Step, name string) ([]Step, error) {
	return named(steps, name)
}
