package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/metalsync/metalsync/internal/check"
	"github.com/metalsync/metalsync/render"
)

// Report is what a check of some folders or files found.
type Report struct {
	// Findings are sorted by file and line.
	Findings []check.Finding
	// Objects is how many objects were rendered.
	Objects int
}

// Check runs the checks of Load on paths that are synced to one cluster. Where
// some files do not render, it goes on to judge the others.
func (l *Loader) Check(ctx context.Context, fsys fs.FS, paths ...string) (Report, error) {
	var report Report
	var syncs []check.Sync
	complete := true
	for _, name := range paths {
		rendered, problems, err := l.renderWhatParses(ctx, fsys, name)
		if err != nil {
			return Report{}, err
		}
		revision, findings := l.read(fsys, name, rendered)
		syncs = append(syncs, check.Sync{Path: name, Manifests: revision.Manifests})
		report.Findings = slices.Concat(report.Findings, findings, check.Findings(check.Error, check.RuleRender, problems))
		report.Objects += len(rendered.Objects) - len(revision.Manifests.Skipped)
		complete = complete && len(problems) == 0
	}
	findings, err := l.checker.Check(ctx, fsys, syncs...)
	if !complete { // The Secret may be in a file that was left out.
		findings = slices.DeleteFunc(findings, func(f check.Finding) bool { return f.Rule == check.RuleMissingSecret })
	}
	report.Findings = check.Sorted(append(report.Findings, findings...))
	return report, err
}

// renderWhatParses tries once more, with the faulty files read as empty. That fails
// if one is a kustomization, and then there are no objects.
func (l *Loader) renderWhatParses(ctx context.Context, fsys fs.FS, name string) (*render.Result, []render.Problem, error) {
	rendered, err := l.renderer.Render(ctx, fsys, name)
	invalid, ok := errors.AsType[*render.Error](err)
	if !ok {
		return rendered, nil, err
	}
	rest := emptiedFS{FS: fsys, emptied: map[string]bool{}}
	for _, problem := range invalid.Problems {
		rest.emptied[problem.File] = true
	}
	rendered, err = l.renderer.Render(ctx, rest, name)
	if _, stillInvalid := errors.AsType[*render.Error](err); stillInvalid {
		return &render.Result{}, invalid.Problems, nil
	}
	return rendered, invalid.Problems, err
}

// emptiedFS hides the content of some files.
type emptiedFS struct {
	fs.FS
	emptied map[string]bool
}

func (e emptiedFS) Open(name string) (fs.File, error) {
	file, err := e.FS.Open(name)
	if err == nil && e.emptied[name] {
		file = emptiedFile{file}
	}
	return file, err
}

func (e emptiedFS) Stat(name string) (fs.FileInfo, error)  { return fs.Stat(e.FS, name) }
func (e emptiedFS) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(e.FS, name) }
func (e emptiedFS) ReadLink(name string) (string, error)   { return fs.ReadLink(e.FS, name) }

type emptiedFile struct{ fs.File }

func (emptiedFile) Read([]byte) (int, error) { return 0, io.EOF }
