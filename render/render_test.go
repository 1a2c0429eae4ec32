package render

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func TestObjectsAreTracedToTheirSource(t *testing.T) {
	g := NewWithT(t)
	result := mustRender(t, shared, files{
		"base/kustomization.yaml": "resources: [host.yaml, list.json]\ncomponents: [../defaults]\n",
		"base/host.yaml":          "# Rack 1\n" + host("a"),
		"base/list.json": `{"kind": "List", "items": [
			{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "é"}}, {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "z"}}]}`,
		"defaults/kustomization.yaml": hostDefaults,
		"lab/kustomization.yaml": `# The lab
namespace: lab
namePrefix: x-
resources: [../base]
configMapGenerator: [{name: copy, files: [../base/host.yaml], options: {disableNameSuffixHash: true}}]
`,
		"unused.yaml": "not: read",
	}.fs(), "lab")

	g.Expect(places(result)).To(Equal([]string{
		"x-copy lab/kustomization.yaml:2", "x-a-bmc base/host.yaml:2", "x-a base/host.yaml:9", "x-z base/list.json:2", "x-é base/list.json:2",
	}))
	g.Expect(*result.Objects[2]).To(Equal(Object{
		APIVersion: "metal3.io/v1alpha1", Kind: "BareMetalHost", Namespace: "lab", Name: "x-a", File: "base/host.yaml", Line: 9,
		JSON: []byte(`{"apiVersion":"metal3.io/v1alpha1","kind":"BareMetalHost","metadata":{"name":"x-a","namespace":"lab"},` +
			`"spec":{"bmc":{"credentialsName":"a-bmc"},"bootMode":"UEFI","online":false}}`),
	}))
	g.Expect(strings.Join(contents(result), "")).NotTo(ContainSubstring("metalsync"))
	g.Expect(result.Files).To(Equal([]string{
		"base/host.yaml", "base/kustomization.yaml", "base/list.json", "defaults/kustomization.yaml", "lab/kustomization.yaml",
	}))
}

func TestWhatIsRendered(t *testing.T) {
	pod := func(name string) string { return object("Pod", name) }
	for name, test := range map[string]struct {
		files files
		path  string
		want  []string
	}{
		"one file":                     {files{"d/a.txt": pod("a"), "d/b.yaml": pod("b")}, "d/a.txt", []string{"a d/a.txt:1"}},
		"a kustomization by file name": {files{"d/Kustomization": "resources: [a.yaml]", "d/a.yaml": pod("a")}, "./d/Kustomization", []string{"a d/a.yaml:1"}},
		"no manifests":                 {files{"d/README.md": "text", "d/empty.yaml": "# nothing\n---\n"}, "d", nil},
		"no resources":                 {files{"kustomization.yaml": "resources: []"}, "", nil},
		"a walk stops at a kustomization": {files{
			"a.yml": pod("a"), "x/y/b.yaml": pod("b"), "c.json": pod("c"),
			"k/kustomization.yaml": "resources: [d.yaml]", "k/d.yaml": pod("d"), "k/e.yaml": pod("e"),
		}, ".", []string{"a a.yml:1", "b x/y/b.yaml:1", "d k/d.yaml:1"}},
		"default ignores": {files{
			"a.yaml": pod("a"), ".github/workflows/ci.yaml": "on: push", ".gitlab-ci.yml": "x: y", "d/.sops.yaml": "x: y",
			".metalsync/approvals/1.yaml": "x: y", "d/.metalsync/1.yaml": "x: y", ".sourceignore": "!.metalsync",
		}, ".", []string{"a a.yaml:1"}},
		"ignore files above and below": {files{
			".sourceignore": "\ufeffvalues.yaml\r\n/d/old/\r\n", "d/a.yaml": pod("a"), "d/values.yaml": "x: y", "d/old/kustomization.yaml": "x: y",
			"d/e/.sourceignore": "b.yaml", "d/e/b.yaml": "x: y", "d/f/b.yaml": pod("b"),
		}, "d", []string{"a d/a.yaml:1", "b d/f/b.yaml:1"}},
		"a folder brought back from an ignored one": {files{
			".sourceignore": "/*\n!/clusters/lab/\n", "clusters/lab/a.yaml": pod("a"), "clusters/b.yaml": pod("b"),
		}, ".", []string{"a clusters/lab/a.yaml:1"}},
		"links": {files{"d/a.yaml": "-> ../a.txt", "a.txt": pod("a"), "d/more": "-> ../e", "e/b.yaml": pod("b")},
			"d", []string{"a d/a.yaml:1", "b d/more/b.yaml:1"}},
		"parent of a linked folder": {files{
			"kustomization.yaml": "resources: [link]", "link": "-> x/y", "x/y/kustomization.yaml": "resources: [../a.yaml]",
			"x/a.yaml": pod("right"), "a.yaml": pod("wrong"),
		}, ".", []string{"right x/a.yaml:1"}},
		"first in, first out": {files{"kustomization.yaml": "sortOptions: {order: fifo}\nresources: [b.yaml, a.yaml]", "a.yaml": pod("a"), "b.yaml": pod("b")},
			".", []string{"b b.yaml:1", "a a.yaml:1"}},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(places(mustRender(t, shared, test.files.onDisk(t), test.path))).To(Equal(test.want))
		})
	}
}

func TestUpperCaseExtensionIsReported(t *testing.T) {
	result := mustRender(t, shared, files{"a.YAML": host("a")}.fs(), ".")
	NewWithT(t).Expect(result.Warnings).To(ConsistOf(HaveField("File", "a.YAML")))
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	result := mustRender(t, shared, files{"a.yaml": object("Pod", "a") + "  labels: &l {k: v}\nspec: {<<: *l, copy: *l}\n"}.fs(), ".")
	NewWithT(t).Expect(contents(result)).To(ConsistOf(HaveSuffix(`"spec":{"copy":{"k":"v"},"k":"v"}}`)))
}

func TestOriginAnnotationsAreKustomizes(t *testing.T) {
	result := mustRender(t, shared, files{"kustomization.yaml": "buildMetadata: [originAnnotations]\nresources: [a.yaml]", "a.yaml": object("Pod", "a")}.fs(), ".")
	NewWithT(t).Expect(contents(result)).To(ConsistOf(ContainSubstring(`"config.kubernetes.io/origin":"path: a.yaml\n"`)))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := files{"kustomization.yaml": "namespace: lab\nresources:\n- a.yaml\n", "a.yaml": host("a")}
	want := contents(mustRender(t, shared, clean.fs(), "."))
	for name, save := range map[string]func(string) string{
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"CR":              strings.NewReplacer("\n", "\r").Replace,
		"BOM":             func(s string) string { return "\ufeff" + s },
		"empty documents": func(s string) string { return "---\n# none\n---\n" + s + "---\n---" },
		"no last newline": strings.TrimSpace,
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		t.Run(name, func(t *testing.T) {
			saved := files{}
			for name, content := range clean {
				saved[name] = save(content)
			}
			NewWithT(t).Expect(contents(mustRender(t, shared, saved.fs(), "."))).To(Equal(want))
		})
	}
}

func TestSchemaDoesNotOutliveItsBuild(t *testing.T) {
	g := NewWithT(t)
	r := newRenderer(t, Options{Workers: 1, CacheSize: 1})
	plain := files{
		"kustomization.yaml": "resources: [a.yaml]\npatches: [{path: pod.yaml}, {path: thing.yaml}]\n",
		"a.yaml":             object("Pod", "a") + "spec: {containers: [{name: one}]}\n---\n" + object("Thing", "a") + "list: [{name: one}]\n",
		"pod.yaml":           object("Pod", "a") + "spec: {containers: [{name: two}]}\n",
		"thing.yaml":         object("Thing", "a") + "list: [{name: two}]\n",
	}
	custom := plain.with(files{
		"kustomization.yaml": plain["kustomization.yaml"] + "openapi: {path: schema.json}\n",
		"schema.json": `{"definitions": {"Thing": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Thing"}],
			"properties": {"list": {"type": "array", "items": {"type": "object"},
			"x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}`,
	})
	merged, replaced := ContainSubstring(`[{"name":"two"},{"name":"one"}]`), ContainSubstring(`[{"name":"two"}]`)
	for range 2 {
		g.Expect(contents(mustRender(t, r, custom.fs(), "."))).To(HaveExactElements(merged, merged))
		g.Expect(contents(mustRender(t, r, plain.fs(), "."))).To(HaveExactElements(merged, replaced))
	}
}

type failingFS struct{ fs.FS }

func (f failingFS) Open(name string) (fs.File, error) {
	if name == "a.yaml" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.EIO}
	}
	return f.FS.Open(name)
}

func TestDiskFailureIsNotTheAuthorsFault(t *testing.T) {
	g := NewWithT(t)
	fsys := files{"a.yaml": host("disk")}.fs()
	_, err := shared.Render(t.Context(), failingFS{fsys}, ".")
	g.Expect(err).To(MatchError(syscall.EIO))
	g.Expect(mustRender(t, shared, fsys, ".").Objects).To(HaveLen(2))
}
