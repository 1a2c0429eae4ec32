package bootstrap

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/source"
	"github.com/metalsync/metalsync/render"
)

const (
	clusterFile = "eksa-cluster.yaml"
	byHand      = "commit the cluster file yourself, and run this again"
)

// change returns the commit that adds the file in EKS Anywhere's layout, and what to tell the user.
// A repository that has the Cluster already is left as it is: it, not the file, is the truth.
func (f *File) change(ctx context.Context, renderer *render.Renderer, tip fs.FS) (gitsync.Change, string, error) {
	present := &manifest.Manifests{}
	if _, err := fs.Stat(tip, f.Target.Path); !errors.Is(err, fs.ErrNotExist) {
		if present, err = source.NewLoader(renderer).Objects(ctx, tip, f.Target.Path); err != nil {
			return gitsync.Change{}, "", fmt.Errorf("reading %s in the repository: %w", f.Target.Path, err)
		}
	}
	if there := present.ByID[f.cluster.ID]; there != nil {
		report := fmt.Sprintf("The repository has %s in %s, so nothing is committed.", there.ID, there.Source.File)
		if slices.ContainsFunc(f.manifests.Objects, func(o *manifest.Object) bool {
			return present.ByID[o.ID] == nil || !bytes.Equal(present.ByID[o.ID].Source.JSON, o.Source.JSON)
		}) {
			report += " It differs from your file, and it is what the sync applies."
		}
		return gitsync.Change{}, report, nil
	}
	dir := path.Join(f.Target.Path, f.cluster.ID.Name, "eksa-system")
	if err := cmp.Or(f.discloses(), f.fits(tip, present, dir), f.clashes(present)); err != nil {
		return gitsync.Change{}, "", err
	}
	report := "Committed " + path.Join(dir, clusterFile) + "."
	if entries, err := fs.ReadDir(tip, "."); err == nil && len(entries) == 0 {
		report += " Branch " + f.Target.Branch + " is new, or was empty."
	}
	kustomization, err := yaml.Marshal(types.Kustomization{
		TypeMeta:  types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind},
		Resources: []string{clusterFile},
	})
	return gitsync.Change{
		Message: "Add cluster " + f.cluster.ID.Name,
		Write:   map[string][]byte{path.Join(dir, clusterFile): f.content, path.Join(dir, konfig.DefaultKustomizationFileName()): kustomization},
	}, report, err
}

// discloses refuses to commit a credential. One that the repository has already stops nothing.
func (f *File) discloses() error {
	spec := f.spec.Cluster.Spec
	if spec.LicenseToken != "" {
		return errors.New("spec.licenseToken would be committed in the clear; remove it, as metalsync does not use it")
	}
	if proxy := spec.ProxyConfiguration; proxy != nil && provider.HasCredentials(proxy) {
		return errors.New("the credentials in spec.proxyConfiguration would be committed in the clear; if that is meant, " + byHand)
	}
	return nil
}

// clashes refuses a cluster that is valid alone, but not beside those of the folder, whose sync it would stall.
func (f *File) clashes(present *manifest.Manifests) error {
	var specs []*clusterspec.Spec
	cluster := f.spec.Cluster
	management, managed := cluster.Spec.ManagementCluster.Name, cluster.SelfManaged()
	for _, o := range present.Clusters {
		spec, _ := present.Resolve(o, nil)
		specs, managed = append(specs, spec), managed || o.ID.Name == management
	}
	if !managed {
		return fmt.Errorf("spec.managementCluster names %s, which is not in %s on branch %s; correct the name, start from that cluster's file, or %s",
			management, f.Target.Path, f.Target.Branch, byHand)
	}
	for _, fault := range clusterspec.Clashes(append(specs, f.spec)) {
		if !fault.Warning {
			return fmt.Errorf("with the clusters that the repository has, %s", fault.String())
		}
	}
	return nil
}

// fits refuses a commit that would overwrite a file, go unread, or break the folder.
func (f *File) fits(tip fs.FS, present *manifest.Manifests, dir string) error {
	if _, err := fs.Stat(tip, dir); err == nil {
		return fmt.Errorf("the repository has %s, with no %s in it; %s", dir, f.cluster.ID, byHand)
	}
	for _, parent := range []string{f.Target.Path, path.Dir(dir)} {
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			if _, err := fs.Stat(tip, path.Join(parent, name)); err == nil {
				return fmt.Errorf("%s in the repository would have to list the new folder; %s", path.Join(parent, name), byHand)
			}
		}
	}
	for _, o := range f.manifests.Objects {
		if there := present.ByID[o.ID]; there != nil {
			return fmt.Errorf("the repository has %s already, in %s; rename it in your file, or %s", o.ID, there.Source.File, byHand)
		}
	}
	return nil
}
