package capi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// contentAnnotation holds a digest of what was last written. Comparing with
// the object cannot tell a field that is no longer wanted from a default.
const contentAnnotation = "metalsync.io/content"

// Sealed returns a copy of a wanted object that is ready for Holds, and to be applied.
func Sealed(want *unstructured.Unstructured) *unstructured.Unstructured {
	sealed := want.DeepCopy()
	Annotate(sealed, contentAnnotation, liveDigest(want.Object))
	return sealed
}

// SealedCluster is Sealed for a Cluster API Cluster. Its machines are set up for its present addresses, so those stay.
func SealedCluster(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	sealed := Sealed(want)
	for _, field := range []string{"controlPlaneEndpoint", "clusterNetwork"} {
		if value := liveField(live, "spec", field); value != nil {
			liveSet(sealed, value, "spec", field)
		}
	}
	return sealed
}

// Holds reports whether applying a sealed object would leave the live one as it is.
func Holds(live, sealed *unstructured.Unstructured) bool {
	want := sealed.DeepCopy()
	// Others add owners of their own. The seal covers ours.
	want.SetOwnerReferences(nil)
	delete(want.Object, "status")
	return liveCovers(live.Object, want.Object)
}

// liveCovers allows for defaults that were added, and for empty values that a webhook dropped.
func liveCovers(live, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, value := range want {
			if !liveCovers(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, want, liveCovers)
	default:
		return live == want || live == nil && reflect.ValueOf(want).IsZero()
	}
}

// Annotate sets an annotation, or removes it if the value is empty.
func Annotate(o *unstructured.Unstructured, key, value string) {
	if value == "" {
		liveSet(o, nil, "metadata", "annotations", key)
		return
	}
	liveSet(o, value, "metadata", "annotations", key)
}

// liveSet stores a copy of a value, or removes the field if that is nil.
func liveSet(o *unstructured.Unstructured, value any, path ...string) {
	if value == nil {
		unstructured.RemoveNestedField(o.Object, path...)
		return
	}
	fields := o.Object
	for _, key := range path[:len(path)-1] {
		inner, _ := fields[key].(map[string]any)
		if inner == nil {
			inner = map[string]any{}
			fields[key] = inner
		}
		fields = inner
	}
	fields[path[len(path)-1]] = runtime.DeepCopyJSONValue(value)
}

func liveDigest(values ...any) string {
	data, _ := json.Marshal(values) // All came from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}
