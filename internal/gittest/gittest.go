// Package gittest gives tests a real Git repository, served over HTTP on
// loopback and driven by the stock git program.
package gittest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/metalsync/metalsync/internal/gitserver"
)

// T is the part of *testing.T and GinkgoT() that a Repo needs.
type T interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Fatalf(format string, args ...any)
}

// Repo is a served repository whose default branch is main. Any failure ends the test.
type Repo struct {
	// URL is where the repository is served. It holds no credentials.
	URL string
	// Dir is a working clone. Its origin is Bare, so it works while the
	// server is stopped, wants a password or refuses pushes.
	Dir string
	// Bare is the server's own repository.
	Bare string

	t       T
	addr    string
	backend http.Handler
	server  *http.Server
	login   atomic.Pointer[login]
	refuse  atomic.Bool
	// serving is held by each request, and guards ended.
	serving sync.RWMutex
	ended   bool
}

type login struct{ username, password string }

// New serves an empty repository until the test ends.
func New(t T) *Repo {
	t.Helper()
	root := t.TempDir()
	r := &Repo{t: t, addr: "127.0.0.1:0", Dir: filepath.Join(root, "work"), Bare: filepath.Join(root, "served", "repo.git")}
	r.must(os.Mkdir(r.Dir, 0o755))
	r.Git("init", "--bare", "--initial-branch=main", r.Bare)
	r.Git("init", "--initial-branch=main")
	r.Git("remote", "add", "origin", r.Bare)
	var err error
	r.backend, err = gitserver.Handler(filepath.Dir(r.Bare))
	r.must(err)
	r.Start()
	t.Cleanup(r.end)
	r.URL = "http://" + r.addr + "/repo.git"
	return r
}

// Start serves again, on the same port, after Stop.
func (r *Repo) Start() {
	r.t.Helper()
	listener, err := net.Listen("tcp", r.addr)
	r.must(err)
	server := &http.Server{Handler: r}
	r.addr, r.server = listener.Addr().String(), server
	go func() { _ = server.Serve(listener) }()
}

// Stop closes the port and every connection.
func (r *Repo) Stop() { _ = r.server.Close() }

// end waits for the requests in flight, whose git would write to the folder while it is removed.
func (r *Repo) end() {
	r.Stop()
	r.serving.Lock()
	defer r.serving.Unlock()
	r.ended = true
}

// RequireAuth makes the server demand this basic authentication from now on.
func (r *Repo) RequireAuth(username, password string) { r.login.Store(&login{username, password}) }

// RefusePushes sets whether the server answers pushes with 403 Forbidden.
func (r *Repo) RefusePushes(refuse bool) { r.refuse.Store(refuse) }

// ServeHTTP lets a test put the repository behind a server of its own, at /repo.git.
func (r *Repo) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.serving.RLock()
	defer r.serving.RUnlock()
	username, password, _ := req.BasicAuth()
	switch want := r.login.Load(); {
	case r.ended:
		http.Error(w, "the test has ended", http.StatusGone)
	case want != nil && *want != (login{username, password}):
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "wrong credentials", http.StatusUnauthorized)
	case r.refuse.Load() && strings.HasSuffix(req.URL.RequestURI(), "git-receive-pack"):
		http.Error(w, "pushes are refused", http.StatusForbidden)
	default:
		r.backend.ServeHTTP(w, req)
	}
}

// Push removes the named files or folders, writes files, commits all that has
// changed in Dir (even nothing) and pushes it to main. It returns the commit's hash.
func (r *Repo) Push(files map[string]string, remove ...string) string {
	r.t.Helper()
	for _, name := range remove {
		_, err := os.Lstat(filepath.Join(r.Dir, name))
		r.must(err)
		r.must(os.RemoveAll(filepath.Join(r.Dir, name)))
	}
	for name, content := range files {
		r.write(name, []byte(content))
	}
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message", "Change the fleet")
	r.Git("push", "--quiet", "origin", "HEAD:refs/heads/main")
	return r.Git("rev-parse", "HEAD")
}

// CopyDir copies the files under src to the folder dest of the repository
// ("." for its root) and pushes them. It returns the commit's hash.
func (r *Repo) CopyDir(src, dest string) string {
	r.t.Helper()
	from := os.DirFS(src)
	r.must(fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(from, name)
		if err == nil {
			r.write(filepath.Join(dest, name), content)
		}
		return err
	}))
	return r.Push(nil)
}

// Git runs git in Dir and returns its output, trimmed.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	out, err := run(r.Dir, args...)
	r.must(err)
	return strings.TrimSpace(out)
}

// ReadFile returns a file from the server's tip of branch, and whether it exists.
func (r *Repo) ReadFile(branch, path string) (string, bool) {
	out, err := run(r.Bare, "cat-file", "blob", "refs/heads/"+branch+":"+path)
	return out, err == nil
}

// CommitCount returns the number of commits on the server's branch, 0 if it is absent.
func (r *Repo) CommitCount(branch string) int {
	r.t.Helper()
	count, err := strconv.Atoi(r.Git("-C", r.Bare, "rev-list", "--count", "--ignore-missing", "refs/heads/"+branch))
	r.must(err)
	return count
}

func (r *Repo) write(name string, content []byte) {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	r.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)))
}

func (r *Repo) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("gittest: %v", err)
	}
}

// run runs git with none of the machine's or the user's settings.
func run(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.Concat([]string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
	}, identity("AUTHOR"), identity("COMMITTER"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

func identity(role string) []string {
	return []string{"GIT_" + role + "_NAME=test", "GIT_" + role + "_EMAIL=test@example.com"}
}
