package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/rollout"
	"github.com/metalsync/metalsync/render"
)

// newCluster judges a Cluster that has no Cluster API Cluster. Building it
// takes hosts and an address, so it must not be one that runs.
func (j *judge) newCluster(o *manifest.Object, spec *clusterspec.Spec) {
	for key, other := range j.Fleet.Clusters {
		if other.Built == nil || !other.Is(spec) {
			continue
		}
		if other.Built.NamespacedName == fleet.BuiltKey(spec) {
			j.refuse(o, fmt.Sprintf("its Cluster API Cluster %s belongs to Cluster %s", other.Built.NamespacedName, key),
				"keep the namespace and name of that Cluster, or add this one once that is wiped")
		} else if wiped := len(j.Rollouts[key].Changes) > 0 && j.Rollouts[key].Removed; !wiped && !other.Built.Deleting {
			j.refuse(o, fmt.Sprintf("has the endpoint of cluster %s, which keeps running", key), "keep that cluster's name, or choose another endpoint")
		}
	}
	for _, was := range j.Fleet.AbsentClusters {
		if was.Is(spec) {
			for _, change := range absentWipes(was, fmt.Sprintf("the cluster is recorded as running, and Cluster %s would be built afresh", o.ID.NamespacedName)) {
				j.add(groupStep(was.Key, change, ClusterAdded).at(o))
			}
		}
	}
	j.Rollouts[o.ID.NamespacedName] = Rollout{spec: spec, Changes: j.compare(o, nil, spec), FirstBuild: true}
}

// absentWipes returns the changes that give up an absent cluster. One that was
// never adopted will never get a token, so its UID serves.
func absentWipes(was *fleet.Cluster, cause string) []rollout.Change {
	if changes := rollout.Removal(was.Record(), cause); len(changes) > 0 {
		return changes
	}
	sum := sha256.Sum256([]byte(was.Built.UID))
	return []rollout.Change{{Group: fleet.ControlPlane, Action: fleet.Wipe, Token: fmt.Sprintf("u%x", sum[:8]), Cause: cause}}
}

// removedCluster judges a live Cluster that the commit prunes.
func (j *judge) removedCluster(key types.NamespacedName, live *fleet.Cluster) {
	j.Rollouts[key] = Rollout{Removed: true}
	if live.Built == nil || live.Deleting() {
		return
	}
	o := j.departed(key)
	if live.Built.Damage != "" {
		j.refuse(o, "it cannot be removed while its record is unreadable", live.Built.Damage)
		return
	}
	changes := j.removal(live)
	// Cluster API deletes all of a cluster or none, so one group's forget speaks for all.
	forgotten := slices.ContainsFunc(changes, func(c rollout.Change) bool {
		return j.Approvals.Has(approval.Entry{Machine: groupName(key, c.Group), Token: c.Token, Action: fleet.Forget})
	})
	first := len(j.Steps)
	for _, change := range changes {
		if forgotten {
			change.Action = fleet.Forget
		}
		j.add(groupStep(key, change, ClusterRemoved).at(o))
	}
	if live.Record() == nil {
		j.withoutTokens(j.Steps[first:])
	} else if !forgotten {
		j.Rollouts[key] = Rollout{Removed: true, Changes: changes}
	}
	if !forgotten {
		j.Refusals = append(j.Refusals, j.indispensable(o, live.Object)...)
	}
	if live.Object.Paused() && live.Object.Annotations[anywhere.AllowDeleteWhenPausedAnnotation] != "true" {
		j.warnOf(o, "it is paused, so its removal stalls; take off "+anywhere.PausedAnnotation+" in an earlier commit")
	}
}

// departed returns the manifest of a Cluster that has left Git, or one that has only its name.
func (j *judge) departed(key types.NamespacedName) *manifest.Object {
	if o := j.Base.Get(manifest.ClusterKind, key); o != nil {
		return o
	}
	return &manifest.Object{ID: manifest.IDOf(manifest.ClusterKind, key), Source: &render.Object{}}
}

// removal returns the wipes of a built cluster's groups, as well as they are known.
func (j *judge) removal(live *fleet.Cluster) []rollout.Change {
	record := j.recordOrStandIn(live)
	if record == nil {
		return []rollout.Change{{Group: fleet.ControlPlane, Action: fleet.Wipe, Cause: "the cluster is removed"}}
	}
	for _, o := range j.Want.Clusters {
		if endpoint := fleet.Endpoint(o.Config.(*anywhere.Cluster)); endpoint != "" && endpoint == fleet.Endpoint(record.Spec.Cluster) {
			return rollout.Removal(record, "the cluster is renamed to "+o.ID.NamespacedName.String())
		}
	}
	return rollout.Removal(record, "the cluster is removed")
}

// recordOrStandIn returns a cluster's record, or one made from what was applied, or nil.
func (j *judge) recordOrStandIn(live *fleet.Cluster) *clusterspec.Record {
	if live.Record() != nil {
		return live.Record()
	}
	was := j.appliedSpec(live)
	if was == nil {
		return nil
	}
	standIn, _ := rollout.Accept(nil, was) // There is none for a spec that does not build.
	return standIn
}

// indispensable returns the reasons why no consent lets a management cluster be wiped.
func (j *judge) indispensable(o *manifest.Object, cluster *anywhere.Cluster) (problems []render.Problem) {
	const orForget = ", or leave it running with `metalsync approve --forget`"
	if !cluster.SelfManaged() {
		return nil
	}
	if cluster.Annotations[anywhere.ManagedByCLIAnnotation] != "true" {
		problems = append(problems, o.Problem("it manages itself, so wiping it would end its own controllers",
			"commit the annotation "+anywhere.ManagedByCLIAnnotation+`: "true" first`+orForget))
	}
	managed := func(workload *anywhere.Cluster) {
		if !workload.SelfManaged() && workload.Spec.ManagementCluster.Name == cluster.Name {
			problems = append(problems, o.Problem(fmt.Sprintf("it manages Cluster %s, which stays", fleet.KeyOf(workload)), "remove that cluster first"+orForget))
		}
	}
	for _, want := range j.Want.Clusters {
		managed(want.Config.(*anywhere.Cluster))
	}
	for _, live := range j.Fleet.Clusters {
		if live.Object != nil && !live.Deleting() && !j.Prunes(manifest.ClusterKind, live.Object) {
			managed(live.Object)
		}
	}
	return problems
}
