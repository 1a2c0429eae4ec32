package wave

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
)

// Limit returns how many of a set's hosts may be unavailable. A percentage rounds down, but not below one.
func Limit(set *baremetal.OpenStackBaremetalSet) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(set.Spec.MaxUnavailable, len(set.Spec.BaremetalHosts), false) // Zero if unset.
	return max(limit, 1)
}

// Queue is a wave at one moment. Its lists are in the order of the wave.
type Queue[T any] struct {
	// Room is the limit, less the hosts that are down or being reinstalled.
	Room int
	// Draining counts the hosts whose turn has come, and that cannot be wiped yet.
	Draining int
	// Drained has those whose hold was removed, and Ready those whose turn may come.
	Drained, Ready []T
}

// Next returns the hosts to wipe now, and those to put on hold for draining.
func (q Queue[T]) Next(holdForDrain bool) (wipe, hold []T) {
	first := func(hosts []T, n int) []T { return hosts[:min(max(n, 0), len(hosts))] }
	// A drained host is out of service already, so it need not wait for those still draining.
	wipe = append(wipe, first(q.Drained, q.Room)...)
	next := first(q.Ready, q.Room-q.Draining-len(q.Drained))
	if holdForDrain {
		return wipe, next
	}
	return append(wipe, next...), nil
}
