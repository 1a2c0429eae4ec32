package plan

import (
	"maps"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// skipsHost reports whether a host's manifest is not applied. live is nil for a new host.
func skipsHost(live *metal3.BareMetalHost, want *manifest.Object) bool {
	return fleet.Unreconciled(want.Host) || live != nil && fleet.Unreconciled(live)
}

// keepUnreconciledSets puts the live set in place of each manifest that is not applied,
// so that hosts are judged by the entries that the set will really have.
func (j *judge) keepUnreconciledSets() {
	asked := j.Want
	for i, o := range asked.Sets {
		live := j.Fleet.Sets[o.ID.NamespacedName]
		if live == nil || !fleet.Unreconciled(live) && !fleet.Unreconciled(o.Set) {
			continue
		}
		if j.Want == asked {
			j.Want = new(*asked)
			j.Want.ByID, j.Want.Sets = maps.Clone(asked.ByID), slices.Clone(asked.Sets)
		}
		kept := *o
		kept.Set = live
		j.Want.ByID[o.ID], j.Want.Sets[i] = &kept, &kept
	}
}

// unreconciled warns of the changes that are known not to be applied.
func (j *judge) unreconciled(changes []Change) []Note {
	var notes []Note
	for _, c := range changes {
		o, key := j.Want.ByID[c.ID], c.ID.NamespacedName
		host, set, cluster := j.Fleet.Hosts[key], j.Fleet.Sets[key], j.Fleet.Clusters[key]
		if o != nil && fleet.Unreconciled(&unstructured.Unstructured{Object: o.Fields()}) ||
			c.ID.GroupKind == manifest.HostKind && host != nil && fleet.Unreconciled(host) ||
			c.ID.GroupKind == manifest.SetKind && set != nil && fleet.Unreconciled(set) ||
			c.ID.GroupKind == manifest.ClusterKind && cluster != nil && cluster.Object != nil && fleet.Unreconciled(cluster.Object) {
			notes = append(notes, Note{Subject: c.ID.String(), File: c.File, Line: c.Line,
				Message: "it is marked reconcile: disabled, so this change to it is not applied"})
		}
	}
	return notes
}
