package render

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

// shared serves the tests that need no options of their own.
var shared *Renderer

func TestMain(m *testing.M) {
	ServeWorker()
	shared = New(Options{})
	code := m.Run()
	_ = shared.Close()
	os.Exit(code)
}

func newRenderer(t testing.TB, opts Options) *Renderer {
	r := New(opts)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// files maps names to content. Content that starts with "-> " makes a link.
type files map[string]string

func (f files) fs() fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			fsys[name] = &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
		}
	}
	return fsys
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// onDisk returns the files as os.Root serves them.
func (f files) onDisk(t testing.TB) fs.FS {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.CopyFS(dir, f.fs())).To(Succeed())
	root, err := os.OpenRoot(dir)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = root.Close() })
	return root.FS()
}

// hashedFS has hashes like Git's, and notes the files that are opened.
type hashedFS struct {
	fstest.MapFS
	hashes   map[string]string
	listings map[string][]fs.DirEntry

	mu     sync.Mutex
	opened []string
}

func (f files) hashed() *hashedFS {
	h := &hashedFS{MapFS: f.fs(), hashes: map[string]string{}, listings: map[string][]fs.DirEntry{}}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		h.hashes[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(f[name])))
		for child := name; child != "."; child = path.Dir(child) {
			dir := path.Dir(child)
			h.hashes[dir] = fmt.Sprintf("%x", sha256.Sum256([]byte(h.hashes[dir]+name+h.hashes[name])))
			if _, ok := h.MapFS[dir]; !ok && dir != "." {
				h.MapFS[dir] = &fstest.MapFile{Mode: fs.ModeDir}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.MapFS)) {
		info, _ := h.Lstat(name)
		h.listings[path.Dir(name)] = append(h.listings[path.Dir(name)], fs.FileInfoToDirEntry(info))
	}
	return h
}

func (h *hashedFS) Hash(name string) (string, error) {
	if f := h.MapFS[name]; f != nil && f.Mode == fs.ModeSymlink {
		return h.Hash(path.Join(path.Dir(name), string(f.Data)))
	}
	if hash, ok := h.hashes[name]; ok {
		return hash, nil
	}
	return "", fs.ErrNotExist
}

// ReadDir and Stat avoid MapFS's scan of all files, which would swamp the benchmarks.
func (h *hashedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if entries, ok := h.listings[name]; ok {
		return entries, nil
	}
	return h.MapFS.ReadDir(name)
}

func (h *hashedFS) Stat(name string) (fs.FileInfo, error) {
	if h.listings[name] != nil && name != "." {
		return h.Lstat(name)
	}
	if h.listings[path.Dir(name)] != nil && h.hashes[name] == "" {
		return nil, fs.ErrNotExist
	}
	return h.MapFS.Stat(name)
}

func (h *hashedFS) Open(name string) (fs.File, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.opened = append(h.opened, name)
	return h.MapFS.Open(name)
}

func object(kind, name string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: %s\nmetadata:\n  name: %s\n", kind, name)
}

func host(name string) string {
	return object("Secret", name+"-bmc") + "stringData:\n  password: " + name + "\n---\n" +
		"apiVersion: metal3.io/v1alpha1\nkind: BareMetalHost\nmetadata:\n  name: " + name +
		"\nspec:\n  online: false\n  bmc:\n    credentialsName: " + name + "-bmc\n"
}

const hostDefaults = `kind: Component
patches:
- target: {kind: BareMetalHost}
  patch: '- {op: add, path: /spec/bootMode, value: UEFI}'
`

// fleet is racks of hosts under one root, with a shared component.
func fleet(racks, size int) files {
	f := files{"kustomization.yaml": "namespace: metal3\nresources:\n", "defaults/kustomization.yaml": hostDefaults}
	for r := range racks {
		rack := fmt.Sprintf("r%d", r)
		f["kustomization.yaml"] += "- " + rack + "\n"
		list := []string{"labels: [{pairs: {rack: " + rack + "}}]\ncomponents: [../defaults]\nresources:"}
		for h := range size {
			f[fmt.Sprintf("%s/h%d.yaml", rack, h)] = host(fmt.Sprintf("%s-h%d", rack, h))
			list = append(list, fmt.Sprintf("- h%d.yaml", h))
		}
		f[rack+"/kustomization.yaml"] = strings.Join(list, "\n") + "\n"
	}
	return f
}

func mustRender(t testing.TB, r *Renderer, fsys fs.FS, path string) *Result {
	t.Helper()
	result, err := r.Render(t.Context(), fsys, path)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustFail(t testing.TB, r *Renderer, fsys fs.FS, path string) *Error {
	t.Helper()
	_, err := r.Render(t.Context(), fsys, path)
	invalid, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	for _, p := range invalid.Problems {
		if p.File == "" || p.Remedy == "" {
			t.Errorf("no file or remedy in %q", p)
		}
	}
	return invalid
}

func places(result *Result) (all []string) {
	for _, o := range result.Objects {
		all = append(all, fmt.Sprintf("%s %s:%d", o.Name, o.File, o.Line))
	}
	return all
}

func contents(result *Result) (all []string) {
	for _, o := range result.Objects {
		all = append(all, string(o.JSON))
	}
	return all
}
