package baremetalset

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
)

// +kubebuilder:rbac:groups=metalsync.io,resources=gitsyncs,verbs=get

// suspendCheck is the time between looks at a sync that keeps a wave waiting.
// Syncs are not watched, since this controller also runs where their kind is not served.
const suspendCheck = 3 * time.Second

// suspended reports whether the set's sync keeps the wave from starting a host, and notes why.
func (r *reconciler) suspended(ctx context.Context, s *scope) (bool, error) {
	key, fromGit := fleet.SyncOf(s.set)
	if !fromGit {
		return false, nil
	}
	sync := &v1alpha1.GitSync{}
	switch err := r.live.Get(ctx, key, sync); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return false, nil
	case err != nil:
		return true, fmt.Errorf("reading GitSync %s: %w", key, err)
	case sync.Spec.Suspend:
		s.notes.add(waveWaits, fmt.Sprintf("`metalsync resume`, since GitSync %s is suspended", key))
	case sync.Status.ObservedGeneration != sync.Generation:
		// A sync that has just been resumed may find that Git has cancelled the wave.
		s.notes.add(waveWaits, fmt.Sprintf("the next pass of GitSync %s", key))
	default:
		return false, nil
	}
	s.wakeAfter = suspendCheck
	return true, nil
}
