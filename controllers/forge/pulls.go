package forge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/metalsync/metalsync/api/metalsync/v1alpha1"
	"github.com/metalsync/metalsync/internal/forge"
	"github.com/metalsync/metalsync/internal/syncs"
)

const (
	// maxPulls is how many pull requests of one sync are planned.
	maxPulls = 200
	// turn is how long a sync goes on starting plans before it lets others have the worker.
	turn = 30 * time.Second
	// maxFailures ends a turn, since the next pull request would likely fail in the same way.
	maxFailures = 3
)

// review is what is known of one open pull request.
type review struct {
	pull forge.PullRequest
	// basis is what the last attempt worked from, and failure why it did not reach the forge.
	basis   basis
	failure error
	// tried is when that was. It is zero until the head has had an attempt.
	tried time.Time
	// posted identifies the verdict that the forge has for the head.
	posted [sha256.Size]byte
}

// reviewPulls plans the pull requests whose plans may be out of date.
func (r *reconciler) reviewPulls(ctx context.Context, s *v1alpha1.GitSync, c *connection) (more bool, err error) {
	if branchOf(s) == "" {
		return false, nil
	}
	pulls, err := c.forge.PullRequests(ctx, branchOf(s))
	if err != nil {
		return false, err
	}
	// GitLab gives no head until it has prepared a new merge request.
	pulls = slices.DeleteFunc(pulls, func(p forge.PullRequest) bool { return p.Head.Hash == "" || p.Fork && !s.Spec.Forge.AllowForks })
	reviews := c.track(pulls[:min(len(pulls), maxPulls)])
	if len(reviews) == 0 {
		return false, nil
	}
	p, err := newPlanner(ctx, r.env, r.renderer, s, c)
	if err != nil {
		return false, err
	}
	if more, err = takeTurn(ctx, reviews, p, c.forge); err != nil {
		return false, err
	}
	for _, v := range reviews {
		if v.failure != nil {
			return more, fmt.Errorf("pull request %d: %w", v.pull.Number, v.failure)
		}
	}
	if len(pulls) > maxPulls {
		err = fmt.Errorf("only the newest %d of %d open pull requests are planned; close some", maxPulls, len(pulls))
	}
	return more, err
}

// takeTurn updates the reviews that are due, the longest waiting first. It fails only for a rate limit.
func takeTurn(ctx context.Context, reviews []*review, p *planner, to *forge.Client) (more bool, err error) {
	due := slices.DeleteFunc(slices.Clone(reviews), func(v *review) bool { return !v.due(p.basis, syncs.Interval(p.sync)) })
	slices.SortStableFunc(due, func(a, b *review) int { return a.tried.Compare(b.tried) })
	start, failures := time.Now(), 0
	for _, v := range due {
		if time.Since(start) > turn {
			return true, nil
		}
		err := v.update(ctx, p, to)
		if isRateLimit(err) {
			return false, err
		}
		if v.basis, v.tried, v.failure = p.basis, time.Now(), err; err != nil {
			failures++
		}
		if failures == maxFailures {
			break
		}
	}
	return false, nil
}

// track returns a review for each pull request, and forgets those of closed ones and old heads.
func (c *connection) track(pulls []forge.PullRequest) []*review {
	known := c.reviews
	c.reviews = map[int64]*review{}
	var reviews []*review
	for _, pull := range pulls {
		v := known[pull.Number]
		if v == nil || v.pull != pull {
			v = &review{pull: pull}
		}
		c.reviews[pull.Number], reviews = v, append(reviews, v)
	}
	return reviews
}

func (v *review) due(now basis, retry time.Duration) bool {
	if v.failure != nil {
		return time.Since(v.tried) >= retry
	}
	return v.basis != now
}

// update plans the pull request, and tells the forge if the verdict is new.
func (v *review) update(ctx context.Context, p *planner, to *forge.Client) error {
	// The tip has its own status, which says whether it was applied.
	if v.pull.Head.Hash == p.basis.tip {
		return nil
	}
	verdict, err := p.judge(ctx, v.pull.Head.Hash)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(nil, verdict))
	if sum == v.posted {
		return nil
	}
	// Either write may land without the other. The status matters most, and is
	// posted even if the conversation is locked.
	clear(v.posted[:])
	commentErr := to.SetComment(ctx, v.pull.Number, verdict.comment, !verdict.quiet)
	if err := cmp.Or(to.SetStatus(ctx, v.pull.Head, verdict.status), commentErr); err != nil {
		return err
	}
	v.posted = sum
	return nil
}
