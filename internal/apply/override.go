package apply

import (
	"context"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/manifest"
)

// overridden reports whether a person has taken over a host's power, or suspended a sync.
func overridden(o *unstructured.Unstructured, managed any) bool {
	switch o.GroupVersionKind().GroupKind() {
	case manifest.HostKind:
		_, marked := o.GetAnnotations()[fleet.PowerAnnotation]
		return marked
	case manifest.SyncKind:
		fields, _ := managed.(map[string]any)
		suspended, _, _ := unstructured.NestedBool(o.Object, "spec", "suspend")
		byGit, _, _ := unstructured.NestedBool(fields, "spec", "suspend")
		return suspended && !byGit
	default:
		return false
	}
}

// deferPower puts Git's word on power where the end of the override will find it.
func (t *target) deferPower(fields map[string]any) {
	setAnnotation(fields, fleet.PowerAutoAnnotation, strconv.FormatBool(t.Host.Spec.Online))
}

// syncFields leaves a sync suspended that Git did not suspend.
func (t *target) syncFields(live *record) string {
	if !live.overridden {
		return t.fields
	}
	fields := decode(t.fields)
	unstructured.RemoveNestedField(fields, "spec", "suspend")
	return encode(fields)
}

// writeSync applies a GitSync only over the version that it has read, so that no suspension is lost to a race.
func (p *pass) writeSync(ctx context.Context, t *target) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live := t.object("")
		if err := p.client.Get(ctx, t.id.NamespacedName, live); client.IgnoreNotFound(err) != nil {
			return explain(t, err)
		}
		o := t.object(t.fieldsFor(recordOf(live)))
		o.SetResourceVersion(live.GetResourceVersion())
		return p.store(ctx, t, o)
	})
}

// FromGit reports whether a sync has applied a field of a live object, which must have its managed fields.
func FromGit(o metav1.Object, path ...string) bool {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	if err != nil {
		return false
	}
	fields, _ := managedFields(&unstructured.Unstructured{Object: content}).(map[string]any)
	_, found, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return found
}
