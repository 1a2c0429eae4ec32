package cluster

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/rollout"
)

// shrinkFirstAnnotation, on a Cluster, names the hosts, nodes or Machines that a shrink takes first.
const shrinkFirstAnnotation = "metalsync.io/shrink-first"

// shrinkGroups is the one place where replicas go down. It does so once for each token, in the write that takes the token.
func (r *reconciler) shrinkGroups(ctx context.Context, s *scope) error {
	for _, record := range s.record.Groups {
		live, ok := s.live[record.Name]
		group := groupOf(s.target.Objects, record.Name)
		if !ok || group == nil || record.Removed || record.Found {
			continue
		}
		revision, token := live.Reached()
		if token == record.Token {
			continue
		}
		if live.Replicas() > record.Max {
			if err := r.beforeShrink(ctx, s, group, live); err != nil {
				return err
			}
		}
		if err := r.editOwner(ctx, live, func(l capi.Live) {
			l.Resize(min(l.Replicas(), record.Max), &record, group.Autoscaled)
			l.Mark(revision, record.Token)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciler) beforeShrink(ctx context.Context, s *scope, group *capi.Group, live capi.Live) error {
	if group.Role == provider.Etcd {
		return r.pauseForEtcd(ctx, s, true)
	}
	names := rollout.Names(s.cluster.Annotations[shrinkFirstAnnotation])
	if len(names) == 0 {
		return nil
	}
	consumers, err := r.consumersOf(ctx, group, names)
	if err != nil {
		return err
	}
	machines, err := s.listMachines(ctx, r.api)
	for i := range machines {
		m := &machines[i]
		if !live.Owns(m) || !slices.Contains(names, m.Name) && !slices.Contains(names, m.Status.NodeRef.Name) && !consumers.Has(m.Spec.InfrastructureRef.Name) {
			continue
		}
		before := m.DeepCopy()
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, clusterv1.DeleteMachineAnnotation, "yes")
		if err := r.client.Patch(ctx, m, client.MergeFrom(before)); ignoreAbsent(err) != nil {
			return err
		}
	}
	return err
}

// consumersOf returns the infrastructure machines that hold any of the named hosts.
func (r *reconciler) consumersOf(ctx context.Context, group *capi.Group, names []string) (sets.Set[string], error) {
	consumers := sets.New[string]()
	for _, name := range names {
		if group.Hardware == nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		consumer, err := r.consumerOf(ctx, group.Hardware.Kind, group.Owner.GetNamespace(), name)
		if err != nil {
			return nil, err
		}
		consumers.Insert(consumer)
	}
	return consumers.Delete(""), nil
}

// removeGroups deletes the worker groups whose removal has been accepted. They leave the record once they have gone.
func (r *reconciler) removeGroups(ctx context.Context, s *scope) error {
	for _, record := range s.record.Groups {
		live, ok := s.live[record.Name]
		if !ok || !record.Removed || live.Role != provider.Worker {
			continue
		}
		healthCheck, err := r.get(ctx, healthCheckKind, live.GetNamespace(), live.GetName()+"-worker-unhealthy")
		if err == nil {
			err = r.remove(ctx, healthCheck)
		}
		if err == nil {
			err = r.remove(ctx, live.Unstructured)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
