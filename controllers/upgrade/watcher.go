package upgrade

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/redact"
)

// timeoutAnnotation, on a KubeadmControlPlane or MachineDeployment, sets how long each node may take.
const timeoutAnnotation = "metalsync.io/node-upgrade-timeout"

// watcher makes an upgrade for a group that asks for one, and clears up when it is done.
type watcher struct {
	*shared
	role *role
}

func (w *watcher) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	g, err := w.role.group(ctx, w.client, request.NamespacedName)
	if err != nil || g.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := w.role.blank()
	switch err := w.client.Get(ctx, beside(g, g.GetName()+w.role.suffix), p.object); {
	case apierrors.IsNotFound(err) && w.role.asks(g):
		return w.later(), w.begin(ctx, g)
	case apierrors.IsNotFound(err):
		return reconcile.Result{}, w.noteStop(ctx, g, "")
	case err != nil:
		return reconcile.Result{}, err
	case p.object.GetDeletionTimestamp() != nil:
		return w.later(), nil
	case p.status.Ready && p.next() >= len(*p.machines):
		return w.later(), w.end(ctx, g, p)
	}
	var why string
	if p.status.Failure != nil {
		why = p.status.Message
	}
	if err := w.noteStop(ctx, g, why); err != nil {
		return reconcile.Result{}, err
	}
	timeout, err := timeoutOf(g)
	if err != nil {
		w.events.Eventf(g.Unstructured, nil, corev1.EventTypeWarning, "InvalidTimeout", "Upgrade", "%s", err)
	} else if timeout != nil {
		err = w.patch(ctx, p.object, func() { *p.timeout = timeout })
		return w.later(), err
	}
	return w.later(), nil
}

// noteStop tells the cluster controller why the group's upgrade stands still, or that it does not.
func (w *watcher) noteStop(ctx context.Context, g group, why string) error {
	return w.patch(ctx, g.Unstructured, func() { capi.Annotate(g.Unstructured, capi.StoppedAnnotation, redact.Message(why, 1000)) })
}

// timeoutOf returns nil if the group sets none.
func timeoutOf(g group) (*metav1.Duration, error) {
	value, set := g.GetAnnotations()[timeoutAnnotation]
	if !set {
		return nil, nil
	}
	if d, err := time.ParseDuration(value); err == nil && d > 0 {
		return &metav1.Duration{Duration: d}, nil
	}
	return nil, fmt.Errorf("annotation %s is %.40q; give a positive duration, such as 45m", timeoutAnnotation, value)
}

func (w *watcher) begin(ctx context.Context, g group) error {
	machines, err := g.machines(ctx, w.client)
	if err != nil {
		return err
	}
	timeout, err := timeoutOf(g)
	if refusal := errors.Join(err, w.role.refuse(g), checkStep(machines, g.version())); refusal != nil {
		w.events.Eventf(g.Unstructured, nil, corev1.EventTypeWarning, "InPlaceUpgradeRefused", "Upgrade", "Cannot upgrade in place: %s", refusal)
		return w.noteStop(ctx, g, "Cannot upgrade in place: "+refusal.Error())
	}
	spec, err := json.Marshal(g.spec())
	if err != nil {
		return err
	}
	p := w.role.blank()
	p.object.SetNamespace(g.GetNamespace())
	p.object.SetName(g.GetName() + w.role.suffix)
	p.object.SetLabels(map[string]string{clusterv1.ClusterNameLabel: g.cluster().Name})
	*p.groupRef = corev1.ObjectReference{Kind: g.GetKind(), Namespace: g.GetNamespace(), Name: g.GetName()}
	*p.version, *p.specData, *p.timeout, *p.machines = g.version(), base64.StdEncoding.EncodeToString(spec), timeout, refsTo(machines)
	if p.etcdVersion != nil {
		*p.etcdVersion = text(etcdOf(g.spec()), "local", "imageTag")
	}
	if err := controllerutil.SetOwnerReference(g.Unstructured, p.object, w.client.Scheme()); err != nil {
		return err
	}
	return w.client.Create(ctx, p.object)
}

// checkStep refuses what kubeadm would, before any binary on a node is replaced.
func checkStep(machines []clusterv1.Machine, wanted string) error {
	to, err := version.ParseGeneric(wanted)
	if err != nil {
		return fmt.Errorf("the wanted version: %w", err)
	}
	for _, m := range machines {
		from, _ := version.ParseGeneric(m.Spec.Version)
		if from != nil && to.Minor() != from.Minor() && to.Minor() != from.Minor()+1 {
			return fmt.Errorf("machine %s has %s, and %s is neither that minor version nor the next", m.Name, m.Spec.Version, wanted)
		}
	}
	return nil
}

func refsTo(machines []clusterv1.Machine) []corev1.ObjectReference {
	refs := []corev1.ObjectReference{}
	for _, m := range machines {
		refs = append(refs, corev1.ObjectReference{Kind: "Machine", Namespace: m.Namespace, Name: m.Name})
	}
	return refs
}

// end deletes the upgrade last, since that is what brings us back here after a restart.
func (w *watcher) end(ctx context.Context, g group, p parent) error {
	machines, err := g.machines(ctx, w.client)
	if err != nil {
		return err
	}
	// A machine that was made meanwhile came from the old template.
	late := slices.DeleteFunc(machines, func(m clusterv1.Machine) bool { return !older(m.Spec.Version, *p.version) })
	if len(late) > 0 {
		return w.patch(ctx, p.object, func() { *p.machines = append(*p.machines, refsTo(late)...) })
	}
	current := g.version() == *p.version
	if current && !w.role.reports(g) {
		return nil
	}
	// Otherwise another upgrade follows, and the health checks stay paused for it.
	if current || !w.role.asks(g) {
		if err := w.resumeHealthChecks(ctx, p.object); err != nil {
			return err
		}
		err := w.patch(ctx, g.Unstructured, func() { unstructured.RemoveNestedField(g.Object, "metadata", "annotations", w.role.trigger) })
		if err != nil {
			return err
		}
	}
	return remove(ctx, w.client, p.object)
}

// older compares major, minor and patch. It is false if either cannot be read.
func older(a, b string) bool {
	x, _ := version.ParseGeneric(a)
	y, _ := version.ParseGeneric(b)
	return x != nil && y != nil && x.LessThan(y)
}
