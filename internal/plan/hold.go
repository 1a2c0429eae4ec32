package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// marked reports whether a host has one of a person's marks once the commit is applied.
// Git takes away only a mark that it gave, and only from a host that it still describes.
func (j *judge) marked(key types.NamespacedName, mark string) bool {
	has := func(o *manifest.Object) bool {
		return o != nil && o.Host != nil && metav1.HasAnnotation(o.Host.ObjectMeta, mark)
	}
	want, live := j.Want.Get(manifest.HostKind, key), j.Fleet.Hosts[key]
	withdrawn := want != nil && has(j.Base.Get(manifest.HostKind, key))
	return has(want) || live != nil && metav1.HasAnnotation(live.ObjectMeta, mark) && !withdrawn
}

// waits reports whether a hold keeps the step from being taken.
func (j *judge) waits(step Step) bool {
	return (step.NeedsConsent() || step.Action == Remove) && step.Trigger != HostAdded && j.marked(step.Host, fleet.HoldAnnotation)
}
