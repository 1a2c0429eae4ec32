package addons

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CNIState says how a cluster's network plugin stands.
type CNIState string

// The states of the network plugin.
const (
	// CNIConfigured means that it is applied. Its pods may still be waiting for nodes.
	CNIConfigured CNIState = "Configured"
	// CNIUpgrading means that some pods are still those of an earlier configuration.
	CNIUpgrading CNIState = "Upgrading"
	// CNISkipped means that it is left alone: skipUpgrade is set, or someone else installed it.
	CNISkipped CNIState = "Skipped"
)

// CNI installs, repairs or upgrades the network plugin.
func (i *Installer) CNI(ctx context.Context, t Target) (CNIState, error) {
	l, err := openLedger(ctx, t.Cluster, "cni")
	if err != nil {
		return "", fmt.Errorf("reading the state of the CNI: %w", err)
	}
	switch config := t.Spec.Cluster.Spec.ClusterNetwork.CNIConfig; {
	case config != nil && config.Cilium != nil:
		return i.cilium(ctx, t, l)
	case config != nil && config.Kindnetd != nil:
		return kindnet(ctx, t, l)
	default:
		return "", errors.New("spec.clusterNetwork.cniConfig names no plugin")
	}
}

// findAgent returns a plugin's DaemonSet, or nil. Another tool may have put it in another namespace.
func findAgent(ctx context.Context, cluster client.Client, name string) (*appsv1.DaemonSet, error) {
	agent := &appsv1.DaemonSet{}
	if err := cluster.Get(ctx, inSystem(name), agent); !apierrors.IsNotFound(err) {
		return agent, err
	}
	var elsewhere appsv1.DaemonSetList
	if err := cluster.List(ctx, &elsewhere, client.MatchingLabels{"k8s-app": name}); err != nil || len(elsewhere.Items) == 0 {
		return nil, err
	}
	return &elsewhere.Items[0], nil
}

func inSystem(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name}
}

func foreign(agent *appsv1.DaemonSet) bool {
	return agent != nil && agent.Annotations[addonAnnotation] == ""
}

// progress looks at the plugin's DaemonSets and Deployments. One that was never changed is not
// waited for, since the nodes that it needs may be built only after the CNI is configured.
func progress(ctx context.Context, l *ledger) (CNIState, error) {
	for _, e := range l.Objects {
		key, behind := client.ObjectKey{Namespace: e.Namespace, Name: e.Name}, false
		switch e.Kind {
		case "DaemonSet":
			var d appsv1.DaemonSet
			if err := l.cluster.Get(ctx, key, &d); err != nil {
				return "", err
			}
			behind = d.Generation > 1 && (d.Status.ObservedGeneration < d.Generation ||
				d.Status.UpdatedNumberScheduled < d.Status.CurrentNumberScheduled)
		case "Deployment":
			var d appsv1.Deployment
			if err := l.cluster.Get(ctx, key, &d); err != nil {
				return "", err
			}
			behind = d.Generation > 1 && (d.Status.ObservedGeneration < d.Generation ||
				d.Status.UpdatedReplicas < max(d.Status.Replicas, ptr.Deref(d.Spec.Replicas, 1)))
		}
		if behind {
			return CNIUpgrading, nil
		}
	}
	return CNIConfigured, nil
}
