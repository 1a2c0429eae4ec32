package gitsync

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func (f *fixture) link(links files) {
	for name, target := range links {
		f.Expect(os.Symlink(target, filepath.Join(f.Dir, name))).To(Succeed())
	}
	f.Push(nil)
}

func TestTree(t *testing.T) {
	f := setUp(t, CacheOptions{})
	f.Push(files{"a/b/c.yaml": "c", "a/d": "d", "a.b": "", "a-b/é f": "e"})
	f.link(files{"deep": "a/b", "a/b/up": "../../a.b", "through": "deep/../d"})
	tree := f.open(mainRef).Tree()
	f.Expect(fstest.TestFS(tree, "a/b/c.yaml", "a.b", "a-b/é f", "through")).To(Succeed())
	f.Expect(tree.ReadFile("through")).To(BeEquivalentTo("d"))
	for name, real := range (files{".": "", "deep": "a/b", "deep/up": "a.b", "a/d": "a/d"}) {
		f.Expect(tree.Hash(name)).To(Equal(f.Git("rev-parse", "HEAD:"+real)))
	}
	for _, name := range []string{"none", "deep/none", "a.b/none"} {
		f.Expect(tree.Stat(name)).Error().To(MatchError(fs.ErrNotExist))
	}
}

func TestTreeRefusesWhatItCannotFollow(t *testing.T) {
	f := setUp(t, CacheOptions{})
	f.link(files{"outside": "../x", "absolute": "/x", "loop": "loop", "dangling": "none"})
	f.Git("update-index", "--add", "--cacheinfo", "160000,"+f.Git("rev-parse", "HEAD")+",module")
	f.Git("commit", "-m", "Add a submodule")
	f.Git("push", "origin", "main")
	tree := f.open(mainRef).Tree()
	f.Expect(tree.ReadDir(".")).To(HaveLen(5))
	for name, text := range (files{"outside": "outside the", "absolute": "outside the", "loop": "part of a loop", "dangling": "not in the commit", "module": "submodule"}) {
		refusal := And(MatchError(ErrInvalid), MatchError(ContainSubstring(text)), Not(MatchError(fs.ErrNotExist)))
		f.Expect(tree.Open(name)).Error().To(refusal)
		f.Expect(tree.ReadDir(name)).Error().To(refusal)
		f.Expect(tree.Hash(name + "/kustomization.yaml")).Error().To(refusal)
		f.Expect(tree.Lstat(name)).Error().NotTo(HaveOccurred())
	}
}

// The render package retries an error that says it is temporary, and blames the author for any other.
func TestDamageMetWhileReadingIsTemporaryAndHeals(t *testing.T) {
	f := setUp(t, CacheOptions{})
	content := noise(100_000)
	f.Push(files{"a": content})
	f.link(files{"dangling": "none"})
	tree := f.open(mainRef).Tree()
	temporary := func(err error) bool {
		marked, ok := errors.AsType[interface {
			error
			Temporary() bool
		}](err)
		return ok && marked.Temporary()
	}
	f.Expect(tree.ReadFile("dangling")).Error().To(And(MatchError(ErrInvalid), Not(Satisfy(temporary))))

	// The same size hides the damage from all but a read.
	pack := f.cached("*/objects/pack/*.pack")[0]
	f.Expect(os.Chmod(pack, 0o600)).To(Succeed())
	f.Expect(os.WriteFile(pack, make([]byte, must(os.Stat(pack)).Size()), 0o600)).To(Succeed())
	f.Expect(tree.ReadFile("a")).Error().To(Satisfy(temporary))
	f.Expect(f.open(mainRef).Tree().ReadFile("a")).To(BeEquivalentTo(content))
}
