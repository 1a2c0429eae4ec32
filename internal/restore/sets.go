package restore

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/apply"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/manifest"
)

// Set is a set as a restore leaves it. Its spec may be newer than its record, which can
// cost no machine: a release needs consent, and an entry without a recorded host is doubtful.
type Set struct {
	Object
	// Typed has the spec and the status.
	Typed *baremetal.OpenStackBaremetalSet
}

func (b *builder) setRecord(key types.NamespacedName) *inventory.Set {
	for _, s := range b.Sources {
		for _, record := range s.Sets {
			if record.Namespace == key.Namespace && record.Name == key.Name {
				return record
			}
		}
	}
	return nil
}

func (b *builder) planSets() {
	keys := map[types.NamespacedName]bool{}
	for _, s := range b.Sources {
		for _, record := range s.Sets {
			keys[fleet.KeyOf(record.Object())] = true
		}
		for _, o := range s.Tip.Sets {
			keys[o.ID.NamespacedName] = true
		}
	}
	served := map[fleet.Claim]bool{}
	for _, host := range b.Hosts {
		if claim, claimed := fleet.ClaimOf(host.BareMetalHost); claimed && !fleet.Releasing(host.BareMetalHost) {
			served[claim] = true
		}
	}
	for _, key := range sortedKeys(keys) {
		set := b.planSet(key)
		fleet.MarkDoubtfulEntries(set.Rest, b.doubtfulEntries(set, served))
		if len(set.Rest.GetAnnotations()) == 0 {
			set.Rest.SetAnnotations(nil)
		}
		b.Sets = append(b.Sets, set)
	}
}

func (b *builder) planSet(key types.NamespacedName) *Set {
	record, set := b.setRecord(key), &Set{}
	if o, s := b.likeliest(manifest.SetKind, key); o != nil && o.Set != nil && (record == nil || !fleet.Unreconciled(record.Object())) {
		set.Git, set.Typed = apply.Form(o, true, s.Sync), o.Set.DeepCopy()
		set.Typed.Status = baremetal.OpenStackBaremetalSetStatus{}
	} else {
		set.Git, set.Typed = &unstructured.Unstructured{Object: map[string]any{"spec": fieldsOf(&record.Spec)}}, record.Object()
		set.Git.SetGroupVersionKind(manifest.SetKind.WithVersion(baremetal.GroupVersion.Version))
		set.Git.SetNamespace(key.Namespace)
		set.Git.SetName(key.Name)
		set.Git.SetLabels(record.Labels)
	}
	if set.Rest = identity(set.Git); record == nil {
		return set
	}
	set.Typed.Status = baremetal.OpenStackBaremetalSetStatus{BaremetalHosts: record.Hosts, OutdatedHosts: record.Outdated}
	// What is left of the recorded annotations was put there by command or by a controller.
	annotations := maps.Clone(record.Annotations)
	drop := func(declared map[string]string) {
		maps.DeleteFunc(annotations, func(key, _ string) bool { _, ok := declared[key]; return ok })
	}
	drop(set.Git.GetAnnotations())
	if applied := b.applied(manifest.SetKind, key); applied != nil && applied.Set != nil {
		drop(applied.Set.Annotations)
	}
	set.Rest.SetAnnotations(annotations)
	return set
}

// doubtfulEntries returns the entries, of this spec or the newest, that may have been given a host since the last record.
func (b *builder) doubtfulEntries(set *Set, served map[fleet.Claim]bool) map[string]bool {
	key, doubtful := fleet.KeyOf(set.Git), fleet.DoubtfulEntries(set.Rest)
	specs := []*baremetal.OpenStackBaremetalSet{set.Typed}
	if tip, _ := b.atTip(manifest.SetKind, key); tip != nil && tip.Set != nil {
		specs = append(specs, tip.Set)
	}
	for _, spec := range specs {
		for hostname := range spec.Spec.BaremetalHosts {
			// An entry whose recorded host has vanished waits for that very host.
			had := set.Typed.Status.BaremetalHosts[hostname].BmhRef
			if !served[fleet.Claim{Set: key, Hostname: hostname}] && (had == "" || had == "unassigned") {
				doubtful[hostname] = true
			}
		}
	}
	return doubtful
}
