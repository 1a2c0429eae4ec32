package addons

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// systemPolicies allows the traffic without which a cluster that denies by default could
// not resolve names or, if it is a management cluster, take the commit that repairs it.
func systemPolicies(ctx context.Context, t Target) ([]client.Object, error) {
	policies := []client.Object{allowAll(metav1.NamespaceSystem)}
	if !t.Spec.Cluster.SelfManaged() {
		return policies, nil
	}
	named := []string{"metalsync-system", clusterspec.SystemNamespace, t.Spec.Namespace(), "cert-manager", "baremetal-operator-system", "flux-system"}
	if flux := clusterspec.One[*anywhere.FluxConfig](t.Spec); flux != nil {
		named = append(named, flux.Spec.SystemNamespace)
	}
	var namespaces corev1.NamespaceList
	if err := t.Cluster.List(ctx, &namespaces); err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	for _, ns := range namespaces.Items {
		needed := slices.Contains(named, ns.Name) || metav1.HasLabel(ns.ObjectMeta, clusterv1.ProviderNameLabel)
		if needed && ns.Name != metav1.NamespaceSystem && ns.DeletionTimestamp == nil {
			policies = append(policies, allowAll(ns.Name))
		}
	}
	return policies, nil
}

func allowAll(namespace string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "allow-all-" + namespace},
		Spec: networkingv1.NetworkPolicySpec{
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{}},
			Egress:      []networkingv1.NetworkPolicyEgressRule{{}},
		},
	}
}
