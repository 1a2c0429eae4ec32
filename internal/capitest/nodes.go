package capitest

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// networkPlugins names the DaemonSets that make a node ready.
var networkPlugins = []string{"cilium", "kindnet"}

// settle does the work of the kubelets and of the controller manager. No pod is
// made for a DaemonSet or a Deployment: their status says that all is running.
func (w *workload) settle(ctx context.Context) error {
	if w.front == nil {
		return nil
	}
	var (
		nodes       corev1.NodeList
		pods        corev1.PodList
		daemonSets  appsv1.DaemonSetList
		deployments appsv1.DeploymentList
	)
	if err := errors.Join(w.client.List(ctx, &nodes), w.client.List(ctx, &pods), w.client.List(ctx, &daemonSets), w.client.List(ctx, &deployments)); err != nil {
		return err
	}
	network := slices.ContainsFunc(daemonSets.Items, func(d appsv1.DaemonSet) bool { return slices.Contains(networkPlugins, d.Name) })
	var errs []error
	for _, node := range nodes.Items {
		errs = append(errs, w.settleNode(ctx, &node, network))
	}
	for _, pod := range pods.Items {
		errs = append(errs, w.settlePod(ctx, &pod))
	}
	for _, d := range daemonSets.Items {
		errs = append(errs, w.settleDaemonSet(ctx, &d, int32(len(nodes.Items))))
	}
	for _, d := range deployments.Items {
		errs = append(errs, w.settleDeployment(ctx, &d))
	}
	return errors.Join(errs...)
}

func (w *workload) settleNode(ctx context.Context, node *corev1.Node, network bool) error {
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", Message: "no network plugin"}
	if network {
		ready = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}
	}
	if len(node.Status.Conditions) == 0 || node.Status.Conditions[0].Status != ready.Status {
		ready.LastTransitionTime = metav1.Now()
		node.Status.Conditions = []corev1.NodeCondition{ready}
		for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
		}
		return w.client.Status().Update(ctx, node)
	}
	// The API server puts this taint on every new node.
	i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	if !network || i < 0 {
		return nil
	}
	node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
	return w.client.Update(ctx, node)
}

// settlePod runs a static pod for as long as its node has an etcd member.
func (w *workload) settlePod(ctx context.Context, pod *corev1.Pod) error {
	switch {
	case pod.Annotations[corev1.MirrorPodAnnotationKey] == "":
		return nil
	case !w.etcd.has(pod.Spec.NodeName):
		return client.IgnoreNotFound(w.client.Delete(ctx, pod, client.GracePeriodSeconds(0)))
	case pod.Status.Phase == corev1.PodRunning:
		return nil
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	return w.client.Status().Update(ctx, pod)
}

func (w *workload) settleDaemonSet(ctx context.Context, d *appsv1.DaemonSet, n int32) error {
	status := appsv1.DaemonSetStatus{
		ObservedGeneration:     d.Generation,
		DesiredNumberScheduled: n, CurrentNumberScheduled: n, UpdatedNumberScheduled: n, NumberReady: n, NumberAvailable: n,
	}
	if equality.Semantic.DeepEqual(d.Status, status) {
		return nil
	}
	d.Status = status
	return w.client.Status().Update(ctx, d)
}

func (w *workload) settleDeployment(ctx context.Context, d *appsv1.Deployment) error {
	if d.Status.ObservedGeneration == d.Generation {
		return nil
	}
	n := *d.Spec.Replicas
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
	}
	return w.client.Status().Update(ctx, d)
}
