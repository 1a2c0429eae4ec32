package forge

import (
	"context"
	"net/http"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaAPI serves Forgejo too.
type giteaAPI struct {
	http                    *http.Client
	url, token, owner, repo string
}

func connectGitea(client *http.Client, at location, secret secret) (api, error) {
	token, err := secret.token()
	owner, repo := at.ownerAndName()
	return &giteaAPI{client, at.api, token, owner, repo}, err
}

// with makes a client for one call, since the SDK keeps the context in its client.
func (g *giteaAPI) with(ctx context.Context) *gitea.Client {
	// Only the check of the server's version could fail, and that is off.
	client, _ := gitea.NewClient(g.url, gitea.SetGiteaVersion(""), gitea.SetHTTPClient(g.http), gitea.SetToken(g.token), gitea.SetContext(ctx))
	return client
}

func (g *giteaAPI) self(ctx context.Context) (string, error) {
	user, _, err := g.with(ctx).GetMyUserInfo()
	if err != nil {
		return "", err
	}
	return user.UserName, nil
}

func (g *giteaAPI) pulls(ctx context.Context, target string, page int) (pulls []PullRequest, next int, err error) {
	found, res, err := g.with(ctx).ListRepoPullRequests(g.owner, g.repo, gitea.ListPullRequestsOptions{
		State: gitea.StateOpen, ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize},
	})
	if err != nil {
		return nil, 0, err
	}
	for _, p := range found {
		if p == nil || p.Base == nil || p.Head == nil || p.Base.Ref != target {
			continue
		}
		// With AGit, anyone who can read pushes a head that is no branch into the repository itself.
		agit := strings.HasPrefix(p.Head.Ref, "refs/pull/")
		pulls = append(pulls, PullRequest{Number: p.Index, Head: Commit{Hash: p.Head.Sha}, Fork: agit || p.Head.RepoID != p.Base.RepoID})
	}
	return pulls, res.NextPage, nil
}

func (g *giteaAPI) comments(ctx context.Context, number int64, page int) (comments []comment, next int, err error) {
	found, res, err := g.with(ctx).ListIssueComments(g.owner, g.repo, number,
		gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}})
	if err != nil {
		return nil, 0, err
	}
	for _, c := range found {
		if c.Poster != nil {
			comments = append(comments, comment{c.ID, c.Poster.UserName, c.Body})
		}
	}
	return comments, res.NextPage, nil
}

func (g *giteaAPI) addComment(ctx context.Context, number int64, body string) error {
	_, _, err := g.with(ctx).CreateIssueComment(g.owner, g.repo, number, gitea.CreateIssueCommentOption{Body: body})
	return err
}

func (g *giteaAPI) editComment(ctx context.Context, _, id int64, body string) error {
	_, _, err := g.with(ctx).EditIssueComment(g.owner, g.repo, id, gitea.EditIssueCommentOption{Body: body})
	return err
}

func (g *giteaAPI) statuses(ctx context.Context, commit Commit, page int) (statuses []posted, next int, err error) {
	found, res, err := g.with(ctx).ListStatuses(g.owner, g.repo, commit.Hash,
		gitea.ListStatusesOption{ListOptions: gitea.ListOptions{Page: page, PageSize: pageSize}})
	if err != nil {
		return nil, 0, err
	}
	for _, s := range found {
		success := s.State == gitea.StatusSuccess
		statuses = append(statuses, posted{s.ID, s.Context, Status{success, s.Description}, success || s.State == gitea.StatusFailure})
	}
	return statuses, res.NextPage, nil
}

func (g *giteaAPI) addStatus(ctx context.Context, commit Commit, name string, status Status) error {
	state := gitea.StatusFailure
	if status.Success {
		state = gitea.StatusSuccess
	}
	_, _, err := g.with(ctx).CreateStatus(g.owner, g.repo, commit.Hash, gitea.CreateStatusOption{State: state, Context: name, Description: status.Description})
	return err
}
