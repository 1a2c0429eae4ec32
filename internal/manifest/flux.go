package manifest

import (
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/metalsync/metalsync/render"
)

// fluxFiles are what `flux bootstrap` writes. Their folder may have any name.
var fluxFiles = []string{"gotk-components.yaml", "gotk-sync.yaml", "gotk-patches.yaml"}

// installsFlux is never true of a kind that means machines, wherever it was pasted.
func (o *Object) installsFlux() bool {
	return slices.Contains(fluxFiles, path.Base(o.Source.File)) && !o.DescribesCluster() &&
		!slices.Contains([]string{HostKind.Group, SetKind.Group, SyncKind.Group}, o.ID.Group)
}

// Skips reports whether an object is in Git, but is neither applied nor pruned.
func (m *Manifests) Skips(id ID) bool {
	if m.Skipped[id] == nil && id.Namespace == metav1.NamespaceDefault {
		id.Namespace = ""
	}
	return m.Skipped[id] != nil
}

// SkippedWarning returns one problem that stands for all of Skipped, or none.
func (m *Manifests) SkippedWarning() []render.Problem {
	file := ""
	for _, o := range m.Skipped {
		if file == "" || o.Source.File < file {
			file = o.Source.File
		}
	}
	if file == "" {
		return nil
	}
	return []render.Problem{{
		File:    file,
		Message: fmt.Sprintf("Flux's own objects (%d) are neither applied nor pruned", len(m.Skipped)),
		Remedy:  "remove the gotk-*.yaml files once Flux is gone, or rename them to have them applied",
	}}
}
