package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

const defaultTimeout = 30 * time.Minute

// nodes runs the upgrader's pod for a NodeUpgrade, and reports on it.
type nodes struct{ *shared }

func (n *nodes) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	u := &anywhere.NodeUpgrade{}
	if err := n.client.Get(ctx, request.NamespacedName, u); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	machine, err := liveMachine(ctx, n.client, beside(u, u.Spec.Machine.Name))
	if err != nil {
		return reconcile.Result{}, err
	}
	finalizer := finalizerOf("NodeUpgrade")
	if u.DeletionTimestamp != nil {
		if gone, err := n.removePod(ctx, machine); !gone {
			return n.later(), err
		}
		return reconcile.Result{}, n.patch(ctx, u, func() { controllerutil.RemoveFinalizer(u, finalizer) })
	}
	err = n.patch(ctx, u, func() { controllerutil.AddFinalizer(u, finalizer) })
	if err != nil || u.Status.Completed || u.Status.Failure != nil {
		return reconcile.Result{}, err
	}
	before := u.Status.DeepCopy()
	u.Status.StartedAt = cmp.Or(u.Status.StartedAt, &metav1.Time{Time: n.now()})
	n.report(u, machine, n.observe(ctx, u, machine))
	if equality.Semantic.DeepEqual(before, &u.Status) {
		return n.later(), nil
	}
	return n.later(), n.client.Status().Update(ctx, u)
}

func timeoutFor(u *anywhere.NodeUpgrade) time.Duration {
	return ptr.Deref(u.Spec.Timeout, metav1.Duration{Duration: defaultTimeout}).Duration
}

func (n *nodes) overdue(u *anywhere.NodeUpgrade) bool {
	return n.now().Sub(u.Status.StartedAt.Time) > timeoutFor(u)
}

// observe treats an error as a thing to wait out until the deadline, since the
// cluster's API server goes away while its own node is upgraded.
func (n *nodes) observe(ctx context.Context, u *anywhere.NodeUpgrade, machine *clusterv1.Machine) progress {
	known := progress{done: stepsDone(u.Status.Conditions), trouble: true}
	if machine == nil {
		known.message, known.fatal = "the Machine was deleted", "MachineDeleted"
		return known
	}
	seen, err := n.run(ctx, u, machine)
	if err != nil {
		known.message = err.Error()
		return known
	}
	return seen
}

func (n *nodes) run(ctx context.Context, u *anywhere.NodeUpgrade, machine *clusterv1.Machine) (progress, error) {
	if machine.Status.NodeRef.Name == "" {
		return progress{message: "the Machine has no Node yet"}, nil
	}
	cluster, err := n.clusters.For(ctx, n.client, beside(machine, machine.Spec.ClusterName))
	if err != nil {
		return progress{}, err
	}
	var node corev1.Node
	if err := cluster.Get(ctx, client.ObjectKey{Name: machine.Status.NodeRef.Name}, &node); err != nil {
		return progress{}, err
	}
	if stepsDone(u.Status.Conditions) == lastStep {
		return nodeProgress(&node, u.Spec.KubernetesVersion), nil
	}
	var pod corev1.Pod
	switch err := cluster.Get(ctx, podKey(node.Name), &pod); {
	case apierrors.IsNotFound(err):
		return progress{done: 1, message: "the pod has not started"}, n.createPod(ctx, cluster, u, machine)
	case err != nil:
		return progress{}, err
	case pod.Annotations[upgradeAnnotation] != string(u.UID) && !u.Status.Conditions.IsTrue(podCreated):
		return progress{message: "waiting for the pod of an earlier upgrade to go"}, remove(ctx, cluster, &pod)
	}
	if seen := podProgress(&pod); seen.done < lastStep {
		return seen, nil
	}
	return nodeProgress(&node, u.Spec.KubernetesVersion), nil
}

func (n *nodes) createPod(ctx context.Context, cluster client.Client, u *anywhere.NodeUpgrade, machine *clusterv1.Machine) error {
	var images corev1.ConfigMap
	key := client.ObjectKey{Namespace: clusterspec.SystemNamespace, Name: "in-place-upgrade"}
	if err := n.client.Get(ctx, key, &images); client.IgnoreNotFound(err) != nil {
		return err
	}
	job := upgrader{
		upgrade: u, node: machine.Status.NodeRef.Name, image: images.Data[u.Spec.KubernetesVersion],
		controlPlane: metav1.HasLabel(machine.ObjectMeta, clusterv1.MachineControlPlaneLabel),
	}
	if job.image == "" {
		return fmt.Errorf("there is no upgrader image; add the key %s to ConfigMap %s", u.Spec.KubernetesVersion, key)
	}
	if n.overdue(u) {
		return errors.New("no time was left to create the pod")
	}
	if err := ensureNamespace(ctx, cluster); err != nil {
		return err
	}
	return cluster.Create(ctx, job.pod())
}

func (n *nodes) report(u *anywhere.NodeUpgrade, machine *clusterv1.Machine, seen progress) {
	u.Status.Completed = seen.done > lastStep
	if !u.Status.Completed && seen.fatal == "" && n.overdue(u) {
		seen.fatal, seen.message = "DeadlineExceeded", fmt.Sprintf("not done after %s: %s", timeoutFor(u), seen.message)
	}
	if seen.fatal != "" {
		u.Status.Failure = &anywhere.UpgradeFailure{
			Machine: u.Spec.Machine.Name, Step: steps[seen.done].condition, Reason: seen.fatal, Message: seen.message,
		}
		if machine != nil {
			u.Status.Failure.Node = machine.Status.NodeRef.Name
		}
	}
	u.Status.Conditions = u.Status.Conditions.Next(n.now(), seen.conditions()...)
	u.Status.ObservedGeneration = u.Generation
}

// removePod waits for the pod to go, so that a retry never runs beside it.
// The pod of a deleted Machine goes with its Node.
func (n *nodes) removePod(ctx context.Context, machine *clusterv1.Machine) (gone bool, err error) {
	if machine == nil || machine.Status.NodeRef.Name == "" {
		return true, nil
	}
	var pod corev1.Pod
	cluster, err := n.clusters.For(ctx, n.client, beside(machine, machine.Spec.ClusterName))
	if err == nil {
		err = cluster.Get(ctx, podKey(machine.Status.NodeRef.Name), &pod)
	}
	if err == nil {
		err = remove(ctx, cluster, &pod)
	}
	return apierrors.IsNotFound(err), err
}
