package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	anywhere "github.com/metalsync/metalsync/api/anywhere/v1alpha1"
	"github.com/metalsync/metalsync/internal/capi/provider"
	"github.com/metalsync/metalsync/internal/clusterspec"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/rollout"
)

// checkSecrets refuses a spec whose Secrets cannot be made.
func (r *reconciler) checkSecrets(ctx context.Context, s *scope) error {
	// Without them machines can still be taken away.
	if s.record != nil && len(s.changes) > 0 && !slices.ContainsFunc(s.changes, makesMachines) {
		return nil
	}
	for _, secret := range s.built.Secrets {
		if _, err := r.derive(ctx, s.spec.Namespace(), secret); err != nil {
			return err
		}
	}
	return nil
}

func makesMachines(change rollout.Change) bool {
	return change.Action != fleet.Shrink && change.Action != fleet.Wipe
}

// derive returns a Secret's data, or a refusal that names what is missing.
func (r *reconciler) derive(ctx context.Context, namespace string, secret provider.Secret) (map[string][]byte, error) {
	values := map[provider.SecretKey][]byte{}
	for _, from := range secret.From {
		var source corev1.Secret
		if err := r.api.Get(ctx, client.ObjectKey{Namespace: cmp.Or(from.Namespace, namespace), Name: from.Secret}, &source); ignoreAbsent(err) != nil {
			return nil, err
		}
		value, ok := source.Data[from.Key]
		if !ok {
			return nil, refuse(anywhere.MissingDependentObjectsReason, "Secret %s/%s with key %s is needed; add it", cmp.Or(from.Namespace, namespace), from.Secret, from.Key)
		}
		values[from] = value
	}
	data, err := secret.Data(values)
	if err != nil {
		// A parser's error may quote what it read.
		sources := make([]string, len(secret.From))
		for i, from := range secret.From {
			sources[i] = "key " + from.Key + " of Secret " + cmp.Or(from.Namespace, namespace) + "/" + from.Secret
		}
		return nil, refuse(anywhere.MissingDependentObjectsReason, "Secret %s cannot be made; check the form of %s", secret.Name, strings.Join(sources, ", "))
	}
	return data, nil
}

func (r *reconciler) applySecrets(ctx context.Context, s *scope) error {
	for _, secret := range s.target.Secrets {
		data, err := r.derive(ctx, s.capiCluster.GetNamespace(), secret)
		if _, refused := errors.AsType[*refusal](err); refused {
			continue // checkSecrets reports it, and the last good copy stays.
		}
		if err == nil {
			err = r.applySecret(ctx, s, secret, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// applySecret compares the data itself, as a digest in an annotation would help to guess a password.
func (r *reconciler) applySecret(ctx context.Context, s *scope, secret provider.Secret, data map[string][]byte) error {
	live := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.capiCluster.GetNamespace(), Name: secret.Name}}
	err := r.api.Get(ctx, client.ObjectKeyFromObject(live), live)
	if ignoreAbsent(err) != nil {
		return err
	}
	maps.DeleteFunc(live.Data, func(key string, _ []byte) bool { _, ours := data[key]; return !ours })
	if err == nil && (s.foreign(live) || maps.EqualFunc(live.Data, data, bytes.Equal)) {
		return nil
	}
	owner := s.asOwner()
	want := corev1apply.Secret(live.Name, live.Namespace).WithData(data).
		WithLabels(map[string]string{clusterspec.ClusterNameLabel: s.cluster.Name, clusterspec.ClusterNamespaceLabel: s.cluster.Namespace}).
		WithOwnerReferences(metav1apply.OwnerReference().WithAPIVersion(owner.APIVersion).WithKind(owner.Kind).WithName(owner.Name).WithUID(owner.UID))
	if err != nil {
		live.Type = corev1.SecretType(secret.Type)
	}
	if live.Type != "" {
		want.WithType(live.Type)
	}
	return r.client.Apply(ctx, want, client.ForceOwnership)
}
