package forge

import (
	"cmp"
	"context"
	"errors"

	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/forge"
	"github.com/metalsync/metalsync/internal/redact"
)

const maxMessage = 1000

// job names one of the two controllers.
type job int

const (
	commitsJob job = iota
	pullsJob
	jobs
)

// report records the outcome of a pass, and sets the condition from both jobs' outcomes.
func (r *reconciler) report(ctx context.Context, s *v1alpha1.GitSync, l *link, job job, outcome error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[job] = outcome
	failure := cmp.Or(l.outcomes[commitsJob], l.outcomes[pullsJob])
	if failure == nil && len(l.outcomes) < int(jobs) {
		return nil
	}
	// The cache may not have the other job's last write yet.
	live := &v1alpha1.GitSync{}
	if err := r.env.API.Get(ctx, client.ObjectKeyFromObject(s), live); err != nil || requestOf(live) != requestOf(s) {
		return client.IgnoreNotFound(err)
	}
	before, want := live.DeepCopy(), conditionFor(failure)
	if want.ObservedGeneration = live.Generation; !meta.SetStatusCondition(&live.Status.Conditions, want) {
		return nil
	}
	if failure != nil {
		ctrl.LoggerFrom(ctx).Info("Cannot report to the forge", "reason", want.Reason, "message", want.Message)
	}
	return r.patch(ctx, before, live)
}

func conditionFor(failure error) metav1.Condition {
	c := metav1.Condition{Type: v1alpha1.ForgeReadyCondition, Status: metav1.ConditionFalse, Reason: v1alpha1.ReportFailedReason}
	if failure == nil {
		c.Status, c.Reason, c.Message = metav1.ConditionTrue, v1alpha1.SucceededReason, "Plans and statuses reach the forge"
		return c
	}
	c.Message = redact.Message(failure.Error(), maxMessage)
	switch {
	case isRateLimit(failure):
		c.Reason = v1alpha1.RateLimitedReason
	case errors.Is(failure, forge.ErrAuth), errors.Is(failure, gitsync.ErrAuth):
		c.Reason = v1alpha1.AuthFailedReason
	case errors.Is(failure, forge.ErrInvalid):
		c.Reason = v1alpha1.InvalidSpecReason
	}
	return c
}

func isRateLimit(err error) bool {
	_, ok := errors.AsType[*forge.RateLimitError](err)
	return ok
}

func (r *reconciler) removeCondition(ctx context.Context, s *v1alpha1.GitSync) error {
	if !conditions.Has(s, v1alpha1.ForgeReadyCondition) {
		return nil
	}
	before := s.DeepCopy()
	conditions.Delete(s, v1alpha1.ForgeReadyCondition)
	return r.patch(ctx, before, s)
}

func (r *reconciler) patch(ctx context.Context, before, after *v1alpha1.GitSync) error {
	err := patch.NewSerialPatcher(before, r.client).Patch(ctx, after, patch.WithFieldOwner("metalsync-forge"),
		patch.WithOwnedConditions{Conditions: []string{v1alpha1.ForgeReadyCondition}})
	return utilerrors.FilterOut(err, apierrors.IsNotFound)
}
