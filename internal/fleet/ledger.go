package fleet

import (
	"maps"
	"slices"
	"sync"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
)

// Ledger is what this process knows of installed machines. The status branch can
// lag, refuse pushes or be deleted, and a machine must not pass for blank then.
// The zero value is ready, and safe for concurrent use.
type Ledger struct {
	mu sync.Mutex
	// installed has hosts while they exist, and gone from then until they are recorded.
	installed, gone map[types.UID]*metal3.BareMetalHost
	// recorded has the absent machines that each sync last wrote to its branch.
	recorded map[types.NamespacedName][]*metal3.BareMetalHost
}

// Observe takes in a version of a host, which is its last if deleted is true.
func (l *Ledger) Observe(host *metal3.BareMetalHost, deleted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.installed == nil {
		l.installed, l.gone = map[types.UID]*metal3.BareMetalHost{}, map[types.UID]*metal3.BareMetalHost{}
	}
	delete(l.installed, host.UID)
	switch {
	case !HoldsInstallation(host):
	case deleted:
		l.gone[host.UID] = host
	default:
		l.installed[host.UID] = host
	}
}

// Returned drops what is known of a machine that has a host again.
func (l *Ledger) Returned(host *metal3.BareMetalHost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.gone, func(_ types.UID, was *metal3.BareMetalHost) bool {
		return SameMachine(&was.Spec, &host.Spec) || Succeeds(host, was)
	})
}

// Recorded notes what a sync's branch now lists as absent, which covers the given deletions.
func (l *Ledger) Recorded(sync types.NamespacedName, absent []*metal3.BareMetalHost, deleted map[types.NamespacedName]*metal3.BareMetalHost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recorded == nil {
		l.recorded = map[types.NamespacedName][]*metal3.BareMetalHost{}
	}
	l.recorded[sync] = absent
	for _, host := range deleted {
		delete(l.gone, host.UID)
	}
}

// Absent returns the installed machines that the live fleet lacks, with those
// read from a branch, each installation once.
func (l *Ledger) Absent(live Fleet, read []*metal3.BareMetalHost) []*metal3.BareMetalHost {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := slices.AppendSeq(slices.Concat(append(slices.Collect(maps.Values(l.recorded)), read)...), maps.Values(l.gone))
	// A cache drops a host a moment before it tells its watchers.
	for _, host := range l.installed {
		if live.Hosts[KeyOf(host)] == nil {
			all = append(all, host)
		}
	}
	unique := map[string]*metal3.BareMetalHost{}
	for _, host := range all {
		unique[KeyOf(host).String()+" "+Token(host)] = host
	}
	return slices.Collect(maps.Values(unique))
}
