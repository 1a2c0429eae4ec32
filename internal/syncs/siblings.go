package syncs

import (
	"context"
	"io/fs"
	"slices"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/manifest"
	"github.com/metalsync/metalsync/internal/source"
	"github.com/metalsync/metalsync/render"
)

// Proposal is a commit as a sync is to judge it.
type Proposal struct {
	*source.Revision
	// Tree is the whole commit, and Renderer builds the other syncs' folders of it.
	Tree     fs.FS
	Renderer *render.Renderer

	// elsewhere is what the folders in siblingPaths render.
	elsewhere    map[manifest.ID]bool
	siblingPaths []string
}

// Elsewhere returns what a sync's siblings render at the proposed commit.
func (e *Env) Elsewhere(ctx context.Context, s *v1alpha1.GitSync, p *Proposal) (map[manifest.ID]bool, error) {
	paths, err := e.SiblingPaths(ctx, s)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(paths, p.siblingPaths) {
		ids, err := source.Elsewhere(ctx, p.Renderer, p.Tree, paths)
		if err != nil {
			return nil, err
		}
		p.elsewhere, p.siblingPaths = ids, paths
	}
	return p.elsewhere, nil
}
