package adopt

import (
	"context"
	"errors"
	"fmt"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	baremetal "github.com/metalsync/metalsync/api/baremetal/v1beta1"
	"github.com/metalsync/metalsync/internal/manifest"
)

const pageSize = 500

// Read returns the hosts, sets and provision servers of a namespace, or of all if it is empty.
// They are untyped, so that the fields of a newer Metal3 come along.
func Read(ctx context.Context, c client.Reader, namespace string) ([]unstructured.Unstructured, error) {
	objects, err := list(ctx, c, manifest.HostKind.WithVersion(metal3.GroupVersion.Version), namespace)
	if meta.IsNoMatchError(err) {
		return nil, errors.New("this cluster has no Metal3; choose the management cluster with --kubeconfig or --context")
	} else if err != nil {
		return nil, err
	}
	for _, kind := range []schema.GroupKind{manifest.SetKind, manifest.ServerKind} {
		more, err := list(ctx, c, kind.WithVersion(baremetal.GroupVersion.Version), namespace)
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

func list(ctx context.Context, c client.Reader, kind schema.GroupVersionKind, namespace string) ([]unstructured.Unstructured, error) {
	var objects []unstructured.Unstructured
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := c.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
			return nil, fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		objects = append(objects, page.Items...)
		if next = page.GetContinue(); next == "" {
			return objects, nil
		}
	}
}

// CanPin fails unless the cluster's sets have the field bmhRef, which another operator's CRD lacks.
func CanPin(ctx context.Context, c client.Reader) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := c.Get(ctx, client.ObjectKey{Name: "openstackbaremetalsets." + baremetal.GroupVersion.Group}, &crd); err != nil {
		return fmt.Errorf("--pin needs the CRD of sets: %w", err)
	}
	for _, version := range crd.Spec.Versions {
		if version.Name != baremetal.GroupVersion.Version || version.Schema == nil {
			continue
		}
		entry := version.Schema.OpenAPIV3Schema.Properties["spec"].Properties["baremetalHosts"].AdditionalProperties
		if entry != nil && entry.Schema != nil && entry.Schema.Properties["bmhRef"].Type != "" {
			return nil
		}
	}
	return errors.New("the cluster's CRD of sets has no field bmhRef; leave out --pin, or first apply the CRD from `metalsync install --export --crds-only`")
}
