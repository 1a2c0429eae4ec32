package giteatest

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/metalsync/metalsync/internal/gittest"
)

// Repo is a public repository whose default branch is main.
type Repo struct {
	// URL is the clone URL. It holds no credentials, and pushing needs the user's.
	URL string
	// Dir is a working clone, whose origin is the repository.
	Dir string

	server *Server
	name   string
	work   *gittest.Repo
}

// NewRepo creates an empty repository.
func (s *Server) NewRepo(name string) *Repo {
	s.t.Helper()
	_, _, err := s.API.CreateRepo(gitea.CreateRepoOption{Name: name, DefaultBranch: "main"})
	must(s.t, err)
	return s.clone(name)
}

// Fork copies another user's repository.
func (s *Server) Fork(r *Repo) *Repo {
	s.t.Helper()
	_, _, err := s.API.CreateFork(r.server.User, r.name, gitea.CreateForkOption{})
	must(s.t, err)
	return s.clone(r.name)
}

func (s *Server) clone(name string) *Repo {
	work := gittest.New(s.t)
	work.Stop()
	r := &Repo{URL: s.URL + "/" + s.User + "/" + name + ".git", Dir: work.Dir, server: s, name: name, work: work}
	r.Git("remote", "set-url", "origin", strings.Replace(r.URL, "://", "://"+s.User+":"+s.Token+"@", 1))
	return r
}

// Git runs git in Dir and returns its output, trimmed.
func (r *Repo) Git(args ...string) string {
	r.server.t.Helper()
	return r.work.Git(args...)
}

// Checkout fetches, and puts Dir on the server's tip of branch. A new branch
// starts from main. Uncommitted changes in Dir are carried over.
func (r *Repo) Checkout(branch string) {
	r.server.t.Helper()
	r.Git("fetch", "--quiet", "origin")
	for _, start := range []string{"origin/" + branch, "origin/main"} {
		if r.Git("branch", "--remotes", "--list", start) != "" {
			r.Git("checkout", "--quiet", "-B", branch, start)
			return
		}
	}
}

// Push checks out branch, removes the named files or folders, writes files, and
// commits and pushes all that has changed in Dir. It returns the commit's hash.
func (r *Repo) Push(branch string, files map[string]string, remove ...string) string {
	t := r.server.t
	t.Helper()
	r.Checkout(branch)
	for _, name := range remove {
		r.Git("rm", "--quiet", "-r", "--", name)
	}
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", "Change the fleet on "+branch)
	r.Git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return r.Git("rev-parse", "HEAD")
}

// Open opens a pull request from branch, or from "user:branch" of a fork, to
// main. It returns the number.
func (r *Repo) Open(branch string) int64 {
	r.server.t.Helper()
	return r.OpenAgainst("main", branch)
}

// OpenAgainst is Open for another target than main.
func (r *Repo) OpenAgainst(target, branch string) int64 {
	r.server.t.Helper()
	var pull *gitea.PullRequest
	// Gitea learns of a pushed branch through a queue.
	r.retry(http.StatusNotFound, func() (res *gitea.Response, err error) {
		pull, res, err = r.server.API.CreatePullRequest(r.server.User, r.name,
			gitea.CreatePullRequestOption{Head: branch, Base: target, Title: "Merge " + branch})
		return res, err
	})
	return pull.Index
}

// Merge merges a pull request, whatever its statuses, and returns the merge commit's hash.
func (r *Repo) Merge(number int64) string {
	s := r.server
	s.t.Helper()
	// Gitea refuses until it has checked for conflicts in the background.
	r.retry(http.StatusMethodNotAllowed, func() (*gitea.Response, error) {
		_, res, err := s.API.MergePullRequest(s.User, r.name, number, gitea.MergePullRequestOption{Style: gitea.MergeStyleMerge})
		return res, err
	})
	pull, _, err := s.API.GetPullRequest(s.User, r.name, number)
	must(s.t, err)
	return *pull.MergedCommitID
}

// retry repeats a call while the server answers with the given code.
func (r *Repo) retry(code int, call func() (*gitea.Response, error)) {
	t := r.server.t
	t.Helper()
	res, err := call()
	for deadline := time.Now().Add(time.Minute); res != nil && res.StatusCode == code && time.Now().Before(deadline); res, err = call() {
		time.Sleep(100 * time.Millisecond)
	}
	must(t, err)
	if res.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("giteatest: Gitea answered %s", res.Status)
	}
}

// Comments returns the comments on a pull request, oldest first.
func (r *Repo) Comments(number int64) []*gitea.Comment {
	s := r.server
	s.t.Helper()
	comments, _, err := s.API.ListIssueComments(s.User, r.name, number, gitea.ListIssueCommentOptions{})
	must(s.t, err)
	return comments
}

// Statuses returns every status ever posted on a commit, oldest first, each as "name: state: description".
func (r *Repo) Statuses(hash string) []string {
	s := r.server
	s.t.Helper()
	var all []*gitea.Status
	for page := 1; page != 0; {
		statuses, res, err := s.API.ListStatuses(s.User, r.name, hash, gitea.ListStatusesOption{ListOptions: gitea.ListOptions{Page: page}})
		must(s.t, err)
		all, page = append(all, statuses...), res.NextPage
	}
	slices.SortFunc(all, func(a, b *gitea.Status) int { return cmp.Compare(a.ID, b.ID) })
	var lines []string
	for _, status := range all {
		lines = append(lines, status.Context+": "+string(status.State)+": "+status.Description)
	}
	return lines
}
