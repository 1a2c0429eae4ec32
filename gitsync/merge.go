package gitsync

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// Merge is what merging a commit into a branch would do, held open until Close.
type Merge struct {
	tip   *Commit
	after *Tree
}

// Before returns the files of the branch's tip.
func (m *Merge) Before() *Tree { return m.tip.tree }

// After returns the files that the merge leaves.
func (m *Merge) After() *Tree { return m.after }

// Close lets the cache drop the objects. It may be called more than once.
func (m *Merge) Close() error {
	m.after.closed.Store(true)
	return m.tip.Close()
}

// Branches returns the hash of each branch's tip, by name. It costs one listing.
func (c *Cache) Branches(ctx context.Context, remote Remote) (map[string]string, error) {
	e, err := parseRemote(remote)
	if err != nil {
		return nil, err
	}
	tips := map[string]string{}
	err = c.exchange(ctx, e, uploadPack, func(_ context.Context, s *session) error {
		for name, hash := range s.refs.References {
			if branch, ok := strings.CutPrefix(name, branchPrefix); ok {
				tips[branch] = hash.String()
			}
		}
		return nil
	})
	if err != nil {
		return nil, e.explain(err)
	}
	return tips, nil
}

// Merge merges a commit into the tip of branch, in memory. The commit is given
// by its full hash, and must be the tip of some ref, as a pull request's head
// is. The error is an [ErrConflict] if the result is not certain. The caller
// must close the Merge.
//
// Merges into a branch share one clone with the whole history. Fetch does not
// use that clone, and so never waits for it.
func (c *Cache) Merge(ctx context.Context, remote Remote, branch, commit string) (*Merge, error) {
	e, err := parseRemote(remote)
	if err != nil {
		return nil, err
	}
	if err := checkRefName("branch", branch); err != nil {
		return nil, err
	}
	if !plumbing.IsHash(commit) {
		return nil, errorf(ErrInvalid, "commit %q is not a full hash; give all 40 hexadecimal digits", commit)
	}
	head := plumbing.NewHash(commit)
	tip, err := c.fetchHistory(ctx, e, branch, head)
	if err != nil {
		return nil, e.explain(err)
	}
	after, err := mergeCommits(ctx, tip, head)
	if err != nil {
		return nil, errors.Join(err, tip.Close())
	}
	return &Merge{tip: tip, after: after}, nil
}

// fetchHistory opens the tip of branch in a clone that holds all the ancestors of that and of head.
func (c *Cache) fetchHistory(ctx context.Context, e *endpoint, branch string, head plumbing.Hash) (*Commit, error) {
	// A space keeps the key apart from that of any real branch.
	key := cloneKey(e, Ref{Branch: "history of " + branch})
	cl, unlock, err := c.lock(ctx, key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	run := func(ctx context.Context, s *session) error { return c.addHistory(ctx, s, cl, branch, head) }
	if cl != nil && cl.sound() && len(cl.packs) <= maxPacks {
		err := c.exchange(ctx, e, uploadPack, run)
		if err == nil {
			return c.open(cl, Ref{Branch: branch})
		}
		// Heads that were never merged may be what fills the clone.
		if !errors.Is(err, ErrTooLarge) && !errors.Is(err, errDamaged) {
			return nil, err
		}
	}
	if cl, err = c.newClone(key); err != nil {
		return nil, err
	}
	if err := c.exchange(ctx, e, uploadPack, run); err != nil {
		cl.remove()
		return nil, err
	}
	c.install(key, cl)
	return c.open(cl, Ref{Branch: branch})
}

func (c *Cache) addHistory(ctx context.Context, s *session, cl *clone, branch string, head plumbing.Hash) error {
	t, err := s.resolve(Ref{Branch: branch})
	if err != nil {
		return err
	}
	if !slices.Contains(slices.Collect(maps.Values(s.refs.References)), head) {
		return errorf(ErrRefNotFound, "no ref is at commit %s; the pull request may just have moved", head)
	}
	request := packRequest{wants: slices.DeleteFunc([]plumbing.Hash{t.commit, head}, cl.objects.has)}
	if !cl.tip.IsZero() {
		request.haves = []plumbing.Hash{cl.tip}
	}
	if len(request.wants) > 0 {
		if err := c.downloads.Acquire(ctx, 1); err != nil {
			return err
		}
		defer c.downloads.Release(1)
		pack, _, err := s.requestPack(request)
		if err != nil {
			return err
		}
		if err := cl.addPack(pack, c.opts.MaxRepositorySize); err != nil {
			return err
		}
	}
	if err := cl.checkCommit(head); err != nil || cl.tip == t.commit {
		return err
	}
	return cl.advance(t.commit)
}
