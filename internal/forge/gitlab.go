package forge

import (
	"context"
	"net/http"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"
)

type gitLab struct {
	client  *gitlab.Client
	project string
}

func connectGitLab(client *http.Client, at location, secret secret) (api, error) {
	token, err := secret.token()
	if err != nil {
		return nil, err
	}
	// The gate does the waiting, and a repeated POST could add a second comment.
	sdk, err := gitlab.NewClient(token, gitlab.WithBaseURL(at.api), gitlab.WithHTTPClient(client),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)))
	return &gitLab{sdk, at.project}, err
}

func gitLabPage(page int) gitlab.ListOptions {
	return gitlab.ListOptions{Page: int64(page), PerPage: pageSize}
}

func (g *gitLab) self(ctx context.Context) (string, error) {
	user, _, err := g.client.Users.CurrentUser(gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return user.Username, nil
}

func (g *gitLab) pulls(ctx context.Context, target string, page int) (pulls []PullRequest, next int, err error) {
	found, res, err := g.client.MergeRequests.ListProjectMergeRequests(g.project, &gitlab.ListProjectMergeRequestsOptions{
		State: new("opened"), TargetBranch: &target, ListOptions: gitLabPage(page),
	}, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	for _, m := range found {
		pull := PullRequest{Number: m.IID, Head: Commit{Hash: m.SHA}, Fork: m.SourceProjectID != m.TargetProjectID}
		if pull.Fork {
			pull.Head.project = m.SourceProjectID
		}
		pulls = append(pulls, pull)
	}
	return pulls, int(res.NextPage), nil
}

func (g *gitLab) comments(ctx context.Context, number int64, page int) (comments []comment, next int, err error) {
	notes, res, err := g.client.Notes.ListMergeRequestNotes(g.project, number,
		&gitlab.ListMergeRequestNotesOptions{Sort: new("asc"), ListOptions: gitLabPage(page)}, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	for _, note := range notes {
		comments = append(comments, comment{note.ID, note.Author.Username, note.Body})
	}
	return comments, int(res.NextPage), nil
}

func (g *gitLab) addComment(ctx context.Context, number int64, body string) error {
	_, _, err := g.client.Notes.CreateMergeRequestNote(g.project, number, &gitlab.CreateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	return err
}

func (g *gitLab) editComment(ctx context.Context, number, id int64, body string) error {
	_, _, err := g.client.Notes.UpdateMergeRequestNote(g.project, number, id, &gitlab.UpdateMergeRequestNoteOptions{Body: &body}, gitlab.WithContext(ctx))
	return err
}

// pipeline returns the project and ref of the pipeline that a status joins. A
// merge request's head gets no ref, and so joins its newest pipeline: a second
// pipeline would take the place of that one, and could hide its failure.
func (g *gitLab) pipeline(commit Commit) (project any, ref *string) {
	switch {
	case commit.project != 0:
		return commit.project, nil
	case commit.Branch != "":
		return g.project, &commit.Branch
	}
	return g.project, nil
}

func (g *gitLab) statuses(ctx context.Context, commit Commit, page int) (statuses []posted, next int, err error) {
	project, ref := g.pipeline(commit)
	found, res, err := g.client.Commits.GetCommitStatuses(project, commit.Hash,
		&gitlab.GetCommitStatusesOptions{Ref: ref, ListOptions: gitLabPage(page)}, gitlab.WithContext(ctx))
	if err != nil {
		return nil, 0, err
	}
	for _, s := range found {
		success := s.Status == string(gitlab.Success)
		statuses = append(statuses, posted{s.ID, s.Name, Status{success, s.Description}, success || s.Status == string(gitlab.Failed)})
	}
	return statuses, int(res.NextPage), nil
}

func (g *gitLab) addStatus(ctx context.Context, commit Commit, name string, status Status) error {
	state := gitlab.Failed
	if status.Success {
		state = gitlab.Success
	}
	project, ref := g.pipeline(commit)
	_, _, err := g.client.Commits.SetCommitStatus(project, commit.Hash,
		&gitlab.SetCommitStatusOptions{State: state, Ref: ref, Name: &name, Description: &status.Description}, gitlab.WithContext(ctx))
	return err
}
