package clusterspec

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	metalsync "github.com/metalsync/metalsync/api/metalsync/v1alpha1"
)

// Release returns the versions and images for a minor version that the cluster uses.
func (s *Spec) Release(minor string) metalsync.Release {
	release := s.Base[minor]
	catalog := One[*metalsync.VersionCatalog](s)
	if catalog == nil {
		return release
	}
	eksaVersion := string(ptr.Deref(s.Cluster.Spec.EksaVersion, ""))
	for _, entry := range slices.SortedStableFunc(slices.Values(catalog.Spec.Releases), func(a, b metalsync.Release) int {
		// An entry that names nothing sorts first.
		return cmp.Or(cmp.Compare(a.KubernetesVersion, b.KubernetesVersion), cmp.Compare(a.EksaVersion, b.EksaVersion))
	}) {
		if cmp.Or(entry.KubernetesVersion, minor) == minor && cmp.Or(entry.EksaVersion, eksaVersion) == eksaVersion {
			release = overlay(release, entry)
		}
	}
	return release
}

// overlay returns base with the fields that top sets.
func overlay(base, top metalsync.Release) metalsync.Release {
	set, _ := json.Marshal(top) // All fields are optional strings.
	_ = json.Unmarshal(set, &base)
	return base
}
