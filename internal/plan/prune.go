package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// A commit is a mass deletion if it removes every object, or massCount of them,
// or more than half of them and at least massFloor.
const (
	massCount = 500
	massFloor = 20
)

func (j *judge) findPruned() {
	if j.Base == nil || j.Base == j.Want || !j.Prune {
		return
	}
	j.pruned = map[manifest.ID]*manifest.Object{}
	for _, o := range j.Base.Objects {
		if j.Want.ByID[o.ID] == nil && !j.Elsewhere[o.ID] && !fleet.NeverPruned(&unstructured.Unstructured{Object: o.Fields()}) {
			j.pruned[o.ID] = o
		}
	}
}

func (j *judge) massDeletion() {
	if len(j.pruned) == 0 {
		return
	}
	n, total := len(j.pruned), len(j.Base.Objects)
	if mass := len(j.Want.Objects) == 0 || n >= massCount || (n >= massFloor && 2*n > total); !mass {
		return
	}
	removed := make([]string, 0, n)
	for id := range j.pruned {
		removed = append(removed, id.Group+" "+id.String())
	}
	slices.Sort(removed)
	sum := sha256.Sum256(fmt.Append(nil, removed))
	j.add(Step{
		Entry: approval.Entry{Machine: fmt.Sprintf("%d objects", n), Token: fmt.Sprintf("s%x", sum[:8]), Action: approval.Prune},
		Cause: fmt.Sprintf("the commit removes %d of %d objects", n, total),
	})
}
