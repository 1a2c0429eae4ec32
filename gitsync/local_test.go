package gitsync

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestLocal(t *testing.T) {
	f := setUp(t, CacheOptions{})
	first, tip := f.Push(files{"d/a": "1"}), f.Push(files{"d/a": "2"})
	f.Git("tag", "-m", "Release", "v1")
	f.Git("branch", tip[:5], first)
	f.Git("remote", "add", "forge", "https://ops:marker@git.example/fleet")
	linked, shallow := filepath.Join(t.TempDir(), "linked"), filepath.Join(t.TempDir(), "shallow")
	f.Git("worktree", "add", "--detach", linked)
	f.Git("clone", "--depth=1", f.URL, shallow)
	for _, root := range []string{f.Dir, linked} {
		local := must(OpenLocal(filepath.Join(root, "d", "a")))
		f.Expect(local.Root()).To(Equal(root))
		f.Expect(local.RemoteURLs()).To(Equal(files{"origin": f.Bare, "forge": "https://git.example/fleet"}))
		for rev, hash := range (files{"HEAD": tip, "main": tip, "origin/main": tip, "v1": tip, "v1^": first, "HEAD~1": first, first: first, first[:7]: first, tip[:5]: first}) {
			f.Expect(local.Commit(rev)).To(HaveField("Hash", hash), rev)
		}
		f.Expect(local.Commit("main")).To(HaveField("Revision", "main@sha1:"+tip))
		f.Expect(local.Commit("none")).Error().To(MatchError(ErrRefNotFound))
		f.Expect(local.Commit("HEAD@{1}")).Error().To(MatchError(ErrInvalid))
	}
	local := must(OpenLocal(shallow))
	f.Expect(must(local.Commit("HEAD")).Tree().ReadFile("d/a")).To(BeEquivalentTo("2"))
	f.Expect(local.Commit("HEAD~1")).Error().To(MatchError(ErrRefNotFound))
	f.Expect(OpenLocal(t.TempDir())).Error().To(MatchError(ErrInvalid))

	// A sparse checkout turns on the worktreeConfig extension.
	f.Git("sparse-checkout", "set", "d")
	f.Expect(OpenLocal(f.Dir)).Error().NotTo(HaveOccurred())
}
