package render

import (
	"io/fs"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

type temporaryError struct{}

func (temporaryError) Error() string   { return "the clone is damaged" }
func (temporaryError) Temporary() bool { return true }

// flakyFS fails one call, when its countdown reaches zero.
type flakyFS struct {
	*hashedFS
	countdown atomic.Int32
}

func flaky[T any](f *flakyFS, name string, call func(string) (T, error)) (value T, err error) {
	if f.countdown.Add(-1) == 0 {
		return value, &fs.PathError{Op: "read", Path: name, Err: temporaryError{}}
	}
	return call(name)
}

func (f *flakyFS) Open(name string) (fs.File, error)     { return flaky(f, name, f.hashedFS.Open) }
func (f *flakyFS) Stat(name string) (fs.FileInfo, error) { return flaky(f, name, f.hashedFS.Stat) }
func (f *flakyFS) Hash(name string) (string, error)      { return flaky(f, name, f.hashedFS.Hash) }
func (f *flakyFS) ReadLink(name string) (string, error)  { return flaky(f, name, f.hashedFS.ReadLink) }
func (f *flakyFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return flaky(f, name, f.hashedFS.ReadDir)
}

func TestAFailedReadIsNeitherBlamedOnTheAuthorNorRemembered(t *testing.T) {
	g := NewWithT(t)
	f := files{
		"lab/k/kustomization.yaml": "resources: [../../linked, link.yaml]",
		"lab/k/link.yaml":          "-> ../../target.yaml",
		"lab/w/a.yaml":             object("Pod", "a"),
		"lab/w/b.yaml":             object("Pod", "ignored"),
		".sourceignore":            "b.yaml",
		"linked":                   "-> base",
		"base/kustomization.yaml":  "resources: [c.yaml]",
		"base/c.yaml":              object("Pod", "c"),
		"target.yaml":              object("Pod", "target"),
	}
	want := contents(mustRender(t, shared, f.hashed(), "lab"))
	r := newRenderer(t, Options{})
	failures := 0
	for call, reached := int32(1), true; reached; call++ {
		r.cache = newCache(r.opts.CacheSize)
		fsys := &flakyFS{hashedFS: f.hashed()}
		fsys.countdown.Store(call)
		result, err := r.Render(t.Context(), fsys, "lab")
		reached = fsys.countdown.Load() <= 0
		if err != nil {
			failures++
			g.Expect(err).To(MatchError(temporaryError{}), "call %d", call)
		} else {
			g.Expect(contents(result)).To(Equal(want), "call %d", call)
		}
		g.Expect(contents(mustRender(t, r, f.hashed(), "lab"))).To(Equal(want), "after call %d", call)
	}
	g.Expect(failures).To(BeNumerically(">", 5))
}
