package forge

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/forge"
	"github.com/metalsync/metalsync/internal/syncs"
)

// mark is a status for a revision. The zero mark says nothing.
type mark struct {
	revision string
	status   forge.Status
}

// marks are for the applied revision and for a later one that was refused.
type marks [2]mark

// marksOf returns what a sync's status says about commits. An applied commit
// stays applied: what fails after that is not its doing.
func marksOf(s *v1alpha1.GitSync) marks {
	var m marks
	applied, attempted := s.Status.LastAppliedRevision, s.Status.LastAttemptedRevision
	if applied != "" {
		m[0] = mark{applied, forge.Status{Success: true, Description: "Applied"}}
	}
	if attempted == "" || syncs.Hash(attempted) == syncs.Hash(applied) || !conditions.IsFalse(s, meta.ReadyCondition) {
		return m
	}
	switch ready := conditions.Get(s, meta.ReadyCondition); ready.Reason {
	case v1alpha1.FetchFailedReason, v1alpha1.AuthFailedReason, v1alpha1.InvalidSpecReason:
	case v1alpha1.ApprovalRequiredReason:
		m[1] = mark{attempted, forge.Status{Description: "Held: " + ready.Message}}
	default:
		m[1] = mark{attempted, forge.Status{Description: "Failed: " + ready.Message}}
	}
	return m
}

func markCommits(ctx context.Context, s *v1alpha1.GitSync, c *connection) (more bool, failure error) {
	for i, m := range marksOf(s) {
		if m == (mark{}) || m == c.marks[i] {
			continue
		}
		// One may have been force-pushed away, which must not keep the other from its status.
		if err := c.forge.SetStatus(ctx, forge.Commit{Hash: syncs.Hash(m.revision), Branch: branchOf(s)}, m.status); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("commit %s: %w", syncs.Short(m.revision), err))
			continue
		}
		c.marks[i] = m
	}
	return false, failure
}

// branchOf returns "" for a sync that follows a tag or a commit, whatever branch it names too.
func branchOf(s *v1alpha1.GitSync) string {
	if s.Spec.Ref.Tag != "" || s.Spec.Ref.Commit != "" {
		return ""
	}
	return syncs.Branch(s)
}
