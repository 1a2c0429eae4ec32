package gitsync

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Local is a user's own clone. It is only read, and never fetched into.
type Local struct {
	root    string
	repo    *git.Repository
	objects *objects
	remotes map[string]string
}

// OpenLocal opens the clone, or linked worktree, that contains the file or folder at path.
func OpenLocal(path string) (*Local, error) {
	dir, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	root, found := findRoot(dir)
	if !found {
		return nil, errorf(ErrInvalid, "%s is not inside a Git clone; run this in a clone of the repository", path)
	}
	repo, err := git.Open(openStorage(root), nil)
	if err != nil {
		return nil, fmt.Errorf("opening the clone at %s: %w", root, err)
	}
	settings, err := repo.Config()
	if err != nil {
		return nil, fmt.Errorf("reading the configuration of the clone at %s: %w", path, err)
	}
	l := &Local{
		root: root, repo: repo, remotes: map[string]string{},
		objects: &objects{storage: repo.Storer, maxFileSize: defaultMaxFileSize, remedy: "run git fetch, in a clone made without --filter or --shared"},
	}
	for name, remote := range settings.Remotes {
		if len(remote.URLs) > 0 {
			l.remotes[name] = withoutCredentials(remote.URLs[0])
		}
	}
	return l, nil
}

func findRoot(dir string) (string, bool) {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// openStorage stands in for git.PlainOpen, which refuses sparse checkouts.
func openStorage(root string) localStorage {
	gitDir := pointer(filepath.Join(root, ".git"), "gitdir:", filepath.Join(root, ".git"))
	commonDir := pointer(filepath.Join(gitDir, "commondir"), "", gitDir)
	files := dotgit.NewRepositoryFilesystem(osfs.New(gitDir), osfs.New(commonDir))
	return localStorage{filesystem.NewStorage(files, cache.NewObjectLRUDefault())}
}

// pointer returns the folder that a linked worktree's file names, or fallback if there is no such file.
func pointer(file, prefix, fallback string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return fallback
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(file), target)
}

// localStorage hides from go-git the extensions that make no difference to reading commits.
type localStorage struct{ *filesystem.Storage }

func (s localStorage) Config() (*config.Config, error) {
	c, err := s.Storage.Config()
	if err == nil {
		c.Raw.Section("extensions").RemoveOption("worktreeConfig").RemoveOption("relativeWorktrees")
	}
	return c, err
}

func withoutCredentials(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.User == nil || !strings.HasPrefix(u.Scheme, "http") {
		return raw
	}
	u.User = nil
	return u.String()
}

// Root returns the absolute path of the working tree.
func (l *Local) Root() string { return l.root }

// RemoteURLs returns each remote's URL by its name, without any HTTP credentials.
func (l *Local) RemoteURLs() map[string]string { return maps.Clone(l.remotes) }

// revision matches a name and the steps back from it. go-git parses other
// forms, such as HEAD@{1}, and then silently ignores them.
var revision = regexp.MustCompile(`^([^~^:{}\s]+)((?:~\d*|\^[12]?)*)$`)

// Commit returns the commit that rev names: a hash or the start of one, a
// branch, a tag, origin/x or HEAD, followed by any of ~N, ^ and ^2.
func (l *Local) Commit(rev string) (*Commit, error) {
	parts := revision.FindStringSubmatch(rev)
	if parts == nil {
		return nil, errorf(ErrInvalid, "the revision %q is not understood; give a hash, branch or tag, with ~N if need be", rev)
	}
	hash, ref, err := l.resolve(parts[1], parts[2])
	if err != nil {
		return nil, errorf(ErrRefNotFound, "the clone has no commit %q; check the name, or run git fetch (with --unshallow in a shallow clone)", rev)
	}
	return newCommit(l.objects, hash, ref, func() {})
}

func (l *Local) resolve(name, steps string) (plumbing.Hash, Ref, error) {
	l.objects.mu.Lock()
	defer l.objects.mu.Unlock()
	var ref Ref
	// Git prefers a ref to the start of a hash, and go-git the reverse.
	full, isRef := l.findRef(name)
	switch {
	case isRef:
		name = full.Hash().String()
		if steps == "" && full.Name().IsBranch() {
			ref.Branch = strings.TrimPrefix(full.Name().String(), branchPrefix)
		} else if steps == "" && full.Name().IsTag() {
			ref.Tag = strings.TrimPrefix(full.Name().String(), tagPrefix)
		}
	case len(name) < 4:
		return plumbing.ZeroHash, ref, plumbing.ErrReferenceNotFound
	}
	hash, err := l.repo.ResolveRevision(plumbing.Revision(name + steps))
	if err != nil {
		return plumbing.ZeroHash, ref, err
	}
	return *hash, ref, nil
}

func (l *Local) findRef(name string) (*plumbing.Reference, bool) {
	for _, rule := range plumbing.RefRevParseRules {
		if ref, err := l.repo.Reference(plumbing.ReferenceName(fmt.Sprintf(rule, name)), true); err == nil && !ref.Hash().IsZero() {
			return ref, true
		}
	}
	return nil, false
}
