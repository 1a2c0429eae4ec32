package cluster

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/addons"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/workload"
)

// visitTimeout leaves time to pull a chart.
const visitTimeout = 3 * time.Minute

// visits does the work inside the clusters. It runs beside the passes, which so never wait for a cluster that does not answer.
type visits struct {
	management client.Client
	api        client.Reader
	retry      time.Duration
	clients    workload.Clients
	installer  addons.Installer
	// finished asks for a pass over a Cluster whose visit had a new outcome.
	finished chan event.GenericEvent

	mu   sync.Mutex
	last map[types.NamespacedName]*visit
}

// visit is the latest one to a cluster.
type visit struct {
	errand errand
	// cancel is nil once it has ended.
	cancel context.CancelFunc
	// again is true if another errand came while it ran.
	again bool
	due   time.Time
	// outcome is that of the last visit to have ended, or nil.
	outcome *outcome
}

// errand is what a visit is to do.
type errand struct {
	capiCluster types.NamespacedName
	owner       metav1.OwnerReference
	spec        *clusterspec.Spec
	groups      []nodeGroup
	// running is here so that the control plane's coming up starts a visit at once.
	running bool
}

type nodeGroup struct {
	nodes  []string
	labels map[string]string
	taints []corev1.Taint
}

type outcome struct {
	cni addons.CNIState
	// failure is empty if all went well.
	failure string
}

func newVisits(management client.Client, api client.Reader, retry time.Duration) *visits {
	return &visits{management: management, api: api, retry: retry, finished: make(chan event.GenericEvent), last: map[types.NamespacedName]*visit{}}
}

// visit has the add-ons and the nodes' labels and taints seen to, and takes the last outcome.
func (r *reconciler) visit(ctx context.Context, s *scope) {
	if _, exists := s.live[controlPlaneGroup]; !exists || s.target.spec == nil {
		return
	}
	e := errand{capiCluster: s.capiKey(), owner: s.asOwner(), spec: withoutStatus(s.target.spec), running: s.record.Running}
	for _, group := range s.target.Groups {
		live, exists := s.live[group.Name]
		if !exists || group.Role == provider.Etcd {
			continue
		}
		var nodes []string
		for i := range s.machines {
			if m := &s.machines[i]; live.Owns(m) && m.Status.NodeRef.IsDefined() && m.DeletionTimestamp == nil {
				nodes = append(nodes, m.Status.NodeRef.Name)
			}
		}
		slices.Sort(nodes)
		e.groups = append(e.groups, nodeGroup{nodes, group.Labels, group.Taints})
	}
	s.addons = r.visits.request(ctx, s.key(), e)
}

// withoutStatus returns a spec that stays the same when only the Cluster's status is written.
func withoutStatus(spec *clusterspec.Spec) *clusterspec.Spec {
	plain := *spec
	plain.Cluster = spec.Cluster.DeepCopy()
	plain.Cluster.ResourceVersion, plain.Cluster.ManagedFields, plain.Cluster.Status = "", nil, anywhere.ClusterStatus{}
	return &plain
}

// request starts a visit if the errand is new or one is due.
func (v *visits) request(ctx context.Context, key types.NamespacedName, e errand) *outcome {
	v.mu.Lock()
	defer v.mu.Unlock()
	last := v.last[key]
	if last == nil || last.errand.owner.UID != e.owner.UID {
		last = &visit{}
		v.last[key] = last
	}
	changed := !reflect.DeepEqual(last.errand, e)
	switch {
	case last.cancel != nil:
		last.again = changed
	case changed || !time.Now().Before(last.due):
		visitCtx, cancel := context.WithTimeout(ctx, visitTimeout)
		last.errand, last.cancel, last.again = e, cancel, false
		go func() {
			defer cancel()
			if v.finish(last, v.do(visitCtx, e)) {
				select {
				case v.finished <- event.GenericEvent{Object: e.spec.Cluster}:
				case <-ctx.Done():
				}
			}
		}()
	}
	return last.outcome
}

// finish reports whether a pass has anything to learn.
func (v *visits) finish(last *visit, result outcome) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	news := last.again || last.outcome == nil || *last.outcome != result
	last.cancel, last.outcome, last.due = nil, &result, time.Now().Add(idleInterval/2)
	if result.failure != "" || result.cni == addons.CNIUpgrading {
		last.due = time.Now().Add(v.retry / 2)
	}
	return news
}

// forget ends any visit to a cluster.
func (v *visits) forget(key types.NamespacedName) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if last := v.last[key]; last != nil && last.cancel != nil {
		last.cancel()
	}
	delete(v.last, key)
}

func (v *visits) do(ctx context.Context, e errand) (result outcome) {
	cluster, err := v.clients.For(ctx, v.api, e.capiCluster)
	if err != nil {
		return outcome{failure: err.Error()}
	}
	target := addons.Target{Spec: e.spec, Management: v.management, Cluster: cluster, Owner: e.owner}
	if result.cni, err = v.installer.CNI(ctx, target); err != nil {
		err = fmt.Errorf("installing the CNI: %w", err)
	}
	errs := []error{err, v.installer.IAM(ctx, target)}
	for _, group := range e.groups {
		errs = append(errs, v.installer.Relabel(ctx, cluster, group.nodes, group.labels, group.taints))
	}
	if err := cmp.Or(errs...); err != nil {
		result.failure = err.Error()
	}
	return result
}
