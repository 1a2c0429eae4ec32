package apply

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/plan"
)

const isSkipped = "is skipped: it is marked reconcile: disabled"

// skip leaves a wanted object alone for Flux's mark. differs says that an edit goes unapplied.
func (ch *Changes) skip(id manifest.ID, differs bool) {
	ch.skipped.Store(id, differs)
}

// unapplied reports whether the object is skipped, and is not as its manifest has it.
func (ch *Changes) unapplied(id manifest.ID) bool {
	differs, _ := ch.skipped.Load(id)
	return differs == true
}

func (p *pass) noteSkipped() {
	p.skipped.Range(func(id, _ any) bool {
		p.note(&p.Skipped, "%s %s", id, isSkipped)
		return true
	})
}

// withheld reports whether a step's consent must not reach its host: the host
// is not to be written, or the step rests on an edit to a set that was not applied.
func (p *pass) withheld(step plan.Step) bool {
	_, skipped := p.skipped.Load(manifest.IDOf(manifest.HostKind, step.Host))
	host := p.Fleet.Hosts[step.Host]
	return skipped || host != nil && fleet.Unreconciled(host) ||
		step.Trigger != plan.HostRemoved && p.unapplied(manifest.IDOf(manifest.SetKind, step.Claim.Set))
}

// partlyApplied reports whether an edit to a Cluster, or to an object that it is built from, was skipped.
func (p *pass) partlyApplied(id manifest.ID) bool {
	want := p.Want.ByID[id]
	if want == nil || want.Config == nil {
		return false
	}
	partly := p.unapplied(id)
	clusterspec.Resolve(want.Config.(*anywhere.Cluster), func(kind schema.GroupKind, name string) clusterspec.Object {
		o := p.Want.Get(kind, types.NamespacedName{Namespace: id.Namespace, Name: name})
		if o == nil {
			return nil
		}
		partly = partly || p.unapplied(o.ID)
		return o.Config
	}, nil)
	return partly
}
