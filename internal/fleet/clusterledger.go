package fleet

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
)

// ClusterLedger is what this process knows of clusters that were built, as Ledger
// is for hosts. The zero value is ready, and safe for concurrent use.
type ClusterLedger struct {
	mu sync.Mutex
	// built has the last state of each cluster's Cluster API Cluster, also when that has gone.
	built map[types.NamespacedName]*Cluster
	// condemned has, by the UID of a deleted Cluster, the token of the control plane that was to go with it.
	condemned map[types.UID]string
	// recorded has the missing clusters that each sync last wrote to its branch.
	recorded map[types.NamespacedName][]*Cluster
}

func (l *ClusterLedger) lock() {
	l.mu.Lock()
	if l.built == nil {
		l.built, l.condemned, l.recorded = map[types.NamespacedName]*Cluster{}, map[types.UID]string{}, map[types.NamespacedName][]*Cluster{}
	}
}

// ObserveBuilt takes in a version of a Cluster API Cluster.
func (l *ClusterLedger) ObserveBuilt(c *Cluster) {
	if c.Record() == nil {
		return
	}
	l.lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.built, func(_ types.NamespacedName, was *Cluster) bool {
		return was.Built.NamespacedName == c.Built.NamespacedName
	})
	l.built[c.Key] = c
}

// Observe takes in a version of a Cluster, which is its last if deleted is true.
func (l *ClusterLedger) Observe(cluster *anywhere.Cluster, deleted bool) {
	if !deleted && cluster.DeletionTimestamp == nil {
		return
	}
	l.lock()
	defer l.mu.Unlock()
	l.condemned[cluster.UID] = condemnedToken(cluster)
	// Outside Git, deleting a Cluster is all the consent there is.
	if _, inGit := SyncOf(cluster); !inGit {
		if record := l.built[KeyOf(cluster)].Record(); record != nil && !record.Guarded && record.Group(ControlPlane) != nil {
			l.condemned[cluster.UID] = record.Group(ControlPlane).Token
		}
	}
	if l.condemned[cluster.UID] == "" {
		delete(l.condemned, cluster.UID)
	}
}

// Recorded notes what a sync's branch now lists as missing.
func (l *ClusterLedger) Recorded(sync types.NamespacedName, missing []*Cluster) {
	l.lock()
	defer l.mu.Unlock()
	l.recorded[sync] = missing
}

// Departure is the last that was seen of a cluster whose Cluster API Cluster has gone.
type Departure struct {
	*Cluster
	// Wiped is true if it went with consent, so that nothing of it runs.
	Wiped bool
}

// Departures returns the clusters that the live fleet lacks, of those seen here and those
// read from a branch. What was seen here is the newer.
func (l *ClusterLedger) Departures(live Fleet, read []*Cluster) map[types.NamespacedName]Departure {
	l.lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.built, func(key types.NamespacedName, was *Cluster) bool {
		successor := live.Standing(was)
		return successor != nil && successor.Key != key
	})
	wiped := slices.Collect(maps.Values(l.condemned))
	all := slices.AppendSeq(slices.Concat(append(slices.Collect(maps.Values(l.recorded)), read)...), maps.Values(l.built))
	gone := map[types.NamespacedName]Departure{}
	for _, c := range all {
		if live.Standing(c) == nil {
			group := c.Record().Group(ControlPlane)
			gone[c.Key] = Departure{Cluster: c, Wiped: group != nil && slices.Contains(wiped, group.Token)}
		}
	}
	return gone
}

// Absent returns the departed clusters that may still be running.
func (l *ClusterLedger) Absent(live Fleet, read []*Cluster) []*Cluster {
	var absent []*Cluster
	for _, departure := range l.Departures(live, read) {
		if departure.Running() && !departure.Wiped {
			absent = append(absent, departure.Cluster)
		}
	}
	return absent
}
