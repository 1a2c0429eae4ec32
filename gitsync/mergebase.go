package gitsync

import (
	"context"

	"github.com/go-git/go-git/v5/plumbing"
)

// mergeBase returns the one best common ancestor of two commits. It goes by
// the graph alone, since commit dates can be in any order.
func (o *objects) mergeBase(ctx context.Context, a, b plumbing.Hash) (plumbing.Hash, error) {
	ofA, _, err := o.ancestry(ctx, a, nil)
	if err != nil {
		return a, err
	}
	_, common, err := o.ancestry(ctx, b, ofA)
	if err != nil {
		return a, err
	}
	// Drop each candidate that is an ancestor of another.
	var queue []plumbing.Hash
	for hash := range common {
		queue = append(queue, ofA[hash]...)
	}
	for seen := map[plumbing.Hash]bool{}; len(queue) > 0; queue = queue[1:] {
		if hash := queue[0]; !seen[hash] {
			seen[hash] = true
			delete(common, hash)
			queue = append(queue, ofA[hash]...)
		}
	}
	if len(common) > 1 {
		return a, errorf(ErrConflict, "the branches were merged into each other crosswise, and have %d merge bases", len(common))
	}
	for hash := range common {
		return hash, nil
	}
	return a, errorf(ErrConflict, "the branches have no commit in common")
}

// graph gives the parents of commits.
type graph map[plumbing.Hash][]plumbing.Hash

// ancestry walks back from tip as far as the commits of stop, and returns those that it met.
func (o *objects) ancestry(ctx context.Context, tip plumbing.Hash, stop graph) (walked graph, met map[plumbing.Hash]bool, err error) {
	walked, met = graph{}, map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{tip}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		hash := queue[0]
		if _, ok := stop[hash]; ok {
			met[hash] = true
		} else if _, ok := walked[hash]; !ok {
			commit, err := o.commit(hash)
			if err != nil {
				return nil, nil, err
			}
			walked[hash] = commit.ParentHashes
			queue = append(queue, commit.ParentHashes...)
		}
	}
	return walked, met, ctx.Err()
}
