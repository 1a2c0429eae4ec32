// Package source reads one folder of a repository into what it asks for. The
// command line and the controllers all go through it, so they refuse the same things.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/metalsync/metalsync/internal/approval"
	"github.com/metalsync/metalsync/internal/check"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/render"
)

// Revision is one folder of one commit, found fit to plan.
type Revision struct {
	Manifests *manifest.Manifests
	Approvals approval.Approvals
	Warnings  []render.Problem
}

// Loader remembers its last loads, so that a commit costs only what it changed.
// It is not safe for concurrent use.
type Loader struct {
	renderer *render.Renderer
	decoder  manifest.Decoder
	checker  check.Checker
}

// NewLoader returns a loader that renders with r.
func NewLoader(r *render.Renderer) *Loader {
	return &Loader{renderer: r}
}

// Load renders and checks a folder. A *render.Error lists what the author must fix.
func (l *Loader) Load(ctx context.Context, fsys fs.FS, dir string) (*Revision, error) {
	rendered, err := l.renderer.Render(ctx, fsys, dir)
	if err != nil {
		return nil, err
	}
	revision, findings := l.read(fsys, dir, rendered)
	checked, err := l.checker.Check(ctx, fsys, check.Sync{Path: dir, Manifests: revision.Manifests})
	if err != nil {
		return nil, err
	}
	findings = check.Sorted(append(findings, checked...))
	if problems := check.Problems(findings, check.Error); len(problems) > 0 {
		return nil, &render.Error{Problems: problems}
	}
	revision.Warnings = check.Problems(findings, check.Warning)
	return revision, nil
}

// read returns a rendered folder, not yet checked, and what was found on the way.
func (l *Loader) read(fsys fs.FS, dir string, rendered *render.Result) (*Revision, []check.Finding) {
	manifests, duplicates := l.decoder.Decode(rendered.Objects)
	approvals, problems := approval.Read(fsys, folderOf(fsys, dir))
	return &Revision{Manifests: manifests, Approvals: approvals}, slices.Concat(
		check.Findings(check.Warning, check.RuleRender, rendered.Warnings),
		check.Findings(check.Warning, check.RuleFluxSkipped, manifests.SkippedWarning()),
		check.Findings(check.Error, check.RuleDuplicateObject, duplicates),
		check.Findings(check.Error, check.RuleApprovalFile, problems))
}

// folderOf returns the named folder, or the one that holds the named file.
func folderOf(fsys fs.FS, name string) string {
	if info, err := fs.Stat(fsys, name); err == nil && !info.IsDir() {
		return path.Dir(name)
	}
	return name
}

// Objects renders a folder without judging it. It serves for a revision that was
// applied already, which later checks must not make unreadable.
func (l *Loader) Objects(ctx context.Context, fsys fs.FS, dir string) (*manifest.Manifests, error) {
	rendered, err := l.renderer.Render(ctx, fsys, dir)
	if err != nil {
		return nil, err
	}
	manifests, _ := l.decoder.Decode(rendered.Objects)
	return manifests, nil
}

// Elsewhere returns the objects that other syncs' folders render. A folder that
// the commit lacks renders nothing.
func Elsewhere(ctx context.Context, r *render.Renderer, fsys fs.FS, dirs []string) (map[manifest.ID]bool, error) {
	ids := map[manifest.ID]bool{}
	for _, dir := range dirs {
		if _, err := fs.Stat(fsys, dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		manifests, err := NewLoader(r).Objects(ctx, fsys, dir)
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether objects moved to %s: %w", dir, err)
		}
		for id := range manifests.ByID {
			ids[id] = true
		}
		for id := range manifests.Skipped {
			ids[id] = true
		}
	}
	return ids, nil
}
