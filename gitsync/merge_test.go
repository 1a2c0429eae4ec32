package gitsync

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// commitOn commits exactly the given files on top of parents, and points ref at
// that on the server. A content that starts with "#!" is executable.
func (f *fixture) commitOn(ref string, all files, parents ...string) string {
	for _, entry := range must(os.ReadDir(f.Dir)) {
		if entry.Name() != ".git" {
			f.Expect(os.RemoveAll(filepath.Join(f.Dir, entry.Name()))).To(Succeed())
		}
	}
	for name, content := range all {
		path, mode := filepath.Join(f.Dir, name), fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		f.Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		f.Expect(os.WriteFile(path, []byte(content), mode)).To(Succeed())
	}
	f.Git("add", "--all")
	args := []string{"commit-tree", f.Git("write-tree"), "-m", ref}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	hash := f.Git(args...)
	f.Git("push", "--quiet", "--force", "origin", hash+":"+ref)
	return hash
}

// runMerge leaves the result of git merge in Dir, and fails for a conflict.
func (f *fixture) runMerge(ours, theirs string) error {
	f.Git("checkout", "--quiet", "--force", "--detach", ours)
	merge := exec.Command("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "merge", "--no-edit", theirs)
	merge.Dir, merge.Env = f.Dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	return merge.Run()
}

// stockMerge returns the tree that git merge makes, or "" for a conflict.
func (f *fixture) stockMerge(ours, theirs string) string {
	if f.runMerge(ours, theirs) != nil {
		f.Git("reset", "--quiet", "--hard")
		return ""
	}
	return f.Git("rev-parse", "HEAD^{tree}")
}

// merge returns the hash of the merged tree, having read all of it.
func (f *fixture) merge(head string) (string, error) {
	m, err := f.cache.Merge(f.t.Context(), f.remote, "main", head)
	if err != nil {
		return "", err
	}
	defer m.Close()
	f.Expect(os.CopyFS(f.t.TempDir(), m.After())).To(Succeed())
	f.Expect(m.Before().Hash(".")).To(Equal(f.Git("-C", f.Bare, "rev-parse", "main^{tree}")))
	return m.After().Hash(".")
}

const mainBranch, pullHead = "refs/heads/main", "refs/pull/1/head"

func TestMergeAgreesWithGit(t *testing.T) {
	t.Parallel()
	const text, top, bottom = "1\n2\n3\n4\n5\n6\n", "one\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\n5\nsix\n"
	f := setUp(t, CacheOptions{})
	for name, c := range map[string]struct {
		base, ours, theirs files
		conflict           string
		// cautious marks what Git merges by guessing.
		cautious bool
	}{
		"different files":       {base: files{"d/a": text, "d/b": top}, ours: files{"d/a": bottom, "d/b": top}, theirs: files{"d/a": text, "e/c": "new"}},
		"different lines":       {base: files{"d/a": text}, ours: files{"d/a": top}, theirs: files{"d/a": bottom}},
		"the same change":       {base: files{"a": text, "b": "b"}, ours: files{"a": top}, theirs: files{"a": top}},
		"CRLF, no last newline": {base: files{"a": "1\r\n2\r\n3\r\n4"}, ours: files{"a": "0\r\n2\r\n3\r\n4"}, theirs: files{"a": "1\r\n2\r\n3\r\n5"}},
		"mode and lines":        {base: files{"a": text}, ours: files{"a": bottom}, theirs: files{"a": "#!\n" + text}},
		"everything removed":    {base: files{"d/a": text, "d/b": "b"}, ours: files{"d/a": text}, theirs: files{"d/b": "b"}},
		"we move, they edit":    {base: files{"d/a": text}, ours: files{"e/b": text}, theirs: files{"d/a": top}},
		"they move, we edit":    {base: files{"d/a": text}, ours: files{"d/a": top}, theirs: files{"e/b": text}},
		"file becomes folder":   {base: files{"a": text}, ours: files{"a": text, "b": "b"}, theirs: files{"a/x": "x"}},
		"folder becomes file":   {base: files{"a/x": text}, ours: files{"a/x": text, "b": "b"}, theirs: files{"a": "x"}},
		"the same line":         {base: files{"a": text}, ours: files{"a": top}, theirs: files{"a": "uno" + text[1:]}, conflict: `same part of "a"`},
		"both add":              {base: files{"a": text}, ours: files{"a": text, "b": "1"}, theirs: files{"a": text, "b": "2"}, conflict: `both branches add "b"`},
		"edit and remove":       {base: files{"a": text}, ours: files{"a": top}, theirs: files{}, conflict: "removes or moves"},
		"move and remove":       {base: files{"a": text}, ours: files{"b": text}, theirs: files{}, conflict: `moves "a"`},
		"two moves":             {base: files{"a": text}, ours: files{"b": text}, theirs: files{"c": text}, conflict: `moves "a"`},
		"file against folder":   {base: files{"b": "b"}, ours: files{"a/x": "x"}, theirs: files{"a": "y"}, conflict: `"a"`},
		"folder against file":   {base: files{"b": "b"}, ours: files{"a": "y"}, theirs: files{"a/x": "x"}, conflict: `"a"`},
		"binary":                {base: files{"a": text + "\x00"}, ours: files{"a": top + "\x00"}, theirs: files{"a": bottom + "\x00"}, conflict: "binary"},
		"no landmark between":   {base: files{"a": "1\n-\n-\n2\n"}, ours: files{"a": "0\n-\n-\n2\n"}, theirs: files{"a": "1\n-\n-\n3\n"}, conflict: "same part", cautious: true},
		"move with an edit":     {base: files{"a": text}, ours: files{"b": top}, theirs: files{"a": bottom}, conflict: "removes or moves", cautious: true},
	} {
		base := f.commitOn(mainBranch, c.base)
		ours, theirs := f.commitOn(mainBranch, c.ours, base), f.commitOn(pullHead, c.theirs, base)
		stock := f.stockMerge(ours, theirs)
		tree, err := f.merge(theirs)
		if c.conflict == "" {
			f.Expect(tree, err).To(Equal(stock), name)
			continue
		}
		f.Expect(err).To(And(MatchError(ErrConflict), MatchError(ContainSubstring(c.conflict))), name)
		gitMerges := stock != ""
		f.Expect(gitMerges).To(Equal(c.cautious), name)
	}
}

func TestMergeBase(t *testing.T) {
	overEachTransport(t, func(f *fixture) {
		root := f.commitOn(mainBranch, files{"a": "0"})
		head := f.commitOn(pullHead, files{"a": "0", "b": "b"}, root)
		first := f.commitOn(mainBranch, files{"a": "1"}, root)
		f.Expect(f.merge(head)).To(Equal(f.stockMerge(first, head)))

		// Against the root, the change of a back to 0 would be lost.
		updated := f.commitOn(pullHead, files{"a": "1", "b": "b"}, head, first)
		second := f.commitOn(mainBranch, files{"a": "0"}, first)
		f.restart()
		f.Expect(f.merge(updated)).To(Equal(f.stockMerge(second, updated)))
		f.Expect(f.cached("*-*")).To(HaveLen(1))
		f.Expect(f.cache.Branches(f.t.Context(), f.remote)).To(Equal(map[string]string{"main": second}))

		f.commitOn(mainBranch, files{"a": "1", "b": "b"}, first, head)
		f.Expect(f.merge(updated)).Error().To(MatchError(ContainSubstring("2 merge bases")))
		f.Expect(f.merge(f.commitOn(pullHead, files{"c": "c"}))).Error().To(MatchError(ContainSubstring("no commit in common")))
		f.Expect(f.merge(updated)).Error().To(MatchError(ErrRefNotFound))
		f.Expect(f.merge("main")).Error().To(MatchError(ErrInvalid))
	})
}

func TestAnOversizedHeadSpoilsNoOtherMerge(t *testing.T) {
	t.Parallel()
	f := setUp(t, CacheOptions{MaxRepositorySize: 100_000})
	root := f.commitOn(mainBranch, files{"a": "0"})
	f.Expect(f.merge(f.commitOn(pullHead, files{"b": noise(60_000)}, root))).NotTo(BeEmpty())
	f.Expect(f.merge(f.commitOn(pullHead, files{"b": noise(200_000)}, root))).Error().To(MatchError(ErrTooLarge))
	f.Expect(f.merge(f.commitOn(pullHead, files{"b": noise(60_000)}, root))).NotTo(BeEmpty())
}

// randomEdit removes, adds or changes one or two hosts. A host is absent where its text is empty.
func randomEdit(random *rand.Rand, hosts []string) []string {
	hosts = slices.Clone(hosts)
	for range 1 + random.IntN(2) {
		switch i := 2 * random.IntN(len(hosts)/2); random.IntN(4) {
		case 0:
			hosts[i] = ""
		case 1:
			hosts[i+1] = hostText(100 + random.IntN(1_000_000))
		case 2:
			hosts[i] = strings.Replace(hosts[i], "true", "false", 1)
		case 3:
			hosts[i] = strings.Replace(hosts[i], "  bootMode: UEFI\n", "", 1)
		}
	}
	return hosts
}

func hostText(n int) string {
	return fmt.Sprintf("---\nkind: BareMetalHost\nmetadata:\n  name: n%d\nspec:\n  bootMode: UEFI\n  online: true\n", n)
}

// In files that repeat most of their lines, git merge itself now and then puts
// an edit on the wrong host. So the exact result comes from a merge by host.
func TestLineMergeOfRandomFleets(t *testing.T) {
	t.Parallel()
	const rounds = 500
	f, random := setUp(t, CacheOptions{}), rand.New(rand.NewPCG(1, 2))
	hosts := make([]string, 16)
	for n := range 8 {
		hosts[2*n] = hostText(n)
	}
	base, ours, theirs, results := files{}, files{}, files{}, files{}
	for round := range rounds {
		name, a, b := fmt.Sprint(round), randomEdit(random, hosts), randomEdit(random, hosts)
		base[name], ours[name], theirs[name] = strings.Join(hosts, ""), strings.Join(a, ""), strings.Join(b, "")
		lines := func(all files) []string { return slices.Collect(strings.Lines(all[name])) }
		merged, clean := mergeLines(lines(ours), lines(base), lines(theirs))
		if !clean {
			continue
		}
		for i := range a {
			if a[i] == hosts[i] {
				a[i] = b[i]
			} else {
				f.Expect(b[i]).To(BeElementOf(hosts[i], a[i]), "round %d is a conflict", round)
			}
		}
		results[name] = strings.Join(merged, "")
		f.Expect(results[name]).To(Equal(strings.Join(a, "")), "round %d", round)
	}
	f.Expect(len(results)).To(BeNumerically(">", rounds/2))

	root := f.commitOn(mainBranch, base)
	_ = f.runMerge(f.commitOn(mainBranch, ours, root), f.commitOn(pullHead, theirs, root))
	differ := 0
	for name, result := range results {
		if string(must(os.ReadFile(filepath.Join(f.Dir, name)))) != result {
			differ++
		}
	}
	f.Expect(differ).To(BeNumerically("<=", rounds/100))
}

// BenchmarkMerge merges one file into a branch of 10,000 commits and 2,000 files.
func BenchmarkMerge(b *testing.B) {
	f := setUp(b, CacheOptions{})
	var stream strings.Builder
	commit := func(ref, from string, n int) {
		text := hostText(n)
		fmt.Fprintf(&stream, "commit %s\ncommitter test <test@example.com> %d +0000\ndata 0\n%sM 644 inline %d/%d.yaml\ndata %d\n%s\n",
			ref, n, from, n%50, n%2000, len(text), text)
	}
	for n := range 10_000 {
		if commit(mainBranch, "", n); n == 9_900 {
			commit(pullHead, "from "+mainBranch+"\n", 11_000)
		}
	}
	load := exec.Command("git", "-C", f.Bare, "fast-import", "--quiet")
	load.Stdin = strings.NewReader(stream.String())
	f.Expect(load.Run()).To(Succeed())
	f.Git("-C", f.Bare, "repack", "-adfq")
	head := f.Git("-C", f.Bare, "rev-parse", pullHead)
	for _, name := range []string{"first", "later"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if name == "first" {
					f.cache = must(NewCache(b.TempDir(), CacheOptions{}))
				}
				_ = must(f.cache.Merge(b.Context(), f.remote, "main", head)).Close()
			}
		})
	}
}
