package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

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

type judge struct {
	Input
	Verdict
	// wanted finds a host manifest by machine identity. It is built on first use.
	wanted map[string]*manifest.Object
}

// Prunes reports whether the sync deletes a live object.
func (in Input) Prunes(kind schema.GroupKind, live metav1.Object) bool {
	id := manifest.IDOf(kind, fleet.KeyOf(live))
	return in.Prune && in.Want.ByID[id] == nil && !in.Elsewhere[id] && fleet.ManagedBy(live, in.Sync) && !fleet.NeverPruned(live)
}

func (j *judge) existingHost(host *metal3.BareMetalHost) {
	if host.DeletionTimestamp != nil {
		return
	}
	want := j.Want.Get(manifest.HostKind, fleet.KeyOf(host))
	if want != nil {
		j.Refusals = append(j.Refusals, frozenFields(host, want)...)
	}
	release, released := j.release(host)
	switch {
	case want == nil && j.Prunes(manifest.HostKind, host):
		j.removedHost(host, released)
	case released:
		j.add(release)
	case want != nil:
		if step, ok := HostEdit(host, want); ok {
			j.add(step)
		}
	}
}

// release returns the step for a host whose set no longer asks for it.
func (j *judge) release(host *metal3.BareMetalHost) (Step, bool) {
	claim, claimed := fleet.ClaimOf(host)
	if !claimed || !fleet.InUse(host) {
		return Step{}, false
	}
	want, live := j.Want.Get(manifest.SetKind, claim.Set), j.Fleet.Sets[claim.Set]
	var step Step
	switch {
	case want != nil:
		if _, stays := want.Set.Spec.BaremetalHosts[claim.Hostname]; stays || claim.Hostname == "" {
			return Step{}, false
		}
		step = stepFor(host, fleet.Wipe, "its entry is removed").at(want)
	case live != nil && j.Prunes(manifest.SetKind, live):
		step = stepFor(host, fleet.Wipe, "its set is removed").at(j.Base.Get(manifest.SetKind, claim.Set))
	default:
		return Step{}, false
	}
	step.Trigger = EntryRemoved
	return step, true
}

func (j *judge) removedHost(host *metal3.BareMetalHost, released bool) {
	step := stepFor(host, fleet.RemovalAction(host), "the host is removed").at(j.Base.Get(manifest.HostKind, fleet.KeyOf(host)))
	if successor := j.wantedAs(host); successor != nil {
		step.Cause = "the host is renamed to " + successor.ID.NamespacedName.String()
		step = step.at(successor)
	}
	step.Trigger = HostRemoved
	if released {
		step.Trigger = EntryRemoved
	}
	switch {
	case !fleet.InUse(host):
		step.Action, step.Token = Remove, ""
	case j.Approvals.Has(approval.Entry{Machine: step.Machine, Token: step.Token, Action: fleet.Forget}):
		step.Action = fleet.Forget
	}
	if claim, claimed := fleet.ClaimOf(host); step.Action == fleet.Forget && claimed && !released {
		if set := j.Want.Get(manifest.SetKind, claim.Set); set != nil {
			j.Refusals = append(j.Refusals, set.Problem(
				fmt.Sprintf("entry %s stays while its machine %s is forgotten and keeps running with that address", claim.Hostname, step.Machine),
				"remove the entry in the same commit"))
		}
	}
	j.add(step)
}

// wantedAs returns the manifest that describes the host's machine, under any name.
func (j *judge) wantedAs(host *metal3.BareMetalHost) *manifest.Object {
	if j.wanted == nil {
		j.wanted = make(map[string]*manifest.Object, 2*len(j.Want.Hosts))
		for _, o := range j.Want.Hosts {
			for _, id := range fleet.Identities(&o.Host.Spec) {
				j.wanted[id] = o
			}
		}
	}
	for _, id := range fleet.Identities(&host.Spec) {
		if o := j.wanted[id]; o != nil {
			return o
		}
	}
	return nil
}

func (j *judge) massDeletion() {
	if j.Base == nil || !j.Prune {
		return
	}
	var removed []string
	for _, o := range j.Base.Objects {
		if j.Want.ByID[o.ID] == nil && !j.Elsewhere[o.ID] {
			removed = append(removed, o.ID.Group+" "+o.ID.String())
		}
	}
	n, total := len(removed), len(j.Base.Objects)
	if mass := len(j.Want.Objects) == 0 || n >= massCount || (n >= massFloor && 2*n > total); n == 0 || !mass {
		return
	}
	slices.Sort(removed)
	sum := sha256.Sum256(fmt.Append(nil, removed))
	j.add(Step{
		Entry: approval.Entry{Machine: fmt.Sprintf("%d objects", n), Token: fmt.Sprintf("s%x", sum[:8]), Action: approval.Prune},
		Cause: fmt.Sprintf("the commit removes %d of %d objects", n, total),
	})
}

func (j *judge) add(step Step) {
	step.Approved = step.NeedsConsent() && j.Approvals.Has(step.Entry)
	j.Steps = append(j.Steps, step)
}

func stepFor(host *metal3.BareMetalHost, action fleet.Action, cause string) Step {
	key := fleet.KeyOf(host)
	step := Step{Entry: approval.Entry{Machine: key.String(), Action: action}, Host: key, User: userOf(host), Cause: cause}
	if step.NeedsConsent() {
		step.Token = fleet.Token(host)
	}
	return step
}

func userOf(host *metal3.BareMetalHost) string {
	if claim, ok := fleet.ClaimOf(host); ok {
		return fmt.Sprintf("%s in set %s", claim.Hostname, claim.Set)
	}
	if ref := host.Spec.ConsumerRef; ref != nil {
		return strings.TrimSpace(fmt.Sprintf("%s %s/%s", ref.Kind, ref.Namespace, ref.Name))
	}
	return ""
}
