package v1alpha1

import "cmp"

const (
	defaultBranch          = "main"
	defaultSystemNamespace = "flux-system"
)

// Default fills in what a file may leave out. The path is left to PathFor.
func (f *FluxConfig) Default() {
	f.Spec.Branch = cmp.Or(f.Spec.Branch, defaultBranch)
	f.Spec.SystemNamespace = cmp.Or(f.Spec.SystemNamespace, defaultSystemNamespace)
	if git := f.Spec.Git; git != nil {
		git.SSHKeyAlgorithm = cmp.Or(git.SSHKeyAlgorithm, "ecdsa")
	}
}

// PathFor returns the folder of the repository that is synced for a cluster that names this config.
func (f *FluxConfig) PathFor(c *Cluster) string {
	return cmp.Or(f.Spec.ClusterConfigPath, "clusters/"+cmp.Or(c.Spec.ManagementCluster.Name, c.Name))
}

// Default fills in what a file may leave out. The path is left to FluxConfig.PathFor.
func (g *GitOpsConfig) Default() {
	github := &g.Spec.Flux.Github
	github.Branch = cmp.Or(github.Branch, defaultBranch)
	github.FluxSystemNamespace = cmp.Or(github.FluxSystemNamespace, defaultSystemNamespace)
}

// AsFluxConfig returns the FluxConfig that means the same, with its defaults filled in.
func (g *GitOpsConfig) AsFluxConfig() *FluxConfig {
	github := g.Spec.Flux.Github
	f := &FluxConfig{
		ObjectMeta: *g.ObjectMeta.DeepCopy(),
		Spec: FluxConfigSpec{
			SystemNamespace:   github.FluxSystemNamespace,
			ClusterConfigPath: github.ClusterConfigPath,
			Branch:            github.Branch,
			Github:            &GithubProviderConfig{Owner: github.Owner, Repository: github.Repository, Personal: github.Personal},
		},
	}
	f.SetGroupVersionKind(GroupVersion.WithKind("FluxConfig"))
	f.Default()
	return f
}
