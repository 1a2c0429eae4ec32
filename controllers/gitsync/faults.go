package gitsync

import (
	"errors"
	"fmt"
	"strings"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/gitsync"
	"github.com/metalsync/metalsync/internal/inventory"
	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/render"
)

// sampleSize is how many problems or machines a message lists.
const sampleSize = 10

// errStale asks for another pass, on a fresh fetch.
var errStale = errors.New("the commit may be out of date")

// fault is an error as status gives it. A stalled sync needs a person; any other is retried.
type fault struct {
	reason, message string
	stalled         bool
}

func (f *fault) Error() string { return f.message }

// fetchError is a failure to get a commit.
type fetchError struct{ error }

func (e *fetchError) Unwrap() error { return e.error }

// applyError is a failure after the first write.
type applyError struct{ error }

func (e *applyError) Unwrap() error { return e.error }

// heldError lists the destructive steps that lack consent.
type heldError struct {
	missing []plan.Step
	// drift is true if the revision was accepted before, so the cluster has changed and not Git.
	drift bool
}

func (e *heldError) Error() string {
	steps := make([]string, len(e.missing))
	for i, step := range e.missing {
		steps[i] = fmt.Sprintf("%s %s (%s)", step.Action, step.Machine, step.Cause)
	}
	subject := "The commit is held, and nothing of it is applied. It"
	if e.drift {
		subject = "The cluster has drifted from Git, and the repair is held. It"
	}
	return fmt.Sprintf("%s needs consent to %s. Run `metalsync plan` to see it all, then `metalsync approve`, and push the file that it writes",
		subject, redact.Sample(steps, sampleSize, "; "))
}

func classify(err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	f := &fault{reason: v1alpha1.ApplyFailedReason, message: err.Error()}
	refusal, refused := errors.AsType[*render.Error](err)
	if refused {
		// Keeps whatever was said around the problems.
		f.message = strings.Replace(f.message, refusal.Error(), describe(refusal.Problems), 1)
	}
	switch {
	case is[*applyError](err):
	case refused:
		f.reason, f.stalled = v1alpha1.InvalidCommitReason, true
	case is[*heldError](err):
		f.reason, f.stalled = v1alpha1.ApprovalRequiredReason, true
	case is[*inventory.ForeignError](err):
		f.reason, f.stalled = v1alpha1.ForeignInventoryReason, true
	case errors.Is(err, gitsync.ErrInvalid):
		f.reason, f.stalled = v1alpha1.InvalidSpecReason, true
	case errors.Is(err, gitsync.ErrAuth):
		f.reason = v1alpha1.AuthFailedReason
	case is[*fetchError](err):
		f.reason = v1alpha1.FetchFailedReason
	}
	return f
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func describe(problems []render.Problem) string {
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = redact.Message(problem.String(), maxMessage/(sampleSize+1))
	}
	return redact.Sample(lines, sampleSize, "\n")
}
