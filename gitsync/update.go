package gitsync

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	maxAttempts  = 8
	firstBackoff = 40 * time.Millisecond
)

var errMoved = errorf(errRace, "other writers keep moving the branch; give each its own branch, or try again")

// Update commits the Change that edit returns on top of branch, pushes it, and
// returns the branch's new tip. If the branch is absent, edit sees an empty tree
// and the commit has no parent. A Change that alters nothing makes no commit:
// Update then returns the old tip, or "" if there is none.
//
// When another writer gets there first, edit is called again on the new tip, up
// to eight times in all. Its tree is valid during the call only. Its errors are
// returned as they are.
func (c *Cache) Update(ctx context.Context, remote Remote, branch string, edit func(tip *Tree) (Change, error)) (hash string, err error) {
	e, err := parseRemote(remote)
	if err != nil {
		return "", err
	}
	if err := checkRefName("branch", branch); err != nil {
		return "", err
	}
	for attempt := 1; ; attempt++ {
		hash, err = c.update(ctx, e, branch, edit)
		if !errors.Is(err, errRace) || attempt == maxAttempts {
			return hash, err
		}
		select {
		case <-time.After(rand.N(firstBackoff << min(attempt, 5))):
		case <-ctx.Done():
			return "", e.explain(ctx.Err())
		}
	}
}

func (c *Cache) update(ctx context.Context, e *endpoint, branch string, edit func(*Tree) (Change, error)) (string, error) {
	parent, err := c.fetch(ctx, e, Ref{Branch: branch})
	if errors.Is(err, errNoBranch) {
		parent = &Commit{tree: &Tree{objects: &objects{maxFileSize: c.opts.MaxFileSize}, root: emptyTree}, release: func() {}}
	} else if err != nil {
		return "", e.explain(err)
	}
	defer parent.Close()
	change, err := edit(parent.tree)
	if err != nil {
		return "", err
	}
	draft, err := newDraft(parent, change)
	if err != nil {
		return "", err
	}
	if draft == nil {
		return parent.Hash, nil
	}
	if err := c.push(ctx, e, branch, draft); err != nil {
		return "", e.explain(err)
	}
	c.remember(ctx, cloneKey(e, Ref{Branch: branch}), draft)
	return draft.commit.String(), nil
}

// push sends the draft's own pack. go-git's Push would walk the history and
// every tree to work out the same objects.
func (c *Cache) push(ctx context.Context, e *endpoint, branch string, d *draft) error {
	err := c.exchange(ctx, e, receivePack, func(_ context.Context, s *session) error {
		return s.push(branch, d.parent, d.commit, d.pack)
	})
	if err == nil || errors.Is(err, errRace) || errors.Is(err, ErrAuth) {
		return err
	}
	// Servers word a lost race as they like, and an answer can be lost after
	// the push has landed. Where the branch is now tells which it was.
	var tip plumbing.Hash
	listed := c.exchange(ctx, e, receivePack, func(_ context.Context, s *session) error {
		tip = s.refs.References[branchPrefix+branch]
		return nil
	}) == nil
	switch {
	case listed && tip == d.commit:
		return nil
	case listed && tip != d.parent:
		return errMoved
	}
	return err
}

// remember adds a pushed commit to its clone, which saves downloading it. If
// that fails, the next fetch makes up for it.
func (c *Cache) remember(ctx context.Context, key string, d *draft) {
	cl, unlock, err := c.lock(ctx, key)
	if err != nil {
		return
	}
	defer unlock()
	if cl != nil && cl.tip == d.parent && cl.addPack(bytes.NewReader(d.pack), c.opts.MaxRepositorySize) == nil {
		_ = cl.advance(d.commit)
	}
}
