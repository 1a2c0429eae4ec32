// Package check finds, with no cluster, what is wrong with the objects of a commit.
//
// Each object is judged alone, once, by small functions named for the fault that
// they find. That also yields the little that the checks across the fleet need.
package check

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/metalsync/metalsync/internal/manifest"
)

// Sync is what one folder asks for.
type Sync struct {
	Path      string
	Manifests *manifest.Manifests
}

// Checker remembers the objects of its last two calls, so that a commit costs
// only what it changed. It is not safe for concurrent use.
type Checker struct {
	calls    int
	verdicts map[*manifest.Object]*verdict
	fleet    *fleetIndex
	clusters clusterIndex
	// definitions has the CRDs of the last call.
	definitions map[*manifest.Object]*definition
}

// Check returns the sorted findings of syncs that were rendered from fsys and
// share a cluster. An error is not the author's fault.
func (c *Checker) Check(ctx context.Context, fsys fs.FS, syncs ...Sync) ([]Finding, error) {
	objects, findings := objectsInTwoSyncs(syncs)
	kinds, crdFindings, err := c.catalog(objects)
	if err != nil {
		return nil, err
	}
	verdicts, err := c.judgeAll(ctx, fsys, objects, kinds)
	if err != nil {
		return nil, err
	}
	for _, v := range verdicts {
		findings = append(findings, v.findings...)
	}
	c.fleet.update(verdicts, c.calls)
	return Sorted(slices.Concat(findings, crdFindings, c.fleet.findings(), c.clusters.findings(verdicts, syncs))), nil
}

// judgeAll reads only the files that hold an object which it has not judged yet.
func (c *Checker) judgeAll(ctx context.Context, fsys fs.FS, objects []*manifest.Object, kinds catalog) ([]*verdict, error) {
	if c.calls++; c.verdicts == nil {
		c.verdicts, c.fleet = make(map[*manifest.Object]*verdict, len(objects)), newFleetIndex()
	}
	verdicts := make([]*verdict, len(objects))
	pending := map[string][]int{}
	for i, o := range objects {
		if v := c.verdicts[o]; v != nil && v.definition == kinds[o.ID.GroupKind] {
			verdicts[i], v.lastCall = v, c.calls
		} else {
			pending[o.Source.File] = append(pending[o.Source.File], i)
		}
	}
	for name, indexes := range pending {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		file, err := readSourceFile(fsys, name)
		if err != nil {
			return nil, fmt.Errorf("reading %s again: %w", name, err)
		}
		for _, i := range indexes {
			v := judge(newSubject(objects[i], file, kinds))
			verdicts[i], c.verdicts[objects[i]], v.lastCall = v, v, c.calls
		}
	}
	if len(c.verdicts) > len(objects)+len(objects)/8 { // A sweep costs as much as the fleet is large.
		maps.DeleteFunc(c.verdicts, func(_ *manifest.Object, v *verdict) bool { return v.lastCall < c.calls-1 })
	}
	return verdicts, nil
}

// objectsInTwoSyncs also returns the objects of all syncs, each once.
func objectsInTwoSyncs(syncs []Sync) (objects []*manifest.Object, findings []Finding) {
	if len(syncs) == 1 {
		return syncs[0].Manifests.Objects, nil
	}
	owners := map[manifest.ID]string{}
	for _, sync := range syncs {
		for _, o := range sync.Manifests.Objects {
			if owner, taken := owners[o.ID]; taken {
				findings = append(findings, newFinding(Error, ruleTwoSyncs, o.Problem(
					fmt.Sprintf("is in both %s and %s", owner, sync.Path),
					"keep it in one of them, or check them separately if they go to different clusters")))
				continue
			}
			owners[o.ID] = sync.Path
			objects = append(objects, o)
		}
	}
	return objects, findings
}
