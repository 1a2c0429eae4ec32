package restore

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/metalsync/metalsync/internal/apply"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// Object is an object in two parts that share no field. A field that a sync shared
// with the restore would stay when it left Git, and one that the sync owned without
// declaring it would go at the next pass.
type Object struct {
	// Git is what its sync manages. It is nil if there is no such sync.
	Git *unstructured.Unstructured
	// Rest is all else.
	Rest *unstructured.Unstructured
}

// The maps whose keys are shared out between the parts.
var (
	labelsPath      = []string{"metadata", "labels"}
	annotationsPath = []string{"metadata", "annotations"}
	specPath        = []string{"spec"}
)

// identity returns an object with nothing but the kind and name of another.
func identity(o *unstructured.Unstructured) *unstructured.Unstructured {
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(o.GroupVersionKind())
	bare.SetNamespace(o.GetNamespace())
	bare.SetName(o.GetName())
	return bare
}

func mapAt(o *unstructured.Unstructured, path []string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	fields, _ := value.(map[string]any)
	return fields
}

func put(o *unstructured.Unstructured, path []string, key string, value any) {
	_ = unstructured.SetNestedField(o.Object, value, append(slices.Clone(path), key)...) // The paths lead through maps.
}

// fieldsOf returns a typed value as JSON has it. Our API types always convert.
func fieldsOf(value any) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(value)
	return fields
}

// whole returns both parts in one, with more annotations.
func (o Object) whole(marks map[string]string) *unstructured.Unstructured {
	all := cmp.Or(o.Git, o.Rest).DeepCopy()
	for _, path := range [][]string{labelsPath, annotationsPath, specPath} {
		for key, value := range mapAt(o.Rest, path) {
			put(all, path, key, value)
		}
	}
	for key, value := range marks {
		if _, has := mapAt(all, annotationsPath)[key]; !has {
			put(all, annotationsPath, key, value)
		}
	}
	return all
}

// parts shares a host out as it was before the loss.
func (h *Host) parts() Object {
	all := &unstructured.Unstructured{Object: map[string]any{"spec": fieldsOf(&h.Spec)}}
	all.SetGroupVersionKind(manifest.HostKind.WithVersion(metal3.GroupVersion.Version))
	all.SetNamespace(h.Namespace)
	all.SetName(h.Name)
	all.SetLabels(h.Labels)
	all.SetAnnotations(h.Annotations)
	if _, managed := fleet.SyncOf(h); !managed {
		return Object{Rest: all}
	}
	o := Object{Git: identity(all), Rest: identity(all)}
	o.Git.SetFinalizers(h.Finalizers)
	for _, path := range [][]string{labelsPath, annotationsPath, specPath} {
		fields := map[string]any{}
		maps.Copy(fields, mapAt(all, path))
		if slices.Equal(path, specPath) {
			h.respell(fields)
		}
		for key, value := range fields {
			if h.fromGit(path, key) {
				put(o.Git, path, key, value)
			} else {
				put(o.Rest, path, key, value)
			}
		}
	}
	return o
}

// respell takes Git's spelling of each field that means the same, such as an empty string that a record leaves out.
func (h *Host) respell(spec map[string]any) {
	if len(h.forms) == 0 {
		return
	}
	declared := mapAt(h.forms[0], specPath)
	var typed metal3.BareMetalHostSpec
	if runtime.DefaultUnstructuredConverter.FromUnstructured(declared, &typed) != nil {
		return
	}
	normal := fieldsOf(&typed)
	for key, value := range declared {
		if value != nil && reflect.DeepEqual(normal[key], spec[key]) {
			spec[key] = value
		}
	}
}

func (h *Host) fromGit(path []string, key string) bool {
	inSpec := slices.Equal(path, specPath)
	switch {
	case fleet.WasDeclared(h.BareMetalHost, key):
		return true
	case inSpec && h.Spec.ConsumerRef != nil && apply.DecidedByClaim(key) && !fleet.WasDeclared(h.BareMetalHost, "consumerRef"):
		return false
	case key == metal3.PausedAnnotation && h.Annotations[key] == pausedByRestore:
		return false
	case key == fleet.PowerAutoAnnotation:
		return h.Spec.ConsumerRef == nil
	case key == fleet.SyncNameLabel, key == fleet.SyncNamespaceLabel, key == fleet.DeclaredAnnotation, key == fleet.RequestsAnnotation:
		return true
	}
	return slices.ContainsFunc(h.forms, func(form *unstructured.Unstructured) bool {
		_, declared := mapAt(form, path)[key]
		return declared
	})
}
