package gitserver_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/metalsync/metalsync/internal/gitserver"
	"github.com/metalsync/metalsync/internal/gittest"
)

func TestStockGitPushesAndClones(t *testing.T) {
	g, repo := NewWithT(t), gittest.New(t)
	// Past 1 MiB Git sends a push in chunks, and past 1 KiB it compresses a fetch request.
	large, seed := make([]byte, 2<<20), t.TempDir()
	_, _ = rand.Read(large)
	g.Expect(os.WriteFile(filepath.Join(seed, "large"), large, 0o644)).To(Succeed())
	repo.Git("remote", "set-url", "origin", repo.URL)
	hash := repo.CopyDir(seed, "d")
	for i := range 30 {
		repo.Git("-C", repo.Bare, "tag", "-m", "Tag", "v"+strconv.Itoa(i), hash)
	}
	clone := t.TempDir()
	repo.Git("clone", repo.URL, clone)
	g.Expect(repo.Git("-C", clone, "rev-parse", "HEAD")).To(Equal(hash))
	content, found := repo.ReadFile("main", "d/large")
	g.Expect(found && content == string(large)).To(BeTrue())
	g.Expect([]int{repo.CommitCount("main"), repo.CommitCount("none")}).To(Equal([]int{1, 0}))
}

func TestMissingGit(t *testing.T) {
	t.Setenv("PATH", "")
	NewWithT(t).Expect(gitserver.Handler(t.TempDir())).Error().To(MatchError(ContainSubstring("install Git")))
}
