package cluster

import (
	"context"
	"slices"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/metalsync/metalsync/internal/capi"
)

// checkEarlierUpgrade holds a new minor version until every machine has the accepted one. Otherwise some
// would skip a version, which kubeadm and Cluster API refuse, and an accepted version cannot be taken back.
func checkEarlierUpgrade(_ context.Context, s *scope) error {
	if s.record == nil || !s.record.Running || !slices.ContainsFunc(s.built.Groups, func(group capi.Group) bool {
		record := s.record.Group(group.Name)
		return record != nil && olderMinor(record.Version, group.Version)
	}) {
		return nil
	}
	for _, record := range s.record.Groups {
		live, exists := s.live[record.Name]
		if !exists || record.Removed || groupOf(s.built, record.Name) == nil {
			continue
		}
		running := []string{live.Version(), live.Progress().Version}
		for i := range s.machines {
			if m := &s.machines[i]; live.Owns(m) && m.DeletionTimestamp == nil {
				running = append(running, m.Spec.Version)
			}
		}
		if at := slices.IndexFunc(running, func(v string) bool { return olderMinor(v, record.Version) }); at >= 0 {
			return refuse(reasonEarlierUpgrade, "group %s is still on its way from %s to %s, and the next version follows when it is there; if it does not move, put the version back until it has",
				record.Name, running[at], record.Version)
		}
	}
	return nil
}

// olderMinor is false if either version cannot be read.
func olderMinor(a, b string) bool {
	x, _ := utilversion.ParseMajorMinor(a)
	y, _ := utilversion.ParseMajorMinor(b)
	return x != nil && y != nil && x.LessThan(y)
}
