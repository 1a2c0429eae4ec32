package cluster

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

var (
	clusterKind           = clusterv1.GroupVersion.WithKind("Cluster")
	deploymentKind        = clusterv1.GroupVersion.WithKind("MachineDeployment")
	healthCheckKind       = clusterv1.GroupVersion.WithKind("MachineHealthCheck")
	controlPlaneKind      = controlplanev1.GroupVersion.WithKind("KubeadmControlPlane")
	bootstrapTemplateKind = bootstrapv1.GroupVersion.WithKind("KubeadmConfigTemplate")
	etcdKind              = schema.GroupVersionKind{Group: "etcdcluster.cluster.x-k8s.io", Version: "v1beta1", Kind: "EtcdadmCluster"}
)

// observe finds the cluster's Cluster API objects. It reads no config: those may be gone, or name another namespace by now.
func (r *reconciler) observe(ctx context.Context, s *scope) (err error) {
	if s.namesakes, err = r.list(ctx, clusterKind, client.MatchingFields{"metadata.name": s.cluster.Name}); err != nil {
		return err
	}
	var unreadable error
	for i := range s.namesakes {
		candidate := &s.namesakes[i]
		record, err := clusterspec.RecordOf(candidate)
		if claimant(candidate, record) == s.key() && s.record == nil {
			s.capiCluster, s.record, unreadable = candidate, record, err
		}
	}
	if s.capiCluster == nil {
		return nil
	}
	if err := r.observeGroups(ctx, s); err != nil {
		return err
	}
	if unreadable != nil {
		return refuse(reasonRecordUnreadable, "%v", unreadable)
	}
	return nil
}

// claimant returns the Cluster that an object belongs to, by its record or else its labels. It is zero if neither says.
func claimant(o metav1.Object, record *clusterspec.Record) types.NamespacedName {
	if record != nil {
		return record.Key()
	}
	return types.NamespacedName{Namespace: o.GetLabels()[clusterspec.ClusterNamespaceLabel], Name: o.GetLabels()[clusterspec.ClusterNameLabel]}
}

func (r *reconciler) observeGroups(ctx context.Context, s *scope) error {
	namespace, name := s.capiCluster.GetNamespace(), s.cluster.Name
	s.live = map[string]capi.Live{}
	deployments, err := r.list(ctx, deploymentKind, s.parts()...)
	if err != nil {
		return err
	}
	for i := range deployments {
		// Any other name gets a prefix, so that it is not taken for one of the spec's groups.
		group, conventional := strings.CutPrefix(deployments[i].GetName(), name+"-")
		if !conventional || group == controlPlaneGroup || group == etcdGroup {
			group = "other." + deployments[i].GetName()
		}
		s.live[group] = capi.Live{Unstructured: &deployments[i], Role: provider.Worker}
	}
	add := func(role provider.Role, kind schema.GroupVersionKind, name string) error {
		o, err := r.get(ctx, kind, namespace, name)
		if o != nil {
			s.live[string(role)] = capi.Live{Unstructured: o, Role: role}
		}
		return err
	}
	if err := add(provider.ControlPlane, controlPlaneKind, name); err != nil {
		return err
	}
	if s.record.Group(etcdGroup) != nil || s.cluster.Spec.ExternalEtcdConfiguration != nil {
		if err := add(provider.Etcd, etcdKind, name+"-etcd"); err != nil {
			return err
		}
	}
	if r.RecordOnly {
		return nil
	}
	s.machines, err = s.listMachines(ctx, r.client)
	return err
}

// parts selects what Cluster API counts as the cluster's.
func (s *scope) parts() []client.ListOption {
	return []client.ListOption{client.InNamespace(s.capiCluster.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: s.cluster.Name}}
}

func (s *scope) listMachines(ctx context.Context, reader client.Reader) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := reader.List(ctx, &list, s.parts()...)
	return list.Items, ignoreAbsent(err)
}

// get reads past the cache. It returns nil if there is no such object.
func (r *reconciler) get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(kind)
	if err := r.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o); err != nil {
		return nil, ignoreAbsent(err)
	}
	return o, nil
}

// getLike returns the live counterpart of a wanted object, or nil.
func (r *reconciler) getLike(ctx context.Context, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return r.get(ctx, want.GroupVersionKind(), want.GetNamespace(), want.GetName())
}

// list reads past the cache. A kind that is not served has no objects.
func (r *reconciler) list(ctx context.Context, kind schema.GroupVersionKind, opts ...client.ListOption) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := r.api.List(ctx, list, opts...)
	return list.Items, ignoreAbsent(err)
}
