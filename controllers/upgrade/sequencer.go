package upgrade

import (
	"context"
	"errors"
	"fmt"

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
)

const upgraderSuffix = "-node-upgrader"

// sequencer takes an upgrade's machines one at a time. Its status says whose turn it is.
type sequencer struct {
	*shared
	role *role
}

func (s *sequencer) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	p := s.role.blank()
	if err := s.client.Get(ctx, request.NamespacedName, p.object); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	finalizer := finalizerOf(s.role.upgradeKind)
	if p.object.GetDeletionTimestamp() != nil {
		if gone, err := s.removeNodeUpgrades(ctx, p); !gone {
			return s.later(), err
		}
		return reconcile.Result{}, s.patch(ctx, p.object, func() { controllerutil.RemoveFinalizer(p.object, finalizer) })
	}
	if err := s.patch(ctx, p.object, func() { controllerutil.AddFinalizer(p.object, finalizer) }); err != nil {
		return reconcile.Result{}, err
	}
	if p.status.Ready && p.next() >= len(*p.machines) {
		return reconcile.Result{}, nil
	}
	before := p.status.DeepCopy()
	p.status.Ready = false
	err := s.advance(ctx, p)
	if err != nil && !apierrors.IsConflict(err) {
		p.status.Message = err.Error()
	}
	p.status.RequireUpgrade = int64(max(0, len(*p.machines)-p.next()))
	if !equality.Semantic.DeepEqual(before, p.status) {
		err = errors.Join(err, s.client.Status().Update(ctx, p.object))
	}
	return s.later(), err
}

// advance takes one step. A step that ends a turn changes the status, which brings the next pass.
func (s *sequencer) advance(ctx context.Context, p parent) (err error) {
	u := &upgrade{parent: p}
	if u.group, err = s.role.group(ctx, s.client, beside(p.object, p.groupRef.Name)); err != nil {
		return err
	}
	if u.spec, err = decodeSpec(*p.specData); err != nil {
		return err
	}
	if p.next() >= len(*p.machines) {
		if err := s.role.conclude(ctx, s.shared, u); err != nil {
			return err
		}
		p.status.Ready, p.status.Message = true, "Every machine is upgraded"
		return nil
	}
	name := (*p.machines)[p.next()].Name
	machine, err := liveMachine(ctx, s.client, beside(p.object, name))
	switch {
	case err != nil:
		return err
	case machine == nil:
		p.status.Skipped++
		p.status.Failure, p.status.Message = nil, fmt.Sprintf("Machine %s was deleted", name)
	default:
		if err := s.takeTurn(ctx, u, machine); err != nil {
			return fmt.Errorf("machine %s: %w", name, err)
		}
	}
	return nil
}

func (s *sequencer) takeTurn(ctx context.Context, u *upgrade, machine *clusterv1.Machine) error {
	if err := s.pauseHealthChecks(ctx, u.object, machine); err != nil {
		return err
	}
	node := &anywhere.NodeUpgrade{}
	err := s.client.Get(ctx, beside(machine, machine.Name+upgraderSuffix), node)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	u.status.Failure, u.status.Message = nil, "Upgrading machine "+machine.Name
	switch owner := metav1.GetControllerOf(node); {
	case err != nil:
		return s.start(ctx, u, machine)
	case node.DeletionTimestamp != nil || node.Spec.KubernetesVersion != *u.version || owner != nil && owner.UID != u.object.GetUID():
		u.status.Message = fmt.Sprintf("Waiting for the earlier NodeUpgrade %s and its pod to go", node.Name)
		return remove(ctx, s.client, node)
	case node.Status.Failure != nil:
		f := node.Status.Failure
		u.status.Failure = f
		u.status.Message = fmt.Sprintf("Stopped at step %s of machine %s: %s. To retry, delete NodeUpgrade %s", f.Step, f.Machine, f.Message, node.Name)
	case node.Status.Completed:
		if err := s.role.after(ctx, s.shared, u, machine); err != nil {
			return err
		}
		if err := s.patch(ctx, machine, func() { machine.Spec.Version = *u.version }); err != nil {
			return err
		}
		u.status.Upgraded++
	}
	return nil
}

func (s *sequencer) start(ctx context.Context, u *upgrade, machine *clusterv1.Machine) error {
	if why, err := s.held(ctx, u); why != "" || err != nil {
		u.status.Message = why
		return err
	}
	if err := s.role.before(ctx, s.shared, u); err != nil {
		return err
	}
	node := &anywhere.NodeUpgrade{
		ObjectMeta: metav1.ObjectMeta{Namespace: machine.Namespace, Name: machine.Name + upgraderSuffix, Labels: u.object.GetLabels()},
		Spec: anywhere.NodeUpgradeSpec{
			Machine:           corev1.ObjectReference{Kind: "Machine", Namespace: machine.Namespace, Name: machine.Name},
			KubernetesVersion: *u.version, EtcdVersion: u.etcdVersion, Timeout: *u.timeout,
			FirstNodeToBeUpgraded: u.etcdVersion != nil && u.status.Upgraded == 0,
		},
	}
	if err := controllerutil.SetControllerReference(u.object, node, s.client.Scheme(), controllerutil.WithBlockOwnerDeletion(false)); err != nil {
		return err
	}
	return s.client.Create(ctx, node)
}

// held says why no further node may start. A newer wanted version is no reason: this one is a step towards it.
func (s *sequencer) held(ctx context.Context, u *upgrade) (string, error) {
	var cluster clusterv1.Cluster
	if err := s.client.Get(ctx, u.group.cluster(), &cluster); client.IgnoreNotFound(err) != nil {
		return "", err
	}
	switch _, paused := u.group.GetAnnotations()[clusterv1.PausedAnnotation]; {
	case paused || ptr.Deref(cluster.Spec.Paused, false):
		return "Waiting, because the cluster or the " + u.group.GetKind() + " is paused", nil
	case older(u.group.version(), *u.version):
		return fmt.Sprintf("Stopped, because %s is now wanted. Ask for %s again, or delete this upgrade", u.group.version(), *u.version), nil
	}
	return "", nil
}

func (s *sequencer) removeNodeUpgrades(ctx context.Context, p parent) (gone bool, err error) {
	var all anywhere.NodeUpgradeList
	if err := s.client.List(ctx, &all, client.InNamespace(p.object.GetNamespace())); err != nil {
		return false, err
	}
	ours := map[string]bool{}
	for _, machine := range *p.machines {
		ours[machine.Name+upgraderSuffix] = true
	}
	gone = true
	for _, node := range all.Items {
		if ours[node.Name] {
			gone, err = false, errors.Join(err, remove(ctx, s.client, &node))
		}
	}
	return gone, err
}
