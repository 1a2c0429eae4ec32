package gitsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/redact"
)

const (
	maxMessage   = 8000
	maxEventNote = 1024
	maxApprovals = 100
)

var ownedConditions = []string{meta.ReadyCondition, meta.ReconcilingCondition, meta.StalledCondition}

// report works the status out from how the pass ended, and writes it if it differs.
func (s *scope) report(ctx context.Context, err error) error {
	before := conditions.GetMessage(s.sync, meta.ReadyCondition)
	switch {
	case apierrors.IsConflict(err), errors.Is(err, errStale):
		// A lost race says nothing yet. The next pass will.
		return s.patchStatus(ctx)
	case err != nil:
		s.markFailed(err)
	case len(s.outcome.Waiting) > 0:
		s.markProgressing(fmt.Sprintf("Applying %s: %s", s.tip.name, redact.Sample(s.outcome.Waiting, sampleSize, "; ")))
	default:
		s.markApplied()
	}

	ready := conditions.Get(s.sync, meta.ReadyCondition)
	if s.outcome.Written+s.outcome.Deleted > 0 {
		note := fmt.Sprintf("%s: %d objects written, %d deleted", s.accepted.name, s.outcome.Written, s.outcome.Deleted)
		s.event(corev1.EventTypeNormal, "Applied", note)
		ctrl.LoggerFrom(ctx).Info(note)
	}
	if ready.Message != before && err != nil {
		s.event(corev1.EventTypeWarning, ready.Reason, ready.Message)
		ctrl.LoggerFrom(ctx).Info("Not ready", "reason", ready.Reason, "message", ready.Message)
	}
	return s.patchStatus(ctx, patch.WithStatusObservedGeneration{})
}

func (s *scope) markApplied() {
	message := "Applied " + s.tip.name
	if notes := slices.Concat(s.outcome.Skipped, s.outcome.Kept, s.outcome.Leaving); len(notes) > 0 {
		message += "; " + redact.Sample(notes, sampleSize, "; ")
	}
	s.sync.Status.MissingApprovals = nil
	conditions.Delete(s.sync, meta.StalledCondition)
	conditions.Delete(s.sync, meta.ReconcilingCondition)
	conditions.MarkTrue(s.sync, meta.ReadyCondition, v1alpha1.SucceededReason, "%s", redact.Message(message, maxMessage))
}

func (s *scope) markProgressing(message string) {
	message = redact.Message(message, maxMessage)
	s.sync.Status.MissingApprovals = nil
	conditions.MarkReconciling(s.sync, v1alpha1.ProgressingReason, "%s", message)
	conditions.MarkUnknown(s.sync, meta.ReadyCondition, v1alpha1.ProgressingReason, "%s", message)
}

func (s *scope) markFailed(err error) {
	f := classify(err)
	message := redact.Message(f.message, maxMessage)
	conditions.MarkFalse(s.sync, meta.ReadyCondition, f.reason, "%s", message)
	if f.stalled {
		conditions.MarkStalled(s.sync, f.reason, "%s", message)
	} else {
		conditions.MarkReconciling(s.sync, meta.ProgressingWithRetryReason, "%s", "Retrying")
	}
	s.sync.Status.MissingApprovals = nil
	if held, ok := errors.AsType[*heldError](err); ok {
		for _, step := range held.missing[:min(len(held.missing), maxApprovals)] {
			s.sync.Status.MissingApprovals = append(s.sync.Status.MissingApprovals,
				v1alpha1.Approval{Machine: step.Machine, Token: step.Token, Action: string(step.Action)})
		}
	}
}

func (s *scope) patchStatus(ctx context.Context, opts ...patch.Option) error {
	opts = append(opts, patch.WithOwnedConditions{Conditions: ownedConditions}, patch.WithFieldOwner(name))
	return s.patcher.Patch(ctx, s.sync, opts...)
}

func (s *scope) event(eventType, reason, note string) {
	s.recorder.Eventf(s.sync, nil, eventType, reason, "Sync", "%s", redact.Message(note, maxEventNote))
}
