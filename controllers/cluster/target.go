package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/metalsync/metalsync/internal/capi"
	"github.com/metalsync/metalsync/internal/clusterspec"
)

// target is the spec in force, which is not always the newest.
type target struct {
	*capi.Objects
	// spec is nil if only the record's copy is at hand, which lacks the add-ons' settings.
	spec *clusterspec.Spec
	// writable is false if the objects must not be written. Then machines can only be taken away.
	writable bool
}

// chooseTarget goes on with the accepted spec while a newer one is refused, as far as the record allows.
func chooseTarget(s *scope) error {
	if s.accepted {
		s.target = target{s.built, s.spec, true}
		return nil
	}
	recorded, err := json.Marshal(s.record.Spec)
	if err != nil {
		return err
	}
	// The spec in a record that has only been adopted was never judged against the machines.
	judged := slices.ContainsFunc(s.record.Groups, func(group clusterspec.GroupRecord) bool { return !group.Found })
	if s.built != nil {
		if newest, err := json.Marshal(s.spec.Redacted()); err == nil && bytes.Equal(newest, recorded) && judged {
			s.target = target{s.built, s.spec, true}
			return nil
		}
	}
	objects, err := capi.Build(s.record.Spec)
	if err != nil {
		return fmt.Errorf("building the accepted spec: %w", err)
	}
	// A machine must never be made from the stand-in for a hidden value.
	s.target = target{Objects: objects, writable: judged && !bytes.Contains(recorded, []byte("#redacted-"))}
	return nil
}

// applyShared writes the objects that belong to no group.
func (r *reconciler) applyShared(ctx context.Context, s *scope) error {
	if !s.target.writable {
		return nil
	}
	if err := r.apply(ctx, s.capiCluster, capi.SealedCluster(s.target.Cluster, s.capiCluster)); err != nil {
		return err
	}
	if err := r.applySecrets(ctx, s); err != nil {
		return err
	}
	for _, want := range s.target.Others {
		if want = want.DeepCopy(); want.GetNamespace() == s.capiCluster.GetNamespace() {
			want.SetOwnerReferences([]metav1.OwnerReference{s.asOwner()})
		}
		if err := r.ensure(ctx, s, want); err != nil {
			return err
		}
	}
	// Cluster API makes itself the owner of this one.
	return r.ensure(ctx, s, s.target.Infrastructure)
}

// ensure applies an object whose change replaces no machine. One that another cluster made is
// shared: its content is left to that, and it stays until the last of its owners has gone.
func (r *reconciler) ensure(ctx context.Context, s *scope, want *unstructured.Unstructured) error {
	live, err := r.getLike(ctx, want)
	if err != nil {
		return err
	}
	if live != nil && s.foreign(live) {
		return r.edit(ctx, live, func(o *unstructured.Unstructured) {
			for _, owner := range want.GetOwnerReferences() {
				// One that has no owner never goes, and would with ours.
				if owners := o.GetOwnerReferences(); len(owners) > 0 && !slices.ContainsFunc(owners, func(has metav1.OwnerReference) bool { return has.UID == owner.UID }) {
					o.SetOwnerReferences(append(owners, owner))
				}
			}
		})
	}
	return r.apply(ctx, live, capi.Sealed(want))
}

func (s *scope) foreign(o metav1.Object) bool {
	owner := claimant(o, nil)
	return owner.Namespace != "" && owner != s.key()
}

func (s *scope) capiKey() types.NamespacedName {
	return types.NamespacedName{Namespace: s.capiCluster.GetNamespace(), Name: s.capiCluster.GetName()}
}
