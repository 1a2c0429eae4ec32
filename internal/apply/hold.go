package apply

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/metalsync/metalsync/internal/fleet"
)

const onHold = "is on hold, until its annotation " + fleet.HoldAnnotation + " is removed and its power is not overridden"

// passHold writes, of a manifest that waits for a hold to end, only the hold itself. So
// Git can set one in the commit that would destroy the machine, and end it in the next.
func (p *pass) passHold(ctx context.Context, t *target, live *record) error {
	fields, path := decode(live.fields), []string{"metadata", "annotations", fleet.HoldAnnotation}
	_, had, _ := unstructured.NestedString(fields, path...)
	reason, has := t.Host.Annotations[fleet.HoldAnnotation]
	if had == has {
		return nil
	}
	if unstructured.RemoveNestedField(fields, path...); has {
		_ = unstructured.SetNestedField(fields, reason, path...)
	}
	dropEmptyAnnotations(fields)
	o := t.object(encode(fields))
	o.SetUID(live.uid)
	o.SetResourceVersion(live.resourceVersion)
	return p.send(ctx, o)
}
