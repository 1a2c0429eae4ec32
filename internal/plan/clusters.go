package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/rollout"
)

// Rollout is what a commit does to one cluster.
type Rollout struct {
	// Changes are those that the cluster's controller may make. A forgotten cluster has none.
	Changes []rollout.Change
	// FirstBuild means that nothing of the cluster runs, so it may be built from nothing.
	FirstBuild bool
	// Removed means that the Cluster is pruned.
	Removed bool

	spec *clusterspec.Spec
}

// clusters judges the wanted Clusters and those that leave.
func (j *judge) clusters() {
	j.Rollouts = make(map[types.NamespacedName]Rollout, len(j.Want.Clusters))
	j.stayingClusters()
	for key, live := range j.Fleet.Clusters {
		if live.Object != nil && j.Prunes(manifest.ClusterKind, live.Object) {
			j.removedCluster(key, live)
		}
	}
	for _, o := range j.Want.Clusters {
		j.wantedCluster(o)
	}
	j.Memo.retain(j.Fleet.Clusters, j.Rollouts)
	j.builtClusters()
}

func (j *judge) wantedCluster(o *manifest.Object) {
	key := o.ID.NamespacedName
	if _, set := o.Config.GetAnnotations()[fleet.ConsentAnnotation]; set {
		j.refuse(o, "sets the annotation "+fleet.ConsentAnnotation+", which only metalsync may write", "remove the annotation")
	}
	live := cmp.Or(j.Fleet.Clusters[key], &fleet.Cluster{Key: key})
	spec, faults := clusterspec.Resolve(o.Config.(*anywhere.Cluster), j.lookup(key.Namespace, live.Record()), live.Record())
	j.Rollouts[key] = Rollout{spec: spec}
	j.clusterNeeds(key, spec.Configs, false)
	if j.refuseFaults(o, faults) {
		return
	}
	if live.Built == nil {
		live = &fleet.Cluster{Key: key, Object: live.Object, Built: j.Fleet.Strays[fleet.BuiltKey(spec)]}
	}
	switch built := live.Built; {
	case built == nil:
		j.newCluster(o, spec)
	case built.Deleting && (live.Object == nil || live.Deleting()):
		j.warnOf(o, "its machines are being erased, which putting it back does not stop; it is built anew afterwards")
		j.compare(o, nil, spec)
	case built.Record == nil:
		j.unrecordedCluster(o, live, spec)
	default:
		j.Rollouts[key] = Rollout{spec: spec, Changes: j.compare(o, built.Record, spec)}
	}
}

// lookup finds objects as the cluster's controller will once the commit is applied: those that
// the commit has, and those that stay in the cluster without it.
func (j *judge) lookup(namespace string, record *clusterspec.Record) clusterspec.Lookup {
	return func(kind schema.GroupKind, name string) clusterspec.Object {
		id := manifest.IDOf(kind, types.NamespacedName{Namespace: namespace, Name: name})
		switch o := j.Want.ByID[id]; {
		case o != nil:
			return o.Config
		case kind == CatalogKind:
			return j.stayingCatalog(id, record)
		case record == nil || j.pruned[id] != nil:
			return nil
		}
		for _, config := range record.Spec.Configs {
			if configID(config) == id {
				return config
			}
		}
		return nil
	}
}

// stayingCatalog returns a catalogue that the commit lacks and that this sync goes on
// managing, since the controller reads no other. Offline, the cluster's record says whose it is.
func (j *judge) stayingCatalog(id manifest.ID, record *clusterspec.Record) clusterspec.Object {
	catalog := j.Fleet.Catalogs[id.NamespacedName]
	if j.Offline && record != nil {
		catalog = clusterspec.Named[*metalsync.VersionCatalog](record.Spec, id.Name)
	}
	if catalog == nil || j.Elsewhere[id] || !j.Offline && !fleet.ManagedBy(catalog, j.Sync) {
		return nil
	}
	if _, kept := j.needs[id]; !kept && (j.Prunes(CatalogKind, catalog) || j.Offline && j.pruned[id] != nil) {
		return nil
	}
	return catalog
}

func configID(o clusterspec.Object) manifest.ID {
	return manifest.IDOf(o.GetObjectKind().GroupVersionKind().GroupKind(), fleet.KeyOf(o))
}

// compare adds the steps from a record, which is nil for a new cluster, to a spec.
func (j *judge) compare(o *manifest.Object, record *clusterspec.Record, spec *clusterspec.Spec) []rollout.Change {
	result := j.Memo.compare(record, spec)
	if j.refuseFaults(o, result.faults) || record != nil && j.moved(o, record.Spec, spec) {
		return nil
	}
	if result.err != nil {
		j.refuse(o, "its machines cannot be worked out: "+result.err.Error(), "correct the cluster's objects")
	}
	trigger := ClusterEdited
	if record == nil {
		trigger = ClusterAdded
	}
	for _, change := range result.changes {
		j.add(groupStep(o.ID.NamespacedName, change, trigger).at(o))
	}
	return result.changes
}

// moved refuses what would leave the cluster's machines behind and build others,
// whatever the rules on frozen fields allow.
func (j *judge) moved(o *manifest.Object, was, spec *clusterspec.Spec) bool {
	const remedy = "change it back, or add a cluster with another name and then remove this one"
	switch provider := was.Cluster.Spec.DatacenterRef.Kind; {
	case provider != spec.Cluster.Spec.DatacenterRef.Kind:
		j.refuse(o, "it was built with a "+provider+", and its provider cannot change", remedy)
	case was.Namespace() != spec.Namespace():
		j.refuse(o, "it was built in namespace "+was.Namespace()+", and its hostNamespace cannot change", remedy)
	default:
		return false
	}
	return true
}

// refuseFaults reports whether any fault is more than a warning.
func (j *judge) refuseFaults(cluster *manifest.Object, faults []clusterspec.Fault) (refused bool) {
	for _, fault := range faults {
		o := cmp.Or(j.Want.ByID[configID(fault.Object)], cluster)
		if fault.Warning {
			j.warnOf(o, fault.Field+" "+fault.Detail)
			continue
		}
		message, remedy, _ := strings.Cut(fault.Detail, "; ")
		j.refuse(o, fault.Field+" "+message, cmp.Or(remedy, "change it back"))
		refused = true
	}
	return refused
}

// unrecordedCluster judges a cluster that runs and has no record to compare with. What
// was applied stands in for one, and its steps have no token.
func (j *judge) unrecordedCluster(o *manifest.Object, live *fleet.Cluster, spec *clusterspec.Spec) {
	was := j.appliedSpec(live)
	changed := was != nil && !reflect.DeepEqual(was.Redacted(), spec.Redacted())
	switch built := live.Built; {
	case built.Damage != "" && changed:
		j.refuse(o, "it cannot change while its record is unreadable", built.Damage)
		return
	case built.Damage != "":
		j.warnOf(o, built.Damage)
	case j.assumedClusters[live.Key]:
	case built.NamespacedName != fleet.BuiltKey(spec):
		j.refuse(o, fmt.Sprintf("it runs as Cluster API Cluster %s, and would be built again as %s", built.NamespacedName, fleet.BuiltKey(spec)),
			"keep its provider and its hostNamespace")
		return
	default:
		j.warnOf(o, fmt.Sprintf("it runs already, as Cluster API Cluster %s, and is adopted as it is", built.NamespacedName))
	}
	if !changed {
		return
	}
	// What does not build cannot be what runs, and the commit that mends it must get through.
	if standIn, err := rollout.Accept(nil, was); err == nil {
		first := len(j.Steps)
		j.compare(o, standIn, spec)
		j.withoutTokens(j.Steps[first:])
	}
}

// appliedSpec returns a cluster as Base has it or, failing that, its live Cluster with the wanted configs. It may be nil.
func (j *judge) appliedSpec(live *fleet.Cluster) *clusterspec.Spec {
	object, lookup := live.Object, j.lookup(live.Key.Namespace, nil)
	if o := j.Base.Get(manifest.ClusterKind, live.Key); o != nil && o.Config != nil {
		object, lookup = o.Config.(*anywhere.Cluster), func(kind schema.GroupKind, name string) clusterspec.Object {
			id := manifest.IDOf(kind, types.NamespacedName{Namespace: live.Key.Namespace, Name: name})
			if o := j.Base.ByID[id]; o != nil {
				return o.Config
			}
			if kind == CatalogKind && j.Want.ByID[id] == nil {
				return j.stayingCatalog(id, nil)
			}
			return nil
		}
	} else if j.Offline || object == nil {
		return nil
	}
	spec, faults := clusterspec.Resolve(object, lookup, nil)
	if len(faults) > 0 {
		return nil
	}
	return spec
}

func (j *judge) withoutTokens(steps []Step) {
	for i := range steps {
		step := &steps[i]
		if step.NeedsConsent() && !j.assumedClusters[step.Cluster] {
			step.Cause += "; it has no token until the cluster is adopted"
		}
		step.Token, step.Approved = "", false
	}
}

func (j *judge) warnOf(o *manifest.Object, message string) {
	j.remarks = append(j.remarks, noteOn(o, message))
}

func groupStep(cluster types.NamespacedName, change rollout.Change, trigger Trigger) Step {
	return Step{
		Entry: approval.Entry{Machine: groupName(cluster, change.Group), Token: change.Token, Action: change.Action},
		Cause: change.Cause, Trigger: trigger, Cluster: cluster, Group: change.Group, Machines: int(change.Machines), change: &change,
	}
}

func groupName(cluster types.NamespacedName, group string) string {
	return cluster.String() + "/" + group
}

// needsAbsentClusters reports whether the commit has a Cluster that is neither built nor cleared to be.
func needsAbsentClusters(want *manifest.Manifests, f fleet.Fleet) bool {
	return slices.ContainsFunc(want.Clusters, func(o *manifest.Object) bool {
		live := f.Clusters[o.ID.NamespacedName]
		return live == nil || live.Built == nil && !rollout.MayBuild(live.Object)
	})
}
