package rollout

import (
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/fleet"
)

// UnhealthyAnnotation keeps Cluster API's Metal3 provider from claiming a host.
const UnhealthyAnnotation = "capi.metal3.io/unhealthy"

// Supply is how well the unused machines cover one group's need.
type Supply struct {
	Group string
	// Needed is what the group's changes need at once. Found is what it can have when the groups before it have theirs.
	Needed, Found int
}

// Short reports whether the group lacks machines.
func (s Supply) Short() bool {
	return s.Found < s.Needed
}

func (s Supply) String() string {
	return fmt.Sprintf("%d of the %d spare hosts that it needs are there", s.Found, s.Needed)
}

// Spares shares unused machines, given by their labels, among the groups that need some.
// Groups whose selectors overlap draw on one stock, and no machine counts twice.
func Spares(changes []Change, unused []map[string]string) []Supply {
	var supplies []Supply
	var candidates [][]int
	for _, change := range changes {
		if change.Spare == 0 || change.Hardware == nil {
			continue
		}
		if n := len(supplies); n == 0 || supplies[n-1].Group != change.Group {
			supplies, candidates = append(supplies, Supply{Group: change.Group}), append(candidates, matching(change.Hardware, unused))
		}
		supplies[len(supplies)-1].Needed += int(change.Spare)
	}
	holder := map[int]int{}
	// take finds a group one more machine, if need be by moving other groups to others.
	var take func(group int, tried map[int]bool) bool
	take = func(group int, tried map[int]bool) bool {
		tried[group] = true
		i := slices.IndexFunc(candidates[group], func(host int) bool { _, held := holder[host]; return !held })
		if i < 0 {
			i = slices.IndexFunc(candidates[group], func(host int) bool { return !tried[holder[host]] && take(holder[host], tried) })
		}
		if i >= 0 {
			holder[candidates[group][i]] = group
		}
		return i >= 0
	}
	for i := range supplies {
		for supplies[i].Short() && take(i, map[int]bool{}) {
			supplies[i].Found++
		}
	}
	return supplies
}

func matching(hardware *provider.Hardware, unused []map[string]string) (indexes []int) {
	var selectors []labels.Selector
	for i := range hardware.AnyOf {
		if selector, err := metav1.LabelSelectorAsSelector(&hardware.AnyOf[i]); err == nil {
			selectors = append(selectors, selector)
		}
	}
	for i, set := range unused {
		if slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(set)) }) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Unused reports whether a cluster could claim a host and install it, now or once it has been inspected.
// It follows Cluster API's Metal3 provider, which knows nothing of a host's maintenance or hold.
func Unused(host *metal3.BareMetalHost) bool {
	marked := func(annotation string) bool { return metav1.HasAnnotation(host.ObjectMeta, annotation) }
	switch {
	case host.Spec.ConsumerRef != nil, fleet.InUse(host), fleet.Deploys(&host.Spec):
	case host.DeletionTimestamp != nil, fleet.Retiring(host):
	case host.Status.ErrorType != "", host.Status.ErrorMessage != "", host.Status.Provisioning.State == metal3.StateUnmanaged:
	case fleet.Untouchable(host):
	case marked(UnhealthyAnnotation), marked("capm3.metal3.io/unhealthy"):
	case metav1.HasLabel(host.ObjectMeta, "infrastructure.cluster.x-k8s.io/node-reuse"):
	default:
		return true
	}
	return false
}
