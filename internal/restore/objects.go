package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/apply"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/install"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/revive"
)

// hostHold is on a host from its creation. Metal3 does nothing at all with a paused host,
// whereas one whose status annotation failed to load would be taken for blank.
var hostHold = map[string]string{metal3.PausedAnnotation: pausedByRestore, fleet.RestoringAnnotation: ""}

var setHold = map[string]string{fleet.SetPausedAnnotation: pausedByRestore}

var hardwareKind = metal3.GroupVersion.WithKind("HardwareData")

// installCRDs installs only those that are absent.
func (r *run) installCRDs(ctx context.Context) error {
	absent := func(kind schema.GroupKind) bool {
		_, err := r.client.RESTMapper().RESTMapping(kind)
		return meta.IsNoMatchError(err)
	}
	if absent(manifest.SyncKind) || absent(manifest.SetKind) || absent(manifest.ServerKind) {
		if _, err := install.CRDs(ctx, r.client); err != nil {
			return err
		}
	}
	if absent(manifest.HostKind) || absent(hardwareKind.GroupKind()) {
		r.say("Metal3 is not installed yet; installing its CRDs")
		if err := install.Metal3CRDs(ctx, r.client); err != nil {
			return err
		}
	}
	// Discovery lags a moment behind a new CRD.
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc([]schema.GroupKind{manifest.SyncKind, manifest.SetKind, manifest.ServerKind, manifest.HostKind, hardwareKind.GroupKind()}, absent), nil
	})
}

// send applies an object as the given manager, and returns it as stored.
func (r *run) send(ctx context.Context, manager string, o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored := o.DeepCopy()
	err := r.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(stored), client.FieldOwner(manager), client.ForceOwnership)
	switch {
	case err == nil, apierrors.IsConflict(err):
		return stored, err
	case o.GetKind() == manifest.SecretKind.Kind:
		// The server's message may quote a value.
		return nil, fmt.Errorf("writing Secret %s: %s", fleet.KeyOf(o), apierrors.ReasonForError(err))
	default:
		return nil, fmt.Errorf("writing %s %s: %s", o.GetKind(), fleet.KeyOf(o), redact.URLs(err.Error()))
	}
}

// hold writes the whole object with the marks in one request, and then has its sync share the fields from Git.
func (r *run) hold(ctx context.Context, o Object, marks map[string]string) (*unstructured.Unstructured, error) {
	stored, err := r.send(ctx, fieldManager, o.whole(marks))
	if err != nil || o.Git == nil {
		return stored, err
	}
	return r.send(ctx, apply.FieldManager, o.Git)
}

// release gives up the marks and the fields from Git. A version, if given, must be the stored one.
func (r *run) release(ctx context.Context, o Object, version string) error {
	rest := o.Rest.DeepCopy()
	rest.SetResourceVersion(version)
	_, err := r.send(ctx, fieldManager, rest)
	return err
}

// createSupport leaves alone what someone else has created, since that may be newer than Git's.
func (r *run) createSupport(ctx context.Context) error {
	isNamespace := func(o Object) bool { return o.Rest.GetKind() == manifest.NamespaceKind.Kind }
	others := slices.DeleteFunc(slices.Clone(r.Support), isNamespace)
	if err := each(ctx, r.Support[:len(r.Support)-len(others)], r.create); err != nil {
		return err
	}
	return each(ctx, others, r.create)
}

func (r *run) create(ctx context.Context, o Object) error {
	live := identity(o.Rest)
	err := r.client.Get(ctx, fleet.KeyOf(live), live)
	switch shared := o.Git != nil && o.Rest.Object["spec"] != nil; {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("reading %s %s: %w", o.Rest.GetKind(), fleet.KeyOf(o.Rest), err)
	case shared && (err != nil || fleet.Restoring(live)):
		if _, err := r.hold(ctx, o, map[string]string{fleet.RestoringAnnotation: ""}); err != nil {
			return err
		}
		return r.release(ctx, o, "")
	case err == nil:
		return nil
	case o.Git != nil:
		_, err = r.send(ctx, apply.FieldManager, o.Git)
	default:
		_, err = r.send(ctx, fieldManager, o.Rest)
	}
	return err
}

// holdSets comes before the hosts: a set that exists already would otherwise act on half a fleet.
func (r *run) holdSets(ctx context.Context) error {
	return each(ctx, r.Sets, func(ctx context.Context, set *Set) error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			stored, err := r.hold(ctx, set.Object, setHold)
			if err != nil {
				return err
			}
			live := &baremetal.OpenStackBaremetalSet{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, live); err != nil {
				return err
			}
			live.Status = *set.Typed.Status.DeepCopy()
			return explain("the status of set", live, r.client.Status().Update(ctx, live))
		})
	})
}

func (r *run) releaseSets(ctx context.Context) error {
	return each(ctx, r.Sets, func(ctx context.Context, set *Set) error { return r.release(ctx, set.Object, "") })
}

func (r *run) restoreHosts(ctx context.Context) error {
	pending := r.pending()
	r.say("Restoring %d of %d hosts", len(pending), len(r.Hosts))
	return each(ctx, pending, func(ctx context.Context, h *Host) error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.restoreHost(ctx, h) })
	})
}

// restoreHost lets a host go only in the very version whose status it has read back and checked.
func (r *run) restoreHost(ctx context.Context, h *Host) error {
	parts := h.parts()
	stored, err := r.hold(ctx, parts, hostHold)
	if err != nil {
		return err
	}
	live := &metal3.BareMetalHost{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, live); err != nil {
		return err
	}
	if err := errors.Join(r.createHardwareData(ctx, live, h.Status.HardwareDetails), writeStatus(ctx, r.client, live, h.Status)); err != nil {
		return err
	}
	if h.Doubt() == "" && (!runsAsAsked(live) || live.Status.LastUpdated == nil) {
		return fmt.Errorf("host %s stays paused, since the cluster has not stored its image and status as they were sent; look for a webhook that changes hosts", fleet.KeyOf(h))
	}
	return r.release(ctx, parts, live.ResourceVersion)
}

// writeStatus replaces a paused host's status, and updates the host in place.
func writeStatus(ctx context.Context, c client.Client, host *metal3.BareMetalHost, status metal3.BareMetalHostStatus) error {
	return explain("the status of host", host, revive.WriteStatus(ctx, c, host, status))
}

func (r *run) createHardwareData(ctx context.Context, host *metal3.BareMetalHost, hardware *metal3.HardwareDetails) error {
	if hardware == nil {
		return nil
	}
	owner := metav1.NewControllerRef(host, metal3.GroupVersion.WithKind(manifest.HostKind.Kind))
	data := &metal3.HardwareData{
		ObjectMeta: metav1.ObjectMeta{Namespace: host.Namespace, Name: host.Name, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       metal3.HardwareDataSpec{HardwareDetails: hardware.DeepCopy()},
	}
	return explain("HardwareData", data, client.IgnoreAlreadyExists(r.client.Create(ctx, data)))
}

func explain(what string, o metav1.Object, err error) error {
	if err != nil {
		return fmt.Errorf("writing %s %s: %w", what, fleet.KeyOf(o), err)
	}
	return nil
}
