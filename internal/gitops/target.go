// Package gitops turns a Cluster's FluxConfig or GitOpsConfig into a GitSync.
// The controller and `metalsync bootstrap` both do it here.
package gitops

import (
	"fmt"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/repopath"
	"github.com/metalsync/metalsync/internal/syncs"
)

// SecretName is Flux's name for the Secret with the Git credentials.
const SecretName = "flux-system"

// Target is the folder that a cluster is synced from.
type Target struct {
	Branch, Path string
	// SystemNamespace holds the Secret SecretName.
	SystemNamespace string

	config *anywhere.FluxConfig
	// origin identifies the config, in its own kind.
	origin string
	// name is the management cluster's.
	name string
}

// TargetOf returns what a FluxConfig or GitOpsConfig means for a Cluster that names it, or why it is invalid.
func TargetOf(cluster *anywhere.Cluster, config clusterspec.Object) (Target, error) {
	var flux *anywhere.FluxConfig
	kind := "FluxConfig"
	switch config := config.(type) {
	case *anywhere.FluxConfig:
		flux = config.DeepCopy()
	case *anywhere.GitOpsConfig:
		flux, kind = config.AsFluxConfig(), "GitOpsConfig"
	default:
		return Target{}, fmt.Errorf("spec.gitOpsRef of Cluster %s must name a FluxConfig or a GitOpsConfig", cluster.Name)
	}
	flux.Default()
	if faults := flux.Validate(); len(faults) > 0 {
		return Target{}, fmt.Errorf("%s %s", faults[0].Field, faults[0].Detail)
	}
	cluster = cluster.DeepCopy()
	cluster.Default()
	return Target{
		Branch: flux.Spec.Branch, Path: repopath.Clean(flux.PathFor(cluster)), SystemNamespace: flux.Spec.SystemNamespace,
		config: flux, origin: kind + " " + config.GetNamespace() + "/" + config.GetName(), name: cluster.Spec.ManagementCluster.Name,
	}, nil
}

// URL returns the repository's. GitHub is reached by SSH, unless the credentials are a token.
func (t Target) URL(credentials map[string][]byte) string {
	if git := t.config.Spec.Git; git != nil {
		return git.RepositoryURL
	}
	repository := t.config.Spec.Github.Owner + "/" + t.config.Spec.Github.Repository
	if len(credentials["identity"]) == 0 && len(credentials["password"])+len(credentials["bearerToken"]) > 0 {
		return "https://github.com/" + repository
	}
	return "ssh://git@github.com/" + repository
}

// sameBranch reports whether a sync follows the target's branch of the target's repository.
func (t Target) sameBranch(sync *v1alpha1.GitSync) bool {
	return gitsync.SameRepository(sync.Spec.URL, t.URL(nil)) && syncs.Branch(sync) == t.Branch
}

// Serves reports whether a sync applies the target.
func (t Target) Serves(sync *v1alpha1.GitSync) bool {
	return t.sameBranch(sync) && syncs.Path(sync) == t.Path
}
