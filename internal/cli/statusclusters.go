package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/inventory"
)

// clusterSummary is one of a sync's clusters in `status -o json`.
type clusterSummary struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Ready     bool              `json:"ready"`
	Groups    []inventory.Group `json:"groups,omitempty"`
}

// addClusters gives each sync its clusters. A user who may not read them still gets the rest.
func addClusters(ctx context.Context, c client.Reader, summaries []syncSummary) error {
	var f fleet.Fleet
	if err := new(fleet.ClusterReader).Read(ctx, c, fleet.AllDefined, &f); apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return err
	}
	for i := range summaries {
		own := f.Of(types.NamespacedName{Namespace: summaries[i].Namespace, Name: summaries[i].Name}).Clusters
		for _, key := range slices.SortedFunc(maps.Keys(own), fleet.CompareKeys) {
			record := inventory.RecordCluster(own[key])
			summaries[i].Clusters = append(summaries[i].Clusters, clusterSummary{key.Namespace, key.Name, record.Ready, record.Groups})
		}
	}
	return nil
}

func (c clusterSummary) String() string {
	state := "not ready"
	if c.Ready {
		state = "ready"
	}
	text := fmt.Sprintf("%s/%s: %s", c.Namespace, c.Name, state)
	for _, g := range c.Groups {
		text += fmt.Sprintf("\n  %s: %d of %d ready, %d up to date", g.Name, g.Ready, g.Replicas, g.UpToDate)
		if g.Version != "" {
			text += ", " + g.Version
		}
	}
	return text
}
