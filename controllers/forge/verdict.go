package forge

import (
	"fmt"
	"strings"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/fleet"
	"github.com/metalsync/metalsync/internal/forge"
	"github.com/metalsync/metalsync/internal/markdown"
	"github.com/metalsync/metalsync/internal/plan"
	"github.com/metalsync/metalsync/internal/planview"
	"github.com/metalsync/metalsync/internal/redact"
	"github.com/metalsync/metalsync/internal/syncs"
	"github.com/metalsync/metalsync/render"
)

// verdict is what a pull request is told.
type verdict struct {
	status  forge.Status
	comment string
	// quiet says that the comment may only replace an earlier one.
	quiet bool
}

// view words the verdicts of one sync. It names no revision, so that a comment
// is edited only when the plan itself differs.
type view struct {
	sync  *v1alpha1.GitSync
	limit int
}

func (v view) planned(p *plan.Plan, warnings []render.Problem) verdict {
	p.Basis = plan.Basis{Sync: fleet.KeyOf(v.sync).String(), Path: syncs.Path(v.sync)}
	for _, w := range warnings {
		message := strings.TrimSuffix(w.Message+"; "+w.Remedy, "; ")
		p.Warnings = append(p.Warnings, plan.Note{Message: redact.URLs(message), File: w.File, Line: w.Line})
	}
	return verdict{
		status:  forge.Status{Success: len(p.Refusals) == 0 && len(p.Missing()) == 0, Description: planview.Summary(p)},
		comment: planview.Markdown(p, v.limit),
	}
}

func (v view) invalid(problems []render.Problem) verdict {
	return v.planned(&plan.Plan{Verdict: plan.Verdict{Refusals: problems}}, nil)
}

func (v view) unchanged() verdict {
	unchanged := v.notice("No changes", "This pull request no longer changes what the sync applies.")
	unchanged.status.Success, unchanged.quiet = true, true
	return unchanged
}

func (v view) conflict(err error) verdict {
	return v.notice("No plan: merge conflict", fmt.Sprintf("%s\n\nMerge %s into this pull request, or rebase it, and push.",
		quote(err), markdown.Code(branchOf(v.sync))))
}

func (v view) unplannable(err error) verdict {
	return v.notice("No plan: the change cannot be planned", quote(err))
}

func (v view) notice(headline, text string) verdict {
	return verdict{
		status:  forge.Status{Description: headline},
		comment: fmt.Sprintf("### %s\n\nSync %s\n\n%s\n", headline, markdown.Code(fleet.KeyOf(v.sync).String()), text),
	}
}

func quote(err error) string {
	return "Cause: " + markdown.Code(redact.Message(err.Error(), maxMessage))
}
