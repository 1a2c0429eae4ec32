package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	secretLabel     = "environment.metal3.io"
	secretFinalizer = metal3.BareMetalHostFinalizer + "/secret"
	byCredentials   = "spec.bmc.credentialsName"
)

// readCredentials freezes a host whose BMC Secret is unusable, unless it is being deleted.
func (p *pass) readCredentials(ctx context.Context) error {
	if p.inState(metal3.StateNone, metal3.StateUnmanaged) {
		return nil
	}
	secret, err := p.findSecret(ctx)
	if err != nil {
		return err
	}
	if secret != nil {
		if secret, err = p.holdSecret(ctx, secret); err != nil {
			return err
		}
	}
	fault := credentialsFault(p.host, secret)
	switch {
	case fault == nil:
		p.secret = secret
	case !p.deleted():
		p.fail(metal3.RegistrationError, fault)
		p.backoff = 2 * p.RetryUnit // Metal3 does not back off from this one.
	}
	return nil
}

func credentialsFault(host *metal3.BareMetalHost, secret *corev1.Secret) error {
	switch {
	case host.Spec.BMC.CredentialsName == "":
		return errors.New("spec.bmc.credentialsName is empty")
	case secret == nil:
		return fmt.Errorf("BMC Secret %s does not exist", host.CredentialsKey())
	}
	for _, key := range []string{"username", "password"} {
		if len(bytes.TrimSpace(secret.Data[key])) == 0 {
			return fmt.Errorf("BMC Secret %s has no %s", host.CredentialsKey(), key)
		}
	}
	return nil
}

// findSecret returns nil if the BMC Secret is absent.
func (p *pass) findSecret(ctx context.Context) (*corev1.Secret, error) {
	if p.host.Spec.BMC.CredentialsName == "" {
		return nil, nil
	}
	secret := &corev1.Secret{}
	err := p.client.Get(ctx, p.host.CredentialsKey(), secret, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		err = p.live.Get(ctx, p.host.CredentialsKey(), secret)
	}
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret, nil
}

// holdSecret gives the Secret Metal3's label, finalizer and owner reference. It does so
// for a deleted host too, so deleting one with the orphan policy does not save the Secret.
func (p *pass) holdSecret(ctx context.Context, secret *corev1.Secret) (*corev1.Secret, error) {
	owned := slices.ContainsFunc(secret.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == p.host.UID })
	finalizers := []string{secretFinalizer}
	if p.inState(metal3.StateDeleting) {
		finalizers = nil
	}
	held := owned && secret.Labels[secretLabel] == "baremetal" && (finalizers == nil || controllerutil.ContainsFinalizer(secret, secretFinalizer))
	if held || !secret.DeletionTimestamp.IsZero() {
		return secret, nil
	}
	// A strategic merge adds to both lists, so hosts that share the Secret do not conflict.
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Labels:          map[string]string{secretLabel: "baremetal"},
		Finalizers:      finalizers,
		OwnerReferences: []metav1.OwnerReference{p.ownerReference(false)},
	}})
	if err != nil {
		return nil, err
	}
	patched := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name}}
	return patched, p.client.Patch(ctx, patched, client.RawPatch(types.StrategicMergePatchType, patch))
}

// releaseSecret removes the finalizer, as Metal3 does, even if other hosts
// share the Secret. They put it back, unless the Secret has gone by then.
func (p *pass) releaseSecret(ctx context.Context) error {
	if p.host.Spec.BMC.CredentialsName == "" {
		return nil
	}
	secret := &corev1.Secret{}
	if err := p.live.Get(ctx, p.host.CredentialsKey(), secret); err != nil {
		return client.IgnoreNotFound(err)
	}
	return p.removeFinalizer(ctx, secret, secretFinalizer)
}

func (p *pass) ownerReference(controller bool) metav1.OwnerReference {
	ref := metav1.OwnerReference{APIVersion: metal3.GroupVersion.String(), Kind: "BareMetalHost", Name: p.host.Name, UID: p.host.UID}
	if controller {
		ref.Controller = &controller
	}
	return ref
}
