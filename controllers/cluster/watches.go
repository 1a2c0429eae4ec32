package cluster

import (
	"context"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/kube"
)

func (r *reconciler) watch() error {
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}, predicate.LabelChangedPredicate{})
	errs := []error{
		r.controller.Watch(kube.OnceServed(r.mgr, &anywhere.Cluster{}, &handler.EnqueueRequestForObject{}, edited)),
		r.controller.Watch(source.Channel(r.visits.finished, &handler.EnqueueRequestForObject{})),
	}
	inNamespace := r.enqueue(func(c *anywhere.Cluster, config client.Object) bool { return c.Namespace == config.GetNamespace() })
	for _, config := range r.configKinds() {
		errs = append(errs, r.controller.Watch(kube.OnceServed(r.mgr, config, inNamespace, edited)))
	}
	kinds := []client.Object{&clusterv1.Cluster{}, &controlplanev1.KubeadmControlPlane{}, &clusterv1.MachineDeployment{}}
	if !r.RecordOnly {
		kinds = append(kinds, &clusterv1.Machine{}, &clusterv1.MachineHealthCheck{}, &bootstrapv1.KubeadmConfigTemplate{})
	}
	for _, kind := range kinds {
		errs = append(errs, r.controller.Watch(kube.OnceServed(r.mgr, kind, r.enqueue(isPartOf))))
	}
	return errors.Join(errs...)
}

// configKinds returns an empty object of each kind that a Cluster can name.
func (r *reconciler) configKinds() (kinds []client.Object) {
	for gvk := range r.mgr.GetScheme().AllKnownTypes() {
		isConfig := strings.HasSuffix(gvk.Kind, "Config") || gvk.Kind == "SnowIPPool" || gvk.Kind == "VersionCatalog"
		if o := clusterspec.New(gvk.Kind); isConfig && o != nil && o.GetObjectKind().GroupVersionKind() == gvk {
			kinds = append(kinds, o)
		}
	}
	return kinds
}

// watchKind starts to watch one of a provider's kinds, when a cluster first uses it.
func (r *reconciler) watchKind(gvk schema.GroupVersionKind) error {
	if gvk.Group != "infrastructure.cluster.x-k8s.io" && gvk.Group != etcdKind.Group {
		return nil
	}
	if _, started := r.watched.LoadOrStore(gvk, true); started {
		return nil
	}
	o := &metav1.PartialObjectMetadata{}
	o.SetGroupVersionKind(gvk)
	return r.controller.Watch(kube.OnceServed(r.mgr, o, r.enqueue(isPartOf)))
}

func isPartOf(c *anywhere.Cluster, o client.Object) bool {
	return c.Name == o.GetName() || c.Name == o.GetLabels()[clusterv1.ClusterNameLabel] || c.Name == o.GetLabels()[clusterspec.ClusterNameLabel]
}

func (r *reconciler) enqueue(concerns func(*anywhere.Cluster, client.Object) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) (requests []reconcile.Request) {
		var clusters anywhere.ClusterList
		if err := ignoreAbsent(r.client.List(ctx, &clusters, client.UnsafeDisableDeepCopy)); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot list Clusters")
		}
		for i := range clusters.Items {
			if concerns(&clusters.Items[i], o) {
				requests = append(requests, reconcile.Request{NamespacedName: fleet.KeyOf(&clusters.Items[i])})
			}
		}
		return requests
	})
}
