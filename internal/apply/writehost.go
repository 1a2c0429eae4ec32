package apply

import (
	"context"
	"fmt"
	"strings"

	metal3 "github.com/metal3-io/baremetal-operator/apis/metal3.io/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"

	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/internal/teardown"
)

// writeHost applies a host only over the very version that was judged. Metal3
// and consumers write hosts too, so a lost race reads it again and judges afresh.
func (p *pass) writeHost(ctx context.Context, t *target) error {
	host, live := p.Fleet.Hosts[t.id.NamespacedName], p.live(t.id)
	if host == nil && live == nil {
		return p.createHost(ctx, t)
	}
	// The cache drops field managers, which a successor needs.
	cached := host != nil && live != nil && host.ResourceVersion == live.resourceVersion && !fleet.Replacing(host)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if !cached {
			var err error
			if host, live, err = p.readHost(ctx, t); err != nil {
				return err
			}
		}
		cached = false
		return p.updateHost(ctx, t, host, live)
	})
	if apierrors.IsNotFound(err) {
		p.note(&p.Waiting, "%s has just been deleted", t.id)
		return nil
	}
	return err
}

// createHost creates a host that the plan has compared with the recorded inventory.
func (p *pass) createHost(ctx context.Context, t *target) error {
	if twins := p.machines().Find(t.Host); len(twins) > 0 {
		p.note(&p.Waiting, "%s waits until %s, the same machine, is gone", t.id, fleet.KeyOf(twins[0]))
		return nil
	}
	o := t.object(t.fields)
	// No stored host has this version, so the apply can create but not overwrite.
	o.SetResourceVersion("1")
	return p.store(ctx, t, o)
}

func (p *pass) readHost(ctx context.Context, t *target) (*metal3.BareMetalHost, *record, error) {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(t.gvk())
	if err := p.client.Get(ctx, t.id.NamespacedName, o); err != nil {
		return nil, nil, fmt.Errorf("reading %s: %w", t.id, err)
	}
	host := &metal3.BareMetalHost{}
	return host, recordOf(o), runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, host)
}

func (p *pass) updateHost(ctx context.Context, t *target, host *metal3.BareMetalHost, live *record) error {
	switch {
	case fleet.Unreconciled(host):
		p.skip(t.id, true)
		return nil
	case fleet.NewBoard(host, &t.Host.Spec):
		return p.replaceBoard(ctx, t, host, live)
	}
	o := t.object(t.fieldsFor(live))
	o.SetUID(live.uid)
	o.SetResourceVersion(live.resourceVersion)

	// The annotation is only a copy of what we manage, and anyone can edit it.
	host = host.DeepCopy()
	metav1.SetMetaDataAnnotation(&host.ObjectMeta, fleet.DeclaredAnnotation, strings.Join(fleet.Declared(decode(live.fields)), ","))
	if step, ok := plan.HostEdit(host, t.Object); ok && step.NeedsConsent() {
		if step.Token == "" || !p.Approvals.Has(step.Entry) {
			return fmt.Errorf("%s: %s: %w", t.id, step.Cause, teardown.ErrNoConsent)
		}
		if fleet.Held(host) || fleet.Held(t.Host) {
			p.note(&p.Waiting, "%s %s", t.id, onHold)
			return p.passHold(ctx, t, live)
		}
		setAnnotation(o.Object, fleet.TokenAnnotation, fleet.NewToken())
	}
	return p.store(ctx, t, o)
}
