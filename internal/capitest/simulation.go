package capitest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/metalsync/metalsync/internal/kube"
)

const passInterval = 100 * time.Millisecond

// Simulation stands in for cluster-api-provider-metal3, and for what cloud-init, kubeadm and
// the kubelet do on its machines. It is an ordinary client, and leaves the hosts to package sim.
type Simulation struct {
	management cluster.Cluster
	// client reads from the cache.
	client client.Client

	mu        sync.Mutex
	workloads map[types.NamespacedName]*workload
}

// NewSimulation prepares a simulation for the API server on which StartManagers was called.
func NewSimulation(cfg *rest.Config) (*Simulation, error) {
	management, err := connect(cfg)
	if err != nil {
		return nil, err
	}
	return &Simulation{management: management, client: management.GetClient(), workloads: map[types.NamespacedName]*workload{}}, nil
}

func connect(cfg *rest.Config) (cluster.Cluster, error) {
	return cluster.New(kube.Tuned(cfg), func(o *cluster.Options) {
		o.Scheme = kube.NewScheme()
		o.Cache.DefaultTransform = cache.TransformStripManagedFields()
		o.Client = client.Options{FieldOwner: "simulation", Cache: &client.CacheOptions{Unstructured: true}}
	})
}

// Run simulates until ctx ends, and then stops the workload clusters.
func (s *Simulation) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.management.Start(ctx) })
	if s.management.GetCache().WaitForCacheSync(ctx) {
		group.Go(func() error { return repeat(ctx, time.Second, s.nudge) })
		group.Go(func() error { return repeat(ctx, passInterval, s.pass) })
	}
	errs := []error{group.Wait()}
	for _, w := range s.workloads {
		errs = append(errs, w.stop())
	}
	return errors.Join(errs...)
}

// Workload returns an administrator's client for the cluster that a Cluster API Cluster stands for.
func (s *Simulation) Workload(key types.NamespacedName) (client.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w := s.workloads[key]; w != nil {
		return w.env.Client, nil
	}
	return nil, fmt.Errorf("cluster %s has no API server", key)
}

// repeat calls step until ctx ends. A failure is logged when it first appears.
func repeat(ctx context.Context, interval time.Duration, step func(context.Context) error) error {
	var last string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := step(ctx)
		if err != nil && err.Error() != last && ctx.Err() == nil {
			log.FromContext(ctx).Info("The simulation will try again", "cause", err.Error())
		}
		last = fmt.Sprint(err)
	}, interval)
	return nil
}

func (s *Simulation) pass(ctx context.Context) error {
	errs := []error{s.each(ctx, "Metal3Cluster", s.reconcileCluster), s.each(ctx, "Metal3Machine", s.reconcileMachine)}
	for _, w := range s.workloads {
		errs = append(errs, w.settle(ctx))
	}
	return errors.Join(errs...)
}

func (s *Simulation) each(ctx context.Context, kind string, reconcile func(context.Context, *unstructured.Unstructured) error) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(provider.WithKind(kind + "List"))
	errs := []error{s.client.List(ctx, &list)}
	for i := range list.Items {
		if err := reconcile(ctx, &list.Items[i]); err != nil {
			errs = append(errs, fmt.Errorf("%s %s: %w", kind, list.Items[i].GetName(), err))
		}
	}
	return errors.Join(errs...)
}

// nudge wakes the machine sets that are short of machines. One that has found the
// control plane unsettled would look again only after 15 seconds.
func (s *Simulation) nudge(ctx context.Context) error {
	var sets clusterv1.MachineSetList
	errs := []error{s.client.List(ctx, &sets)}
	for _, set := range sets.Items {
		if set.Spec.Replicas != nil && set.Status.Replicas != nil && *set.Status.Replicas < *set.Spec.Replicas {
			errs = append(errs, s.client.Patch(ctx, &set, merge(fields{"metadata": fields{"annotations": fields{"capitest/nudged": time.Now()}}})))
		}
	}
	return errors.Join(errs...)
}

type fields = map[string]any

func merge(patch fields) client.Patch {
	data, _ := json.Marshal(patch) // Maps of plain values always encode.
	return client.RawPatch(types.MergePatchType, data)
}
