package adopt

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
)

// noteOtherOwners warns of whatever applies the object today. Its pruning would delete a host, and so wipe it.
func (im *importer) noteOtherOwners(o object) {
	const remedy = ", and would delete them once they leave its files, which wipes machines; stop it without pruning before the first sync"
	labels, annotations := o.GetLabels(), o.GetAnnotations()
	switch sync, managed := fleet.SyncOf(o); {
	case managed:
		im.note(o, "the sync "+sync.String()+" manages them already; if these files replace its own, keep its Secrets and Namespaces")
	case labels["kustomize.toolkit.fluxcd.io/name"] != "":
		im.note(o, "the Flux Kustomization "+labels["kustomize.toolkit.fluxcd.io/name"]+" applies them"+remedy)
	case annotations["meta.helm.sh/release-name"] != "":
		im.note(o, "a Helm release applies them"+remedy)
	case annotations["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "":
		im.note(o, "Argo CD applies them"+remedy)
	}
}

// noteUnsettledSets warns of the sets that hold hosts outside the import, or whose first plan will have a step.
func (im *importer) noteUnsettledSets(all, taken []object) {
	imported, claims := map[types.NamespacedName]bool{}, map[types.NamespacedName][]fleet.Claim{}
	for _, o := range taken {
		if o.host != nil {
			imported[o.id.NamespacedName] = true
		}
	}
	for _, o := range all {
		if o.host == nil || !fleet.InUse(o.host) {
			continue
		}
		if claim, claimed := fleet.ClaimOf(o.host); claimed && claim.Hostname != "" {
			claims[claim.Set] = append(claims[claim.Set], claim)
		}
	}
	for _, o := range taken {
		if o.set != nil {
			im.noteSet(o, imported, claims[o.id.NamespacedName])
		}
	}
}

func (im *importer) noteSet(o object, imported map[types.NamespacedName]bool, claims []fleet.Claim) {
	remarks := map[string]bool{}
	for hostname := range o.set.Spec.BaremetalHosts {
		if host := recordedHost(o, hostname); host == "" {
			remarks["an entry has no host yet, so a free one will be installed"] = true
		} else if !imported[types.NamespacedName{Namespace: o.set.HostNamespace(), Name: host}] {
			remarks["they hold hosts that are not in this import; widen --namespace or --selector, or import those later"] = true
		}
	}
	for _, claim := range claims {
		if _, listed := o.set.Spec.BaremetalHosts[claim.Hostname]; !listed {
			remarks["they still hold a host whose entry is gone, so the plan asks to wipe it; put the entry back to keep it"] = true
		}
	}
	for remark := range remarks {
		im.note(o, remark)
	}
}
