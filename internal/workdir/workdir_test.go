package workdir

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func layOut(t *testing.T) string {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(os.CopyFS(dir, fstest.MapFS{
		"repo/.git":         {},
		"repo/base/a.yaml":  {},
		"repo/lab/b.yaml":   {},
		"repo/lab/out":      link("../../plain"),
		"plain/base/a.yaml": {},
		"plain/lab/b.yaml":  {},
		"shortcut":          link("repo/lab"),
	})).To(Succeed())
	return dir
}

func TestInAWorkTree(t *testing.T) {
	g := NewWithT(t)
	dir := layOut(t)
	t.Chdir(filepath.Join(dir, "shortcut"))
	tree, err := Open("../base/")
	g.Expect(err).NotTo(HaveOccurred())
	defer tree.Close()

	g.Expect(tree.Root).To(Equal(filepath.Join(dir, "repo")))
	g.Expect(tree.Path).To(Equal("base"))
	g.Expect(tree.Display("base/a.yaml")).To(Equal("../base/a.yaml"))
	g.Expect(fs.Stat(tree.FS, "lab/b.yaml")).NotTo(BeNil())
	g.Expect(fs.Stat(tree.FS, "lab/out/base")).Error().To(MatchError(ContainSubstring("escapes")))
	g.Expect(Open("out")).Error().To(MatchError(ContainSubstring("leaves the repository")))
	g.Expect(Open("none")).Error().To(MatchError(HavePrefix("none does not exist")))
}

func TestOutsideGitSiblingsAreReachable(t *testing.T) {
	g := NewWithT(t)
	dir := layOut(t)
	if isWorkTree(findRoot(dir)) {
		t.Skip("the temporary folder is inside a Git work tree")
	}
	tree, err := Open(filepath.Join(dir, "plain/lab"))
	g.Expect(err).NotTo(HaveOccurred())
	defer tree.Close()
	g.Expect(fs.Stat(tree.FS, path.Join(tree.Path, "../base/a.yaml"))).NotTo(BeNil())
}
