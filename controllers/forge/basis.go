package forge

import (
	"context"
	"hash/maphash"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/syncs"
)

// basis identifies all that a plan depends on, besides the pull request's head and the sync's spec.
type basis struct {
	tip, statusTip string
	accepted       v1alpha1.Accepted
	siblings       string
	fleet          uint64
}

func acceptedBy(s *v1alpha1.GitSync) v1alpha1.Accepted {
	return ptr.Deref(s.Status.Accepted, v1alpha1.Accepted{})
}

var seed = maphash.MakeSeed()

// readBasis comes before the plans, so that a change during one leads to another.
func readBasis(ctx context.Context, env *syncs.Env, s *v1alpha1.GitSync, remote gitsync.Remote) (basis, error) {
	tips, err := env.Git.Branches(ctx, remote)
	if err != nil {
		return basis{}, err
	}
	siblings, err := env.SiblingPaths(ctx, s)
	if err != nil {
		return basis{}, err
	}
	live, err := env.Fleet(ctx)
	if err != nil {
		return basis{}, err
	}
	b := basis{tip: tips[branchOf(s)], statusTip: tips[syncs.StatusBranch(s)], accepted: acceptedBy(s), siblings: strings.Join(siblings, "\x00")}
	type state struct {
		uid     types.UID
		version string
	}
	for _, host := range live.Hosts {
		b.fleet += maphash.Comparable(seed, state{host.UID, host.ResourceVersion})
	}
	for _, set := range live.Sets {
		b.fleet += maphash.Comparable(seed, state{set.UID, set.ResourceVersion})
	}
	for _, catalog := range live.Catalogs {
		b.fleet += maphash.Comparable(seed, state{catalog.UID, catalog.ResourceVersion})
	}
	for _, cluster := range live.Clusters {
		if cluster.Object != nil {
			b.fleet += maphash.Comparable(seed, state{cluster.Object.UID, cluster.Object.ResourceVersion})
		}
		if cluster.Built != nil {
			b.fleet += maphash.Comparable(seed, state{cluster.Built.UID, cluster.Built.ResourceVersion})
		}
	}
	for _, stray := range live.Strays {
		b.fleet += maphash.Comparable(seed, state{stray.UID, stray.ResourceVersion})
	}
	return b, nil
}
