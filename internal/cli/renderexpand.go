package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/workdir"
	"github.com/metalsync/metalsync/render"
)

// expandClusters returns the Cluster API objects of each Cluster among the rendered objects.
func expandClusters(stderr io.Writer, tree workdir.Tree, rendered []*render.Object) ([]*render.Object, error) {
	manifests, _ := new(manifest.Decoder).Decode(rendered) // Duplicates are for check to report.
	var expanded []*render.Object
	failed := false
	for _, o := range manifests.Objects {
		if o.ID.Kind != "Cluster" || !o.DescribesCluster() {
			continue
		}
		report := func(prefix, message string) {
			problem := o.Problem(redact.URLs(message), "")
			problem.File = tree.Display(problem.File)
			fmt.Fprintln(stderr, prefix+problem.String())
		}
		objects, warnings, err := expandCluster(manifests, o)
		for _, warning := range warnings {
			report("warning: ", warning)
		}
		if err != nil {
			report("", err.Error())
			failed = true
		}
		expanded = append(expanded, objects...)
	}
	if failed {
		return nil, fmt.Errorf("%[1]s does not expand; `metalsync check %[1]s` lists every problem with its line", tree.Display(tree.Path))
	}
	return expanded, nil
}

func expandCluster(manifests *manifest.Manifests, cluster *manifest.Object) (objects []*render.Object, warnings []string, err error) {
	if cluster.Config == nil {
		return nil, nil, errors.New("a field has a value of the wrong type")
	}
	spec, faults := manifests.Resolve(cluster, nil)
	faults = append(faults, spec.Validate()...)
	if at := slices.IndexFunc(faults, func(f clusterspec.Fault) bool { return !f.Warning }); at >= 0 {
		return nil, nil, errors.New(faults[at].String())
	}
	built, err := capi.Build(spec)
	if errors.Is(err, capi.ErrNoProvider) {
		return nil, []string{err.Error()}, nil
	} else if err != nil {
		return nil, nil, err
	}
	for _, o := range built.Shown() {
		object := &render.Object{Kind: o.GetKind(), Name: o.GetName()}
		if object.JSON, err = json.Marshal(o.Object); err != nil {
			return nil, nil, err
		}
		objects = append(objects, object)
	}
	return objects, built.Warnings, nil
}
